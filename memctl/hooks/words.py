"""Tell the options of a command line from its operands."""

from __future__ import annotations

import os


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def program(word: str) -> str:
    """Return a program's name without its folder, version or .exe."""
    name = os.path.basename(word).removesuffix(".exe")
    if name in ("base64", "."):
        return name
    return name.rstrip("0123456789.")


def operands(arguments: list[str], valued: frozenset[str] = frozenset()) -> list[str]:
    """Return the arguments that are neither options nor the values of those in `valued`."""
    found: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            found += rest
        elif word in valued:
            next(rest, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def short_options(arguments: list[str]) -> str:
    """Return the letters of all options that have one dash."""
    return "".join(word[1:] for word in arguments if word[:1] == "-" and word[1:2].isalnum())


def starting_points(arguments: list[str]) -> list[str]:
    """Return the first run of operands, which is where `find` and `ls` look."""
    found: list[str] = []
    for word in arguments:
        if found and word[:1] in "-(!":
            break
        if not word.startswith("-"):
            found.append(word)
    return found
