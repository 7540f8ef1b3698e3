"""Checksums that stand for a trigger's words and for its record, where no text may be kept.

The hook that follows every tool call loads this module, so it imports next to nothing.
"""

from __future__ import annotations

import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.model.record import Record


def checksum(*parts: object) -> str:
    """`hashlib` would add a tenth to the time of a hook that has nothing to say."""
    data = ascii(parts).encode()
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def key_of(record: Record) -> str:
    """Return a name for this version of the record."""
    return checksum(record.place, record.version)


def clues_of_trigger(kind: str, words: list[str]) -> list[str]:
    """The first clue is that of the longest word, which few events are likely to have.

    A trigger without words gets the clue that every event of its kind has.
    """
    longest_first = sorted(dict.fromkeys(words), key=len, reverse=True)
    return [_clue(kind, word) for word in longest_first or [""]]


def clues_of_event(words_by_kind: dict[str, list[str]]) -> set[str]:
    """Return the clues that an event's words give.

    A trigger can fire only if all of its clues are among these.
    """
    found: set[str] = set()
    for kind, words in words_by_kind.items():
        if words:
            found.update(_clue(kind, word) for word in {"", *words})
    return found


def _clue(kind: str, word: str) -> str:
    data = f"{kind}:{word}".encode(errors="replace")
    return f"{zlib.crc32(data):08x}"
