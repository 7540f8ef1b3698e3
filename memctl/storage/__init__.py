"""What the core needs from the place where a store lives: a folder, or a PostgreSQL database.

`Storage` is a whole store, and `ScopeStorage` is one scope in it. A scope keeps three things:
records, their revisions, and notes. A note is any of the side files in `model.sidefiles`.
All three change only through `ScopeStorage.commit`.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from memctl.model.config import Config
from memctl.model.errors import InvalidPath, MemctlError
from memctl.model.hints import Command, Message
from memctl.model.revision import Revision
from memctl.storage.disk import Folder

T = TypeVar("T")

LONG_HISTORY = 99  # the last number in the first of a path's folders of revisions


class RecordFile(NamedTuple):
    """A record's present text, with LF line ends and no byte order mark."""

    text: str
    digest: str
    size: int
    modified: datetime
    fault: MemctlError | None = None  # set where the bytes are not text


class Clock(NamedTuple):
    """A scope's two counters, which order its history whatever the time of day says."""

    step: int = 0  # operations so far
    turn: int | None = None  # the highest turn written

    def including(self, revisions: Sequence[Revision]) -> "Clock":
        """Return the clock as it stands once these revisions have come in from elsewhere."""
        steps = [self.step, *(revision.step for revision in revisions)]
        turns = [self.turn, *(revision.turn for revision in revisions)]
        return Clock(max(steps), max((turn for turn in turns if turn is not None), default=None))

    def joined(self, other: "Clock") -> "Clock":
        """Return the clock that is behind neither of the two."""
        turns = [turn for turn in (self.turn, other.turn) if turn is not None]
        return Clock(max(self.step, other.step), max(turns, default=None))


class Commit(NamedTuple):
    """Changes to one scope that are applied wholly or not at all."""

    expected: Mapping[str, str | None] = {}  # path -> the digest that it must still have
    revisions: Sequence[tuple[Revision, str]] = ()  # new ones, each with the text to store
    records: Mapping[str, str | None] = {}  # path -> its new text; None removes the record
    notes: Mapping[str, str | bytes | None] = {}  # name -> its new content; None removes the note
    erase: Sequence[Revision] = ()  # revisions that a purge removes
    clock: Clock | None = None  # None where only notes change
    # Revisions that exist already and get a new text: to mend damage, or to purge a passage.
    rewritten: Sequence[tuple[Revision, str]] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.clock or self.notes)


class Conflict(Exception):
    """The scope is not as the commit expected. Nothing was written: look again and retry."""


class Overtaken(Exception):
    """The commit is in history, but a person saved some of its records before they were replaced.

    Those files are as the person left them. `before` has the text that each had until then.
    """

    def __init__(self, before: Mapping[str, str | None]) -> None:
        super().__init__()
        self.before = before


class Job(Protocol):
    """One large commit, of which as much as possible is done without the scope's lock."""

    def is_disturbed(self) -> bool:
        """Tell whether another commit has begun since the job did."""

    def stage(self, commit: Commit) -> None:
        """Make the commit ready, without the lock. Raises Conflict if a record has changed."""

    def commit(self, commit: Commit) -> None:
        """Apply the staged commit, under the lock. Only its clock may have changed since."""


@runtime_checkable
class TakesJobs(Protocol):
    """A scope that other processes write to, and whose lock should therefore be held briefly."""

    def job(self) -> AbstractContextManager[Job]:
        """Begin a job. What it has staged goes when the block ends."""


