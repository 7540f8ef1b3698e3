"""Work out what a short rule is about. It has too few words to be found by a score."""

from memctl.model import deciding, naming
from memctl.recall.conversations.threads import Thread, Turn
from memctl.recall.prompt_terms import terms_of

_SHORT_TEXT = 25  # words
_FEW_TERMS = 2  # of a text with no more, each is its subject
_SHORT_REQUEST = 3  # terms


def subjects_of(thread: Thread) -> set[str]:
    """Return the terms that name the subject of a short rule, or of the answer it corrects."""
    subjects: set[str] = set()
    for number, turn in enumerate(thread):
        if not _is_short_rule(turn):
            continue
        subjects |= _subjects_among(_telling(turn.said), naming.named_in(turn.said))
        if number and deciding.corrects(turn.said):
            subjects |= _corrected_in(thread[number - 1])
    return subjects


def request_of(thread: Thread) -> list[str]:
    """Return the word for what a short request asked for, if a short correction followed it."""
    if len(thread) < 2 or not _is_short(thread[0].said):
        return []
    if not _is_short_rule(thread[1]) or not deciding.corrects(thread[1].said):
        return []
    words = list(_telling(thread[0].said).values())
    if len(words) > _SHORT_REQUEST:
        return []
    return words[:1]


def _corrected_in(turn: Turn) -> set[str]:
    """What the user had asked for is not what the agent got wrong."""
    if not _is_short(turn.answer):
        return set()
    asked = _telling(turn.said)
    own = {term: word for term, word in _telling(turn.answer).items() if term not in asked}
    return _subjects_among(own, naming.means_in(turn.answer))


def _subjects_among(every: dict[str, str], named: list[str]) -> set[str]:
    if len(every) <= _FEW_TERMS:
        return set(every)
    return {term for term, word in every.items() if word in named}


def _telling(text: str) -> dict[str, str]:
    return terms_of(text, for_talk=True).telling


def _is_short_rule(turn: Turn) -> bool:
    return turn.force == deciding.RULES and _is_short(turn.said)


def _is_short(text: str) -> bool:
    return len(text.split()) <= _SHORT_TEXT
