"""Turn changes that have passed every check into one commit of revisions and records."""

from __future__ import annotations

from datetime import datetime

from memctl import guards
from memctl.core import countdowns, hand_edits
from memctl.core.change import Change, Notes
from memctl.core.proposals import Author
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.model import sidefiles, times
from memctl.model.document import Document
from memctl.model.record import Record, default_kind
from memctl.model.revision import Revision, digest, fresh_version, splice_of
from memctl.storage import Clock, Commit


def revise(
    scope: Scope, changes: list[Change], author: Author, notes: Notes, clock: Clock
) -> tuple[Commit, list[Record]]:
    """Return the commit, and the record that each change leaves."""
    commit, written = _revised(scope, changes, author, notes, clock)
    return commit, [_result(scope, revision, document) for revision, document in written]


def commit_of(
    scope: Scope, changes: list[Change], author: Author, notes: Notes, clock: Clock
) -> Commit:
    """Return the commit alone."""
    commit, _ = _revised(scope, changes, author, notes, clock)
    return commit


def _revised(
    scope: Scope, changes: list[Change], author: Author, notes: Notes, clock: Clock
) -> tuple[Commit, list[tuple[Revision, Document | None]]]:
    saved_edits = hand_edits.capture([change.before for change in changes], clock).revisions
    heads = {change.path: change.before.head for change in changes}
    heads |= {revision.path: revision for revision, _ in saved_edits}
    next_clock = _next_clock(clock, [head for head in heads.values() if head], author.turn)
    now = times.now()

    revisions = list(saved_edits)
    records: dict[str, str | None] = {}
    notes = dict(notes)
    written = []
    for change in _with_clean_sources(changes):
        time = change.imported.time if change.imported else now
        revision = _new_revision(change, heads[change.path], author, next_clock, time)
        document = _stamped(change, revision, time, is_turn_given=author.turn is not None)
        revision, saved_text = _with_text(revision, change, document)
        revisions.append((revision, saved_text))
        records[change.path] = document.text if document else None
        notes.update(countdowns.started_by(revision, document, scope.caller.user))
        written.append((revision, document))
    commit = Commit(
        expected={change.path: change.before.digest for change in changes},
        revisions=revisions,
        records=records,
        notes=notes,
        clock=next_clock,
        rewritten=_mended_heads(changes),
    )
    return commit, written


def _with_clean_sources(changes: list[Change]) -> list[Change]:
    """Redact the sources that an import names. One search tells whether any of them needs it."""
    sources = [change.imported.source for change in changes if change.imported]
    if not sources or not guards.has_secret(sources):
        return changes
    cleaned = []
    for change in changes:
        if change.imported:
            source = guards.secrets.redact(change.imported.source)
            change = change._replace(imported=change.imported._replace(source=source))
        cleaned.append(change)
    return cleaned


def _next_clock(clock: Clock, heads: list[Revision], given_turn: int | None) -> Clock:
    step = max([clock.step, *(head.step for head in heads)]) + 1
    turns = [turn for turn in (given_turn, clock.turn) if turn is not None]
    return Clock(step, max(turns, default=None))


def _new_revision(
    change: Change, head: Revision | None, author: Author, clock: Clock, time: datetime
) -> Revision:
    """Return the revision that follows `head`, as yet without a text."""
    author = change.author or author
    source, origin = author.source, None
    if change.imported:
        source, origin = change.imported.source, change.imported.origin
    revision = Revision(
        path=change.path,
        version=change.version or fresh_version(),
        number=1,
        record=change.record or change.before.identity,
        step=clock.step,
        op=change.op,
        time=times.iso(time, exact=True),
        user=author.user,
        agent=author.agent,
        run=author.run,
        tool=author.tool,
        reason=author.reason,
        source=source,
        turn=clock.turn,
        moved=change.moved,
        inputs=change.inputs,
        restores=change.restores,
        after_purges=_known_purges(change.before.scope),
        origin=origin,
    )
    if head:
        revision = revision._replace(number=head.number + 1, parent=head.version)
    return revision


def _known_purges(scope: Scope) -> str | None:
    """A passage that is written after its purge is meant, unlike one from an older branch."""
    if not (scope.name.startswith("shared/") and scope.settings.team):
        return None
    notices = scope.storage.notes(sidefiles.PURGED_PASSAGES)
    return " ".join(name.removesuffix(".json") for name in notices) or None


def _stamped(
    change: Change, revision: Revision, time: datetime, *, is_turn_given: bool
) -> Document | None:
    """Return the new text with the keys that every write sets."""
    if change.after is None:
        return None
    if change.op == "supersede" and change.before.scope.settings.team:
        return change.after  # so that two branches that retire one record leave the same file
    meta = change.after.meta
    fields: dict[str, object] = {
        "version": revision.version,
        "kind": meta.get("kind") or default_kind(change.path),
        "provenance": meta.get("provenance", "stated"),
        "updated": times.iso(time),
    }
    lives_by_turns = meta.get("ttl", "").endswith(("turn", "turns"))
    if is_turn_given or "turn" in meta or lives_by_turns:
        fields["turn"] = revision.turn or 0
    return change.after.changed(fields)


def _with_text(
    revision: Revision, change: Change, document: Document | None
) -> tuple[Revision, str]:
    """Return the revision with its digest, and the text that history saves for it."""
    old = change.appended_to
    if old is None and (parent_text := _copy_of_parent_text(change.before)) is not None:
        revision = revision._replace(parent_text=parent_text)
    if document is None:
        return revision, ""
    revision = revision._replace(digest=digest(document.text)).keeping(document.text)
    if old is not None:
        revision = revision._replace(splice=splice_of(old, document))
    return revision, revision.saved_part(document.text)


def _copy_of_parent_text(state: State) -> str | None:
    """Return the text that is being replaced, if history has it only as a run of appends.

    One damaged append would lose that text, and to check the whole run would be slow. So the
    revision that ends the run keeps a copy.
    """
    if state.edited or state.head is None or state.head.splice is None:
        return None
    return hand_edits.text_for_history(state)


def _mended_heads(changes: list[Change]) -> list[tuple[Revision, str]]:
    """Save again each newest revision that is damaged, from the file that is being replaced."""
    mended = []
    for state in (change.before for change in changes):
        if state.head and state.file and not state.edited and not _is_saved_whole(state):
            text = hand_edits.text_for_history(state)
            mended.append((state.head._replace(splice=None).keeping(text), text))
    return mended


def _is_saved_whole(state: State) -> bool:
    assert state.head and state.file
    saved = state.scope.storage.text(state.head)
    if saved is None:
        return False
    if state.head.splice:
        return saved == state.head.saved_part(state.file.text)
    return state.head.is_whole(saved)


def _result(scope: Scope, revision: Revision, document: Document | None) -> Record:
    state = State.of(scope, revision, document.text if document else None)
    state.parsed, state.verdict = document, None  # both were settled on the way in
    return state.record._replace(changed=True)
