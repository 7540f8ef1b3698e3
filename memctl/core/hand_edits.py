"""Changes that a person or git made to a record's file, and how they get into history."""

from __future__ import annotations

from collections.abc import Sequence

from memctl import guards
from memctl.core.state import State
from memctl.model.errors import MergeConflict
from memctl.model.hints import Command, Message
from memctl.model.revision import Revision
from memctl.storage import Clock, Commit


def capture(states: Sequence[State], clock: Clock) -> Commit:
    """The commit that records each hand edit among `states` as a revision of its own."""
    revisions: list[tuple[Revision, str]] = []
    expected = {}
    for state in states:
        if state.edited:
            text = text_for_history(state)
            revisions.append((state.as_revision(clock).keeping(text), text))
            expected[state.path] = state.digest
    if not revisions:
        return Commit()
    step = max(clock.step, *(revision.step for revision, _ in revisions))
    return Commit(expected, revisions, clock=Clock(step, clock.turn))


def text_for_history(state: State) -> str:
    """The file's text, with its secrets redacted unless the guards have passed it."""
    if state.file is None:
        return ""
    if state.document is not None and not state.verdict:
        return state.file.text
    return guards.redact_record(state.file.text, state.scope.limits)


def commit_merging_late_edit(state: State, base: str | None, overtaken: Commit) -> Commit:
    """The commit that completes `overtaken` for a file that a person saved in its last moment.

    `base` is the text that both started from. The person's text goes into history, and the file
    gets both changes. Where they touch the same line, the change that memctl acknowledges stands.
    """
    scope, path = state.scope, state.path
    ours = overtaken.records[path]
    expected = {path: state.digest}
    if ours is None and overtaken.erase:
        return Commit(expected, records={path: None})  # a purge keeps no text
    saving = capture([state], scope.storage.clock())
    if ours is None and state.head and state.head.is_departure:
        scope.caller.warn(f"{path} was edited by hand while it was moved, so that file stays too")
        return saving
    text, has_both = _merge(state, base, ours)
    if not has_both:
        scope.caller.warn(
            Message(
                f"{path} was edited by hand at the same moment. That edit is in its history: ",
                Command("log", path),
            )
        )
    return saving._replace(expected=expected, records={path: text})


def _merge(state: State, base: str | None, ours: str | None) -> tuple[str | None, bool]:
    """The file's next text, and whether the person's change is wholly in it."""
    from memctl.model.merge import merge

    file = state.file
    # An empty file is most likely one that an editor is in the middle of saving.
    if ours is None or base is None or file is None or file.fault or not file.text:
        return ours, False
    try:
        return merge(base, ours, file.text, hint=""), True
    except MergeConflict:
        return merge(base, ours, file.text, hint=None), False
