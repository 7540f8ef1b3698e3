"""Judge the git commands that would change, show or remove a store's files."""

from __future__ import annotations

import os

from memctl.harnesses.base import FIRST_WIRING
from memctl.hooks.shell_state import ShellState
from memctl.hooks.stores import Blocked
from memctl.hooks.tool_calls import patched_paths
from memctl.hooks.words import operands, short_options, word_set

_WRITERS = word_set("rm mv checkout restore apply stash")
_READERS = word_set("show blame grep cat-file")
_COST_OF_ASKING_GIT = 20_000  # so that one script gets about a hundred questions


def check(shell: ShellState, arguments: list[str], stdin: list[str]) -> None:
    """`shell` is git's own, since -C changes its folder."""
    action, arguments = _action(shell, arguments)
    if action == "clean":
        _check_clean(shell, arguments)
    elif action == "stash" and _stashes_ignored_files(arguments):
        _check_sweep_of_ignored_files(shell, ["."])
    elif action in _WRITERS or action in _READERS:
        _check_paths(shell, action, arguments, stdin)


def _action(shell: ShellState, arguments: list[str]) -> tuple[str, list[str]]:
    rest = iter(arguments)
    for word in rest:
        if word == "-C":
            shell.change_folder(next(rest, ""))
        elif word == "-c":
            next(rest, None)
        elif not word.startswith("-"):
            return word, list(rest)
    return "", []


def _stashes_ignored_files(arguments: list[str]) -> bool:
    return "--all" in arguments or "a" in short_options([w for w in arguments if w[1:].isalpha()])


def _check_clean(shell: ShellState, arguments: list[str]) -> None:
    letters, excluded, paths = _read_clean(arguments)
    spares_store = any(shell.inside(pattern.lstrip("/")) for pattern in excluded)
    # With -X, a pattern adds to what is removed.
    if "n" in letters or (spares_store and "X" not in letters):
        return
    if "x" in letters.lower():
        _check_clean_of_ignored_files(shell, letters, paths or ["."])
    enters_folders = "d" in letters or bool(paths)
    if enters_folders and "X" not in letters:
        _check_spaces(shell, paths or ["."], ignored_too="x" in letters)


def _check_clean_of_ignored_files(shell: ShellState, letters: str, paths: list[str]) -> None:
    if letters.count("f") > 1:  # this removes nested repositories too
        shell.refuse_removal(paths)
    else:
        _check_sweep_of_ignored_files(shell, paths)


def _check_spaces(shell: ShellState, paths: list[str], ignored_too: bool) -> None:
    """Refuse a clean that would delete a space which has never been committed."""
    if shell.script.call.wiring == FIRST_WIRING:
        return
    from memctl.hooks.uncommitted import uncommitted_space

    shell.script.matching.spend(_COST_OF_ASKING_GIT)
    swept = [shell.stores.real(shell.path(path)) for path in paths]
    if uncommitted_space(shell.stores.roots, swept, ignored_too):
        raise Blocked(
            "This would delete a shared space of the memory store that is not committed. Name the "
            "files to remove, or first `git add` the store's shared/ folder."
        )


def _read_clean(arguments: list[str]) -> tuple[str, list[str], list[str]]:
    """Return the options of `git clean` as letters, its patterns to exclude, and its paths."""
    letters, excluded, paths = [], [], []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            paths += list(rest)
        elif word.startswith("--e"):
            excluded.append(word.partition("=")[2] or next(rest, ""))
        elif word.startswith("--"):  # git takes any clear beginning of a long option
            letters.append({"--f": "f", "--d": "n"}.get(word[:3], ""))
        elif word.startswith("-"):
            before, exclude, pattern = word[1:].partition("e")
            letters.append(before)
            if exclude:
                excluded.append(pattern or next(rest, ""))
        else:
            paths.append(word)
    return "".join(letters), excluded, paths


def _check_sweep_of_ignored_files(shell: ShellState, paths: list[str]) -> None:
    """Git leaves users/ alone once it is a repository of its own."""
    shell.refuse(paths, writing=True)
    roots = {root for path in paths for root in shell.stores.below(shell.path(path))}
    is_safe = all(os.path.isdir(os.path.join(root, "users", ".git")) for root in roots)
    if shell.script.call.wiring == FIRST_WIRING or not is_safe:
        shell.refuse_removal(paths)


def _check_paths(shell: ShellState, action: str, arguments: list[str], stdin: list[str]) -> None:
    if "--cached" in arguments or "--staged" in arguments:
        return
    paths = operands(arguments, word_set("-b -B -m"))
    if action == "grep":
        paths = paths[1:]
    if action in _READERS:
        paths = [word.rpartition(":")[2] for word in paths]
    if action in ("checkout", "show", "stash") and "--" not in arguments:
        paths = list(filter(shell.names_a_file, paths))
    shell.refuse(paths + patched_paths(shell.script.reread(stdin)), writing=action in _WRITERS)
