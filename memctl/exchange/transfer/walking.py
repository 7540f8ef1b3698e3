"""Walk a folder that is to be imported, and say of each thing that is left out why it is."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memctl import locate
from memctl.exchange.transfer import places

MARKDOWN = (".md", ".markdown", ".mdc", ".txt")
JSON = (".json", ".jsonl", ".ndjson")
IS_LOADED = "an agent tool loads it by itself; name its path to import it"
_IS_HIDDEN = "hidden, and no place where an agent tool keeps memory; name its path to import it"
_IS_A_LINK = "a symbolic link; name its path to import it"


class WalkedFile(NamedTuple):
    """A file to read, or else a file or a whole folder that is left out."""

    file: Path
    path: str = ""  # that its record asks for, with the file's own suffix
    why_not: str | None = None
    is_skipped: bool = False  # it is left out, and counts among the skipped files


def walk(folder: Path, prefix: str = "", *, only_places: bool = False) -> Iterator[WalkedFile]:
    """Yield a folder's files in order, and then those of its folders.

    `only_places` is for a folder such as `.cursor`, of which only the known places are taken.
    """
    try:
        with os.scandir(folder) as listing:
            children = sorted(listing, key=lambda child: (_is_folder(child), child.name))
    except OSError as error:
        yield WalkedFile(folder, why_not=f"the folder cannot be read: {error.strerror}")
        return
    for child in children:
        yield from _entries_at(folder / child.name, child, prefix, only_places)


def _is_folder(listed: os.DirEntry[str]) -> bool:
    if listed.is_symlink():
        return os.path.isdir(listed.path)  # which takes a link that leads nowhere for a file
    return listed.is_dir()


def _entries_at(
    child: Path, listed: os.DirEntry[str], prefix: str, only_places: bool
) -> Iterator[WalkedFile]:
    is_folder = _is_folder(listed)
    if is_folder and (why_not := _why_not_entered(child)):
        yield WalkedFile(child, why_not=why_not)
    elif only_places or listed.name.startswith("."):
        yield from _hidden_entries_at(child, prefix)
    elif is_folder:
        yield from walk(child, f"{prefix}{listed.name}/")
    else:
        yield _file_entry(child, listed, prefix)


def _hidden_entries_at(child: Path, prefix: str) -> Iterator[WalkedFile]:
    place = places.hidden_place_at(child)
    if place is None:
        if os.path.isdir(child) and places.leads_to_a_hidden_place(child):
            yield from walk(child, prefix, only_places=True)
        else:
            yield WalkedFile(child, why_not=_IS_HIDDEN)
    elif place.is_loaded:
        yield WalkedFile(child, why_not=IS_LOADED)
    elif os.path.isdir(child):
        yield from walk(child, f"{prefix}{place.folder}/")
    elif os.path.islink(child) or not os.path.isfile(child):
        yield WalkedFile(child, why_not=_IS_A_LINK)
    else:
        yield WalkedFile(child, f"{prefix}{place.folder}/{child.name.lstrip('.')}")


def _why_not_entered(folder: Path) -> str | None:
    if folder.is_symlink():
        return _IS_A_LINK
    if folder.name == "node_modules":
        return "installed packages"
    if locate.is_store(str(folder)):
        return "a memctl store"
    if places.is_own_skill(folder):
        return "memctl's own skill"
    return None


def _file_entry(file: Path, listed: os.DirEntry[str], prefix: str) -> WalkedFile:
    if listed.is_symlink():
        return WalkedFile(file, why_not=_IS_A_LINK, is_skipped=True)
    if not listed.is_file() or file.suffix.lower() not in MARKDOWN + JSON:
        return WalkedFile(file, why_not="not a Markdown, text or JSON file", is_skipped=True)
    return WalkedFile(file, prefix + listed.name)
