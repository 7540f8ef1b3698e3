"""Judge the programs that read, write, copy or remove the files that they are given."""

from __future__ import annotations

import os
import re

from memctl.hooks.shell_state import ShellState
from memctl.hooks.stores import LONGEST_PATH
from memctl.hooks.tool_calls import patched_paths
from memctl.hooks.words import operands, short_options, word_set

INTERPRETERS = word_set("python py node ruby perl php deno bun")
_WRITERS = word_set(
    "tee touch truncate shred unlink rmdir mkdir chmod chown chgrp dd ln patch sponge"
)
_REMOVERS = word_set("rm trash del")
_COPIERS = word_set("cp mv rsync install scp")
_READERS = word_set("cat tac head tail less more bat nl od xxd strings diff cmp sort cut base64")
# Their first operand is no file.
_FILTERS = word_set("grep egrep fgrep rg ag ack sed gsed awk gawk jq yq")
_FILTER_SCRIPTS = word_set("-e -f --regexp --expression")
_FILTER_VALUES = word_set(
    "-A -B -C -m -g -t -T --glob --iglob --type --include --exclude --exclude-dir --ignore-dir"
)
_QUOTED_PATH = r"""["']([^"'\s/]{0,300}+/[^"'\n]{1,600}+)["']"""


def check(shell: ShellState, name: str, arguments: list[str], stdin: list[str]) -> None:
    if name in ("patch", "apply_patch"):
        shell.refuse(patched_paths(shell.script.reread([*stdin, *arguments])), writing=True)
    if name in _REMOVERS or name in _READERS:
        _check_whole_files(shell, name, arguments)
    elif name in _COPIERS:
        _check_copy(shell, name, arguments)
    elif name == "dd":
        shell.refuse(_option_values(arguments), writing=True)
    elif name in _WRITERS:
        shell.refuse(operands(arguments), writing=True)
    elif name in _FILTERS:
        _check_filter(shell, name, arguments)
    else:
        _check_unknown(shell, name, arguments, stdin)


def _check_whole_files(shell: ShellState, name: str, arguments: list[str]) -> None:
    """Without -r, `rm` and the readers leave folders alone."""
    files = operands(arguments)
    if not _is_recursive(arguments) and name not in ("trash", "del"):
        in_store = filter(shell.inside, dict.fromkeys(files))
        plain = [word for word in in_store if not os.path.isdir(shell.path(word))]
        shell.refuse(plain, writing=name == "rm")
    elif name in _REMOVERS:
        shell.refuse_removal(files)
    else:
        shell.refuse(files, writing=False)


def _check_copy(shell: ShellState, name: str, arguments: list[str]) -> None:
    files = operands(arguments)
    if not files:
        return
    if "-t" in arguments:
        target, *sources = files
    else:
        *sources, target = files
    if name == "mv":
        shell.refuse_removal(sources)
    written = [target, *_option_values(arguments)]
    if len(target) < LONGEST_PATH:
        names = {os.path.basename(source.rstrip("/")) for source in sources}
        written += [os.path.join(target, name) for name in sorted(names)]
    shell.refuse(written, writing=True)
    shell.refuse(sources, writing=False)


def _check_filter(shell: ShellState, name: str, arguments: list[str]) -> None:
    files = operands(arguments, _FILTER_VALUES | _FILTER_SCRIPTS)
    if not any(word.partition("=")[0] in _FILTER_SCRIPTS for word in arguments):
        files = [word for word in files if word][1:]
    if not files and (name in ("rg", "ag", "ack") or _is_recursive(arguments)):
        files = ["."]
    shell.refuse(files, writing="sed" in name and _is_in_place(arguments))


def _check_unknown(shell: ShellState, name: str, arguments: list[str], stdin: list[str]) -> None:
    words = operands(arguments) + _option_values(arguments)
    if name in INTERPRETERS:
        words += re.findall(_QUOTED_PATH, shell.script.reread([*arguments, *stdin]))
    shell.refuse(list(filter(shell.names_a_file, dict.fromkeys(words))), writing=True)


def _option_values(arguments: list[str]) -> list[str]:
    """Return the values in words such as `of=FILE` and `--output=FILE`."""
    values = []
    for word in arguments:
        name, sign, value = word.partition("=")
        if sign and name.replace("-", "_").isidentifier():
            values.append(value)
    return values


def _is_recursive(arguments: list[str]) -> bool:
    return "r" in short_options(arguments).lower() or "--recursive" in arguments


def _is_in_place(arguments: list[str]) -> bool:
    return any(re.match(r"-[a-zA-Z0]*i|--in-place", word) for word in arguments)
