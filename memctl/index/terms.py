"""Cut text into search terms, the same way for records and for queries."""

from __future__ import annotations

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from itertools import chain, repeat

# Scripts written without spaces, and Korean, whose particles attach to the word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u05b0-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # vowel signs, which \w leaves out
_SYMBOLS = "\u2600-\u27bf\U0001f300-\U0001faff"
_PLAIN = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_LONGEST = 80  # characters of a word
_MOST_KNOWN = 200_000
_known: dict[str, str] = {}  # stems found so far
# The stemmer knows only regular endings.
_FORMS = """begin began begun, break broke broken, bring brought, build built, buy bought,
catch caught, child children, choose chose chosen, come came, draw drew drawn, drive drove driven,
eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten,
freeze froze frozen, get got gotten, give gave given, go went gone goes, grow grew grown,
hear heard, hide hid hidden, hold held, keep kept, know knew known, lose lost, make made,
mean meant, meet met, pay paid, person people, ride rode ridden, run ran, say said, see saw seen,
sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent, swim swam,
take took taken, teach taught, tell told, think thought, throw threw thrown,
understand understood, win won, woman women, write wrote written"""
_IRREGULAR = {form: forms[0] for forms in map(str.split, _FORMS.split(",")) for form in forms[1:]}
_COMMON = """a about after again all also am an and any are as at be because been before being both
but by can could did do does doing during each for from had has have having he her here hers him
his how i if in into is it its just me might more most my of on or other our ours over own shall
she should so some such than that the their theirs them then there these they this those through
to too us very was we were what when where which while who whom whose why will with would you
your yours"""
STOP_WORDS = frozenset(_COMMON.split())


def folded(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return _unaccented(text).casefold().translate(_PLAIN)


def _unaccented(text: str) -> str:
    bare = re.sub("[\u0300-\u036f\u00ad\u200b-\u200d]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


def words_of(text: str, *, asking: bool = False) -> list[str]:
    """Return the folded words of a text. `asking` says that it is a query, not a record."""
    if text.isascii():
        return list(chain.from_iterable(map(_words_between_spaces, text.split())))
    return list(chain.from_iterable(map(_words, _chunks(text), repeat(asking))))


@lru_cache(maxsize=100_000)
def _words_between_spaces(piece: str) -> tuple[str, ...]:
    """Most pieces of an ASCII text have been met before, which spares it the patterns."""
    return tuple(word for chunk in _chunks(piece) for word in _words(chunk, False))


def _chunks(text: str) -> list[str]:
    """Words, and runs of them that punctuation holds together, such as src/app.py or C++."""
    if text.isascii():
        return re.findall(r"\w+(?:(?:[./@'-]|::)\w+)*(?:\+\+|#(?!\w))?", text)
    spaced = re.sub(f"[{_UNSPACED}]+", r" \g<0> ", _unaccented(text))
    word = rf"[\w{_MARKS}]+"
    return re.findall(
        rf"[{_UNSPACED}]+|[{_SYMBOLS}]|{word}(?:(?:[./@'-]|::){word})*(?:\+\+|#(?!\w))?", spaced
    )


@lru_cache(maxsize=100_000)
def _words(chunk: str, asking: bool) -> tuple[str, ...]:
    """Return a chunk as a whole, followed by its parts."""
    if not chunk.isascii() and re.match(f"[{_UNSPACED}]", chunk):
        return _unspaced_words(chunk, asking)
    if "'" in chunk:
        chunk = re.sub("(?i)'s$|'", "", chunk)
    found = [chunk, *chunk.split("/")]
    for piece in re.split(r"[./@:+#_-]+", chunk):
        found.append(piece)
        if piece.isascii():
            found += _PARTS.findall(piece)
    return tuple(dict.fromkeys(folded(word)[:_LONGEST] for word in found if word))


def _unspaced_words(chunk: str, asking: bool) -> tuple[str, ...]:
    """Pairs of characters stand in for words. A record is also found by a single character."""
    pairs = tuple(chunk[at : at + 2] for at in range(len(chunk) - 1))
    if asking and pairs:
        return pairs
    return (*pairs, *chunk)


def is_identifier(term: str) -> bool:
    """Such as e4012, user_id or app.py, but not a number or a hyphenated word."""
    bare = term.replace("-", "")
    return bare.isascii() and len(bare) > 2 and not (bare.isalpha() or bare.isdigit())


def is_irregular(word: str) -> bool:
    return word in _IRREGULAR


def stems_short_of(start: str) -> list[str]:
    """Return the stems that a word with this start may have, where they do not have that start."""
    if not (start.isascii() and start.isalpha()):
        return []
    irregular = stems(word for word in _IRREGULAR if word.startswith(start))
    cuts = [start[:length] for length in range(2, len(start))]
    regular = [cut + ending for cut in cuts for ending in ("", "e", "i", "l", "le")]
    return [stem for stem in (*irregular.values(), *regular) if not stem.startswith(start)]


def key_terms(text: str) -> dict[str, str]:
    """The term for each word of `text` that is not a stop word."""
    return stems(word for word in words_of(text, asking=True) if word not in STOP_WORDS)


def stems(given: Iterable[str]) -> dict[str, str]:
    """The term for each word. SQLite's Porter stemmer does the work, so none is imported."""
    found = {word: _known.get(word, word) for word in given}
    english = [word for word in found if word not in _known and word.isascii() and word.isalpha()]
    if not english:
        return found
    found |= _porter_stems(english)
    if len(_known) < _MOST_KNOWN:
        _known.update(found)
    return found


def _porter_stems(words: list[str]) -> dict[str, str]:
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("CREATE VIRTUAL TABLE words USING fts5(word, tokenize='porter ascii')")
        scratch.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        rows = enumerate(_IRREGULAR.get(word, word) for word in words)
        scratch.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", rows)
        return {words[row]: stem for row, stem in scratch.execute("SELECT doc, term FROM stems")}
