"""Store a fact together with the user's words that support it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from memctl.core.scope import Scope
from memctl.model.conversations import USER, Entry
from memctl.model.options import WriteOptions
from memctl.model.record import Record

_STRAIGHT = str.maketrans("\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb`", '\'\'\'"""""\'')
# A word may have marks inside, as "don't", "pre-commit" and "a/b.py" have. Chinese and Japanese
# are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"[^\W{_UNSPACED}]+"
_TOKEN = re.compile(rf"{_LETTERS}(?:['./-]{_LETTERS})*|[^\s'\"]")
_CLAUSE_ENDS = frozenset(".,;:!?\u3002\u3001\u2014\u2013") | {"but", "instead"}
_SENTENCE_ENDS = frozenset(".;!?\u3002")
_JOINING = frozenset({"or", "nor"})
_NEGATIONS = frozenset(
    re.findall(
        r"\S+",
        "no not never nor neither none nobody nothing without cannot dont doesnt didnt cant wont"
        " shouldnt mustnt avoid stop quit forbidden rather nicht nie niemals kein keine keinen"
        " ne pas jamais nunca n\u00e3o non \u043d\u0435 \u4e0d \u522b \u52ff",
    )
)
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\S+",
        "a an the this that these those it its it's that's i i'm you we me us is are was be do"
        " does did don't not no yes yeah yep nope ok okay sure fine good great right correct please"
        " thanks thank go ahead on and or so to of for in with just now then again too all can"
        " could will would let's lets sounds looks continue proceed try use always never same one",
    )
)


def is_said(quote: str, entries: Iterable[Entry]) -> bool:
    """Tell whether the user said these words, in one turn and in the sense that they have alone.

    Case, spacing and quotation marks do not count.
    """
    wanted = _trimmed(_tokens(quote))
    if _is_trivial(wanted):
        return False
    return any(_has(_tokens(entry.text), wanted) for entry in entries if entry.kind == USER)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).translate(_STRAIGHT).casefold())


def _trimmed(tokens: list[str]) -> list[str]:
    """Leave out the punctuation with which the one who quotes has closed the sentence."""
    while tokens and tokens[-1] in ".,;!\u3002":
        tokens = tokens[:-1]
    return tokens


def _is_trivial(tokens: list[str]) -> bool:
    words = [token for token in tokens if token[0].isalnum()]
    return len(words) < 2 or _EMPTY_WORDS.issuperset(words)


def _has(said: list[str], wanted: list[str]) -> bool:
    for start, token in enumerate(said):
        is_match = token == wanted[0] and said[start : start + len(wanted)] == wanted
        if is_match and not _is_negated(said, start):
            return True
    return False


def _is_negated(said: list[str], start: int) -> bool:
    """Tell whether the clause has a negation before `start`.

    In a list, as in "never use npm, yarn or bun", a negation reaches beyond the commas.
    """
    before = said[:start]
    if before[-2:] == ["instead", "of"] or before[-3:] == [",", "ever", ","]:
        return True
    ends = _CLAUSE_ENDS
    if _JOINING.intersection(_up_to(said[max(start - 1, 0) :], _SENTENCE_ENDS)):
        ends = _SENTENCE_ENDS
    clause = _up_to(before[::-1], ends)
    if clause[-2:] == [",", "no"]:  # "No, use pnpm or bun" negates what came before it
        clause = clause[:-2]
    return any(word in _NEGATIONS or word.endswith("n't") for word in clause)


def _up_to(tokens: list[str], ends: frozenset[str]) -> list[str]:
    for position, token in enumerate(tokens):
        if token in ends:
            return tokens[:position]
    return tokens


def remember(
    scope: Scope, text: str, quote: str, supersedes: Sequence[str], options: WriteOptions
) -> Record:
    raise NotImplementedError
