"""Export a scope as rows, each of which is one JSON object: a record, a revision or a note."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from memctl import guards
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.exchange import notes, redaction
from memctl.exchange.transfer.formats import Row
from memctl.index.passed import passed_records
from memctl.model.config import FORMAT
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message
from memctl.model.names import fold
from memctl.model.record import Record
from memctl.model.revision import DAMAGED, Revision
from memctl.storage import RecordFile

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

    def paths_with(self, files: list[str]) -> list[str]:
        """Return each path that has a file or a revision, in order. A file's spelling counts."""
        paths = {key: revisions[0].path for key, revisions in self.by_path.items()}
        paths |= {fold(path): path for path in files}
        return sorted(paths.values())

    def state_at(self, scope: Scope, path: str, file: RecordFile | None) -> State:
        """Where the file is as its newest revision left it, that need not be read again."""
        saved = self.by_path.get(fold(path))
        if saved and not (self._unsure_places and saved[0].place in self._unsure_places):
            state = State(scope, path, file or scope.storage.get(path), saved[0])
            if not state.edited:
                return state
        return State.load(scope, path)


class _Passed(NamedTuple):
    """A record that is unchanged since the guards passed it for the index."""

    file: RecordFile
    record: Record


def _rows(scope: Scope, with_history: bool, progress: Progress | None) -> list[Row]:
    history = _History(scope.storage.history() if with_history else ())
    rows = [_row(scope, "revision", revision.to_json(), "") for revision in history.nameless]
    files, passed = _present(scope)
    paths = history.paths_with(files)
    for done, path in enumerate(paths, 1):
        if path in passed and not with_history:
            rows.append(_passed_row(scope, passed[path]))
        elif state := _state_at(scope, path, history, passed.get(path)):
            saved = history.by_path.get(fold(path), []) if with_history else None
            rows += _rows_of_path(state, saved, passed.get(path))
        if progress:
            progress(done, len(paths))
    if with_history:
        rows += _note_rows(scope)
    return rows


def _present(scope: Scope) -> tuple[list[str], dict[str, _Passed]]:
    """Return the paths of all records, and those records that need not be judged again.

    The files are read before their marks are, so a text that changes meanwhile is not trusted.
    """
    read = {}
    for path, (mark, record) in passed_records(scope).items():
        if record.ttl or record.expires:
            continue
        with suppress(MemctlError, OSError):
            if file := scope.storage.get(scope.clean(path)):
                read[path] = mark, _Passed(file, record)
    marks = scope.storage.scan()
    passed = {}
    for path, (mark, found) in read.items():
        if marks.get(path) == mark and _has_whole_body(found):
            passed[path] = found
    return list(marks), passed


def _has_whole_body(found: _Passed) -> bool:
    """The index has no checksum of a body."""
    return found.file.text.removesuffix("\n").endswith(found.record.body or "")


def _state_at(scope: Scope, path: str, history: _History, passed: _Passed | None) -> State | None:
    """A file that cannot be opened is left out. `doctor` reports it."""
    with suppress(MemctlError, OSError):
        return history.state_at(scope, scope.clean(path), passed.file if passed else None)
    return None


def _rows_of_path(state: State, saved: list[Revision] | None, passed: _Passed | None) -> list[Row]:
    """`saved` has the path's revisions, or is None in an export without history."""
    scope = state.scope
    if passed and saved is not None and passed.record.version == state.version:
        past = Past(scope, state.path, saved, state)
        return [*_revision_rows(past, passed.file.text), _passed_row(scope, passed)]
    if not redaction.has_passed(state) and guards.secrets.find(state.path):
        warning = Message("a name that holds a secret was left out; see ", Command("review"))
        scope.caller.warn(warning)
        return []
    rows = []
    if saved is not None:
        rows += _revision_rows(Past(scope, state.path, saved, state))
    if state.file:
        rows.append(_record_row(state, state.file.text))
    return rows


def _revision_rows(past: Past, passed: str | None = None) -> list[Row]:
    oldest_first = [revision for revision in reversed(past.revisions) if revision.op != DAMAGED]
    chain = redaction.without_secrets(past, oldest_first, passed)
    return [_row(past.scope, "revision", revision.to_json(), text) for revision, text in chain]


def _passed_row(scope: Scope, passed: _Passed) -> Row:
    return _row(scope, "record", passed.record.to_json(), passed.file.text)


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
