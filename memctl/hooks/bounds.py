"""Keep the commands that `init` allows to this project, its store and its user.

A permission rule names a subcommand and cannot exclude a flag, so the guard does that.
"""

from __future__ import annotations

import os

from memctl import locate
from memctl.hooks.shell_state import ShellState
from memctl.hooks.stores import Blocked
from memctl.hooks.words import word_set
from memctl.model.shell import ShellCommand

_STREAMS = word_set("- /dev/null /dev/stdin /dev/stdout /dev/stderr")
_ROOT_VARIABLES = word_set("MEMCTL_ROOT MEMORY_ROOT")


def refuse(what: str, advice: str) -> None:
    raise Blocked(f"This memctl command runs without approval, so it may not {what}. {advice}")


def check_substitutions(command: ShellCommand) -> None:
    for inner in (one for commands in command.nested for one in commands):
        if not _is_plain_text(inner):
            refuse(
                "run another program",
                "Run that first and pass its result. Text with backticks needs single quotes.",
            )


def _is_plain_text(command: ShellCommand) -> bool:
    """Tell whether a substitution only yields the date, the folder or a here-document."""
    if command.nested or command.redirects:
        return False
    if command.words[:1] == ["date"]:
        return all(word.startswith(("+", "-u", "-I")) for word in command.words[1:])
    return command.words in ([], ["cat"], ["pwd"])


def check_variables(shell: ShellState) -> None:
    for name, value in shell.steering_variables().items():
        if value == os.environ.get(name, ""):
            continue
        if name == "MEMCTL_USER":
            check_user(shell, value)
        elif name in _ROOT_VARIABLES and value:
            _check_root(shell, value)
        else:
            refuse(f"run with {name[:40]} changed", "Run it in a call of its own, without that.")


def check_store(shell: ShellState, given: list[str], personal: bool) -> None:
    """Refuse another store, whether a flag names it or the working folder leads to it."""
    for root in given:
        _check_root(shell, root)
    named = any(shell.variable(name) for name in _ROOT_VARIABLES if name not in os.environ)
    if not (given or personal or named):
        _check_root(shell, None)


def _check_root(shell: ShellState, given: str | None) -> None:
    if not _is_new(shell, "root", shell.cwd, given or ""):
        return
    found = locate.find_root(given, shell.cwd)
    if found is None and given is None:  # the command will say that there is no store
        return
    if found is None or not _is_own_store(shell, found[0]):
        refuse("use another store", "Run it in the project's folder, without --root.")


def _is_own_store(shell: ShellState, root: str) -> bool:
    call = shell.script.call
    own = locate.find_root(call.flags.get("root"), call.project)
    if locate.is_address(root):
        return own is not None and root == own[0]
    real = os.path.realpath(root)
    if own is not None and real == os.path.realpath(own[0]):
        return True
    if locate.is_personal(root):
        return locate.is_store(root)
    # A package in the project may have a store of its own, for those who work in that folder.
    return _is_in_project(shell, real) and root == (locate.find_root(None, shell.cwd) or [""])[0]


def check_user(shell: ShellState, user: str) -> None:
    if not _is_new(shell, "user", user):
        return
    call = shell.script.call
    if user != locate.find_user(call.flags.get("user"), _default_user(call.root))[0]:
        refuse("act as another user", "Leave out --user and MEMCTL_USER.")


def _default_user(root: str | None) -> str | None:
    """Return the role in a database's URL, or the `user` in a store's config. YAML is too slow."""
    if root is None:
        return None
    if locate.is_address(root):
        from urllib.parse import unquote, urlsplit

        return unquote(urlsplit(root).username or "")
    if name := locate.own_name(root):
        return name
    try:
        with open(os.path.join(root, locate.CONFIG), encoding="utf-8-sig") as file:
            lines = file.read(65536).splitlines()
    except (OSError, ValueError):
        return None
    for line in lines:
        key, _, value = line.partition(":")
        if key.rstrip() == "user":
            return value.partition(" #")[0].strip(" \t'\"")
    return None


def check_files(shell: ShellState, files: list[str]) -> None:
    for file in dict.fromkeys(files):
        if file in _STREAMS:
            continue
        is_known = "$" not in file or os.path.lexists(shell.path(file))
        if not (is_known and _is_in_project(shell, shell.stores.real(shell.path(file)))):
            refuse(
                "name a file outside the project",
                "Use a plain path in the project, or give the text with --body.",
            )


def _is_in_project(shell: ShellState, real: str) -> bool:
    """The worktrees of one repository are one project."""
    project = shell.stores.real(shell.script.call.project)
    if _is_within(real, project):
        return True
    shell.script.matching.spend(200 + 20 * len(real))
    return _is_within(locate.in_main_checkout(real), locate.in_main_checkout(project))


def _is_within(path: str, folder: str) -> bool:
    return os.path.normcase(path).startswith(os.path.join(os.path.normcase(folder), ""))


def _is_new(shell: ShellState, *question: str) -> bool:
    """Tell whether a check has yet to be made. One that fails ends the whole call."""
    if question in shell.script.accepted:
        return False
    shell.script.accepted.add(question)
    shell.script.matching.spend(200 + 20 * sum(map(len, question)))
    return True
