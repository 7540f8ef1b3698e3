"""The storage seam: what the core needs from the place where a store lives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from memctl.model.config import Config
from memctl.model.errors import InvalidPath, MemctlError
from memctl.model.hints import Command, Message
from memctl.model.revision import Revision
from memctl.storage.disk import Folder

T = TypeVar("T")


class RecordFile(NamedTuple):
    """A record's present text, with LF line ends and no byte order mark."""

    text: str
    digest: str
    size: int
    modified: datetime
    fault: MemctlError | None = None  # set where the bytes are not text


class Clock(NamedTuple):
    step: int = 0  # operations so far
    turn: int | None = None  # the highest turn written

    def including(self, revisions: Sequence[Revision]) -> "Clock":
        """The clock once these have come in from elsewhere."""
        turns = (turn for turn in (self.turn, *(r.turn for r in revisions)) if turn is not None)
        return Clock(max([self.step, *(r.step for r in revisions)]), max(turns, default=None))


class Commit(NamedTuple):
    """Applied wholly or not at all. A text of None removes the record or note."""

    expected: Mapping[str, str | None] = {}  # path -> the digest that it must still have
    revisions: Sequence[tuple[Revision, str]] = ()
    records: Mapping[str, str | None] = {}
    notes: Mapping[str, str | bytes | None] = {}
    erase: Sequence[Revision] = ()
    clock: Clock | None = None
    # Revisions that exist already and get a new text: to mend damage, or to purge a passage.
    rewritten: Sequence[tuple[Revision, str]] = ()


class Conflict(Exception):
    """The scope is not as the commit expected. Nothing was written: look again and retry."""


class Overtaken(Exception):
    """The commit is in history, but a person saved some of its records before they were replaced.

    Those files are as the person left them. `before` has the text that each had until then.
    """

    def __init__(self, before: Mapping[str, str | None]) -> None:
        super().__init__()
        self.before = before


class ScopeStorage(Protocol):
    """One scope, for one operation in one thread."""

    index_folder: Folder | None  # where its index is, if that is not with the store's other ones

    def get(self, path: str) -> RecordFile | None: ...

    def touched(self, path: str) -> tuple[datetime, bool]:
        """The latest that a path can have changed or vanished; whether after the last commit."""

    def scan(self) -> dict[str, int]:
        """Every path, with a number that changes when its text does; 0 if that is unsure."""

    def head(self, path: str, digest: str | None) -> Revision | None:
        """The newest revision. Among rivals from two machines, the one with `digest`."""

    def history(self, path: str | None = None) -> Iterator[Revision]:
        """The revisions of one path, or of each path in turn, newest first."""

    def text(self, revision: Revision) -> str | None:
        """The text as it was stored, which for a splice is a part. None if it is gone."""

    def clock(self) -> Clock: ...

    def note(self, name: str) -> str | None:
        """A text kept beside the records: settings, a proposal, a checkpoint, an approval."""

    def blob(self, name: str, most: int) -> bytes | None:
        """A note as bytes."""

    def notes(self, folder: str) -> list[str]: ...

    def names(self) -> list[str]:
        """Everything that is stored for the scope, other than revisions."""

    def generation(self) -> int:
        """A number that changes when what was derived from the scope has to be thrown away."""

    def is_in_git(self, paths: Sequence[str] | None) -> bool:
        """Whether a repository around the store has a copy of these records, or of any.

        Raises GitUnavailable where there is a repository that cannot be asked.
        """

    def lock(self) -> AbstractContextManager[None]:
        """Keep other writers out. Every commit happens inside this."""

    def view(self, read: Callable[[], T]) -> T:
        """The result of `read` at a moment between two commits."""

    def commit(self, commit: Commit) -> None: ...


class Storage(Protocol):
    """A whole store. Threads share it."""

    name: str  # for people, so without a password
    folder: str | None  # where its records are, if they are files

    @property
    def identity(self) -> str:
        """The same for every spelling of its address."""

    @property
    def derived(self) -> Folder:
        """Where this machine keeps its indexes and counts."""

    def config(self) -> Config: ...

    def exists(self, scope: str | None = None) -> bool: ...

    def is_outdated(self) -> bool:
        """Whether it works, but `create` would still migrate it."""

    def create(self) -> bool:
        """Make the store, or bring it up to date. False if there was nothing to do."""

    def scopes(self, group: str) -> list[str]:
        """Those in `users` or in `shared`, as `group/name`."""

    def has_twin(self, scope: str) -> bool:
        """Whether another differs from it only in case or Unicode form.

        Raises CrossScope where the storage itself keeps the caller out.
        """

    def open(self, scope: str, lock_seconds: int) -> ScopeStorage: ...


def twin_error(existing: str) -> InvalidPath:
    message = f"the path differs from {existing} only in case or Unicode form"
    return InvalidPath(message, Message("use that spelling: ", Command("read", existing)))
