"""Whether two statements repeat or contradict each other, judged by their words alone.

Only SAME is safe to act on. No threshold of similarity is: "Node 18" is very like "Node 22".
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from memctl.index import terms
from memctl.model import diffs
from memctl.model.document import PROVENANCES
from memctl.model.markdown import passages

SAME, DUPLICATE, CONTRADICTION = "same", "duplicate", "contradiction"

_FILLER_TEXT = (
    "a an the is are be do does always please remember make sure you we should must need that it"
)
_FILLER = frozenset(_FILLER_TEXT.split())
_NEGATIONS = frozenset(
    {"not", "no", "never", "dont", "doesnt", "isnt", "arent", "cannot", "cant", "avoid", "without"}
)
_NOT_KEY_WORDS = terms.STOP_WORDS | _FILLER | _NEGATIONS
_RELATIONS = frozenset({"before", "after", "if", "unless", "when", "until", "because"})
_SEPARATORS = (",", ";")
_FEWEST_KEY_WORDS = 2  # a line with fewer says too little to compare
_MOSTLY = 0.7  # the share of the shorter statement's key words that makes two mostly alike
_MOST_OWN_LINES, _MOST_OTHER_LINES = 50, 200  # that are compared of two bodies
_MOST_KNOWN_WORDS = 200_000

_TOKEN = r"[^\s,;()!?\"`]+|[,;]"
_BULLET_AND_PROVENANCE = rf"^\s*(?:[-*+] +)?(?:(?:{'|'.join(PROVENANCES)}): )?"
_OBLIGATION = r"(?i)\b(needs?|remember|sure|have|has) to\b"
_RATHER_THAN = r"(?i),?\s*\b(?:rather than|instead of)\b|,? (?:and|but) not\b"
# What a line turns down: the words after ", not", up to the next mark, preposition or condition.
_TURNED_DOWN = (
    r"(?i), not (.+?)(?=[,;]|\.\s|$| (?:for|in|on|to|with|at|as|if|when|unless|because) )"
)
_APOSTROPHE = "['’]s$|['’]"


class Statement(NamedTuple):
    """A line, reduced to what bears on its meaning."""

    clauses: frozenset[tuple[str, ...]]  # every word that bears on the meaning, in order
    words: tuple[str, ...]  # the stems of the key words
    values: frozenset[str]  # those that are numbers, identifiers or names
    negated: bool
    turned_down: frozenset[str] = frozenset()  # the key word pip, in "use uv, not pip"
    chosen: Statement | None = None  # the line without what it turns down


class _Word(NamedTuple):
    """A word, a comma or a semicolon."""

    written: str
    folded: str  # in lower case, without accents and apostrophes
    stem: str
    compared: str  # the form in which it counts in a clause


class StatedLine(NamedTuple):
    text: str
    statement: Statement


_known_words: dict[str, _Word] = {}  # by token


def path_names_subject(path: str) -> bool:
    """Whether the same text means something else at this path: two people can both like e-mail."""
    return path.startswith(("people/", "areas/"))


@lru_cache(maxsize=20_000)
def lines_of(body: str) -> list[str]:
    """Return the lines that state something."""
    return [line.text for line in stated_lines(body)]


def stated_lines(body: str) -> list[StatedLine]:
    """Return the lines that state something, each with what it states."""
    texts = [passage.text for passage in passages(body)]
    lines = [StatedLine(text, statement(text)) for text in texts if not _is_heading(text)]
    return [line for line in lines if len(line.statement.words) >= _FEWEST_KEY_WORDS]


def _is_heading(line: str) -> bool:
    return line.lstrip().startswith("#")


def stem_ahead(bodies: Iterable[str]) -> None:
    """Have the words of many bodies stemmed at once. Each call of the stemmer has a high cost."""
    words: set[str] = set()
    for body in bodies:
        words.update(body.split())
    text = " ".join(words)
    terms.key_terms(text)
    _words_of(text)


@lru_cache(maxsize=50_000)
def statement(text: str) -> Statement:
    if not _may_have(text, ("rather than", "instead of", " not")):
        return _plain_statement(text)
    text = re.sub(_RATHER_THAN, ", not", text)
    whole = _plain_statement(text)
    turned_down = " ".join(re.findall(_TURNED_DOWN, text))
    if not turned_down:
        return whole
    chosen = _plain_statement(re.sub(_TURNED_DOWN, "", text))
    return whole._replace(
        turned_down=frozenset(_plain_statement(turned_down).words).difference(chosen.words),
        chosen=chosen,
    )


def _plain_statement(text: str) -> Statement:
    words = _words_of(text)
    key_words, values = [], set()
    for position, word in enumerate(words):
        if not word.folded.strip(",;-") or word.folded in _NOT_KEY_WORDS:
            continue
        key_words.append(word.stem)
        is_name = position > 0 and word.written[0].isupper()
        if is_name or not word.folded.isalpha():
            values.add(word.stem)
    negations = sum(word.folded in _NEGATIONS for word in words)
    return Statement(
        clauses=_clauses(words),
        words=tuple(dict.fromkeys(key_words)),
        values=frozenset(values),
        negated=negations % 2 == 1,
    )


def _words_of(text: str) -> list[_Word]:
    text = re.sub(_BULLET_AND_PROVENANCE, "", text)
    if _may_have(text, (" to",)):
        text = re.sub(_OBLIGATION, "must", text)
    tokens = re.findall(_TOKEN, text)
    new = _read_words([token for token in tokens if token not in _known_words])
    if len(_known_words) < _MOST_KNOWN_WORDS:
        _known_words.update(new)
    return [new.get(token) or _known_words[token] for token in tokens]


def _read_words(tokens: list[str]) -> dict[str, _Word]:
    """Return the word that each token stands for."""
    written = {token: token.rstrip(".:") for token in tokens}
    folded = {raw: re.sub(_APOSTROPHE, "", terms.folded(raw)) for raw in written.values()}
    stems = terms.stems(folded.values())
    words = {}
    for token, raw in written.items():
        plain = folded[raw]
        words[token] = _Word(raw, plain, stems[plain], _compared_form(raw, plain, stems[plain]))
    return words


def _may_have(text: str, phrases: tuple[str, ...]) -> bool:
    """A quick test that spares most lines a pattern. Only ASCII has case as simple as this."""
    lowered = text.lower()
    return not text.isascii() or any(phrase in lowered for phrase in phrases)


def _clauses(words: list[_Word]) -> frozenset[tuple[str, ...]]:
    """Split at words such as "if", so that "if A, B" and "B if A" have the same clauses."""
    clauses: list[list[str]] = [[]]
    for word in words:
        if word.folded in _RELATIONS:
            clauses.append([word.folded])
        elif word.folded in _SEPARATORS:
            if clauses[-1] and clauses[-1][0] in _RELATIONS:
                clauses.append([])
        elif _bears_on_meaning(word, is_first=clauses == [[]]):
            clauses[-1].append(word.compared)
    return frozenset(tuple(clause) for clause in clauses if clause)


def _bears_on_meaning(word: _Word, *, is_first: bool) -> bool:
    """A filler word does so only in capitals and after the start, as in "plan A"."""
    if word.folded in _FILLER:
        return word.written.isupper() and not is_first
    return word.folded != ""


def _compared_form(written: str, folded: str, stem: str) -> str:
    """Names, and tenses that are not the present, are compared as they are written."""
    has_inner_capital = written[1:] != written[1:].lower()
    if has_inner_capital or folded.endswith("ed") or terms.is_irregular(folded):
        return written
    return stem


def compare(first: str, second: str) -> str | None:
    """Return SAME, DUPLICATE or CONTRADICTION, or None if the two lines are not related."""
    return _verdict(statement(first), statement(second))


def first_related(one: Statement, lines: list[StatedLine]) -> tuple[str, str] | None:
    """Return the verdict of `compare` on the first of the lines that has one, and that line."""
    own_words = set(one.words)
    for text, other in lines:
        twice_shared = 2 * len(own_words.intersection(other.words))
        shares_little = twice_shared < len(own_words) and twice_shared < len(other.words)
        if shares_little and not (one.chosen or other.chosen) and one.clauses != other.clauses:
            continue  # nearly every pair ends here, without a call
        if verdict := _verdict(one, other):
            return verdict, text
    return None


def _verdict(one: Statement, other: Statement) -> str | None:
    if one.clauses and one.clauses == other.clauses:
        return SAME
    if one.chosen or other.chosen:
        return _compare_choices(one, other)
    return _compare_statements(one, other)


def _compare_choices(one: Statement, other: Statement) -> str | None:
    """Compare two lines of which at least one chooses a thing over another."""
    if _asks_for_what_is_turned_down(one, other) or _asks_for_what_is_turned_down(other, one):
        return CONTRADICTION
    if one.words == other.words and one.negated == other.negated:
        return DUPLICATE
    return _compare_statements(one.chosen or one, other.chosen or other)


def _asks_for_what_is_turned_down(asking: Statement, choosing: Statement) -> bool:
    wish = asking.chosen or asking
    if not choosing.chosen or not choosing.turned_down or wish.negated != choosing.chosen.negated:
        return False
    shared = set(wish.words).intersection(choosing.words)
    is_mostly_shared = len(shared) >= _MOSTLY * len(wish.words)
    return is_mostly_shared and choosing.turned_down <= shared


def _compare_statements(one: Statement, other: Statement) -> str | None:
    shared = set(one.words).intersection(other.words)
    if not _share_a_topic(one, other, len(shared)):
        return None
    is_mostly_shared = len(shared) >= _MOSTLY * min(len(one.words), len(other.words))
    if one.negated != other.negated:
        if is_mostly_shared:
            return CONTRADICTION
        return None
    if len(shared) < min(len(one.words), len(other.words)):  # each has words of its own
        swaps = _swaps(one, other)
        if _has_another_subject(swaps) and not is_mostly_shared:
            return None
        if _disagree(one, other, shared, swaps):
            return CONTRADICTION
    if 2 * len(shared) >= len({*one.words, *other.words}):
        return DUPLICATE
    return None


def _share_a_topic(one: Statement, other: Statement, shared: int) -> bool:
    """They share half of the shorter one's key words. One word is enough only if both are tiny."""
    if shared == 0 or 2 * shared < min(len(one.words), len(other.words)):
        return False
    return shared >= 2 or max(len(one.words), len(other.words)) <= 2


