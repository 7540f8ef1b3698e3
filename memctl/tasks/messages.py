"""What the messages of Anthropic's and OpenAI's APIs hold, and which ones must stay together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

ChatMessage = dict[str, Any]

_TEXT_KEYS = {
    "text",
    "content",
    "input",
    "arguments",
    "thinking",
    "output",
    "function",
    "tool_calls",
}
# In a plain message, keys of these names are the caller's own and do not count.
_BLOCK_TEXT_KEYS = _TEXT_KEYS | {"source", "context", "summary", "refusal", "stdout", "stderr"}
_ID_KEYS = ("tool_use_id", "tool_call_id", "call_id")
_IMAGES = ("image", "image_url", "input_image", "computer_screenshot", "image_generation_call")
_FILES = ("document", "file", "input_file", "input_audio")
# These are estimates. The APIs scale an image down, so only the cost of a file grows with its size.
_ATTACHMENT_WORDS = 1000
_FILE_CHARS_A_WORD = 50


def as_data(value: Any) -> Any:
    """Return a copy in which each SDK object is the dict that the SDK would send for it."""
    if hasattr(value, "model_dump"):
        local_fields = getattr(value, "__api_exclude__", None)
        return value.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude=local_fields
        )
    if isinstance(value, dict):
        return {key: as_data(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(entry) for entry in value]
    return value


def is_plain(message: ChatMessage) -> bool:
    """Whether the message has memctl's own form, {id, text, pinned}."""
    return isinstance(message.get("text"), str)


def texts(value: Any) -> list[str]:
    """Return the text that a model would read in a message, a block or a list of them."""
    return [piece for piece in _pieces(value) if isinstance(piece, str)]


def attachments(value: Any) -> list[ChatMessage]:
    """Return the blocks that hold an image or a file."""
    return [piece for piece in _pieces(value) if isinstance(piece, dict)]


def words(value: Any) -> int:
    """Count the words of text, and add an estimate for each image and file."""
    total = 0
    for piece in _pieces(value):
        if isinstance(piece, str):
            total += len(piece.split())
        elif piece["type"] in _IMAGES:
            total += _ATTACHMENT_WORDS
        else:
            characters = sum(map(len, _strings(piece)))
            total += max(_ATTACHMENT_WORDS, characters // _FILE_CHARS_A_WORD)
    return total


def _pieces(value: Any) -> Iterator[str | ChatMessage]:
    """Yield each text and each attachment."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for entry in value:
            yield from _pieces(entry)
    elif isinstance(value, dict) and _is_attachment(value):
        yield value
    elif isinstance(value, dict):
        for key, entry in value.items():
            if key == "input":  # a tool's arguments, whose keys can be anything
                yield from _strings(entry)
            elif _holds_text(value, key):
                yield from _pieces(entry)


def _holds_text(block: ChatMessage, key: str) -> bool:
    if key == "data":
        return block.get("type") == "text"  # the source of a text document
    if "type" in block and not is_plain(block):
        return key in _BLOCK_TEXT_KEYS
    return key in _TEXT_KEYS


def _is_attachment(block: ChatMessage) -> bool:
    source = block.get("source")
    has_text_source = isinstance(source, dict) and source.get("type") in ("text", "content")
    return block.get("type") in (*_IMAGES, *_FILES) and not (has_text_source or is_plain(block))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for entry in value:
            yield from _strings(entry)


def parts(message: ChatMessage) -> list[ChatMessage]:
    """Return the message, its content blocks and its tool calls."""
    found = [message]
    for key in ("content", "tool_calls"):
        if isinstance(nested := message.get(key), list):
            found += [part for part in nested if isinstance(part, dict)]
    return found


def is_tool_result(part: ChatMessage) -> bool:
    results = ("tool_result", "function_call_output", "custom_tool_call_output")
    return part.get("role") == "tool" or part.get("type") in results


def inseparable(messages: list[ChatMessage]) -> list[set[int]]:
    """Return groups of positions. An API refuses a list that has only part of a group."""
    return [*_calls_with_results(messages), *_reasoning_with_output(messages)]


def _calls_with_results(messages: list[ChatMessage]) -> list[set[int]]:
    positions: dict[str, set[int]] = defaultdict(set)
    for position, message in enumerate(messages):
        for part in parts(message):
            call_ids = [part.get(key) for key in _ID_KEYS]
            if part is not message:
                call_ids.append(part.get("id"))
            for call_id in filter(None, call_ids):
                positions[str(call_id)].add(position)
    return list(positions.values())


def _reasoning_with_output(messages: list[ChatMessage]) -> list[set[int]]:
    """OpenAI's `reasoning` item belongs with the other items of the same response."""
    responses: list[set[int]] = [set()]
    for position, message in enumerate(messages):
        if _is_model_output(message):
            responses[-1].add(position)
        else:
            responses.append(set())
    return [
        response
        for response in responses
        if any(messages[position].get("type") == "reasoning" for position in response)
    ]


def _is_model_output(message: ChatMessage) -> bool:
    if "role" in message:
        return bool(message["role"] == "assistant")
    return not str(message.get("type")).endswith(("_output", "_response"))
