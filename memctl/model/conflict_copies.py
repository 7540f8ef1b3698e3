"""Know the copies that Syncthing, Dropbox, iCloud and OneDrive leave after a clash."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memctl.model.document import Document

# Syncthing's mark, and Dropbox's in several languages. No person names a file so.
_MARK = (
    r"(?i)\.sync-conflict-\d{8}-\d{6}(?:-[a-z0-9]{7})?"
    r"| \((?:[^()/]|\([^()/]*\))*?"
    r"(?:conflicted copy|case conflict(?= ?\d*\))|konflikt stehende kopie|copie en conflit"
    r"|c[oó]pia (?:en conflicto|em conflito|in conflitto))"
    r"[^()/]*\)"
)
_NUMBER = r" (?:[0-9]{1,2}|\([0-9]{1,2}\))"
_LONGEST_TAG = len("-API")  # a person adds such a tag, and a computer has a longer name
_NEARLY_ALL = 0.9  # of the words of two bodies


def marked_original(path: str) -> str | None:
    """Return the original's path, if the name of the file or of a folder says that it is a copy."""
    if "confl" not in path.lower() and "konfl" not in path.lower():
        return None
    original = re.sub(_MARK, "", path)
    if original == path:
        return None
    return original


def possible_originals(path: str) -> list[str]:
    """Return the paths of which this may be a copy, though a person may have chosen the name too.

    iCloud adds a number, as in `deploy 2.md`. OneDrive adds the name of a computer, which starts
    with a capital and may have hyphens, as in `deploy-DESKTOP-4F2K.md`.
    """
    stem, _, extension = path.rpartition(".")
    found = []
    for position in range(len(stem) - 1, stem.rfind("/") + 1, -1):
        suffix = stem[position:]
        is_computer = suffix[0] == "-" and suffix[1:2].isupper() and len(suffix) > _LONGEST_TAG
        is_number = suffix[0] == " " and re.fullmatch(_NUMBER, suffix)
        if is_computer or is_number:
            found.append(f"{stem[:position]}.{extension}")
    return found


def are_alike(copy: Document, original: Document) -> bool:
    """Whether two files name the same version, or have nearly all their words in common."""
    stamp = copy.meta.get("version", "")
    if stamp == original.meta.get("version") and re.fullmatch("[0-9a-f]{16}", stamp):
        return True
    has_same_triggers = copy.meta.get("when") == original.meta.get("when")
    return has_same_triggers and shared_words(copy, original) >= _NEARLY_ALL


def shared_words(copy: Document, original: Document) -> float:
    """Return the share of the words of two bodies that both have."""
    own, other = Counter(copy.body.split()), Counter(original.body.split())
    return 2 * (own & other).total() / max(own.total() + other.total(), 1)
