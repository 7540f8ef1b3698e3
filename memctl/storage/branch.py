"""Tell which git branch is checked out, without starting git."""

import os

from memctl import locate

_HEADS = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name")
_NO_BRANCH = ".invalid"  # what HEAD names in a repository that keeps its refs in a reftable


def current_branch() -> str | None:
    """Return the branch of the working folder's checkout, or the one that is being rebased."""
    try:
        checkout = locate.checkout_of(os.getcwd())
    except OSError:
        return None
    if checkout is None:
        return None
    folder = os.path.join(checkout, ".git")
    if pointer := _first_line(folder):  # a linked worktree or a submodule
        folder = os.path.join(checkout, pointer.removeprefix("gitdir: "))
    for name in _HEADS:
        branch = _first_line(os.path.join(folder, name)).partition("refs/heads/")[2]
        if branch and branch != _NO_BRANCH:
            return branch
    return None


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""
