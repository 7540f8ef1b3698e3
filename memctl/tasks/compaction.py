"""Shrink a conversation to a budget of words: plain messages, Anthropic's or OpenAI's."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from memctl.guards.secrets import redact
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.model.logs import identifiers
from memctl.tasks.messages import (
    ChatMessage,
    as_data,
    attachments,
    inseparable,
    is_plain,
    is_tool_result,
    parts,
    texts,
    words,
)

_INSTRUCTING = ("system", "developer")
_NAMED = 40
_CLEARED_STUB_WORDS, _STORED_STUB_WORDS = 5, 6
_HELP = see_help("compact")
_LOG = logging.getLogger("memctl")


def compact(
    messages: list[Any],
    budget: int,
    *,
    keep: int = 2,
    clear_tool_results: bool = False,
    offload: Callable[[str], str] | None = None,
    warn: Callable[[str], None] = _LOG.warning,
) -> list[Any]:
    """Return a new list. Messages and their blocks may be dicts or an SDK's objects.

    `offload` stores a tool's result and returns its path, for the stub to name.
    """
    before = _checked(messages)
    if budget < 0 or keep < 0:
        raise InvalidArgument(
            Message(Flag("budget"), " and ", Flag("keep"), " are zero or more"), _HELP
        )
    if words(before) <= budget:
        return [_without_pin(message) for message in messages]

    staying = _staying(before, keep)
    result = [_copy(message) for message in messages]
    if clear_tool_results:
        _clear_results(result, staying, words(before) - budget, offload)
    if words(as_data(result)) > budget and len(staying) < len(result):
        result = _without_the_rest(result, staying)

    after = as_data(result)
    if (size := words(after)) > budget:
        warn(f"still over budget: {size} words against {budget}; pinned and recent messages stay")
    _warn_of_losses(before, after, warn, offloaded=offload is not None)
    return [_without_pin(message) for message in result]


def _checked(messages: Any) -> list[ChatMessage]:
    """Return the messages as plain data, if each has one of the known forms."""
    expected = "expected a JSON list of {id, text, pinned}, or of an API's messages"
    if not isinstance(messages, list):
        raise InvalidArgument(expected, _HELP)
    data: list[ChatMessage] = as_data(messages)
    for number, message in enumerate(data, 1):
        is_known = isinstance(message, dict) and (
            is_plain(message) or "role" in message or "type" in message
        )
        if not is_known:
            raise InvalidArgument(f"message {number} has no text and no role; {expected}", _HELP)
    return data


def _copy(value: Any) -> Any:
    """Copy lists and dicts. An SDK's objects stay the caller's own, and are never changed."""
    if isinstance(value, dict):
        return {key: _copy(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_copy(entry) for entry in value]
    return value


def _without_pin(message: Any) -> Any:
    """Take `pinned` out of an API's message, as the APIs know no such key."""
    if not isinstance(message, dict) or is_plain(message) or "pinned" not in message:
        return message
    return {key: value for key, value in message.items() if key != "pinned"}


def _staying(messages: list[ChatMessage], keep: int) -> set[int]:
    """Return the positions of pinned, instructing and recent messages, and of any tied to them."""
    tied: dict[int, list[set[int]]] = defaultdict(list)
    for group in inseparable(messages):
        for position in group:
            tied[position].append(group)
    staying = set(range(max(len(messages) - keep, 0), len(messages)))
    staying |= {position for position, message in enumerate(messages) if _always_stays(message)}
    pending = list(staying)
    while pending:
        for group in tied[pending.pop()]:
            pending += group - staying
            staying |= group
    return staying


def _always_stays(message: ChatMessage) -> bool:
    is_pinned = message.get("pinned") not in (None, False, "", "false")
    return is_pinned or message.get("role") in _INSTRUCTING


def _clear_results(
    messages: list[Any], staying: set[int], excess: int, offload: Callable[[str], str] | None
) -> None:
    """Swap results for stubs, oldest first, until enough words are gone."""
    for position, original in enumerate(messages):
        if position in staying:
            continue
        message = as_data(original)
        for result in filter(is_tool_result, parts(message)):
            if excess > 0 and (saved := _clear(result, offload)):
                excess -= saved
                messages[position] = message


def _clear(result: ChatMessage, offload: Callable[[str], str] | None) -> int:
    """Swap one result for a stub, if that is shorter. Return the number of words saved."""
    key = "output" if "output" in result else "content"
    size = words(result.get(key))
    if size <= (_STORED_STUB_WORDS if offload else _CLEARED_STUB_WORDS):
        return 0
    text = "\n".join(texts(result[key]))
    if offload and text.strip():
        result[key] = f"[stored: {Command('read', offload(text), lines='1:50').as_typed()}]"
    else:
        result[key] = f"[tool result cleared: {size} words]"
    return size - words(result[key])


def _without_the_rest(messages: list[Any], staying: set[int]) -> list[Any]:
    """Return the messages that stay, with a summary after the opening instructions."""
    text = f"[summary: {len(messages) - len(staying)} earlier messages dropped]"
    kept = [messages[position] for position in sorted(staying)]
    if all(map(is_plain, as_data(messages))):
        return [{"id": "summary", "text": text, "pinned": False}, *kept]
    first = 0
    while first < len(kept) and as_data(kept[first]).get("role") in _INSTRUCTING:
        first += 1
    return [*kept[:first], {"role": "user", "content": text}, *kept[first:]]


def _warn_of_losses(
    before: list[ChatMessage],
    after: list[ChatMessage],
    warn: Callable[[str], None],
    *,
    offloaded: bool,
) -> None:
    if dropped := len(attachments(before)) - len(attachments(after)):
        warn(f"images and files dropped: {dropped}")
    left = set(identifiers(" ".join(texts(after))))
    earlier = identifiers(redact(" ".join(texts(before))))
    lost = [word for word in earlier if word not in left and "REDACTED" not in word]
    if not lost:
        return
    named = ", ".join(lost[:_NAMED])
    if len(lost) > _NAMED:
        named += f" and {len(lost) - _NAMED} more"
    fate = "dropped or offloaded" if offloaded else "dropped"
    warn(f"identifiers {fate}: {named}")
