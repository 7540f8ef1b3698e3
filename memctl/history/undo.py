"""Take back one action of a person, whatever it changed: records, held changes or settings.

An `Undo` watches the action's commits. It keeps versions and not the records' texts, so that it
cannot bring back what a purge has erased since.
"""

from functools import partial
from typing import NamedTuple

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, transact, write
from memctl.model import sidefiles
from memctl.model.document import Document
from memctl.model.errors import MemctlError, NotFound, VersionMismatch
from memctl.model.revision import PURGE, digest
from memctl.storage import Commit
from memctl.storage.disk import READ_CAP

OP = "undo"
_BY_HAND = "make the change that you want by hand"


class _RecordStep(NamedTuple):
    before: str | None  # the version that the path had; None if it had no record
    was_served: bool
    after: str | None  # a hash of what the action left there
    moved: str | None


class _NoteStep(NamedTuple):
    before: bytes | None
    after: bytes | None


class Undo:
    def __init__(self) -> None:
        self._scopes: dict[str, _ScopeUndo] = {}

    def __bool__(self) -> bool:
        return bool(self._scopes)

    def watch(self, scope: Scope, commit: Commit) -> None:
        """Note what a commit is about to change. The scope's lock is held."""
        if commit.records or commit.notes:
            if scope.key not in self._scopes:
                self._scopes[scope.key] = _ScopeUndo(scope)
            self._scopes[scope.key].watch(scope, commit)

    def apply(self) -> None:
        """Put everything back. If any of it has changed since, refuse before anything is done."""
        for one in self._scopes.values():
            one.check()
        for one in self._scopes.values():
            one.bring_back_first()
        for one in self._scopes.values():
            one.finish()


class _ScopeUndo:
    def __init__(self, scope: Scope) -> None:
        self._caller = scope.caller._replace(watch=None)
        self._name = scope.name
        self._records: dict[str, _RecordStep] = {}
        self._notes: dict[str, _NoteStep] = {}
        self._step = scope.storage.clock().step
        self._is_done = False

    def watch(self, scope: Scope, commit: Commit) -> None:
        moves = {revision.path: revision.moved for revision, _ in commit.revisions}
        for path, text in commit.records.items():
            step = self._records.get(path) or _step_from(State.load(scope, path))
            self._records[path] = step._replace(after=_says(text, scope), moved=moves.get(path))
        for name, content in commit.notes.items():
            if isinstance(content, str):
                content = content.encode()
            first = self._notes.get(name) or _NoteStep(scope.storage.blob(name, READ_CAP), None)
            self._notes[name] = first._replace(after=content)

    def check(self) -> None:
        self._plan(self._scope())

    def bring_back_first(self) -> None:
        """A record that was moved to another scope is back before its copy there goes."""
        if any(step.before for step in self._records.values()):
            self.finish()

    def finish(self) -> None:
        if self._is_done:
            return
        scope = self._scope()
        if self._records:
            self._put_back_unserved(scope)
            write(scope, partial(self._plan, scope), {})
        else:  # the action may have taken away the person's own access
            transact(scope, lambda: (Commit(notes=self._plan(scope).notes), None), access=None)
        self._is_done = True

    def _scope(self) -> Scope:
        return Scope(self._caller, self._name)

    def _plan(self, scope: Scope) -> Plan:
        """Like a reviewer's plan, it is not held again, and can release nothing suspect."""
        changes = []
        for path, step in self._records.items():
            now, then = _now_and_then(scope, path, step)
            if then is None:
                changes.append(Change(now, None, OP, moved=step.moved))
            elif step.was_served:
                change = Change(now, then.document, OP, moved=step.moved, always=True)
                changes.append(change._replace(record=then.identity, restores=then.version))
        for name, note in self._notes.items():
            if scope.storage.blob(name, READ_CAP) != note.after:
                raise VersionMismatch("what this changed has been changed again since", _BY_HAND)
        self._refuse_after_purge(scope)
        return Plan(
            changes, {name: note.before for name, note in self._notes.items()}, curated=True
        )

    def _put_back_unserved(self, scope: Scope) -> None:
        """A file that was withheld, held or broken comes back as it was: as a hand edit."""
        for path in [path for path, step in self._records.items() if not step.was_served]:
            transact(scope, partial(self._as_hand_edit, scope, path))
            del self._records[path]

    def _as_hand_edit(self, scope: Scope, path: str) -> tuple[Commit, None]:
        now, then = _now_and_then(scope, path, self._records[path])
        assert then
        assert then.file
        return Commit(expected={path: now.digest}, records={path: then.file.text}), None

    def _refuse_after_purge(self, scope: Scope) -> None:
        """A held change is kept here with its text, which a purge may have been meant to erase."""
        held = [name for name in self._notes if name.startswith(sidefiles.PROPOSALS)]
        if not held or scope.storage.clock().step == self._step:
            return
        for revision in scope.storage.history():
            if revision.step > self._step and revision.op.startswith(PURGE):
                raise NotFound("something has been erased since", _BY_HAND)


def _step_from(state: State) -> _RecordStep:
    if state.file is None:
        return _RecordStep(None, was_served=True, after=None, moved=None)
    return _RecordStep(state.version, state.record.body is not None, after=None, moved=None)


def _now_and_then(scope: Scope, path: str, step: _RecordStep) -> tuple[State, State | None]:
    """Return the present state and the one to go back to, if there was a record."""
    past = Past(scope, path)
    text = None
    if past.now.file:
        text = past.now.file.text
    if _says(text, scope) != step.after:
        raise VersionMismatch(f"{path} has been changed again since", _BY_HAND)
    if step.before is None:
        return past.now, None
    then = past.at_version(step.before)
    if then is None or then.file is None:
        raise NotFound(f"history no longer has the earlier text of {path}", _BY_HAND)
    return past.now, then


def _says(text: str | None, scope: Scope) -> str | None:
    """Return a hash that is equal for two texts that differ only in their stamps."""
    if text is None:
        return None
    try:
        return digest(Document(text, scope.limits).content)
    except MemctlError:
        return digest(text)