def _swaps(one: Statement, other: Statement) -> list[int]:
    """Return the positions in `one` at which `other` has different key words instead."""
    spans = diffs.opcodes(one.words, other.words)
    return [start for action, start, *_ in spans if action == "replace"]


def _has_another_subject(swaps: list[int]) -> bool:
    """The first word differs and so does a later one, as where each subject has its own value."""
    return len(swaps) > 1 and swaps[0] == 0


def _disagree(one: Statement, other: Statement, shared: set[str], swaps: list[int]) -> bool:
    """Each has a value that the other lacks, or one word is swapped and the rest is the same."""
    if one.values - shared and other.values - shared:
        return True
    if len(swaps) != 1 or not len(one.words) == len(other.words) == len(shared) + 1:
        return False
    order = [word for word in one.words if word in shared]
    return order == [word for word in other.words if word in shared]


def compare_bodies(first: str, second: str) -> str | None:
    """Return SAME if every line is the same, or else the most serious verdict on any two lines."""
    if _is_same_line_by_line(first, second):
        return SAME
    own_lines = lines_of(first)[:_MOST_OWN_LINES]
    other_lines = lines_of(second)[:_MOST_OTHER_LINES]
    verdicts = {compare(one, other) for one in own_lines for other in other_lines}
    if CONTRADICTION in verdicts:
        return CONTRADICTION
    if verdicts & {SAME, DUPLICATE}:
        return DUPLICATE
    return None


def _is_same_line_by_line(first: str, second: str) -> bool:
    own_lines = [line for line in first.split("\n") if line.strip()]
    other_lines = [line for line in second.split("\n") if line.strip()]
    if len(own_lines) != len(other_lines):
        return False
    return all(compare(*pair) == SAME for pair in zip(own_lines, other_lines, strict=True))
