"""Know a statement that a person has turned down, without keeping its text.

What is kept of a statement is a very short hash of each key word. Many words have each hash, so
the words cannot be read back, while two statements with the same hashes say much the same.
"""

import json
from contextlib import suppress
from typing import NamedTuple

from memctl.core.conversations import NotesScope, notes_scope
from memctl.core.scope import Scope
from memctl.curation import likeness
from memctl.model.errors import MemctlError
from memctl.model.revision import digest

_REJECTED = ".local/rejected"
_HASH_CHARS = 3
_MOST_CHARS = 2000  # of a statement that are looked at
_FEWEST_WORDS = 2
_TEXT_SHARE, _QUOTE_SHARE = 0.6, 0.8


class Outline(NamedTuple):
    """The hashes of a statement's key words, and of those that are numbers or names."""

    words: list[str]
    values: list[str]
    negated: bool

    def shared_with(self, other: "Outline") -> int:
        return len(set(self.words) & set(other.words))

    def differs_from(self, other: "Outline") -> bool:
        """Tell whether one denies the other, or each has a value that the other lacks."""
        own_values = set(self.values) - set(other.words)
        other_values = set(other.values) - set(self.words)
        return self.negated != other.negated or bool(own_values and other_values)


class Trace(NamedTuple):
    """What is kept of a record and of its quotation."""

    text: Outline
    quote: Outline

    def is_like(self, other: "Trace") -> bool:
        """Tell whether they say much the same, or rest on the same words of the user."""
        return self._has_text_of(other) or self._has_quote_of(other)

    def _has_text_of(self, other: "Trace") -> bool:
        one, two = self.text, other.text
        needed = _TEXT_SHARE * (len(one.words) + len(two.words)) / 2
        return one.shared_with(two) >= max(needed, 1) and not one.differs_from(two)

    def _has_quote_of(self, other: "Trace") -> bool:
        one, two = self.quote, other.quote
        needed = _QUOTE_SHARE * min(len(one.words), len(two.words))
        if one.shared_with(two) < max(needed, _FEWEST_WORDS):
            return False
        return not one.differs_from(two)

    @classmethod
    def from_json(cls, saved: list[list[list[str]]]) -> "Trace":
        text, quote = (Outline(list(one[0]), list(one[1]), bool(one[2])) for one in saved)
        return cls(text, quote)


def trace_of(text: str, quote: str | None) -> Trace:
    return Trace(_outline(text), _outline(quote or ""))


def _outline(text: str) -> Outline:
    statement = likeness.statement(text[:_MOST_CHARS])
    return Outline(
        words=sorted({digest(word)[:_HASH_CHARS] for word in statement.words}),
        values=sorted({digest(word)[:_HASH_CHARS] for word in statement.values}),
        negated=statement.negated,
    )


def note_rejected(scope: Scope, text: str, quote: str | None) -> None:
    """Note that a person rejected this text. It takes no lock, and never fails the rejection."""
    saved = json.dumps(trace_of(text, quote))
    with suppress(OSError, MemctlError):
        notes = notes_scope(scope.caller)
        notes.make()
        notes.folder.make(_REJECTED)
        notes.folder.replace(f"{_REJECTED}/{digest(saved)[:16]}.json", saved.encode())


def rejected(notes: NotesScope) -> list[Trace]:
    """Return the trace of each text that was rejected. A damaged file is passed over."""
    traces = []
    for name in notes.folder.names(_REJECTED):
        with suppress(ValueError, TypeError, LookupError, OSError, MemctlError):
            saved = notes.folder.content(f"{_REJECTED}/{name}") or b""
            traces.append(Trace.from_json(json.loads(saved)))
    return traces
