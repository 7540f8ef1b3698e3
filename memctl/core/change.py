"""What an operation asks the write path to do."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from memctl.core.proposals import Author
from memctl.core.state import State
from memctl.model.document import Document
from memctl.model.revision import OUTSIDE

Notes = dict[str, str | bytes | None]  # side files to write, by name; None removes one


class ImportedFrom(NamedTuple):
    """What an imported text brings with it, in the place of the writer's time and source."""

    time: datetime
    source: str
    origin: str


class Change(NamedTuple):
    """One record's step from its present state to a new text."""

    before: State
    after: Document | None  # None removes the record
    op: str  # the name that `log` shows
    moved: str | None = None  # the other path of a move
    record: str | None = None  # the identity to carry on, where it is not that of `before`
    inputs: tuple[str, ...] | None = None  # the versions of the records that it supersedes
    always: bool = False  # make a revision even if the text says the same
    restores: str | None = None  # the version whose text comes back
    imported: ImportedFrom | None = None
    version: str | None = None  # a fresh one, where another change has to name it
    author: Author | None = None  # where it is not that of the plan
    against: str | None = None  # the `line_key` of another record's line that it gives way to

    @property
    def path(self) -> str:
        return self.before.path

    @property
    def is_void(self) -> bool:
        """Whether the record would say the same afterwards, so that nothing is written."""
        if self.after is None:
            return self.before.file is None
        if self.always or not self.before.is_live or self.before.document is None:
            return False
        return self.before.document.content == self.after.content

    @property
    def appended_to(self) -> Document | None:
        """The earlier document, if this change only adds lines to a text that memctl wrote."""
        old = self.before.document
        if self.op not in ("append", "log") or old is None or self.after is None:
            return None
        if self.before.edited or self.before.head is None or self.before.head.op == OUTSIDE:
            return None
        if not self.after.body.startswith(old.body):
            return None
        return old


class Plan(NamedTuple):
    """The changes of one operation. They are committed, held or refused together."""

    changes: Sequence[Change]
    notes: Mapping[str, str | bytes | None] = {}
    author: Author | None = None  # where that is not the caller
    reviewed: bool = False  # a person has just approved it
    curated: bool = False  # a reviewer has: it is not held again, and may release nothing suspect
    hold: str | None = None  # why it is to wait for review in any scope
