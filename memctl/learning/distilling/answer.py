"""Read a model's answer. Its wrapping may be anything, but its content is checked."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memctl.model import values
from memctl.model.errors import ReviewerFailed

# Other kinds mean something to memctl, such as a task or a profile.
_KINDS = ("decision", "rule", "preference", "fact", "fix", "convention", "how-to", "lesson")
_TEXT_CHARS, _QUOTE_CHARS, _TRIGGER_CHARS = 800, 600, 120
_MOST_RECORDS = 8  # for one conversation in one answer
_MOST_LABELS, _MOST_TRIGGERS = 3, 4
_MOST_STARTS = 200  # places at which the answer's JSON is looked for
_START = re.compile(r'\{\s*"')
_LABEL_WORD = re.compile(r"\w[\w./-]{0,39}")
# A trigger names something, and a file that it names is in the project.
_TOO_WIDE = re.compile(r"\w+:\W*|file:(?:[/~].*|.*\.\..*)")


class ProposedRecord(NamedTuple):
    """A record that the model proposes."""

    conversation: str
    text: str
    quote: str
    kind: str
    labels: dict[str, str]
    when: list[str]
    replaces: str | None


class Answer(NamedTuple):
    candidates: list[ProposedRecord]
    unusable: int  # records that were malformed, too long or too many


def read(printed: str, conversations: Sequence[str]) -> Answer:
    given = _records_in(printed)
    candidates = []
    counts: Counter[str] = Counter()
    for one in given:
        candidate = _candidate(one, conversations)
        if candidate and counts[candidate.conversation] < _MOST_RECORDS:
            counts[candidate.conversation] += 1
            candidates.append(candidate)
    if given and not candidates:
        raise ReviewerFailed("no record in the command's answer has the form that was asked for")
    return Answer(candidates, len(given) - len(candidates))


def _records_in(printed: str) -> list[Any]:
    """Take the last list of records, since a model may think aloud before it answers."""
    lists = [one["records"] for one in _objects(printed) if isinstance(one.get("records"), list)]
    if not lists:
        raise ReviewerFailed("the command's answer is not a JSON object with a list of records")
    return list(lists[-1])


def _objects(printed: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    position = 0
    for _ in range(_MOST_STARTS):
        start = _START.search(printed, position)
        if start is None:
            return
        position = start.end()
        with suppress(ValueError, RecursionError):
            found, position = decoder.raw_decode(printed, start.start())
            yield found


def _candidate(given: Any, conversations: Sequence[str]) -> ProposedRecord | None:
    if not isinstance(given, dict):
        return None
    conversation = given.get("conversation")
    if conversation is None and len(conversations) == 1:
        conversation = conversations[0]
    text = _line(given.get("text"), _TEXT_CHARS)
    if not text or conversation not in conversations:
        return None
    return ProposedRecord(
        conversation=str(conversation),
        text=text,
        quote=_line(given.get("quote"), _QUOTE_CHARS),
        kind=_kind(given.get("kind")),
        labels=_labels(given.get("labels")),
        when=_triggers(given.get("when")),
        replaces=_line(given.get("replaces"), _TEXT_CHARS) or None,
    )


def _line(given: Any, most_chars: int) -> str:
    """Return the text on one line, or nothing if it is no printable text of that size."""
    if not isinstance(given, str):
        return ""
    line = " ".join(given.split())
    if len(line) > most_chars or re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", line):
        return ""
    return line


def _kind(given: Any) -> str:
    kind = _line(given, _TRIGGER_CHARS).lower()
    if kind in _KINDS:
        return kind
    return "fact"


def _labels(given: Any) -> dict[str, str]:
    if not isinstance(given, dict):
        return {}
    pairs = [(name, value) for name, value in given.items() if _is_word(name) and _is_word(value)]
    return dict(pairs[:_MOST_LABELS])


def _is_word(given: Any) -> bool:
    return isinstance(given, str) and _LABEL_WORD.fullmatch(given) is not None


def _triggers(given: Any) -> list[str]:
    if isinstance(given, str):
        given = [given]
    if not isinstance(given, list):
        return []
    triggers = []
    for one in given:
        with suppress(ValueError):
            triggers.append(values.trigger(_line(one, _TRIGGER_CHARS)))
    return [one for one in triggers if not _TOO_WIDE.fullmatch(one)][:_MOST_TRIGGERS]
