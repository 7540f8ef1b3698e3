"""One branch of a remote, read and written through a bare repository that is made for one sync.

Git only carries files here. It checks nothing out and merges nothing.
"""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from memctl.exchange.sync import committing
from memctl.exchange.sync.running import Git
from memctl.model.errors import TooLarge
from memctl.storage.disk import remove_tree

_MOST_BYTES = 1 << 30
_SMALL_COMMIT = 1 << 16  # bytes
# A small commit rewrites the listings of large folders. To compress those on this machine would
# take longer than all the rest, and they travel as differences anyway.
_UNCOMPRESSED = {
    "GIT_CONFIG_COUNT": "2",
    "GIT_CONFIG_KEY_0": "core.compression",
    "GIT_CONFIG_VALUE_0": "0",
    "GIT_CONFIG_KEY_1": "fastimport.unpackLimit",
    "GIT_CONFIG_VALUE_1": "0",
}
_LITERAL_NAMES = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
}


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
        self.tip: str | None = None  # the commit that was last fetched or pushed
        self.time = 0  # of the tip

    def heads(self) -> dict[str, str]:
        """Return the remote's branches, each with its tip."""
        listed = self.git.run("ls-remote", "--heads", "--", self.url).decode(errors="replace")
        heads = {}
        for line in listed.splitlines():
            tip, _, ref = line.partition("\t")
            heads[ref] = tip
        return heads

    def make_repository(self, heads: Mapping[str, str]) -> bool:
        """Make the bare repository. Returns False if it exists already.

        It needs the remote's hash function. Only a clone can learn that of an empty remote.
        """
        if os.path.exists(f"{self.folder}/HEAD"):
            return False
        variables = {"GIT_DEFAULT_REF_FORMAT": "files"}  # as `start_from` writes a ref's file
        if heads:
            any_tip = next(iter(heads.values()))
            hashing = "sha1" if len(any_tip) == 40 else "sha256"
            command = ["init", "-q", "--bare", "--template=", f"--object-format={hashing}"]
        else:
            command = ["clone", "-q", "--bare", "--template=", "--", self.url, self.folder]
        self.git.run(*command, variables=variables)
        return True

    def start_from(self, tip: str, seconds: int) -> None:
        """Tell the repository that it has this commit whole, and none before it."""
        self._write("shallow", tip)
        self._write("refs/tip", tip)
        self.tip, self.time = tip, seconds

    def _write(self, name: str, line: str) -> None:
        with open(f"{self.folder}/{name}", "wb") as file:
            file.write(f"{line}\n".encode())

    def fetch(self, heads: Mapping[str, str]) -> None:
        """Fetch the tip, if it is new. Old commits, which may have purged text, stay there."""
        if self.ref not in heads:
            self.tip = None
        elif heads[self.ref] != self.tip:
            arguments = ("-q", "--depth=1", "--no-tags", "--", self.url, f"+{self.ref}:refs/tip")
            self.git.run("fetch", *arguments)
            self._take_tip_from("refs/tip")

    def _take_tip_from(self, ref: str) -> None:
        said = self.git.run("for-each-ref", "--format=%(objectname) %(committerdate:unix)", ref)
        self.tip, _, seconds = said.decode().strip().partition(" ")
        self.time = int(seconds or 0)

    def entries(self, names: Sequence[str] = ()) -> list[TreeEntry]:
        """List the tip's files at or below these names, or else all of them."""
        if self.tip is None:
            return []
        arguments = ("-r", "-l", "-z", self.tip, "--", *names)
        listed = self.git.run("ls-tree", *arguments, variables=_LITERAL_NAMES)
        return [_tree_entry(line) for line in listed.split(b"\0")[:-1]]

    def changes_since(self, commit: str) -> dict[str, bool]:
        """Return each file that differs from an earlier tip, and whether that tip had it."""
        assert self.tip
        if commit == self.tip:
            return {}
        how = ("-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none")
        listed = self.git.run("diff-tree", *how, commit, self.tip)
        fields = listed.decode(errors="surrogateescape").split("\0")[:-1]
        return {name: status != "A" for status, name in zip(fields[::2], fields[1::2], strict=True)}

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
        script = self._import_script(changes, user)
        variables = _UNCOMPRESSED if len(script) < _SMALL_COMMIT else None
        self.git.run("fast-import", "--quiet", "--force", stdin=script, variables=variables)
        committing.as_user(self.git, "refs/next", self.tip, user)
        if not self.git.push(f"refs/next:{self.ref}", self._has_moved):
            return False
        self._take_tip_from("refs/next")
        return True

    def pack_tip_alone(self) -> None:
        """Remove every object that the tip does not need, and with it all earlier text."""
        assert self.tip
        objects, packed = f"{self.folder}/objects", f"{self.folder}/packed"
        self._write("shallow", self.tip)
        os.mkdir(packed)
        wanted = f"{self.tip}\n".encode()
        self.git.run("pack-objects", "-q", "--revs", "--window=0", f"{packed}/pack", stdin=wanted)
        remove_tree(objects)
        os.mkdir(objects)
        os.rename(packed, f"{objects}/pack")
        with suppress(FileNotFoundError):
            os.unlink(f"{self.folder}/refs/next")
        self.start_from(self.tip, self.time)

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
