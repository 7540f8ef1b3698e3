"""Give a line the surroundings without which it could mislead.

"Edit it by hand" means the opposite under the heading "Never", and a bullet's label, such as
`observed:`, stands on its first line only.
"""

import re

_BULLET = re.compile(r"[-*+] |\d+[.)] ")
_LONGEST = 400  # characters; of a longer bullet or paragraph, only the line and its start are given


def with_surroundings(body: str, chosen: list[str]) -> list[str]:
    """Return each chosen line as its whole bullet or paragraph, below its heading."""
    lines = body.split("\n")
    numbers = {line.strip(): number for number, line in reversed(list(enumerate(lines)))}
    shown: set[int] = set()
    passages = []
    for line in chosen:
        number = numbers.get(line.strip())
        if number is None:  # it is a summary, or a piece of a long line
            passages.append(line)
        elif number not in shown:
            added = [one for one in _surroundings(lines, number) if one not in shown]
            shown.update(added)
            passages.append("\n".join(lines[one] for one in added))
    return passages


def _surroundings(lines: list[str], number: int) -> list[int]:
    first = last = number
    while first > 0 and _continues(lines, first):
        first -= 1
    while last + 1 < len(lines) and _continues(lines, last + 1):
        last += 1
    passage = list(range(first, last + 1))
    if sum(len(lines[one]) for one in passage) > _LONGEST:
        passage = sorted({first, number})
    if _is_heading(lines[first]):
        return passage
    for above in range(first - 1, -1, -1):
        if _is_heading(lines[above]):
            return [above, *passage]
    return passage


def _continues(lines: list[str], number: int) -> bool:
    """Tell whether the line belongs to the same bullet or paragraph as the one before it."""
    line, before = lines[number], lines[number - 1]
    if not line.strip() or not before.strip():
        return False
    return not (_is_heading(line) or _is_heading(before) or _BULLET.match(line))


def _is_heading(line: str) -> bool:
    """A short line that ends in a colon introduces a list, as a heading does."""
    if line.startswith("#"):
        return True
    is_plain = not line.startswith((" ", "\t")) and not _BULLET.match(line)
    return is_plain and len(line) < 80 and line.rstrip("* ").endswith(":")
