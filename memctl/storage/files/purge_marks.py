"""Tell cheaply whether git may have brought purged text back into a space.

A purge's tombstones lie among all other revisions. So in a team's space each purge also leaves a
file in `.purges/`, and a space that has never had a purge costs two looks at missing folders.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from memctl import locate
from memctl.model.config import parse_scope_settings
from memctl.model.revision import Revision, path_key
from memctl.model.sidefiles import GIT_SEEN, PURGED_PASSAGES, PURGES, SETTINGS
from memctl.storage import Commit
from memctl.storage.disk import Folder
from memctl.storage.files import scan
from memctl.storage.files.journal import Step

SHORT_PLACE = 8  # hex digits of a place, by which a purge's file lists the records that stayed


def steps(folder: Folder, commit: Commit) -> list[Step]:
    """Return the step that marks the commit as a purge, if it is one and the space is a team's."""
    tombstones = [revision for revision, _ in commit.revisions if revision.is_purge]
    if not tombstones or not folder.base.startswith("shared/"):
        return []
    settings = (folder.content(SETTINGS) or b"").decode(errors="replace")
    if not parse_scope_settings(settings, SETTINGS).team:
        return []
    staying = [path for path in scan.change_marks(folder.path()) if path not in commit.records]
    name, text = note_of(tombstones, staying)
    return [Step(name, text.encode())]


def note_of(tombstones: list[Revision], staying: Iterable[str]) -> tuple[str, str]:
    """Return a purge's file. It has a line of tombstones, and one of the places that stayed.

    By the second, a copy that the purge left alone is told from a file that a branch has renamed.
    """
    versions = " ".join(tombstone.version for tombstone in tombstones)
    places = " ".join(sorted(path_key(path)[:SHORT_PLACE] for path in staying))
    return f"{PURGES}/{os.urandom(8).hex()}", f"{versions}\n{places}\n"


def unchecked(root: str) -> dict[str, str]:
    """Return each space with a purge that git may have changed since its check, with git's mark."""
    purged = [name for name in _spaces(root) if _has_purges(f"{root}/shared/{name}")]
    if not purged:
        return {}
    mark = _mark_of_git(root)
    if mark is None:
        return {}
    spaces = (f"shared/{name}" for name in purged)
    return {space: mark for space in spaces if not _has_text(f"{root}/{space}/{GIT_SEEN}", mark)}


def _spaces(root: str) -> list[str]:
    try:
        return os.listdir(f"{root}/shared")
    except OSError:
        return []


def _has_purges(folder: str) -> bool:
    return os.path.isdir(f"{folder}/{PURGES}") or os.path.isdir(f"{folder}/{PURGED_PASSAGES}")


def _mark_of_git(root: str) -> str | None:
    """Git replaces its index after each merge, rebase, switch or stash. A clone cannot ship it."""
    checkout = locate.checkout_of(root)
    if checkout is None:
        return None
    try:
        status = os.stat(locate.git_index(checkout))
    except OSError:
        return None
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"


def _has_text(path: str, text: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return file.read(len(text) + 1) == text.encode()
    except OSError:
        return False
