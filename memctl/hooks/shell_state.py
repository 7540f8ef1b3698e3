"""What the guard knows of a shell part-way through a script, and how it would expand a word."""

from __future__ import annotations

import os
import re

from memctl.hooks.call import Call
from memctl.hooks.stores import LONGEST_PATH, Allowance, Blocked, GuardedFolders
from memctl.hooks.variables import steers_memctl
from memctl.model.shell import LITERAL, unquoted

UNKNOWN = "${}"  # stands for a value that only the running shell knows
_VARIABLE = rf"(?<!{LITERAL})\$(?:\{{(\w+)\}}|(\w+))"
_BRACES = rf"(?<![{LITERAL}$])\{{([^{{}},]*+,[^{{}}]*+)\}}"
_WILDCARD = rf"(?<!{LITERAL})[*?\[]"
_LONGEST_PATTERN = 1000
_MOST_MATCHES = 500
_MOST_FOLDERS = 5000


class Script:
    """What all the shells of one tool call share."""

    def __init__(self, call: Call, stores: GuardedFolders, text: str) -> None:
        self.call = call
        self.stores = stores
        # Characters that are read again or made by expansion.
        self.rereading = Allowance(1_000_000 + 3 * len(text))
        # Names that are compared with a wildcard.
        self.matching = Allowance(2_000_000)
        self.has_cmdlets = False
        self.accepted: set[tuple[str, ...]] = set()  # checks that need no repeating
        self._patterns: set[str] = set()
        self._listings: dict[str, list[str]] = {}

    def reread(self, parts: list[str]) -> str:
        """Join parts of the script that are about to be read once more."""
        self.rereading.spend(len(parts) + sum(map(len, parts)))
        return "\n".join(parts)

    def matching_names(self, names: list[str], pattern: str) -> list[str]:
        import fnmatch

        if pattern not in self._patterns:  # compiling one costs more than using it
            self._patterns.add(pattern)
            self.matching.spend(100 + 10 * len(pattern) + pattern.count("[") ** 2)
        self.matching.spend(10 + len(names))
        return fnmatch.filter(names, pattern)

    def names_in(self, folder: str) -> list[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = sorted(os.listdir(folder))
            except (OSError, ValueError):
                self._listings[folder] = []
        return self._listings[folder]


class ShellState:
    """The working folder and the variables of one shell."""

    def __init__(self, script: Script, cwd: str, parent: ShellState | None = None) -> None:
        self.script = script
        self.stores = script.stores
        self.cwd = cwd
        self.parent = parent
        self.powershell: bool = parent is not None and parent.powershell
        self._assigned: dict[str, str] = {}  # in this shell; its parents hold the rest
        self._steering: dict[str, str] = {}  # those of them that matter to memctl

    def child(self) -> ShellState:
        return ShellState(self.script, self.cwd, self)

    def change_folder(self, target: str) -> None:
        self._assigned["OLDPWD"] = self.cwd
        self.cwd = os.path.normpath(self.path(target))[:LONGEST_PATH]

    def path(self, word: str) -> str:
        return os.path.join(self.cwd, word)

    def variable(self, name: str) -> str | None:
        if name == "PWD":
            return self.cwd
        shell: ShellState | None = self
        while shell is not None:
            if name in shell._assigned:
                return shell._assigned[name]
            self.script.matching.spend(1)
            shell = shell.parent
        return os.environ.get(name)

    def assign(self, values: dict[str, str]) -> None:
        self._assigned |= values
        self._steering |= {name: value for name, value in values.items() if steers_memctl(name)}

    def steering_variables(self) -> dict[str, str]:
        """Return the variables that the script has set so far and that matter to memctl."""
        inherited = {}
        if self.parent is not None:
            inherited = self.parent.steering_variables()
        self.script.matching.spend(1 + 10 * (len(inherited) + len(self._steering)))
        return inherited | self._steering

    def expand(self, word: str) -> list[str]:
        """Return what the shell would make of `word`, as far as that can be known."""
        if "$" in word:
            word = re.sub(_VARIABLE, self._value_of, word)
        if word.startswith("~"):
            word = os.path.expanduser(unquoted(word))
        if len(word) > _LONGEST_PATTERN or not _may_be_pattern(word):
            return [unquoted(word)]
        return [text for form in self._alternatives(word) for text in self._glob(form)]

    def _value_of(self, found: re.Match[str]) -> str:
        value = self.variable(found[1] or found[2])
        if value is None:
            return found[0]
        self.script.rereading.spend(len(value))
        return value

    def _alternatives(self, word: str) -> list[str]:
        braces = "{" in word and re.search(_BRACES, word)
        if not braces:
            return [word]
        before, after = word[: braces.start()], word[braces.end() :]
        forms = [before + choice + after for choice in braces[1].split(",")]
        self.script.rereading.spend(sum(map(len, forms)))
        return forms

    def _glob(self, word: str) -> list[str]:
        pattern = unquoted(word)
        if word in ("[", "[[") or not re.search(_WILDCARD, word):
            return [pattern]
        found = [""]
        for part in pattern.split("/"):
            paths = self._matches(found[:_MOST_FOLDERS], part)
            found = [path + "/" for path in paths]
        existing = [path for path in paths[:_MOST_MATCHES] if os.path.lexists(self.path(path))]
        self.script.matching.spend(10 * len(existing))
        return existing or [pattern]

    def _matches(self, folders: list[str], part: str) -> list[str]:
        """Return the paths in `folders` whose names match one part of a pattern."""
        if not folders or not _may_be_pattern(part):
            self.script.matching.spend(len(folders))
            return [folder + part for folder in folders]
        paths = []
        for folder in folders:
            names = self.script.names_in(self.path(folder))
            for name in self.script.matching_names(names, part):
                if part.startswith(".") or not name.startswith("."):
                    paths.append(folder + name)
        return paths

    def inside(self, word: str) -> str | None:
        """Return the path that `word` has in a store, if it names something there."""
        if not 0 < len(word) < LONGEST_PATH:
            return None
        return self.stores.inside(self.path(word))

    def files_below(self, words: list[str]) -> list[str]:
        """Return stand-ins for the files that `ls` or `find` would name under those in a store."""
        files = []
        for word in filter(self.inside, words):
            if not word.endswith(".md"):
                word += "/.md"
            files.append(word)
        return files

    def names_a_file(self, word: str) -> bool:
        """For an unknown command, to which `memory` may be a test, a target or a branch."""
        inner = self.inside(word)
        if inner is None:
            return False
        return word.endswith(".md") or (inner != "." and os.path.lexists(self.path(word)))

    def refuse(self, words: list[str], *, writing: bool) -> None:
        for word in dict.fromkeys(words):
            if self.inside(word):
                self.stores.refuse(self.path(word), writing=writing)

    def refuse_removal(self, words: list[str]) -> None:
        self.refuse(words, writing=True)
        if any(word and self.stores.below(self.path(word)) for word in dict.fromkeys(words)):
            raise Blocked(
                "This would remove the memory store, whose records git does not keep. Name the "
                "files to remove, or use `memctl delete` for a record."
            )


def _may_be_pattern(word: str) -> bool:
    return "*" in word or "?" in word or "[" in word or "{" in word
