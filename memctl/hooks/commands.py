"""Judge a shell script by what its commands would do to a store.

This steers a cooperating agent to memctl. A shell can always hide a write; the guards on
the way out are the backstop.
"""

from __future__ import annotations

import os

from memctl.hooks import file_commands
from memctl.hooks.call import Call
from memctl.hooks.shell_state import UNKNOWN, Script, ShellState
from memctl.hooks.stores import GuardedFolders
from memctl.hooks.words import operands, program, short_options, starting_points, word_set
from memctl.model.shell import ShellCommand, parse

# They show names at most.
_HARMLESS = word_set(
    "ls dir tree du df stat file wc test [ [[ echo printf pwd realpath readlink dirname basename "
    "which type true false : sleep case"
)
_SHELLS = word_set("sh bash zsh dash ksh fish")
_WINDOWS_SHELLS = word_set("pwsh powershell cmd")
_CMDLET_VERBS = word_set("remove set add clear new out tee get select copy move rename push")
_KEYWORDS = word_set("if then else elif do while until ! {")
_DECLARATIONS = word_set("export declare typeset local readonly")
# They run the command that follows them, after options with these values.
_WRAPPERS = {
    **dict.fromkeys(
        word_set("command builtin exec nohup time setsid stdbuf busybox npx"), word_set("")
    ),
    **dict.fromkeys(word_set("sudo doas env nice timeout"), word_set("-u -g -n -s -k -C")),
    **dict.fromkeys(
        word_set("uv uvx poetry pipx pdm"), word_set("--from --with --spec --python --project")
    ),
    "xargs": word_set("-I -n -P -d -L"),
}


class Invocation:
    """A command behind its keywords, assignments and wrappers, such as sudo."""

    def __init__(self, command: ShellCommand, stdin: list[str]) -> None:
        self.command = command
        self.stdin = stdin  # the here-documents of the pipeline so far
        self.words: list[str] = []
        self.assigned: dict[str, str] = {}


def check_script(call: Call, stores: GuardedFolders, text: str, cwd: str, powershell: bool) -> None:
    """Raise Blocked if the script must not run."""
    script = Script(call, stores, text)
    if not powershell:
        _run(ShellState(script, cwd), parse(text))
    if powershell or script.has_cmdlets:  # some tools call every shell Bash
        _run_powershell(ShellState(script, cwd), text)


def _run_powershell(shell: ShellState, text: str) -> None:
    from memctl.hooks import powershell

    shell.powershell = True
    _run(shell, parse(powershell.as_posix_script(text)))


def _run(shell: ShellState, commands: list[ShellCommand]) -> None:
    upstream: list[str] = []  # files in a store that the command before the pipe may name
    stdin: list[str] = []
    for command in commands:
        for inner in command.nested:
            _run(shell.child(), inner)
        for operator, target in command.file_redirects():
            shell.refuse(shell.expand(target), writing=operator != "<")
        if not command.piped:
            upstream, stdin = [], []
        stdin += command.stdin
        words = _expanded(shell, command)
        _judge(shell, _unwrap(Invocation(command, stdin), words, upstream))
        if words and words[0] in ("ls", "find", "echo"):
            upstream = shell.files_below(starting_points(words[1:]))[:1]


def _expanded(shell: ShellState, command: ShellCommand) -> list[str]:
    words = [text for word in command.words for text in shell.expand(word)]
    if shell.powershell:
        from memctl.hooks import powershell

        return powershell.as_posix_command(words)
    return words


def _unwrap(invocation: Invocation, words: list[str], upstream: list[str]) -> Invocation:
    """Fill in the invocation's words and assignments from a whole command."""
    rest = iter(words)
    wrapper = ""
    piped_files: list[str] = []
    for word in rest:
        variable, sign, value = word.partition("=")
        if sign and variable.isidentifier():
            invocation.assigned[variable] = value
        elif (name := program(word)) in _WRAPPERS:
            wrapper = name
            if name == "xargs":
                piped_files = upstream
        elif wrapper and word in _WRAPPERS[wrapper]:
            invocation.assigned |= _effect_of(wrapper, word, next(rest, ""))
        elif wrapper and _is_wrappers_word(word):
            invocation.assigned |= _effect_of(wrapper, *word.partition("=")[::2])
        elif word not in _KEYWORDS:
            invocation.words = [word, *rest, *piped_files]
    return invocation


def _is_wrappers_word(word: str) -> bool:
    return word[:1] == "-" or word[:1].isdigit() or word in ("run", "tool")


def _effect_of(wrapper: str, option: str, value: str) -> dict[str, str]:
    """Return the variables that a wrapper's option changes for the wrapped command."""
    if wrapper in ("sudo", "doas") and option in ("-u", "--user"):
        return {"USER": value}
    if wrapper != "env":
        return {}
    if option in ("-u", "--unset"):
        return {value: ""}
    if option in ("-C", "--chdir", "-", "-i", "--ignore-environment"):
        return {"HOME": UNKNOWN}  # like these, it changes which store is found
    return {}


