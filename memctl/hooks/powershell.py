"""Put a PowerShell script into the terms of a POSIX shell, as far as the guard needs it."""

from __future__ import annotations

import re
import shlex

from memctl.hooks.words import word_set

_TOKEN = re.compile(
    r"""(?P<comment><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*+)
      | @(?P<quote>['"])\r?\n(?P<here>.*?)(?:\n(?P=quote)@|\Z)
      | (?P<single>'[^']*+'?)
      | (?P<double>"(?:[^"`]++|`.)*+"?)
      | (?P<joined>`\r?\n)
      | (?P<escape>`.)
      | \$(?:env:)?(?P<assigned>\w++)[ \t]*+=[ \t]*+
      | \$(?:env:)?(?P<variable>\w++)
      | (?P<braced>\$\{\w*+\})
      | (?P<method>::\w++\()
      | (?P<mark>[{},]|\*>)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_MARKS = {"{": ";", "}": ";", ",": " ", "*>": ">"}
# The POSIX program that does the same to a file, and the cmdlets and aliases that it stands for.
_EQUIVALENTS = {
    "rm": "remove-item ri rm del erase rd rmdir",
    "tee": "set-content sc add-content ac clear-content clc out-file tee-object tee new-item ni md",
    "cat": "get-content gc cat type",
    "grep": "select-string sls",
    "cp": "copy-item cpi cp copy",
    "mv": "move-item mi mv move rename-item rni ren",
    "cd": "set-location sl cd chdir push-location",
    "popd": "pop-location",
    "ls": "get-childitem gci ls dir get-item gi",
    "test": "test-path resolve-path write-output write-host",
}
_PROGRAMS = {name: program for program, names in _EQUIVALENTS.items() for name in names.split()}
_PATH_PARAMETERS = ("-path", "-literalpath", "-filepath", "-lp")
_VALUE_PARAMETERS = word_set(
    "-destination -newname -name -pattern -value -inputobject -encoding -itemtype -type -filter "
    "-include -exclude -totalcount -tail -erroraction -ea"
)


def as_posix_script(script: str) -> str:
    """Rewrite the quoting, the variables and the backslashes in paths."""
    return _TOKEN.sub(_rewritten, script.replace("\\", "/"))


def _rewritten(token: re.Match[str]) -> str:
    kind = token.lastgroup or ""
    text = token[kind]
    if kind in ("comment", "joined", "method"):
        return " "
    if kind == "here":
        return shlex.quote(text)
    if kind in ("double", "escape"):
        return re.sub(r"(?is)`(?P<escaped>.?)|\$(?:env:)?(?P<variable>\w+)", _in_quotes, text)
    if kind == "assigned":
        return f"{_variable_name(token)}="
    if kind == "variable":
        return {"null": "/dev/null"}.get(text.lower(), f"${{{_variable_name(token)}}}")
    return _MARKS.get(text, text)


def _in_quotes(token: re.Match[str]) -> str:
    if token.lastgroup == "escaped":
        return "\\" + token["escaped"]
    return f"${{{_variable_name(token)}}}"


def _variable_name(token: re.Match[str]) -> str:
    """PowerShell's variables are not case-sensitive."""
    return token[token.lastgroup or ""].upper()


def as_posix_command(words: list[str]) -> list[str]:
    """Return the POSIX command that touches the same files as a cmdlet. Others stay as they are."""
    if not words or words[0].lower() not in _PROGRAMS:
        return words
    program = _PROGRAMS[words[0].lower()]
    named, positional = _parameters(words[1:])
    if "-whatif" in named:
        return ["true"]
    paths = _paths(program, named, positional)
    if program == "grep":
        program = "cat"
    options = []
    if any(name.startswith(("-r", "-fr")) and name != "-raw" for name in named):
        options = ["-r"]
    if not paths and program in ("rm", "cat"):  # the files come through the pipe
        return ["xargs", program, *options]
    return [program, *options, *paths]


def _paths(program: str, named: dict[str, str], positional: list[str]) -> list[str]:
    paths = [named[name] for name in _PATH_PARAMETERS if name in named]
    if program == "tee":  # the second positional argument is the text
        path = [*paths, *positional, "."][0]
        return [f"{path}/{named['-name']}" if "-name" in named else path]
    if program == "grep" and "-pattern" not in named:
        positional = positional[1:]
    targets = [named[name] for name in ("-destination", "-newname") if name in named]
    return paths + positional + targets


def _parameters(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    named = {}
    positional = []
    rest = iter(arguments)
    for word in rest:
        if word.lower() == "/s":  # as in cmd's `rd /s`
            word = "-recurse"
        if not word.startswith("-"):
            positional.append(word)
            continue
        given, colon, value = word.partition(":")
        name = _full_name(given.lower())
        if not colon and (name in _PATH_PARAMETERS or name in _VALUE_PARAMETERS):
            value = next(rest, "")
        named[name] = value
    return named, positional


def _full_name(given: str) -> str:
    """PowerShell takes any clear beginning of a parameter's name."""
    known = (*_PATH_PARAMETERS, *sorted(_VALUE_PARAMETERS))
    if len(given) > 3:
        return next((name for name in known if name.startswith(given)), given)
    return given
