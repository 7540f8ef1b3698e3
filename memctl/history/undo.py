"""Take back one action of a person, whatever it changed: records, held changes or settings.

An `Undo` watches the action's commits. Of a record it keeps the version and not the text, so that
it cannot bring back what a purge has erased since. A held change that was settled is kept whole.
"""

from functools import partial
from typing import NamedTuple

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.transactions import transact
from memctl.core.write import Change, Plan, write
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

    def apply(self) -> list[str]:
        """Put everything back, and return a remark on each thing that is not quite as it was.

        If any of it has changed since, refuse before anything is done. A record that was moved to
        another scope is back before its copy there goes.
        """
        scopes = sorted(self._scopes.values(), key=lambda one: not one.regains_a_record)
        for one in scopes:
            one.check()
        for one in scopes:
            one.apply()
        return [remark for one in scopes for remark in one.remarks]


class _ScopeUndo:
    def __init__(self, scope: Scope) -> None:
        self._caller = scope.caller._replace(watch=None)
        self._name = scope.name
        self._records: dict[str, _RecordStep] = {}
        self._notes: dict[str, _NoteStep] = {}
        self._step = scope.storage.clock().step
        self._held = scope.storage.notes(sidefiles.PROPOSALS)
        self.remarks: list[str] = []

    def watch(self, scope: Scope, commit: Commit) -> None:
        moves = {revision.path: revision.moved for revision, _ in commit.revisions}
        for path, text in commit.records.items():
            step = self._records.get(path) or _step_from(State.load(scope, path))
            self._records[path] = step._replace(
                after=_content_hash(text, scope), moved=moves.get(path)
            )
        for name, content in commit.notes.items():
            if isinstance(content, str):
                content = content.encode()
            first = self._notes.get(name) or _NoteStep(scope.storage.blob(name, READ_CAP), None)
            self._notes[name] = first._replace(after=content)

    def check(self) -> None:
        self._plan(self._scope())

    @property
    def regains_a_record(self) -> bool:
        return any(step.before for step in self._records.values())

    def apply(self) -> None:
        scope = self._scope()
        if not self._records:  # the action may have taken away the person's own access
            transact(scope, lambda: (Commit(notes=self._plan(scope).notes), None), access=None)
            return
        if self._name.startswith("shared/") and not self.regains_a_record:
            self.remarks.append("the space's history keeps the text until you erase it there")
        self._put_back_unserved(scope)
        write(scope, partial(self._plan, scope), {})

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
        self._refuse_to_open_a_used_space(scope)
        return Plan(
            changes, {name: note.before for name, note in self._notes.items()}, curated=True
        )

    def _put_back_unserved(self, scope: Scope) -> None:
        """A file that was withheld, held or broken comes back as a hand edit."""
        for path in [path for path, step in self._records.items() if not step.was_served]:
            transact(scope, partial(self._as_hand_edit, scope, path))
            del self._records[path]

    def _as_hand_edit(self, scope: Scope, path: str) -> tuple[Commit, None]:
        now, then = _now_and_then(scope, path, self._records[path])
        assert then
        assert then.file
        if then.file.digest != digest(then.file.text):
            self.remarks.append("history keeps no secret, so the file has a mark in its place")
        return Commit(expected={path: now.digest}, records={path: then.file.text}), None

    def _refuse_to_open_a_used_space(self, scope: Scope) -> None:
        """Without its settings a space is open to every user."""
        settings = self._notes.get(sidefiles.SETTINGS)
        if settings is None or settings.before is not None or not self._name.startswith("shared/"):
            return
        has_new_drafts = scope.storage.notes(sidefiles.PROPOSALS) != self._held
        if has_new_drafts or scope.storage.clock().step != self._step:
            raise VersionMismatch("the space has been written to since", _BY_HAND)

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
    if _content_hash(text, scope) != step.after:
        raise VersionMismatch(f"{path} has been changed again since", _BY_HAND)
    if step.before is None:
        return past.now, None
    then = past.at_version(step.before)
    if then is None or then.file is None:
        raise NotFound(f"history no longer has the earlier text of {path}", _BY_HAND)
    return past.now, then


def _content_hash(text: str | None, scope: Scope) -> str | None:
    """Return a hash that is equal for two texts that differ only in their stamps."""
    if text is None:
        return None
    try:
        return digest(Document(text, scope.limits).content)
    except MemctlError:
        return digest(text)
