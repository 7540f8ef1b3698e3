"""Questions to the git repository that a store lies in. Only `set_option` changes anything."""

from __future__ import annotations

import os
from collections.abc import Sequence

from memctl import locate

_SECONDS = 60
# Git sets these while one of its hooks runs. They would override the folder that is asked about.
_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitUnavailable(Exception):
    """Git is missing, or it refused to answer. The text says why."""


def is_tracked(path: str) -> bool:
    """Whether git tracks the file, or any file in the folder."""
    return bool(_ask(["ls-files"], [path]))


def branch_with(folder: str) -> str | None:
    """Return a local branch whose tip has the folder."""
    top = locate.checkout_of(folder)
    if top is None:
        return None
    place = os.path.relpath(folder, top).replace(os.sep, "/")
    branches = _run(top, ["for-each-ref", "--format=%(refname)", "refs/heads"]).splitlines()
    questions = b"".join(branch + os.fsencode(f":{place}\n") for branch in branches)
    answers = _run(top, ["cat-file", "--batch-check=%(objecttype)"], questions).splitlines()
    for branch, answer in zip(branches, answers, strict=False):
        if answer == b"tree":
            return os.fsdecode(branch).removeprefix("refs/heads/")
    return None


def has_copy(paths: Sequence[str]) -> bool:
    """Whether git's index, or any commit or stash, has one of these files or folders."""
    if _ask(["ls-files"], paths):
        return True
    return bool(_ask(["log", "--all", "--reflog", "--full-history", "-1", "--format=%h"], paths))


def is_ignored(path: str) -> bool:
    """Whether an ignore rule covers the path, which need not exist."""
    return bool(ignore_rule(path))


def ignore_rule(path: str) -> str | None:
    """The rule that makes git ignore the path, as FILE:LINE:PATTERN."""
    answer = _ask(["check-ignore", "--verbose", "--no-index"], [path], literal=False)
    rule = os.fsdecode(answer).partition("\t")[0]
    is_negated = ":!" in rule
    if not rule or is_negated:
        return None
    return rule


def ignored_files(folder: str) -> list[str]:
    """The untracked files in the folder that git ignores, by their path in the folder."""
    top = locate.checkout_of(folder) or folder
    listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"]
    names = os.fsdecode(_ask(listing, [folder])).split("\0")[:-1]
    return [os.path.relpath(os.path.join(top, name), folder).replace(os.sep, "/") for name in names]


def merge_base_text(path: str) -> bytes | None:
    """The text from which both sides of the file's unresolved conflict started."""
    for line in _ask(["ls-files", "--unmerged"], [path]).splitlines():
        _, blob, stage = line.partition(b"\t")[0].decode().split()
        if stage == "1":
            return _run(locate.checkout_of(path) or path, ["cat-file", "blob", blob])
    return None


def set_option(checkout: str, config_file: str, key: str, value: str) -> None:
    _run(checkout, ["config", "--file", config_file, "--replace-all", key, value])


def _ask(command: list[str], paths: Sequence[str], literal: bool = True) -> bytes:
    """Run a command on paths of one checkout. Outside a checkout the answer is empty."""
    top = locate.checkout_of(paths[0])
    if top is None:
        return b""
    names = [os.path.join(".", os.path.relpath(path, top)) for path in paths]
    if literal:
        command = ["--literal-pathspecs", *command]
    return _run(top, [*command, "--", *names])


def _run(top: str, arguments: list[str], given: bytes = b"") -> bytes:
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _OVERRIDES}
    command = ["git", "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(
            command, cwd=top, env=env, input=given, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitUnavailable(f"git could not be run: {error}") from None
    if done.returncode not in (0, 1):  # check-ignore exits 1 to say no
        first_line = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitUnavailable(first_line or f"git exited {done.returncode}")
    return done.stdout
