"""The git config that holds in the project. It is only read, and only kept in memory."""

from __future__ import annotations

import os
import re
import subprocess
from typing import NamedTuple

from memctl import locate
from memctl.model.errors import InvalidArgument, RemoteFailed
from memctl.model.hints import Command, Message

Setting = tuple[str, str]  # a key of git's config, and its value

_SECONDS = 60
# Set while a git hook runs, these would turn a command on the surrounding project.
_OF_THE_PROJECT = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    "|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|CONFIG)"
)
# These say how to reach a host and how to sign. The others describe the project's repository.
_PASSED_ON = re.compile(
    r"(url|http|credential|ssh|protocol|gpg|user)\..*|core\.(sshcommand|askpass|gitproxy)"
)


class ConfigEntry(NamedTuple):
    level: str  # system, global, local, worktree or command
    key: str
    value: str


class ProjectConfig(NamedTuple):
    """A checkout and its config. Without a checkout, the config is just the user's."""

    top: str | None
    entries: list[ConfigEntry]  # in the order in which git reads them

    def values(self, key: str) -> list[str]:
        return [entry.value for entry in self.entries if entry.key == key]

    def value(self, *keys: str) -> str:
        """Return the value that stands for any of these keys, or an empty text."""
        for entry in reversed(self.entries):
            if entry.key in keys:
                return entry.value
        return ""

    def remote_names(self) -> list[str]:
        found = (re.fullmatch(r"remote\.(.+)\.url", entry.key) for entry in self.entries)
        return list(dict.fromkeys(one[1] for one in found if one))

    def rewritten(self, url: str, rule: str) -> str | None:
        """Apply the longest `insteadof` or `pushinsteadof` that fits. Returns None if none does."""
        fitting = [
            entry
            for entry in self.entries
            if entry.key.startswith("url.")
            and entry.key.endswith(f".{rule}")
            and url.startswith(entry.value)
        ]
        if not fitting:
            return None
        longest = max(fitting, key=lambda entry: len(entry.value))
        base = longest.key.removeprefix("url.").removesuffix(f".{rule}")
        return base + url.removeprefix(longest.value)

    def passed_on(self) -> list[Setting]:
        """Return the settings that git would lack in a repository other than the project's."""
        users = self._at("system", "global", "unknown")
        settings = _for_hosts(self._at("local", "worktree"))
        if any(key.startswith("includeif.") for key, _ in users):
            # What the user's files include depends on the repository, so they are said again.
            repeated = _for_hosts(users)
            settings = _emptying(repeated) + repeated + settings
        # Those of the environment outrank all others, and so come last.
        return settings + [one for one in self._at("command") if not one[0].startswith("include")]

    def _at(self, *levels: str) -> list[Setting]:
        return [(key, value) for level, key, value in self.entries if level in levels]


def _for_hosts(settings: list[Setting]) -> list[Setting]:
    return [(key, value) for key, value in settings if _PASSED_ON.fullmatch(key)]


def _emptying(settings: list[Setting]) -> list[Setting]:
    """Some keys build up a list, which an empty value clears. No item may be there twice."""
    lists = [key for key, _ in settings if key.endswith((".helper", ".extraheader"))]
    return [(key, "") for key in dict.fromkeys(lists)]


def read(top: str | None) -> ProjectConfig:
    """Ask git for the config as a command in this checkout would have it."""
    environment = inherited_environment()
    if top is None:
        environment["GIT_DIR"] = os.devnull
    command = ["git", "config", "--list", "--includes", "--show-scope", "-z"]
    hint = Message("see what `git config --list` says, mend that, then run ", Command("sync"))
    try:
        done = subprocess.run(
            command,
            cwd=top,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except FileNotFoundError:
        raise git_is_missing() from None
    except subprocess.TimeoutExpired:
        raise RemoteFailed("git took too long to read its config", hint, "too_slow") from None
    if done.returncode:
        raise RemoteFailed("git cannot read its config", hint, "other")
    fields = os.fsdecode(done.stdout).split("\0")[:-1]
    pairs = zip(fields[::2], fields[1::2], strict=True)
    return ProjectConfig(top, [_entry(level, text) for level, text in pairs])


def _entry(level: str, text: str) -> ConfigEntry:
    key, has_value, value = text.partition("\n")
    if not has_value:
        return ConfigEntry(level, key, "true")
    return ConfigEntry(level, key, value)


def checkouts(store_folder: str | None) -> list[str]:
    """Return the checkout that holds the store, and then the one in which memctl runs.

    Of two worktrees of one repository only the second counts, as a commit would be made there.
    """
    try:
        working = locate.checkout_of(os.getcwd())
    except FileNotFoundError:
        working = None
    holding = locate.checkout_of(store_folder) if store_folder else None
    found = [top for top in (holding, working) if top]
    repositories = {os.path.realpath(locate.git_folder(top)) for top in found}
    if len(repositories) == 1:
        return found[-1:]
    return found


def inherited_environment() -> dict[str, str]:
    inherited = os.environ.items()
    return {name: value for name, value in inherited if not _OF_THE_PROJECT.fullmatch(name)}


def git_is_missing() -> InvalidArgument:
    return InvalidArgument("sync needs git", Message("install it, then run ", Command("sync")))
