"""Judge a shell script by what its commands would do to a store.

This steers a cooperating agent to memctl. A shell can always hide a write; the guards on
the way out are the backstop.
"""

from __future__ import annotations

import os
import re
from itertools import islice, pairwise

from memctl.hooks.shell import LITERAL, Command, parse, unquoted
from memctl.hooks.stores import Blocked, Stores, patched_paths


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# They show names at most.
_HARMLESS = _set(
    "ls dir tree du df stat file wc test [ [[ echo printf pwd realpath readlink dirname basename "
    "which type true false : sleep case"
)
_WRITERS = _set("tee touch truncate shred unlink rmdir mkdir chmod chown chgrp dd ln patch sponge")
_REMOVERS = _set("rm trash del")
_COPIERS = _set("cp mv rsync install scp")
_READERS = _set("cat tac head tail less more bat nl od xxd strings diff cmp sort cut base64")
_FILTERS = _set("grep egrep fgrep rg ag ack sed gsed awk gawk jq yq")  # the first word is no file
_FILTER_VALUES = _set(
    "-A -B -C -m -g -t -T --glob --iglob --type --include --exclude --exclude-dir --ignore-dir"
)
_SHELLS = _set("sh bash zsh dash ksh fish")
_INTERPRETERS = _set("python py node ruby perl php deno bun")
_KEYWORDS = _set("if then else elif do while until ! { export")
# They run the command that follows them, after options with these values.
_WRAPPERS = {
    **dict.fromkeys(_set("command builtin exec nohup time setsid stdbuf busybox npx"), _set("")),
    **dict.fromkeys(_set("sudo doas env nice timeout"), _set("-u -g -n -s -k")),
    **dict.fromkeys(
        _set("uv uvx poetry pipx pdm"), _set("--from --with --spec --python --project")
    ),
    "xargs": _set("-I -n -P -d -L"),
}
_WRAPPED = r"-|[0-9]|run$|tool$"  # a wrapper's own words
_GIT_WRITERS = _set("rm mv checkout restore clean apply stash")
_GIT_READERS = _set("show blame grep cat-file")
_PERSON_FLAGS = ("--reviewer", "--remote", "--all-users")
_MEMCTL_VALUES = _set(
    "--body --old --new --summary --reason --source --query --label --path --file "
    "--root --user --space --agent --run"
)


