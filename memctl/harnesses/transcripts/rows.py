"""Take values out of a row that may have any shape, and the user's words out of a message."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from memctl.harnesses.questions import DIGEST_QUESTION
from memctl.model.happenings import FAILED, SUCCEEDED, Happening

Row = dict[str, Any]

_INTERRUPTED = 130  # the exit status after Ctrl-C
# The tools wrap what they add to a user's message in these tags.
_ADDED_TAGS = (
    "system[-_]reminder|system_notification|task-notification|teammate-message|agent-message"
    "|command-(?:name|message|args|contents)|local-command-(?:stdout|stderr|caveat)"
    "|bash-(?:input|stdout|stderr)|user-prompt-submit-hook|session-start-hook"
    "|ide_(?:selection|opened_file|diagnostics)|hook_context|hook_prompt"
    "|session_context|environment_context|user_instructions|user_shell_command|turn_aborted"
    "|subagent_notification|skill|skill-context|current_datetime"
)
# Nothing is kept of a text that begins like this, whatever tags the output within it has.
_WHOLE_MESSAGES = (
    *("<command-name>", "<command-message>", "<local-command-", "<bash-std", "<bash-input>"),
    *("<task-notification>", "<teammate-message", "<user_shell_command>", "<skill>"),
)
_OPENING_TAG = re.compile(rf"<({_ADDED_TAGS})(?:\s[^<>]{{0,500}})?>")


def value_at(value: object, *keys: str) -> object:
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text_at(value: object, *keys: str) -> str:
    found = value_at(value, *keys)
    if isinstance(found, str):
        return found
    return ""


def rows_at(value: object, *keys: str) -> list[Row]:
    """Return the objects in the list at `keys`."""
    found = value_at(value, *keys)
    if not isinstance(found, list):
        return []
    return [item for item in found if isinstance(item, dict)]


def texts_at(value: object, *keys: str) -> list[str]:
    """Return the texts of a message's content, which is one text or a list of parts."""
    texts = [text_at(value, *keys), *(text_at(part, "text") for part in rows_at(value, *keys))]
    return list(filter(None, texts))


def decoded(value: object) -> object:
    """Some values are JSON within a text. Any other value is returned as it is."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def end_of_command(status: object, output: str, call: str) -> Iterator[Happening]:
    """Yield nothing for a command that has no exit status, or was stopped from outside."""
    if not isinstance(status, int) or status < 0 or status == _INTERRUPTED:
        return
    if status == 0:
        yield Happening(SUCCEEDED, id=call)
    else:
        yield Happening(FAILED, output, id=call)


def absolute(path: str, folder: str) -> str:
    if not path:
        return ""
    return os.path.join(folder, path)


def own_words(*texts: str) -> str:
    """Join the parts of a user's message, without what a tool or memctl has put there."""
    parts = (_without_additions(text).replace(DIGEST_QUESTION, "").strip() for text in texts)
    return "\n\n".join(filter(None, parts))


def _without_additions(text: str) -> str:
    """A tag that is never closed is the user's mention of it, unless it begins the text."""
    if text.lstrip().startswith(_WHOLE_MESSAGES):
        return ""
    kept = []
    position = 0
    unclosed = set()
    while tag := _OPENING_TAG.search(text, position):
        end = None
        if tag[1] not in unclosed:
            end = _end_of_addition(text, tag)
        if end:
            kept.append(text[position : tag.start()])
        elif position == 0 and not text[: tag.start()].strip():
            return ""
        else:
            unclosed.add(tag[1])
            kept.append(text[position : tag.end()])
        position = end or tag.end()
    return "".join([*kept, text[position:]])


def _end_of_addition(text: str, tag: re.Match[str]) -> int | None:
    """It may quote its own closing tag, so it runs to the last one before the next of its kind."""
    closing = f"</{tag[1]}>"
    first = text.find(closing, tag.end())
    if first < 0:
        return None
    next_opening = text.find(f"<{tag[1]}", first)
    if next_opening < 0:
        next_opening = len(text)
    return text.rfind(closing, first, next_opening) + len(closing)
