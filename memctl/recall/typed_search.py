"""A search while it is being typed: a record needs every word, and the last may be unfinished."""

import re
from typing import NamedTuple

from memctl.index import terms
from memctl.index.browsing import Word

_MOST_CHARS = 300
_MOST_WORDS = 12
_TOKEN = re.compile(r"\w+(?:'\w+)*(?:\+\+|#)?|[^\w\s\x00-\x7f]")


class Piece(NamedTuple):
    text: str
    is_marked: bool = False


class TypedSearch:
    """It has `words`, or else, if only punctuation was typed, a `phrase`."""

    def __init__(self, typed: str) -> None:
        typed = typed[:_MOST_CHARS].encode(errors="replace").decode().replace("\0", " ")
        self.words = _words_in(typed)
        self.phrase = ""
        if not self.words:
            self.phrase = typed.strip()
        self._stems = {word.stem for word in self.words}
        self._starts = tuple(word.typed for word in self.words if word.is_unfinished)
        self._stem_starts = tuple(stem[: max(len(stem) - 2, 1)] for stem in self._stems)
        self._asked: dict[str, list[str]] = {}  # by token, those of its words that are asked for

    def __bool__(self) -> bool:
        return bool(self.words or self.phrase)

    def is_in_name(self, path: str) -> bool:
        name = terms.folded(path.removesuffix(".md"))
        has_words = all(word.typed in name or word.stem in name for word in self.words)
        return has_words and self.phrase in name

    def likelihood(self, line: str) -> int:
        """Guess quickly how much of the search a line has."""
        line = terms.folded(line)
        clues = [self.phrase]
        for word in self.words:
            clues += [word.typed, word.stem[:-1]]
        return sum(clue in line for clue in clues)

    def marked(self, line: str) -> list[Piece]:
        """Cut a line into pieces, of which those that were searched for are marked."""
        pieces, done = [], 0
        for start, end in self._spans(line):
            pieces += [Piece(line[done:start]), Piece(line[start:end], is_marked=True)]
            done = end
        return [piece for piece in (*pieces, Piece(line[done:])) if piece.text]

    def _spans(self, line: str) -> list[tuple[int, int]]:
        if self.phrase:
            return [found.span() for found in re.finditer(re.escape(self.phrase), line)]
        if not self.words:
            return []
        spans = []
        for token in _TOKEN.finditer(line):
            if words := self._asked_words_of(token[0]):
                spans.append(_span_of(token, words))
        return spans

    def _asked_words_of(self, token: str) -> list[str]:
        if token not in self._asked:
            self._asked[token] = list(filter(self._is_asked, terms.words_of(token)))
        return self._asked[token]

    def _is_asked(self, word: str) -> bool:
        """Stemming is slow, so it is done only for a word that may have one of the stems."""
        if word.startswith(self._starts):
            return True
        if not word.startswith(self._stem_starts) and not terms.is_irregular(word):
            return False
        stem = terms.stems([word])[word]
        return stem in self._stems or stem.startswith(self._starts)


def _words_in(typed: str) -> list[Word]:
    """Stop words are left out, unless one may be the start of a word or there are no others."""
    finished, last = typed, ""
    if typed and not typed[-1].isspace():
        *before, last = typed.split()
        finished = " ".join(before)
    whole, begun = _single_words(finished), _single_words(last)
    kept = [word for word in whole if word not in terms.STOP_WORDS]
    if not kept and not begun:
        kept = whole
    stems = terms.stems([*kept, *begun])
    return [Word(word, stem, word in begun) for word, stem in stems.items()][:_MOST_WORDS]


def _single_words(text: str) -> list[str]:
    """Of src/app.py only the parts count, as a record may have them in a longer path."""
    return [word for word in terms.words_of(text, asking=True) if not re.search("[./@:_-]", word)]


def _span_of(token: re.Match[str], words: list[str]) -> tuple[int, int]:
    """Mark only the parts that match, where a token has several and they can be told."""
    text = terms.folded(token[0])
    if len(text) != len(token[0]) or not all(word in text for word in words):
        return token.span()
    start = min(text.index(word) for word in words)
    end = max(text.index(word) + len(word) for word in words)
    return token.start() + start, token.start() + end
