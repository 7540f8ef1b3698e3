"""Find a shared space that `git clean` would delete, because none of its files is committed."""

from __future__ import annotations

import os

from memctl import locate

_PATIENCE = 2  # seconds


def uncommitted_space(roots: set[str], swept: list[str], ignored_too: bool) -> str | None:
    """Return the name of such a space at or below one of the `swept` paths, if there is one.

    Git is asked only if a space lies there at all, which is not so in most projects.
    """
    for root in sorted(roots | {locate.in_this_worktree(root) for root in roots}):
        folder = os.path.join(root, "shared")
        names = _names_within(folder, swept)
        if names and (found := names & _untracked_folders(folder, ignored_too)):
            return min(found)
    return None


def _names_within(folder: str, swept: list[str]) -> set[str]:
    if not os.path.isdir(folder):
        return set()
    paths = {os.path.normcase(path) for path in swept}
    names = set()
    for name in os.listdir(folder):
        space = os.path.normcase(os.path.join(folder, name))
        if os.path.isdir(space) and not paths.isdisjoint(locate.ancestors(space)):
            names.add(name)
    return names


def _untracked_folders(folder: str, ignored_too: bool) -> set[str]:
    """Return the folders in `folder` that have files to clean, and no file that git tracks."""
    arguments = ["ls-files", "-t", "-z", "--cached", "--others", "--exclude=.local/"]
    if not ignored_too:
        arguments.append("--exclude-standard")
    tracked, untracked = set(), set()
    for entry in _ask_git(folder, arguments).split("\0"):
        mark, _, path = entry.partition(" ")
        name = path.partition("/")[0]
        if mark == "?":
            untracked.add(name)
        else:
            tracked.add(name)
    return untracked - tracked


def _ask_git(folder: str, arguments: list[str]) -> str:
    """Return git's output, or nothing where git cannot be asked in time.

    Importing `subprocess` would cost more than git does. Windows has no `posix_spawnp`.
    """
    if not hasattr(os, "posix_spawnp"):
        return ""
    command = ["git", "-c", "core.fsmonitor=false", "-C", folder, *arguments]
    reading, writing = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writing, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    try:
        process = os.posix_spawnp("git", command, os.environ, file_actions=streams)
    except OSError:
        os.close(reading)
        return ""
    finally:
        os.close(writing)
    output = _read_to_end(reading)
    os.close(reading)
    if output is None:
        return ""
    os.waitpid(process, 0)
    return os.fsdecode(output)


def _read_to_end(descriptor: int) -> bytes | None:
    """Return None if the writer falls silent before it ends."""
    import select

    chunks: list[bytes] = []
    while select.select([descriptor], [], [], _PATIENCE)[0]:
        chunk = os.read(descriptor, 1 << 16)
        if not chunk:
            return b"".join(chunks)
        chunks.append(chunk)
    return None
