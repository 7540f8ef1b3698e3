"""Read the blocks at the start of a Markdown text for as long as they need no parser."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memctl.exchange.transfer import sections

# It starts with a word, which may be bold or code, and has no bar that could make it a table's row.
_LINE = r"(?:\*\*|`)?[^\W\d_][^\n\r\0|]*+(?:\n|\Z)"
_HEADING = r"(?P<marks>#{1,6}) (?P<title>[^\n\r\0|#]*+)(?:\n|\Z)"
# Any other line could make a heading or a table of the paragraph, or be a part of it.
_END_OF_PARAGRAPH = rf"(?=\n|\Z|[-*] {_LINE}|#{{1,6}} )"
_BLOCK = re.compile(rf"\n*+(?:{_HEADING}|(?:[-*] )?(?P<prose>(?:{_LINE})++){_END_OF_PARAGRAPH})")


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield the tag and the content of each block. The parser runs only once it has to."""
    position = count = 0
    while found := _BLOCK.match(text, position):
        if found["marks"]:
            block = f"h{len(found['marks'])}", found["title"].strip()
        else:
            block = "p", found["prose"].strip()
        position = found.end()
        if block[1]:
            count += 1
            yield block
    if text[position:].strip("\n"):
        yield from parsed_blocks(text)[count:]


def parsed_blocks(text: str) -> list[tuple[str, str]]:
    """Return the tag and the content of each block that has any."""
    found = []
    tag = ""
    for token in sections.blocks(text):
        if token.type != "inline":  # an inline text has the tag of the block that it is in
            tag = token.tag
        if token.content.strip():
            found.append((tag, token.content))
    return found
