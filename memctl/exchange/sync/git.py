"""One branch of a remote, read and written through a bare repository that lasts for one sync.

Git only carries files here. It checks nothing out and merges nothing.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import NamedTuple

from memctl.locate import without_password
from memctl.model.errors import ConnectionFailed, InvalidArgument, TooLarge
from memctl.model.hints import Command, Flag, Message

_SECONDS = 600
_MOST_BYTES = 1 << 30
# Set while a git hook runs, these would turn a command on the surrounding project.
_OF_THE_PROJECT = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    "|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH)"
)
_SETTINGS = ("gc.auto=0", "maintenance.auto=false", "protocol.ext.allow=never", "push.gpgSign=no")


class Entry(NamedTuple):
    name: str
    is_file: bool  # not a symlink or a submodule
    size: int
    object: str


class Branch:
    def __init__(self, folder: str, url: str, name: str) -> None:
        self.folder, self.url, self.ref = folder, url, f"refs/heads/{name}"
        self.tip: str | None = None
        self.time = 0  # of the tip

    def heads(self) -> dict[str, str]:
        """The remote's branches, with their tips."""
        listed = self._git("ls-remote", "--heads", "--", self.url).decode(errors="replace")
        return {ref: tip for tip, _, ref in (line.partition("\t") for line in listed.splitlines())}

    def fetch(self, heads: Mapping[str, str]) -> list[Entry]:
        """Only the tip is fetched, so text that was purged stays in the remote's old commits."""
        if not os.path.exists(f"{self.folder}/HEAD"):
            if heads:
                hashing = "sha1" if len(next(iter(heads.values()))) == 40 else "sha256"
                self._git("init", "-q", "--bare", "--template=", f"--object-format={hashing}")
            else:  # only a clone can learn the hash function of an empty repository
                self._git("clone", "-q", "--bare", "--template=", "--", self.url, ".")
        self.tip = None
        if self.ref not in heads:
            return []
        self._git("fetch", "-q", "--depth=1", "--no-tags", "--", self.url, f"+{self.ref}:refs/tip")
        said = self._git(
            "for-each-ref",
            Message(Flag("format"), "=%(objectname) %(committerdate:unix)"),
            "refs/tip",
        )
        self.tip, _, seconds = said.decode().strip().partition(" ")
        self.time = int(seconds or 0)
        entries = []
        for line in self._git("ls-tree", "-r", "-l", "-z", self.tip).split(b"\0")[:-1]:
            facts, _, name = line.decode(errors="surrogateescape").partition("\t")
            mode, _, object, size = facts.split()
            is_file = mode.startswith("100")
            entries.append(Entry(name, is_file, int(size) if is_file else 0, object))
        return entries

    def read(self, entries: list[Entry]) -> dict[str, bytes]:
        if sum(entry.size for entry in entries) > _MOST_BYTES:
            raise TooLarge("the remote's branch is over 1 GiB", "sync with another remote")
        asked = "".join(f"{entry.object}\n" for entry in entries).encode()
        data, at, files = self._git("cat-file", "--batch", stdin=asked) if asked else b"", 0, {}
        for entry in entries:
            start = data.index(b"\n", at) + 1
            files[entry.name], at = data[start : start + entry.size], start + entry.size + 1
        return files

    def push(self, changes: Mapping[str, bytes | None], user: str) -> bool:
        """One commit on top of the tip. False if someone else was quicker."""
        script = [
            f"reset refs/next\ncommit refs/next\ncommitter {user} <memctl@localhost> ".encode(),
            f"{int(time.time())} +0000\ndata 12\nSync memory\n".encode(),
            f"from {self.tip}\n".encode() if self.tip else b"",
        ]
        for name, data in changes.items():
            path = ('"' + name.replace('"', r"\"") + '"').encode()
            if data is None:
                script.append(b"D %s\n" % path)
            else:
                script.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path, len(data), data))
        self._git("fast-import", "--quiet", "--force", stdin=b"".join(script))
        try:
            self._git("push", "-q", "--no-verify", "--", self.url, f"refs/next:{self.ref}")
        except ConnectionFailed as error:
            if "cannot lock ref" in error.message or self.heads().get(self.ref) != self.tip:
                return False
            raise
        return True

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        env = {name: v for name, v in os.environ.items() if not _OF_THE_PROJECT.fullmatch(name)}
        env |= {} if arguments[0] == "clone" else {"GIT_DIR": self.folder}
        if not (sys.stdin and sys.stdin.isatty()):
            env["GIT_TERMINAL_PROMPT"] = "0"
        settings = (*_SETTINGS, f"core.hooksPath={os.devnull}")
        command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
        hint = "the store is intact; check the remote and your access, then run the same sync again"
        try:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env=env,
                input=stdin,
                capture_output=True,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ConnectionFailed(
                f"git {arguments[0]} took over {_SECONDS} seconds", hint
            ) from None
        except FileNotFoundError as error:
            if error.filename == self.folder:
                raise ConnectionFailed(
                    "a purge interrupted the sync", Message("run ", Command("sync"))
                ) from None
            raise InvalidArgument(
                "sync needs git", Message("install it, then run ", Command("sync"))
            ) from None
        if done.returncode:
            said = without_password(done.stderr.decode(errors="replace"))
            raise ConnectionFailed(f"git {arguments[0]}: {' '.join(said.split())[:400]}", hint)
        return done.stdout
