"""The storage seam: what the core needs from the place where one scope lives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from memctl.errors import MemctlError
from memctl.model.revision import Revision

T = TypeVar("T")


class Stored(NamedTuple):
    """A record's present text, with LF line ends and no byte order mark."""

    text: str
    digest: str
    size: int
    modified: datetime
    fault: MemctlError | None = None  # set where the bytes are not text


class Clock(NamedTuple):
    step: int = 0  # operations so far
    turn: int | None = None  # the highest turn written


class Commit(NamedTuple):
    """Applied wholly or not at all. A text of None removes the record or note."""

    expected: Mapping[str, str | None] = {}  # path -> the digest that it must still have
    revisions: Sequence[tuple[Revision, str]] = ()
    records: Mapping[str, str | None] = {}
    notes: Mapping[str, str | bytes | None] = {}
    erase: Sequence[Revision] = ()
    clock: Clock | None = None


class Conflict(Exception):
    """The scope is not as the commit expected. Nothing was written: look again and retry."""


class Backend(Protocol):
    def get(self, path: str) -> Stored | None: ...

    def touched(self, path: str) -> tuple[datetime, bool]:
        """The latest that a path can have changed or vanished; whether after the last commit."""

    def stamps(self) -> dict[str, int]:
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
        """Everything that is stored for the scope, of any kind. `get` opens each."""

    def lock(self) -> AbstractContextManager[None]:
        """Keep other writers out. Every commit happens inside this."""

    def view(self, read: Callable[[], T]) -> T:
        """The result of `read` at a moment between two commits."""

    def commit(self, commit: Commit) -> None: ...
