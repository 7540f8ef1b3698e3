"""Cut a conversation into threads: a request, with all that is said and done until the next."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memctl.model import deciding
from memctl.model.conversations import AGENT, USER, Entry
from memctl.recall.prompt_terms import telling_words

_MOST_TURNS = 12  # so that the start of a thread still says what its end is about
_OWN_SUBJECT = 3  # words; a rule with fewer leans on what was said before it


class Turn(NamedTuple):
    said: str  # by the user
    force: int  # as `deciding` measures it
    entries: list[Entry]  # what followed

    @property
    def answer(self) -> str:
        return " ".join(text for kind, text in self.entries if kind == AGENT)


Thread = list[Turn]


def threads_of(entries: Iterable[Entry]) -> list[Thread]:
    threads: list[Thread] = []
    for entry in entries:
        if entry.kind == USER:
            _add_turn(threads, entry.text)
        elif threads:
            threads[-1][-1].entries.append(entry)
        else:  # the user's words were private, or have expired
            threads.append([Turn("", deciding.ASKS, [entry])])
    return threads


def has_decision(thread: Thread) -> bool:
    return any(turn.force >= deciding.CHOOSES for turn in thread)


def roots_of(text: str) -> set[str]:
    """Return the telling words without their commonest endings. That is quicker than stemming."""
    text = re.sub(r"\[REDACTED[^\]]*\]", " ", text)
    words = telling_words(" ".join(word.removesuffix("s") for word in telling_words(text)))
    return {word.removesuffix("ing").removesuffix("ed").removesuffix("e") for word in words}


def _add_turn(threads: list[Thread], said: str) -> None:
    force = deciding.force_of(said, is_answer=bool(threads))
    is_open = bool(threads) and len(threads[-1]) < _MOST_TURNS
    if is_open and force == deciding.ASKS and _goes_on_deciding(threads[-1], said):
        force = deciding.CHOOSES
    if is_open and force == deciding.RULES:
        is_open = not _changes_the_subject(threads[-1], said)
    if not is_open or force == deciding.ASKS:
        threads.append([])
    threads[-1].append(Turn(said, force, []))


def _changes_the_subject(thread: Thread, rule: str) -> bool:
    """Tell whether a rule neither answers the agent nor has a word in common with the thread."""
    if deciding.corrects(rule) or thread[-1].answer.endswith("?"):
        return False
    roots = roots_of(rule)
    if len(roots) < _OWN_SUBJECT:
        return False
    for turn in reversed(thread):
        before = " ".join([turn.said, *(entry.text for entry in turn.entries)])
        if not roots.isdisjoint(roots_of(before)):
            return False
    return True


def _goes_on_deciding(thread: Thread, said: str) -> bool:
    return has_decision(thread) and deciding.chooses_before_asking(said)
