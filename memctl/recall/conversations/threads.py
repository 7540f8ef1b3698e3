"""Cut a conversation into threads: a request, with all that is said and done until the next."""

from collections.abc import Iterable
from typing import NamedTuple

from memctl.model import deciding
from memctl.model.conversations import AGENT, USER, Entry

_MOST_TURNS = 12  # so that the start of a thread still says what its end is about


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


def _add_turn(threads: list[Thread], said: str) -> None:
    force = deciding.force_of(said, is_answer=bool(threads))
    is_open = bool(threads) and len(threads[-1]) < _MOST_TURNS
    if is_open and force == deciding.ASKS and _goes_on_deciding(threads[-1], said):
        force = deciding.CHOOSES
    if not is_open or force == deciding.ASKS:
        threads.append([])
    threads[-1].append(Turn(said, force, []))


def _goes_on_deciding(thread: Thread, said: str) -> bool:
    return has_decision(thread) and deciding.chooses_before_asking(said)
