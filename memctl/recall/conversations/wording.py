"""Word what an earlier conversation decided, within some bytes."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from memctl.index import terms
from memctl.model import deciding, lines
from memctl.model.conversations import AGENT, FAILED, TOOL_LABEL, USER, WORKED, FailedCommand
from memctl.model.hints import Command
from memctl.model.record import Record
from memctl.recall.conversations.threads import Thread, Turn

_SHORTEST_CUT = 80  # bytes
_SHORT_REPLY = 4  # words; such a reply means little without the agent's answer


def heading(record: Record, *, is_overtaken: bool) -> str:
    note = ""
    if is_overtaken:
        note = ", which a later one may have changed"
    read = Command("read", record.path)
    return f"- Conversation of {when_and_where(record)}{note}; {read} has the rest"


def when_and_where(record: Record) -> str:
    day = record.updated[:10]
    if tool := record.labels.get(TOOL_LABEL):
        return lines.confined(f"{day} in {lines.word(tool)}")
    return day


def quoted(speaker: str, text: str, room: int) -> str:
    """Return one line, cut at a word if it must be. It is empty if too little would be left."""
    line = lines.quoted(f"{speaker}: {lines.one_line(text)}")
    if lines.size(line) <= room:
        return line
    if room < _SHORTEST_CUT:
        return ""
    start = line.encode()[: room - lines.size(" ...")].decode(errors="ignore")
    if " " in start[-30:]:
        start = start.rpartition(" ")[0]
    return f"{start} ..."


def commands(failure: FailedCommand, room: int) -> list[str]:
    """Return the lines for the command that failed and the one that worked.

    The error's own line is a tool's output, so it is never shown.
    """
    found = [quoted(FAILED, failure.command, room // 2)]
    if failure.worked:
        found.append(quoted(WORKED, failure.worked, room - lines.size(*found)))
    return list(filter(None, found))


def deciding_turns(thread: Thread, quotes: Sequence[str]) -> list[Turn]:
    """Return the turns worth showing. Those that a record quotes are known already."""
    new = [turn for turn in thread if not _is_quoted(turn.said, quotes)]
    if not any(turn.force >= deciding.CHOOSES for turn in new):
        return []
    return [turn for turn in new if turn.force >= deciding.STATES]


def words(turns: list[Turn], room: int) -> list[str]:
    """Return the turns in their order. If not all fit, the most deciding get room first."""
    shown: dict[int, str] = {}
    in_order = _most_needed_first(turns)
    for at in in_order:
        if lines.size(line := quoted(USER, turns[at].said, 2**20)) <= room:
            shown[at] = line
            room -= lines.size(line)
    for at in in_order:
        if at not in shown and (line := quoted(USER, turns[at].said, room)):
            shown[at] = line
            room -= lines.size(line)
    for at in list(shown):
        if line := _answer_to_short_reply(turns[at], room):
            shown[at] += f"\n{line}"
            room -= lines.size(line)
    return [shown[at] for at in sorted(shown)]


def _most_needed_first(turns: list[Turn]) -> list[int]:
    """Turns that decide come first. Among them, an aside is last: it shares few words."""
    words = [set(terms.words_of(turn.said)) - terms.STOP_WORDS for turn in turns]
    counts = Counter(chain.from_iterable(words))

    def need(at: int) -> tuple[bool, float]:
        shared = sum(counts[word] > 1 for word in words[at])
        return turns[at].force >= deciding.CHOOSES, shared / max(len(words[at]), 1)

    return sorted(range(len(turns)), key=need, reverse=True)


def _answer_to_short_reply(turn: Turn, room: int) -> str:
    if len(turn.said.split()) > _SHORT_REPLY or not turn.answer:
        return ""
    return quoted(AGENT, turn.answer, room)


def _is_quoted(said: str, quotes: Sequence[str]) -> bool:
    plain = " ".join(said.casefold().split())
    return any(" ".join(quote.casefold().split()) in plain for quote in quotes)
