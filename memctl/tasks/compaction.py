"""Shrink a conversation to a budget of words: plain messages, Anthropic's or OpenAI's."""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from memctl.errors import InvalidArgument
from memctl.guards.secrets import redact
from memctl.model.logs import identifiers

Message = dict[str, Any]

_WORDY = ("text", "content", "input", "arguments", "thinking", "output", "function", "tool_calls")
_ID_KEYS = ("tool_use_id", "tool_call_id", "call_id")
_INSTRUCTING = ("system", "developer")
_NAMED = 40
_LOG = logging.getLogger("memctl")


def compact(
    messages: list[Message],
    budget: int,
    *,
    keep: int = 2,
    clear_tool_results: bool = False,
    offload: Callable[[str], str] | None = None,
    warn: Callable[[str], None] = _LOG.warning,
) -> list[Message]:
    """A new list. `offload` stores a tool's result and returns its path, for the stub to name."""
    expected = "expected a JSON list of {id, text, pinned}, or of an API's messages"
    if not isinstance(messages, list):
        raise InvalidArgument(expected, "see `memctl compact --help`")
    for number, one in enumerate(messages, 1):
        if not (
            isinstance(one, dict)
            and (isinstance(one.get("text"), str) or {"role", "type"} & {*one})
        ):
            message = f"message {number} has no text and no role; {expected}"
            raise InvalidArgument(message, "see `memctl compact --help`")
    if budget < 0 or keep < 0:
        raise InvalidArgument("--budget and --keep are zero or more", "see `memctl compact --help`")
    if _words(messages) <= budget:
        return list(messages)
    staying = _staying(messages, keep)
    result: list[Message] = json.loads(json.dumps(messages))
    if clear_tool_results:
        _clear(
            [one for at, one in enumerate(result) if at not in staying],
            _words(result) - budget,
            offload,
        )
    if _words(result) > budget and len(staying) < len(result):
        result = _without_the_rest(result, staying)
    if (size := _words(result)) > budget:
        warn(f"still over budget: {size} words against {budget}; pinned and recent messages stay")
    left = set(identifiers(" ".join(_texts(result))))
    if lost := [
        word
        for word in identifiers(redact(" ".join(_texts(messages))))
        if word not in left and "REDACTED" not in word
    ]:
        more = f" and {len(lost) - _NAMED} more" * (len(lost) > _NAMED)
        where = "dropped or offloaded" if offload else "dropped"
        warn(f"identifiers {where}: {', '.join(lost[:_NAMED])}{more}")
    return result


def _texts(value: Any, everything: bool = False) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for entry in value for text in _texts(entry, everything))
    elif isinstance(value, dict):
        for key, entry in value.items():
            yield from (
                _texts(entry, everything or key == "input") if everything or key in _WORDY else ()
            )


def _words(value: Any) -> int:
    return sum(len(text.split()) for text in _texts(value))


def _parts(message: Message) -> list[Message]:
    """The message, its content blocks and its tool calls."""
    nested = (message.get(key) for key in ("content", "tool_calls"))
    return [
        message,
        *(
            one
            for some in nested
            if isinstance(some, list)
            for one in some
            if isinstance(one, dict)
        ),
    ]


def _staying(messages: list[Message], keep: int) -> set[int]:
    """Pinned, instructing and recent messages, with the calls and results tied to them."""
    ties: dict[str, set[int]] = defaultdict(set)
    for at, message in enumerate(messages):
        for part in _parts(message):
            names = [part.get(key) for key in (*_ID_KEYS, *["id"] * (part is not message))]
            for name in filter(None, names):
                ties[str(name)].add(at)
    groups: dict[int, set[int]] = defaultdict(set)
    for tied in ties.values():
        for at in tied:
            groups[at] |= tied
    pinned = (
        at
        for at, one in enumerate(messages)
        if one.get("pinned") not in (None, False, "", "false") or one.get("role") in _INSTRUCTING
    )
    found = list({*pinned, *range(max(len(messages) - keep, 0), len(messages))})
    staying = set(found)
    for at in found:
        found += groups[at] - staying
        staying |= groups[at]
    return staying


def _clear(messages: list[Message], excess: int, offload: Callable[[str], str] | None) -> None:
    """Swap results for stubs, oldest first, until enough words are gone."""
    for part in (part for message in messages for part in _parts(message)):
        is_result = part.get("role") == "tool" or part.get("type") in (
            "tool_result",
            "function_call_output",
        )
        key = "output" if "output" in part else "content"
        size = _words(part.get(key)) if is_result else 0
        if excess > 0 and size > (6 if offload else 5):  # the words of the stub itself
            text = "\n".join(_texts(part[key]))
            part[key] = (
                f"[stored: memctl read {offload(text)} --lines 1:50]"
                if offload
                else f"[tool result cleared: {size} words]"
            )
            excess -= size - _words(part[key])


def _without_the_rest(messages: list[Message], staying: set[int]) -> list[Message]:
    text = f"[summary: {len(messages) - len(staying)} earlier messages dropped]"
    kept = [one for at, one in enumerate(messages) if at in staying]
    if all(isinstance(one.get("text"), str) for one in messages):
        return [{"id": "summary", "text": text, "pinned": False}, *kept]
    first = next(
        (at for at, one in enumerate(kept) if one.get("role") not in _INSTRUCTING), len(kept)
    )
    return [*kept[:first], {"role": "user", "content": text}, *kept[first:]]
