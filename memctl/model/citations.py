"""How `Record.cites` spells a citation.

A key is FILE, FILE#SYMBOL, FILE:LINE or FILE:FROM-TO. Its value is a fingerprint: a hash of the
whole file, or `PART` and then hashes of the part.
"""

# The guards know this start as a hash, so the fingerprint of `#API_KEY` is not taken for a key.
PART = "sha256-part-"
_MOST_DIGITS = 9


def cited_file(key: str, fingerprint: str = "") -> str:
    """Return the project path of the file that a key of `Record.cites` names.

    The key's value tells a file whose real name is like `notes:12` from a part of `notes`.
    """
    if fingerprint and not fingerprint.startswith(PART):
        return key
    file, _, numbers = key.rpartition(":")
    if file and line_range(numbers):
        return file
    file, _, symbol = key.rpartition("#")
    if file and symbol and "/" not in symbol:
        return file
    return key


def line_range(text: str) -> tuple[int, int] | None:
    """Read LINE or FROM-TO as the first and the last line. Return None for any other text."""
    numbers = text.split("-")
    if len(numbers) > 2 or not all(map(_is_number, numbers)):
        return None
    return int(numbers[0]), int(numbers[-1])


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS
