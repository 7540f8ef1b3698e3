"""Judge whether the user's words support a record's text. Only words are compared."""

import re
from collections.abc import Sequence

from memctl.curation import likeness
from memctl.index import terms
from memctl.learning.distilling.answer import ProposedRecord
from memctl.model import naming
from memctl.model.conversations import CHANGED, USER, Entry

_CLAUSE_END = re.compile(r"[,;:.!?]\s|[\u2014\u2013]| but | and ")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)*")
_SHORT_QUOTE = 3  # key words; one of them is enough to tie it to a text
_SHORT_TURN = 40  # words; all of such a turn is taken to be about its quotation


def doubt_about(candidate: ProposedRecord, entries: Sequence[Entry]) -> str | None:
    """Say why a quotation that the user did say is no support for the text, if it is none."""
    text, quote = key_words(candidate.text), key_words(candidate.quote)
    needed = 2
    if min(len(quote), len(text)) <= _SHORT_QUOTE:
        needed = 1
    if len(text & quote) < needed:
        return "its quotation is about something else"
    if _is_reversed(candidate.text, candidate.quote):
        return "its quotation seems to say the opposite"
    said = " ".join(entry.text for entry in entries if entry.kind in (USER, CHANGED))
    if not set(_NUMBER.findall(candidate.text)) <= set(re.findall(r"\d+(?:\.\d+)*", said)):
        return "it has a number that the user did not say"
    if 2 * len(text & key_words(said)) < len(text):
        return "most of it is not in the user's words"
    return None


def wording_of(candidate: ProposedRecord, entries: Sequence[Entry]) -> str:
    """Return a record's text with the user's words, which may name what it takes the place of."""
    turns = [text for kind, text in entries if kind == USER and len(text.split()) <= _SHORT_TURN]
    quote = candidate.quote.casefold()
    around = [turn for turn in turns if quote and quote in turn.casefold()]
    return ". ".join([candidate.text, candidate.quote, *around[-1:]])


def rejected_words(text: str) -> set[str]:
    """Return the terms for what a text says not to use."""
    return set(terms.stems(set(naming.rejected_in(text)) - terms.STOP_WORDS).values())


def are_at_odds(one: str, other: str) -> bool:
    """Tell whether either text rejects a thing that the other names and does not reject."""
    in_one, in_other = rejected_words(one), rejected_words(other)
    return bool((in_one - in_other) & key_words(other) or (in_other - in_one) & key_words(one))


def key_words(text: str) -> set[str]:
    return set(terms.key_terms(text).values())


def _is_reversed(text: str, quote: str) -> bool:
    """Tell whether all that they share is affirmed in one and denied in the other."""
    in_text, in_quote = _stances(text), _stances(quote)
    shared_words = {word for word, _ in in_text} & {word for word, _ in in_quote}
    return bool(shared_words) and in_text.isdisjoint(in_quote)


def _stances(text: str) -> set[tuple[str, bool]]:
    """Return each key word together with whether its clause is negated."""
    clauses = map(likeness.statement, _CLAUSE_END.split(text))
    return {(word, clause.negated) for clause in clauses for word in clause.words}
