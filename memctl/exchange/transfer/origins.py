"""The `origin` of a revision that an import has made, by which a later import knows it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from memctl.model.revision import Revision, digest

_PATH_HASH_LENGTH = 8


class ImportOrigin(NamedTuple):
    """The two hashes in a revision's `origin`."""

    location: str  # of the file that it came from, and its key there; for a section, FILE.KEY
    content: str  # of what it said, and the path that it asked for

    @classmethod
    def of(cls, revision: Revision) -> ImportOrigin:
        location, _, content = (revision.origin or "").partition(" ")
        return cls(location, content)

    @property
    def text_at_location(self) -> tuple[str, str]:
        """What it said and where, whichever path it asked for."""
        return self.location, self.content[_PATH_HASH_LENGTH:]

    def as_text(self) -> str:
        return f"{self.location} {self.content}"


def path_hash(into: str, path: str) -> str:
    """Return the start of `content`, which stands for the path that a record asked for."""
    return digest(into, path)[:_PATH_HASH_LENGTH]


def location_of(into: str, file: Path, key: str) -> str:
    return digest(into, str(file), key)[:12]