class ScopeStorage(Protocol):
    """One scope, for one operation in one thread.

    There are three: a folder, rows in PostgreSQL, and a sync's copy of the remote in memory.
    """

    # Records

    def get(self, path: str) -> RecordFile | None:
        """Return a record's present text, or None if there is no such record."""

    def scan(self) -> dict[str, int]:
        """Return every path, with a number that changes when its text does; 0 if that is unsure."""

    def touched(self, path: str) -> tuple[datetime, bool]:
        """Date a hand edit, which may be a removal.

        Returns the latest time at which it can have happened, and whether that is after the last
        commit.
        """

    # Revisions

    def head(self, path: str, digest: str | None) -> Revision | None:
        """Return the newest revision. If two machines each made one, prefer that with `digest`."""

    def history(self, path: str | None = None) -> Iterator[Revision]:
        """Yield the revisions of one path, or of each path in turn, newest first."""

    def text(self, revision: Revision) -> str | None:
        """Return the text as it was stored, which for an append is a part. None if it is gone."""

    def clock(self) -> Clock:
        """Return the counters as the last commit left them."""

    # Notes

    def note(self, name: str) -> str | None:
        """Return a note as text, or None if there is no such note."""

    def blob(self, name: str, most: int) -> bytes | None:
        """Return a note as bytes. Raises TooLarge if it has more than `most`."""

    def notes(self, folder: str) -> list[str]:
        """Return the sorted names of the notes in a folder, without the folder's own name."""

    def names(self) -> list[str]:
        """Return the name of everything that is stored for the scope, other than revisions."""

    # Transactions

    def view(self, read: Callable[[], T]) -> T:
        """Return the result of `read` at a moment between two commits. It may run again."""

    def lock(self) -> AbstractContextManager[None]:
        """Keep other writers out. Every commit happens inside this."""

    def commit(self, commit: Commit) -> None:
        """Apply the commit. Raises Conflict or Overtaken if a record has changed meanwhile."""

    # Copies that are kept outside the scope

    index_folder: Folder | None  # where its index is, if that is not in `Storage.derived`

    def generation(self) -> int:
        """Return a number that changes when the scope's index has to be thrown away."""

    def is_in_git(self, paths: Sequence[str] | None) -> bool:
        """Tell whether a repository around the store has a copy of these records, or of any.

        Raises GitUnavailable where there is a repository that cannot be asked.
        """


@runtime_checkable
class MarkedHistory(Protocol):
    """What the index of revisions needs of a scope. A place is the hash of a record's path."""

    def history_mark(self) -> str:
        """Return a text that changes with any change to history, or "" if that is unsure."""

    def places(self) -> list[str]:
        """Return each place, in the order in which `history` goes through them."""

    def place_marks(self, long: Container[str]) -> dict[str, int]:
        """Return each place, with a number that changes when its revisions do; 0 if unsure.

        `long` has the places that are known to have a revision numbered LONG_HISTORY or more.
        """

    def history_at(self, places: Sequence[str]) -> Iterator[Revision]:
        """Yield the revisions of each place in turn, newest first."""

    def revision(self, place: str, number: int, version: str) -> Revision | None:
        """Return one revision, or None if it is gone or damaged."""


class Storage(Protocol):
    """A whole store. Threads share it."""

    name: str  # for people, so without a password
    folder: str | None  # where its records are, if they are files

    @property
    def identity(self) -> str:
        """A name for the store that is the same for every spelling of its address."""

    @property
    def derived(self) -> Folder:
        """The folder where this machine keeps the store's indexes and counts."""

    def config(self) -> Config:
        """Read the store's config."""

    def exists(self, scope: str | None = None) -> bool:
        """Tell whether the store exists, or the given scope in it."""

    def is_outdated(self) -> bool:
        """Tell whether the store works, but `create` would still migrate it."""

    def create(self) -> bool:
        """Make the store, or bring it up to date. Returns False if there was nothing to do."""

    def scopes(self, group: str) -> list[str]:
        """Return the scopes in `users` or in `shared`, each as `group/name`."""

    def has_twin(self, scope: str) -> bool:
        """Tell whether the name of another scope differs only in case or Unicode form.

        Raises CrossScope where the storage itself keeps the caller out.
        """

    def open(self, scope: str, lock_seconds: int) -> ScopeStorage:
        """Return the storage of a scope. The scope need not exist: its first commit makes it."""


def twin_error(existing: str) -> InvalidPath:
    """Return the refusal of a path that some file systems would take for the existing one."""
    message = f"the path differs from {existing} only in case or Unicode form"
    return InvalidPath(message, Message("use that spelling: ", Command("read", existing)))
