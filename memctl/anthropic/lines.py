"""Find, insert and show the lines of a file, in the words that the model knows from its tool."""

import re
from typing import Any

from anthropic.lib.tools import ToolError

from memctl.render.wording import without_secrets

_NOTICE_CHARS = 300  # the room kept for the line that says where a view was cut


def lines_with(text: str, body: str) -> list[int]:
    """Return the line on which each occurrence of `text` starts, overlapping ones included."""
    if not text:
        return []
    found = re.finditer(f"(?={re.escape(text)})", body)
    return [body.count("\n", 0, match.start()) + 1 for match in found]


def require_once(old: str, body: str, path: str) -> None:
    """Refuse to replace a text that the body has never, or more than once."""
    found = lines_with(old, body)
    if len(found) == 1:
        return
    named = f"old_str `{without_secrets(old)}`"
    if not found:
        raise ToolError(f"No replacement was performed, {named} did not appear verbatim in {path}.")
    where = ", ".join(map(str, dict.fromkeys(found)))
    raise ToolError(
        f"No replacement was performed. Multiple occurrences of {named} "
        f"in lines: {where}. Please ensure it is unique"
    )


def with_line(body: str, after: Any, text: str) -> str:
    """Return `body` with `text` put in after the line of that number."""
    lines = []
    if body:
        lines = body.removesuffix("\n").split("\n")
    if type(after) is not int or not 0 <= after <= len(lines):
        raise ToolError(
            f"Error: Invalid `insert_line` parameter: {after}. "
            f"It should be within the range of lines of the file: [0, {len(lines)}]"
        )
    joined = "\n".join([*lines[:after], text.removesuffix("\n"), *lines[after:]])
    if body.endswith("\n") or (after == len(lines) and text.endswith("\n")):
        return joined + "\n"
    return joined


def view_range(given: Any, count: int) -> tuple[int, int]:
    """Return the first and the last line to show, of a file with `count` lines."""
    span = given or [1, -1]
    if not (isinstance(span, list) and [type(n) for n in span] == [int, int]):
        raise ToolError("Error: view_range must be two line numbers")
    first, last = max(span[0], 1), min(span[1], count)
    if last == -1:
        last = count
    if first > last:
        raise ToolError(f"Error: view_range is outside the file's lines: [1, {count}]")
    return first, last


def page(lines: list[str], first: int, last: int, room: int) -> tuple[str, int]:
    """Return as many numbered lines as fit, and the number of the last one that is whole."""
    text = numbered(lines, first, last)
    if len(text) < room:
        return text, last
    fitting = text[: room - _NOTICE_CHARS]
    if "\n" not in fitting:
        notice = (
            f"[Truncated within line {first} of {len(lines)}. view_range [{first}, {first}] "
            "shows that line whole.]"
        )
        return f"{fitting}\n{notice}", first - 1
    whole_lines = fitting.rpartition("\n")[0]
    end = first + whole_lines.count("\n")
    notice = (
        f"[Truncated after line {end} of {len(lines)}. Go on with view_range [{end + 1}, {last}]. "
        "Change this file with str_replace or insert.]"
    )
    return f"{whole_lines}\n{notice}", end


def numbered(lines: list[str], first: int, last: int) -> str:
    """Return the lines from `first` to `last`, each behind its number."""
    return "\n".join(f"{n:6}\t{line}" for n, line in enumerate(lines[first - 1 : last], first))
