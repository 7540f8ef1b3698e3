"""Read what is new in a transcript, which is a file with one JSON object on each line."""

import json
import os
import stat
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

from memctl import harnesses
from memctl.learning.progress import Progress, short_hash
from memctl.model.happenings import Happening, Transcript

_ANCHOR_BYTES = 512
_LONGEST_ROW = 32 * 1024 * 1024


class TranscriptPass:
    """One pass over the new rows. It moves the offset in `progress`, which the caller saves."""

    def __init__(self, transcript: Transcript, progress: Progress, seconds: float) -> None:
        self._transcript = transcript
        self._progress = progress
        self._deadline = time.monotonic() + seconds
        self.lines = 0
        self.is_at_end = True  # if not, the time was up

    def happenings(self) -> Iterator[Happening]:
        reader = harnesses.load(self._transcript.tool).transcripts()
        if reader is None or size_of(self._transcript.path) is None:
            return
        assert self._transcript.path
        with open(self._transcript.path, "rb") as file:
            self._seek(file)
            for row in self._rows(file):
                yield from reader.happenings_in(row)
            self._progress.anchor = _anchor(file, self._progress.offset)

    def _seek(self, file: BinaryIO) -> None:
        """Go to the offset, or to the start if the file was cut, rewritten or replaced."""
        progress = self._progress
        if progress.offset and _anchor(file, progress.offset) != progress.anchor:
            progress.offset = 0
            progress.is_rereading = True
        file.seek(progress.offset)

    def _rows(self, file: BinaryIO) -> Iterator[dict[str, Any]]:
        while line := file.readline(_LONGEST_ROW):
            row = _parsed(line)
            is_unfinished = not line.endswith(b"\n") and len(line) < _LONGEST_ROW
            if row is None and is_unfinished:
                return  # the tool is still writing it
            self._progress.offset += len(line)
            self.lines += 1
            if row is not None:
                yield row
            if time.monotonic() > self._deadline:
                self.is_at_end = not file.read(1)
                return


def size_of(path: str | None) -> int | None:
    """Return a transcript's size, or None if it is no ordinary file. A pipe would block."""
    try:
        status = os.stat(path or "")
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_size


def _anchor(file: BinaryIO, offset: int) -> str:
    start = max(offset - _ANCHOR_BYTES, 0)
    file.seek(start)
    return short_hash(file.read(offset - start).decode("latin-1"))


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(row, dict):
        return None
    return row
