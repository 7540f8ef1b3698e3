"""The scopes that a person may see, each under a short key that a URL can carry."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import NamedTuple

from memctl import guards
from memctl.core import proposals
from memctl.core.conversations import notes_scope
from memctl.core.scope import Caller, Scope, home, spaces_of
from memctl.curation.spaces import is_in_use
from memctl.index.index import Index
from memctl.index.revisions import RevisionIndex
from memctl.model import sidefiles
from memctl.model.errors import MemctlError, NotFound
from memctl.model.record import WAITING, Record
from memctl.model.revision import digest
from memctl.storage import Commit

OWN, PERSONAL, SPACE = "own", "personal", "space:"


class Place(NamedTuple):
    key: str  # own, personal or space:NAME
    title: str
    is_writable: bool

    @property
    def space(self) -> str | None:
        if self.key.startswith(SPACE):
            return self.key.removeprefix(SPACE)
        return None


class Places:
    def __init__(self, caller: Caller, watch: Callable[[Scope, Commit], None]) -> None:
        self._watch = watch
        self.caller = self._as_person(caller)
        self._indexes: dict[str, Index] = {}
        self._revisions: dict[str, RevisionIndex] = {}
        self._open = ExitStack()

    def __iter__(self) -> Iterator[Place]:
        """Yield the person's own scope, the personal store's, and then each space."""
        return (self[key] for key in self._scopes)

    def __getitem__(self, key: str) -> Place:
        scope = self.scope(key)
        title = guards.screened(key.removeprefix(SPACE)) or ""
        if scope.caller.personal and key in (OWN, PERSONAL):
            title = "All projects"
        elif key == OWN:
            title = "This project"
        return Place(key, title, scope.is_writable)

    @property
    def store_title(self) -> str:
        """The name of the project's folder, or of the database."""
        storage = self.caller.storage
        if storage.folder is None or self.caller.personal:
            return os.path.basename(storage.name).partition("?")[0]
        return os.path.basename(os.path.dirname(storage.folder))

    def writable_titles(self) -> list[tuple[str, str]]:
        """Return the key and the title of each place that the person may write to."""
        return [(place.key, place.title) for place in self if place.is_writable]

    def key_of(self, record: Record) -> str:
        group, name = record.owner
        if group == "space":
            return SPACE + name
        if record.personal and not self.caller.personal:
            return PERSONAL
        return OWN

    def scope(self, key: str) -> Scope:
        """For the modules of this package. A place that is not the person's does not exist."""
        if key not in self._scopes:
            raise NotFound("there is no such place, or it is not open to you", "")
        return self._scopes[key]

    def index(self, key: str) -> Index:
        """For the modules of this package. It does not see what is written afterwards."""
        if key not in self._indexes:
            self._indexes[key] = self._open.enter_context(Index(self.scope(key)))
        return self._indexes[key]

    def revisions(self, key: str) -> RevisionIndex:
        """For the modules of this package. It does not see what is written afterwards."""
        if key not in self._revisions:
            self._revisions[key] = self._open.enter_context(RevisionIndex(self.scope(key)))
        return self._revisions[key]

    def count_waiting(self) -> int:
        count = 0
        for key, scope in self._scopes.items():
            if scope.is_writable:
                count += len(proposals.ids(scope))
                count += sum(one.status in WAITING for one in self.index(key).unserved())
        return count

    def change_mark(self) -> str:
        """Return a text that changes with each write by memctl. It costs the same in any store."""
        marks: list[object] = []
        for key, scope in self._scopes.items():
            marks += [key, scope.storage.clock(), scope.storage.notes(sidefiles.PROPOSALS)]
            marks.append(scope.settings)
        marks.append(notes_scope(self.caller).storage.change_mark())
        return digest(ascii(marks))[:16]

    def close(self) -> None:
        self._indexes.clear()
        self._revisions.clear()
        self._open.close()

    @cached_property
    def _scopes(self) -> dict[str, Scope]:
        scopes = {OWN: home(self.caller)}
        with suppress(MemctlError, OSError):  # `doctor` explains what is wrong with it
            if personal := self.caller.beside():
                scopes[PERSONAL] = home(self._as_person(personal))
        for space in filter(is_in_use, spaces_of(self.caller)):
            name = space.name.removeprefix("shared/")
            scopes[SPACE + name] = Scope(self.caller._replace(space=name), space.name)
        return scopes

    def _as_person(self, caller: Caller) -> Caller:
        """Whatever the environment says, it is a person who acts here, and in no conversation."""
        person = caller._replace(space=None, agent=None, run=None, conversation=None, tool=None)
        return person._replace(watch=self._watch)
