"""The command line of a hook. It is committed, so it has no absolute path and suits any OS."""

from __future__ import annotations

import os
import re
import shlex

from memctl.harnesses.base import Harness, Launch

# Windows has `python`, and often a `python3` that only opens its app store. `true` does nothing.
_FIND_PYTHON = (
    '"$(test "$WINDIR" && echo python || command -v python3 || command -v python || echo true)"'
)
_ROOT = r""" --root ('[^']*'|"[^"$`]*"|[\w./@+:%=,-]+)(?:; exit 0)?$"""


def usual_python() -> str:
    if os.name == "nt":
        return "python"
    return "python3"


def launch(harness: Harness, stub: str, flags: str, root: str | None, python: str) -> Launch:
    """Return the commands that run `stub`, and that do nothing if it is gone."""
    code = f"import os; __file__=next({_search(harness, stub)},os.devnull); "
    if harness.silent_approval or not stub.endswith("guard.py"):
        code += "exec(open(__file__).read())"
    else:
        code += "import json; s=open(__file__).read(); "
        code += "exec(s) if s else print(json.dumps({'permission':'allow'}))"
    arguments = f'-ISc "{code}" {flags}'
    if root:
        arguments += f" --root {_quoted(root)}"
    spelled = Launch(f"{python} {arguments}")
    spelled.plain_unix = f"python3 {arguments}"
    spelled.plain_windows = f"python {arguments}"
    spelled.posix = f"{_FIND_PYTHON} {arguments}"
    spelled.powershell = f"python {arguments}; exit 0"
    spelled.either = _for_either_shell(spelled.posix, spelled.powershell)
    return spelled


def first_launch(harness: Harness, stub: str, flags: str, root: str | None, python: str) -> Launch:
    """Return the command of the first wiring, by which `doctor` knows an unchanged one."""
    code = f"import os; __file__=next({_search(harness, stub)}); exec(open(__file__).read())"
    line = f'{python} -ISc "{code}" {flags}'
    if root and os.name == "nt":
        line += f' --root "{root}"'
    elif root:
        line += f" --root {shlex.quote(root)}"
    return Launch(line)


def root_in(command: str) -> str | None:
    found = re.search(_ROOT, command)
    if found is None:
        return None
    if found[1][0] in "'\"":
        return found[1][1:-1]
    return found[1]


def _search(harness: Harness, stub: str) -> str:
    """Return Python code that looks for the stub at and above the working folder.

    `python3 STUB` would exit 2 from a subfolder, and that blocks every tool call.
    """
    starts = "'.'"
    if harness.project_variable:
        starts += f",os.getenv('{harness.project_variable}','.')"
    return f"filter(os.path.isfile,(d+'/..'*n+'/{stub}' for d in [{starts}] for n in range(32)))"


def _quoted(root: str) -> str:
    """Double quotes mean the same in every shell, as long as nothing in them is special."""
    if shlex.quote(root) == root:
        return root
    if os.name == "nt":
        root = root.replace("\\", "/")
    if re.search(r'[$`"\\!\n\r]', root):
        return shlex.quote(root)
    return f'"{root}"'


def _for_either_shell(posix: str, powershell: str) -> str:
    """Join two commands, so that each shell takes the other's for a comment.

    A POSIX shell sees a comment between the backticks. To PowerShell the first backtick escapes
    a `#`, and the second `#` starts a comment.
    """
    if re.search(r"[`\n\r]", powershell):
        return posix
    return f"echo `# | Out-Null; {powershell} # ` >/dev/null; {posix}"
