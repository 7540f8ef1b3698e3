"""One branch of a remote, read and written through a bare repository that lasts for one sync.

Git only carries files here. It checks nothing out and merges nothing.
"""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import NamedTuple

from memctl.exchange.sync import committing
from memctl.exchange.sync.running import Git
from memctl.model.errors import TooLarge

_MOST_BYTES = 1 << 30


class TreeEntry(NamedTuple):
    """A file on the branch, as `git ls-tree` lists it."""

    name: str
    is_file: bool  # not a symlink or a submodule
    size: int
    object: str


class Branch:
    def __init__(self, git: Git, url: str, name: str) -> None:
        """The folder that `git` runs in is empty, and becomes the bare repository."""
        self.git = git
        self.folder = git.folder
        self.url = url
        self.ref = f"refs/heads/{name}"
        self.tip: str | None = None  # the commit that was last fetched
        self.time = 0  # of the tip

    def heads(self) -> dict[str, str]:
        """Return the remote's branches, each with its tip."""
        listed = self.git.run("ls-remote", "--heads", "--", self.url).decode(errors="replace")
        heads = {}
        for line in listed.splitlines():
            tip, _, ref = line.partition("\t")
            heads[ref] = tip
        return heads

    def fetch(self, heads: Mapping[str, str]) -> list[TreeEntry]:
        """Fetch the tip and list its files. Old commits, which may have purged text, stay there."""
        if not os.path.exists(f"{self.folder}/HEAD"):
            self._make_repository(heads)
        self.tip = None
        if self.ref not in heads:
            return []
        self.git.run(
            "fetch", "-q", "--depth=1", "--no-tags", "--", self.url, f"+{self.ref}:refs/tip"
        )
        said = self.git.run(
            "for-each-ref", "--format=%(objectname) %(committerdate:unix)", "refs/tip"
        )
        self.tip, _, seconds = said.decode().strip().partition(" ")
        self.time = int(seconds or 0)
        lines = self.git.run("ls-tree", "-r", "-l", "-z", self.tip).split(b"\0")[:-1]
        return [_tree_entry(line) for line in lines]

    def _make_repository(self, heads: Mapping[str, str]) -> None:
        """It needs the remote's hash function. Only a clone can learn that of an empty remote."""
        if not heads:
            self.git.run("clone", "-q", "--bare", "--template=", "--", self.url, self.folder)
            return
        any_tip = next(iter(heads.values()))
        hashing = "sha1" if len(any_tip) == 40 else "sha256"
        self.git.run("init", "-q", "--bare", "--template=", f"--object-format={hashing}")

    def read(self, entries: list[TreeEntry]) -> dict[str, bytes]:
        """Return the content of these files, by name."""
        if not entries:
            return {}
        if sum(entry.size for entry in entries) > _MOST_BYTES:
            raise TooLarge("the remote's branch is over 1 GiB", "sync with another remote")
        asked = "".join(f"{entry.object}\n" for entry in entries).encode()
        answer = self.git.run("cat-file", "--batch", stdin=asked)
        files = {}
        position = 0
        for entry in entries:  # each has a line about it, then its content and a newline
            start = answer.index(b"\n", position) + 1
            files[entry.name] = answer[start : start + entry.size]
            position = start + entry.size + 1
        return files

    def push(self, changes: Mapping[str, bytes | None], user: str) -> bool:
        """Push one commit on top of the tip. Returns False if someone else was quicker."""
        self.git.run("fast-import", "--quiet", "--force", stdin=self._import_script(changes, user))
        committing.as_user(self.git, "refs/next", self.tip, user)
        return self.git.push(f"refs/next:{self.ref}", self._has_moved)

    def _has_moved(self) -> bool:
        return self.heads().get(self.ref) != self.tip

    def _import_script(self, changes: Mapping[str, bytes | None], user: str) -> bytes:
        """Return the input from which `git fast-import` makes the commit refs/next."""
        script = [
            b"reset refs/next\ncommit refs/next\n",
            f"committer {user} <memctl@localhost> {int(time.time())} +0000\n".encode(),
            b"data 12\nSync memory\n",
        ]
        if self.tip:
            script.append(f"from {self.tip}\n".encode())
        for name, data in changes.items():
            path = ('"' + name.replace('"', r"\"") + '"').encode()
            if data is None:
                script.append(b"D %s\n" % path)
            else:
                script.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path, len(data), data))
        return b"".join(script)


def _tree_entry(line: bytes) -> TreeEntry:
    facts, _, name = line.decode(errors="surrogateescape").partition("\t")
    mode, _, object_id, size = facts.split()
    if not mode.startswith("100"):
        return TreeEntry(name, is_file=False, size=0, object=object_id)
    return TreeEntry(name, is_file=True, size=int(size), object=object_id)