def _judge(shell: ShellState, invocation: Invocation) -> None:
    if not invocation.words:
        shell.assign(invocation.assigned)
        return
    name, arguments = program(invocation.words[0]), invocation.words[1:]
    if name in _HARMLESS or _follow_builtin(shell, name, arguments):
        return
    if invocation.assigned:  # they hold for this command alone
        shell = shell.child()
        shell.assign(invocation.assigned)
    if name in file_commands.INTERPRETERS and arguments[:2] == ["-m", "memctl"]:
        name, arguments = "memctl", arguments[2:]
    _judge_program(shell, name, arguments, invocation)


def _judge_program(
    shell: ShellState, name: str, arguments: list[str], invocation: Invocation
) -> None:
    if name == "memctl":
        from memctl.hooks import memctl_commands

        memctl_commands.check(shell, arguments, invocation.command)
    elif name in _SHELLS or name == "eval":
        inner = _inner_script(shell, name, arguments, invocation)
        child = shell.child()
        child.powershell = False
        _run(child, parse(inner))
    elif name.lower() in _WINDOWS_SHELLS:
        _run_powershell(shell.child(), _inner_windows_script(shell, arguments, invocation))
    elif name == "git":
        from memctl.hooks import git_commands

        git_commands.check(shell.child(), arguments, invocation.stdin)
    elif name == "find":
        _judge_find(shell, arguments)
    else:
        verb, dash, _ = name.lower().partition("-")
        shell.script.has_cmdlets |= bool(dash) and verb in _CMDLET_VERBS
        file_commands.check(shell, name, arguments, invocation.stdin)


def _follow_builtin(shell: ShellState, name: str, arguments: list[str]) -> bool:
    """Apply a command that changes the shell itself. Return False for any other command."""
    if name in ("cd", "pushd", "popd"):
        shell.change_folder(_folder_entered(shell, name, arguments))
    elif name == "for" and arguments:
        shell.assign({arguments[0]: next(filter(shell.inside, arguments[2:]), UNKNOWN)})
    elif name == "unset":
        shell.assign(dict.fromkeys(operands(arguments), ""))
    elif name in _DECLARATIONS:
        shell.assign(dict(word.split("=", 1) for word in arguments if "=" in word))
    else:
        return False
    return True


def _folder_entered(shell: ShellState, name: str, arguments: list[str]) -> str:
    """Return the folder to which `cd`, `pushd` or `popd` leads."""
    if name == "popd" or (name == "cd" and "-" in arguments):
        return shell.variable("OLDPWD") or "."
    if folders := operands(arguments):
        return folders[0]
    return os.path.expanduser("~")


def _inner_script(
    shell: ShellState, name: str, arguments: list[str], invocation: Invocation
) -> str:
    """Return the script that `eval` or another shell is given. A file's is not read."""
    given = operands(arguments)
    if name == "eval":
        parts = [" ".join(arguments)]
    elif not given:
        parts = invocation.stdin
    elif "c" in short_options(arguments):
        parts = given[:1]
    else:
        parts = []
    return shell.script.reread(parts)


def _inner_windows_script(shell: ShellState, arguments: list[str], invocation: Invocation) -> str:
    for at, word in enumerate(arguments):
        if word.lower() in ("-c", "-command", "/c"):
            return shell.script.reread([" ".join(arguments[at + 1 :])])
    return shell.script.reread([" ".join(operands(arguments)), *invocation.stdin])


def _judge_find(shell: ShellState, arguments: list[str]) -> None:
    starts = starting_points(arguments) or ["."]
    if "-delete" in arguments and _finds_records(shell, arguments):
        shell.refuse_removal(starts)
    elif "-delete" in arguments:
        shell.refuse(starts, writing=True)
    found = shell.files_below(starts)[:1]
    for words in _executed_by_find(arguments):
        shell.script.reread(words)
        invocation = _unwrap(Invocation(ShellCommand(), []), [*words, *found], [])
        _judge(shell.child(), invocation)


def _finds_records(shell: ShellState, arguments: list[str]) -> bool:
    if "-path" in arguments or "-maxdepth" in arguments:
        return False
    rest = iter(arguments)
    patterns = [next(rest, "") for word in rest if word in ("-name", "-iname")]
    return any(shell.script.matching_names(["note.md"], pattern) for pattern in patterns)


def _executed_by_find(arguments: list[str]) -> list[list[str]]:
    commands: list[list[str]] = []
    is_open = False
    for word in arguments:
        if is_open and word in (";", "+"):
            is_open = False
        elif is_open:
            commands[-1].append(word)
        elif word in ("-exec", "-execdir", "-ok"):
            commands.append([])
            is_open = True
    return commands
