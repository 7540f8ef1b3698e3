"""Add entries to the records of one conversation."""

from datetime import datetime, timedelta

from memctl.core.conversations import NotesScope
from memctl.learning.progress import Progress
from memctl.model import conversations, times
from memctl.model.conversations import USER, Entry, NotesPart
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.record import default_summary

_PART_BYTES = 24_000  # agent tools cut a longer output, and a turn's cost grows with its part


def summary_of(body: str) -> str:
    """Return the start of the user's first words."""
    said = (entry.text for entry in conversations.entries_in(body) if entry.kind == USER)
    return default_summary(next(said, "(continued)"))


class _OpenPart:
    def __init__(self, part: NotesPart, body: str, digest: str | None) -> None:
        self.part = part
        self.lines = body.splitlines()
        self.size = len(body.encode())
        self.digest = digest  # of its file, if it has one
        self.updated: datetime | None = None  # set once it has a new entry


class Parts:
    """The records that a pass changes, until they are committed."""

    def __init__(self, scope: NotesScope, progress: Progress, tool: str) -> None:
        self._scope = scope
        self._progress = progress
        self._tool = tool
        self._open: list[_OpenPart] = []

    def add(self, entries: list[Entry], time: datetime) -> None:
        lines = [entry.line for entry in entries]
        size = sum(len(line.encode()) + 1 for line in lines)
        newest = self._with_room(times.iso(time)[:10], size)
        newest.lines += lines
        newest.size += size
        newest.updated = time
        self._progress.part = newest.part.path

    def expected(self) -> dict[str, str | None]:
        return {one.part.path: one.digest for one in self._open if one.updated}

    def records(self) -> dict[str, str | None]:
        return {one.part.path: self._text(one, one.updated) for one in self._open if one.updated}

    def _with_room(self, day: str, size: int) -> _OpenPart:
        """Return the day's newest part, or a further one if that is full."""
        part = conversations.part_at(self._progress.part)
        if part is None or part.day != day:
            part = NotesPart(day, conversations.key_of(self._progress.conversation))
        room = min(_PART_BYTES, self._scope.limits.record_bytes)
        while True:
            found = self._opened(part)
            if found and (found.size + size <= room or not found.lines):
                return found
            part = part._replace(number=part.number + 1)

    def _opened(self, part: NotesPart) -> _OpenPart | None:
        """Return None for a file that cannot be read, which is left as it is."""
        for one in self._open:
            if one.part == part:
                return one
        try:
            file = self._scope.storage.get(part.path)
            if file is None:
                opened = _OpenPart(part, "", None)
            elif file.fault:
                return None
            else:
                opened = _OpenPart(part, Document(file.text, self._scope.limits).body, file.digest)
        except MemctlError:
            if not self._scope.folder.names(conversations.FOLDER):
                raise  # the trouble is with the folder, so the next file would fail too
            return None
        self._open.append(opened)
        return opened

    def _text(self, one: _OpenPart, updated: datetime) -> str:
        body = "\n".join(one.lines)
        labels = {
            conversations.ID_LABEL: self._progress.conversation,
            conversations.TOOL_LABEL: self._tool,
        }
        if self._progress.branch:
            labels[conversations.BRANCH_LABEL] = self._progress.branch
        fields = {
            "kind": conversations.KIND,
            "provenance": "observed",
            "updated": times.iso(updated),
            "summary": summary_of(body),
            "labels": labels,
            "expires": times.iso(updated + timedelta(conversations.KEPT_DAYS)),
        }
        return Document("", self._scope.limits).changed(fields, body).text
