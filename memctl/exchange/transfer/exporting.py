"""Export a scope as rows, each of which is one JSON object: a record, a revision or a note."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from memctl import guards
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.exchange import notes, redaction
from memctl.exchange.transfer.formats import Row
from memctl.model.config import FORMAT
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message
from memctl.model.names import fold
from memctl.model.revision import DAMAGED, Revision

Progress = Callable[[int, int], None]  # gets the number of paths so far, and that of all


def export(scope: Scope, history: bool, progress: Progress | None = None) -> list[Row]:
    """Held and withheld text is included, so that the copy is whole. Secrets are redacted."""
    return scope.storage.view(partial(_rows, scope, history, progress))


class _History:
    """All revisions of a scope, read once."""

    def __init__(self, revisions: Iterable[Revision]) -> None:
        self.by_path: dict[str, list[Revision]] = {}  # by folded path, newest first
        self.nameless: list[Revision] = []  # tombstones and damaged files
        for revision in revisions:
            if revision.path:
                self.by_path.setdefault(fold(revision.path), []).append(revision)
            else:
                self.nameless.append(revision)
        self._unsure_places = {revision.place for revision in self.nameless}

    def state_at(self, scope: Scope, path: str) -> State:
        """Where the file is as its newest revision left it, that need not be read again."""
        saved = self.by_path.get(fold(path))
        if saved and not (self._unsure_places and saved[0].place in self._unsure_places):
            state = State(scope, path, scope.storage.get(path), saved[0])
            if not state.edited:
                return state
        return State.load(scope, path)


def _rows(scope: Scope, with_history: bool, progress: Progress | None) -> list[Row]:
    history = _History(scope.storage.history() if with_history else ())
    rows = [_row(scope, "revision", revision.to_json(), "") for revision in history.nameless]
    paths = {key: revisions[0].path for key, revisions in history.by_path.items()}
    paths |= {fold(path): path for path in scope.storage.scan()}
    for done, path in enumerate(sorted(paths.values()), 1):
        if state := _exportable_state(scope, path, history):
            if with_history:
                saved = history.by_path.get(fold(path), ())
                rows += _revision_rows(Past(scope, state.path, saved, state))
            if state.file:
                rows.append(_record_row(state, state.file.text))
        if progress:
            progress(done, len(paths))
    if with_history:
        rows += _note_rows(scope)
    return rows


def _exportable_state(scope: Scope, path: str, history: _History) -> State | None:
    """Leave out a file that cannot be opened, which `doctor` reports, and a name with a secret."""
    try:
        state = history.state_at(scope, scope.clean(path))
    except (MemctlError, OSError):
        return None
    if redaction.has_passed(state) or not guards.secrets.find(state.path):
        return state
    scope.caller.warn(Message("a name that holds a secret was left out; see ", Command("review")))
    return None


def _revision_rows(past: Past) -> list[Row]:
    oldest_first = [revision for revision in reversed(past.revisions) if revision.op != DAMAGED]
    chain = redaction.without_secrets(past, oldest_first)
    return [_row(past.scope, "revision", revision.to_json(), text) for revision, text in chain]


def _record_row(state: State, text: str) -> Row:
    record = state.record
    if not state.is_live:
        record = record._replace(status="expired")
    fields = record.to_json()
    clean = text
    if not redaction.has_passed(state):
        clean = redaction.redacted(state.scope, text)
    if clean != text:
        state.scope.caller.warn(f"a secret in {state.path} was redacted")
        # The other fields come from the text, so they may repeat the secret.
        fields = {key: fields[key] for key in ("path", "version", "status", "updated")}
    return _row(state.scope, "record", fields, clean)


def _note_rows(scope: Scope) -> list[Row]:
    found, refused = notes.load(scope)
    for name, error in refused.items():
        scope.caller.warn(Message(f"{name} was left out: ", error.message))
    return [_row(scope, "note", {"name": name}, text) for name, text in found.items()]


def _row(scope: Scope, kind: str, fields: dict[str, Any], text: str) -> Row:
    return {"memctl": FORMAT, "type": kind, "scope": scope.name, **fields, "text": text}