class Shell:
    """Follows the working folder and the variables from one command to the next."""

    def __init__(self, stores: Stores, cwd: str, variables: dict[str, str] | None = None) -> None:
        self.stores, self.cwd = stores, cwd
        self.variables = dict(os.environ if variables is None else variables)

    def check(self, script: str) -> None:
        self._run(parse(script))

    def _child(self) -> Shell:
        return Shell(self.stores, self.cwd, self.variables)

    def _run(self, commands: list[Command]) -> None:
        upstream: list[str] = []  # the words before the pipe, whose output may name the same files
        stdin = ""
        for command in commands:
            for inner in command.nested:
                self._child()._run(inner)
            for operator, target in command.redirects:
                if not (operator.endswith("&") and re.fullmatch("[0-9]+|-", target)):
                    self._refuse(self._expand(target), writing=operator != "<")
            upstream, stdin = (upstream, stdin) if command.piped else ([], "")
            stdin += command.stdin
            words = [text for word in command.words for text in self._expand(word)]
            self._command(words, stdin, upstream)
            if words[:1] in (["ls"], ["find"], ["echo"]):
                upstream = self._below(_before_options(words[1:]))

    def _expand(self, word: str) -> list[str]:
        """What the shell would make of `word`, as far as that can be known."""
        if "$" in word:
            known = self.variables | {"PWD": self.cwd}
            pattern = rf"(?<!{LITERAL})\$(?:\{{(\w+)\}}|(\w+))"
            word = re.sub(pattern, lambda match: known.get(match[1] or match[2], match[0]), word)
        if word.startswith("~"):
            word = os.path.expanduser(word)
        if len(word) > 1000 or not any(char in word for char in "{*?["):
            return [unquoted(word)]
        forms = [word]
        if braces := re.search(rf"(?<![{LITERAL}$])\{{([^{{}}]*,[^{{}}]*)\}}", word):
            forms = [
                word[: braces.start()] + one + word[braces.end() :] for one in braces[1].split(",")
            ]
        return [text for form in forms for text in self._glob(form)]

    def _glob(self, word: str) -> list[str]:
        if not re.search(rf"(?<!{LITERAL})[*?\[]", word) or word in ("[", "[["):
            return [unquoted(word)]
        import glob

        return list(islice(glob.iglob(unquoted(word), root_dir=self.cwd), 500)) or [unquoted(word)]

    def _inside(self, word: str) -> str | None:
        fits = 0 < len(word) < 4096
        return self.stores.inside(os.path.join(self.cwd, word)) if fits else None

    def _below(self, words: list[str]) -> list[str]:
        """Stand-ins for the files that `ls` or `find` would name under those in a store."""
        return [
            word if word.endswith(".md") else f"{word}/.md" for word in filter(self._inside, words)
        ]

    def _refuse(self, words: list[str], *, writing: bool) -> None:
        for word in words:
            if self._inside(word):
                self.stores.refuse(os.path.join(self.cwd, word), writing=writing)

    def _refuse_removal(self, words: list[str]) -> None:
        self._refuse(words, writing=True)
        if any(word and self.stores.is_above(os.path.join(self.cwd, word)) for word in words):
            raise Blocked(
                "This would remove the memory store, whose records git does not keep. Name the "
                "files to remove, or use `memctl delete` for a record."
            )

    def _command(self, words: list[str], stdin: str, upstream: list[str]) -> None:
        words = self._unwrap(words, upstream)
        if not words:
            return
        name, arguments = _program(words[0]), words[1:]
        operands = _operands(arguments)
        if name in ("cd", "pushd"):
            self.variables["OLDPWD"], old = self.cwd, self.variables.get("OLDPWD", self.cwd)
            target = old if "-" in arguments else [*operands, os.path.expanduser("~")][0]
            self.cwd = os.path.normpath(os.path.join(self.cwd, target))
        elif name == "popd":
            self.cwd = self.variables.get("OLDPWD", self.cwd)
        elif name == "for" and arguments:
            self.variables[arguments[0]] = next(filter(self._inside, arguments[2:]), "${}")
        elif name == "memctl" or (name in _INTERPRETERS and arguments[:2] == ["-m", "memctl"]):
            self._memctl(arguments if name == "memctl" else arguments[2:])
        elif name in _SHELLS or name == "eval":
            inline = any(re.fullmatch("-[a-z]*c[a-z]*", word) for word in arguments)
            script = " ".join(arguments) if name == "eval" else [*operands, stdin][0]
            self._child().check(script if inline or name == "eval" or not operands else "")
        elif name == "git":
            self._child()._git(arguments, stdin)
        elif name == "find":
            self._find(arguments)
        elif name not in _HARMLESS:
            self._file_command(name, arguments, stdin)

    def _unwrap(self, words: list[str], upstream: list[str]) -> list[str]:
        """The command behind keywords, assignments, and wrappers such as sudo."""
        rest = words[::-1]
        values: frozenset[str] | None = None
        extra: list[str] = []
        while rest:
            word = rest.pop()
            variable, sign, value = word.partition("=")
            if sign and variable.isidentifier():
                self.variables[variable] = value
            elif (name := _program(word)) in _WRAPPERS:
                values, extra = _WRAPPERS[name], upstream if name == "xargs" else extra
            elif values is not None and word in values:
                del rest[-1:]
            elif word not in _KEYWORDS and (values is None or not re.match(_WRAPPED, word)):
                return [word, *reversed(rest), *extra]
        return []

    def _file_command(self, name: str, arguments: list[str], stdin: str) -> None:
        operands = _operands(arguments)
        values = [word.partition("=")[2] for word in arguments if re.match(r"[\w-]+=", word)]
        in_place = any(re.match(r"-[a-zA-Z0]*i|--in-place", word) for word in arguments)
        if name in ("patch", "apply_patch"):
            self._refuse(patched_paths("\n".join([stdin, *arguments])), writing=True)
        recursive = any(re.match("-[a-zA-Z]*[rR]|--recursive", word) for word in arguments)
        if not recursive and (name == "rm" or name in _READERS):
            files = [word for word in operands if not os.path.isdir(os.path.join(self.cwd, word))]
            self._refuse(files, writing=name == "rm")
        elif name in _REMOVERS:
            self._refuse_removal(operands)
        elif name in _COPIERS and operands:
            *sources, target = operands
            if "-t" in arguments:
                sources, target = [target, *sources[1:]], operands[0]
            if name == "mv":
                self._refuse_removal(sources)
            arrivals = [os.path.join(target, os.path.basename(s.rstrip("/"))) for s in sources]
            self._refuse([target, *arrivals, *values], writing=True)
            self._refuse(sources, writing=False)
        elif name in _WRITERS:
            self._refuse(values if name == "dd" else operands, writing=True)
        elif name in _FILTERS:
            files = _filtered_files(arguments)
            recursive |= name in ("rg", "ag", "ack")
            self._refuse(files or (["."] if recursive else []), writing=in_place and "sed" in name)
        elif name in _READERS:
            self._refuse(operands, writing=False)
        else:
            if name in _INTERPRETERS:
                code = "\n".join([*arguments, stdin])
                values += re.findall(r"""["']([^"'\s]{0,300}/[^"'\n]{1,300})["']""", code)
            self._refuse(list(filter(self._names_a_file, operands + values)), writing=True)

    def _names_a_file(self, word: str) -> bool:
        """For an unknown command, to which `memory` may be a test, a target or a branch."""
        inner = self._inside(word)
        exists = inner not in (None, ".") and os.path.lexists(os.path.join(self.cwd, word))
        return exists or (inner is not None and word.endswith(".md"))

    def _find(self, arguments: list[str]) -> None:
        starts = _before_options(arguments) or ["."]
        if "-delete" in arguments:
            from fnmatch import fnmatch

            names = [b for a, b in pairwise(arguments) if a in ("-name", "-iname")]
            records = any(fnmatch("note.md", name) for name in names) and not {
                "-path",
                "-maxdepth",
            } & {*arguments}
            self._refuse_removal(starts) if records else self._refuse(starts, writing=True)
        for at, word in enumerate(arguments):
            if word in ("-exec", "-execdir", "-ok"):
                found = self._below(starts)
                self._command([*arguments[at + 1 :], *found], "", [])

    def _git(self, arguments: list[str], stdin: str) -> None:
        rest = arguments[::-1]
        while rest and rest[-1].startswith("-"):
            option = rest.pop()
            value = rest.pop() if option in ("-C", "-c") and rest else ""
            self.cwd = os.path.join(self.cwd, value) if option == "-C" else self.cwd
        action, arguments = rest.pop() if rest else "", rest[::-1]
        letters = "".join(word for word in arguments if re.fullmatch("-[a-zA-Z]+", word))
        if action == "clean":
            spared = any(self._inside(word.rpartition("=")[2].lstrip("/")) for word in arguments)
            excluding = "e" in letters or any(word.startswith("--exclude") for word in arguments)
            harmless = "n" in letters or "--dry-run" in arguments or (excluding and spared)
            if "x" in letters.lower() and not harmless:
                self._refuse_removal(_operands(arguments, _set("-e --exclude")) or ["."])
        elif action == "stash" and ("a" in letters or "--all" in arguments):
            self._refuse_removal(["."])
        elif action in _GIT_WRITERS | _GIT_READERS and not {"--cached", "--staged"} & {*arguments}:
            words = _operands(arguments, _set("-b -B -m"))[action == "grep" :]
            paths = [word.rpartition(":")[2] if action in _GIT_READERS else word for word in words]
            if action in ("checkout", "show", "stash") and "--" not in arguments:
                paths = list(filter(self._names_a_file, paths))
            self._refuse(paths + patched_paths(stdin), writing=action in _GIT_WRITERS)

    def _memctl(self, arguments: list[str]) -> None:
        words: list[str] = []
        options = []
        rest = iter(arguments)
        for word in rest:
            name, sign, value = word.partition("=")
            if word == "--":
                words += rest
            elif not word.startswith("--"):
                words.append(word)
            else:
                options.append(name)
                value = next(rest, "") if name in _MEMCTL_VALUES and not sign else value
                self._refuse([value] if name == "--file" else [], writing=False)
        command, action = [*words, "", ""][:2]
        asked = next((option for option in options if option in _PERSON_FLAGS), None)
        if command == "purge":
            asked = command
        if (command, action) == ("review", "approve") or (
            command == "space" and action not in ("", "list")
        ):
            asked = f"{command} {action}"
        if asked and "--help" not in options:
            raise Blocked(
                f"`memctl {asked}` is for a person to run. Tell the user what you need and why; "
                "`memctl review` and `memctl list` show the present state."
            )


def _program(word: str) -> str:
    return re.sub(r"[0-9.]*(?:\.exe)?$", "", os.path.basename(word)) if word != "base64" else word


def _operands(arguments: list[str], valued: frozenset[str] = frozenset()) -> list[str]:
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


def _before_options(arguments: list[str]) -> list[str]:
    first = next((n for n, word in enumerate(arguments) if not word.startswith("-")), 0)
    tests = (n for n, word in enumerate(arguments) if n > first and word[:1] in "-(!")
    return [word for word in arguments[first : next(tests, None)] if not word.startswith("-")]


def _filtered_files(arguments: list[str]) -> list[str]:
    scripts = _set("-e -f --regexp --expression")
    operands = _operands(arguments, _FILTER_VALUES | scripts)
    explicit = any(word.partition("=")[0] in scripts for word in arguments)
    return operands if explicit else [word for word in operands if word][1:]
