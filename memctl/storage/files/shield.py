"""Keep personal records out of commits, and safe from git's ways of tidying up.

The store's .gitignore is not enough. It is absent on a branch from before `init`, and
`git clean -x` and `git stash --all` take ignored files too. So two things are added:

- Lines in the repository's `info/exclude`, which holds on every branch and in every worktree.
- An empty repository inside `users/` and `_index/`, as git leaves other repositories alone.

The .gitignore still decides. When a person removes a folder's line from it, both are taken away,
unless someone has committed to that repository.
Each scope's `.local/` is never meant for a commit, so its lines always stay.

A space that travels by sync gets the same two things; `exchange.sync.sharing` decides that.
"""

from __future__ import annotations

import os
import re

from memctl import locate
from memctl.storage.disk import Folder, make_folders, remove_tree

FOLDERS = (locate.USERS, locate.INDEX)

_LOCAL_FOLDERS = ("shared/*/.local", f"{locate.USERS}/*/.local")
_COMMENT = b"# memctl keeps these out of commits on every branch."
_EXPLANATION = """\
memctl made this empty repository so that `git clean` and `git stash` leave the folder alone.
To commit the folder, remove its line from the store's .gitignore and run `memctl doctor --fix`.
"""
_REPOSITORY_FOLDERS = ("objects", "refs", "info")
_REPOSITORY_FILES = {
    locate.SHIELD_MARK: _EXPLANATION,
    "info/exclude": "*\n",  # so that an editor shows no changes in it
    "HEAD": "ref: refs/heads/main\n",
}


class Shield:
    """The protection of one store. It applies only where the store lies in a git checkout."""

    def __init__(self, root: str, private_root: str, settings_root: str) -> None:
        self._root = root
        self._private_root = private_root
        self._settings_root = settings_root
        self._checkout = locate.checkout_of(root)

    def outdated(self) -> list[str]:
        """The folders whose protection is not as the store's .gitignore asks."""
        if self._checkout is None:
            return []
        found = []
        for name in FOLDERS:
            if self.is_wanted(name):
                if not (self._is_excluded(name) and self._is_repository(name)):
                    found.append(name)
            elif self._is_removable(name):
                found.append(name)
        return found

    def is_wanted(self, name: str) -> bool:
        return locate.stays_out_of_git(self._settings_root, name)

    def update(self) -> None:
        """Add or remove each folder's protection, as the store's .gitignore asks."""
        if self._checkout is None:
            return
        for name in self.outdated():
            if self.is_wanted(name):
                # The exclusion comes first: `git add` fails on an empty repository that it sees.
                self._exclude(name)
                self._make_repository(name)
            else:
                self._stop_excluding(name)
                remove_tree(self._repository(name).path())
        self._exclude()

    def covers_space(self, space: Folder) -> bool:
        """Whether the space is out of git's reach, or lies in no checkout."""
        if self._checkout is None:
            return True
        return self._is_excluded(_escaped(space.base)) and self._beside(space)._is_repository(
            space.base
        )

    def cover_space(self, space: Folder) -> None:
        """Protect a space as `users/` is protected. The store's .gitignore has no say in this."""
        if self._checkout is not None:
            self._exclude(_escaped(space.base))
            self._beside(space)._make_repository(space.base)

    def uncover_space(self, space: Folder) -> None:
        beside = self._beside(space)
        if self._checkout is not None and beside._is_removable(space.base):
            remove_tree(beside._repository(space.base).path())
            self._stop_excluding(_escaped(space.base))

    def _beside(self, space: Folder) -> Shield:
        """A space can lie in a linked worktree, apart from the private folders."""
        return Shield(self._root, space.root, self._settings_root)

    def _repository(self, name: str) -> Folder:
        return Folder(self._private_root, f"{name}/.git")

    def _is_repository(self, name: str) -> bool:
        top = self._repository(name).top
        if os.path.isfile(top):  # the person's own submodule or worktree
            return True
        return all(os.path.exists(f"{top}/{part}") for part in ("HEAD", "objects", "refs"))

    def _is_removable(self, name: str) -> bool:
        """Whether the repository is memctl's own, and nobody has committed to it."""
        repository = self._repository(name)
        is_ours = os.path.isfile(f"{repository.top}/{locate.SHIELD_MARK}")
        return is_ours and not repository.names("objects")

    def _make_repository(self, name: str) -> None:
        if self._is_repository(name):
            return
        repository = self._repository(name)
        for folder in _REPOSITORY_FOLDERS:
            repository.make(folder)
        for file, text in _REPOSITORY_FILES.items():
            repository.replace(file, text.encode())

    def _exclude_file(self) -> str:
        assert self._checkout
        return os.path.join(locate.git_folder(self._checkout), "info", "exclude")

    def _exclude_lines(self) -> list[bytes]:
        try:
            with open(self._exclude_file(), "rb") as file:
                return file.read().splitlines()
        except FileNotFoundError:
            return []

    def _pattern(self, name: str) -> bytes:
        """The ignore rule for a folder of the store, from the top of the checkout."""
        place = os.path.relpath(self._root, self._checkout).replace(os.sep, "/")
        if place == ".":
            return os.fsencode(f"/{name}/")
        return os.fsencode(f"/{_escaped(place)}/{name}/")

    def _is_excluded(self, name: str) -> bool:
        return self._pattern(name) in self._exclude_lines()

    def _exclude(self, *names: str) -> None:
        """Make sure that these folders are excluded, and the `.local/` of every scope."""
        present = self._exclude_lines()
        wanted = [_COMMENT, *map(self._pattern, (*_LOCAL_FOLDERS, *names))]
        missing = [line for line in wanted if line not in present]
        if missing:
            self._write_exclude_lines(present + missing)

    def _stop_excluding(self, name: str) -> None:
        pattern = self._pattern(name)
        self._write_exclude_lines([line for line in self._exclude_lines() if line != pattern])

    def _write_exclude_lines(self, lines: list[bytes]) -> None:
        folder, name = os.path.split(os.path.realpath(self._exclude_file()))
        make_folders(folder)
        Folder(folder).replace(name, b"\n".join(lines) + b"\n", mode=0o666)


def _escaped(path: str) -> str:
    """Return the ignore pattern that matches only this path."""
    return re.sub(r"[\\*?\[]", r"\\\g<0>", path).replace("\n", "?")
