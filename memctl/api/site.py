"""What `init` needs before there is a store to open."""

from __future__ import annotations

from memctl.storage.address import storage_at
from memctl.storage.files import GIT_FILES

# The files that memctl writes beside a store's config, for git to read.
GIT_FILE_NAMES = frozenset(GIT_FILES)


class Site:
    """A folder or a database that has a store, or is to get one."""

    def __init__(self, root: str) -> None:
        self._storage = storage_at(root)
        self.name = self._storage.name  # without a password
        self.folder = self._storage.folder  # None for a database
        self.had_store = self._storage.exists()
        if self.had_store:
            self._storage.config()

    def create_store(self) -> bool:
        """Make the store, or bring it up to date. Return whether it is new."""
        return self._storage.create()


def find_site(root: str) -> Site:
    """Look at `root` and change nothing. A store of a newer format is refused."""
    return Site(root)
