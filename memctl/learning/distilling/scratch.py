"""A copy of the notes, in which a dry run takes in the transcripts without changing anything."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from memctl.core.conversations import NotesScope
from memctl.storage.disk import Folder


class _ScratchNotes(NotesScope):
    def make(self) -> None:
        """The store is not told of this folder."""
        self.folder.make()


@contextmanager
def copy_of(notes: NotesScope) -> Iterator[NotesScope]:
    with tempfile.TemporaryDirectory(prefix="memctl-") as top:
        copy = _ScratchNotes(notes.caller, Folder(top, notes.folder.base))
        if notes.exists:
            with notes.storage.lock():
                unneeded = shutil.ignore_patterns("index")
                shutil.copytree(notes.folder.top, copy.folder.top, ignore=unneeded)
        yield copy
