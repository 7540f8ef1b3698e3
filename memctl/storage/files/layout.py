"""How a scope's records and commits look as files. A folder and a sync's remote share this."""

from __future__ import annotations

from datetime import UTC, datetime

from memctl.model import encoding
from memctl.model.encoding import unix_lines
from memctl.model.errors import InvalidRecord
from memctl.model.revision import digest
from memctl.storage import Commit, Conflict, RecordFile
from memctl.storage.files import revisions
from memctl.storage.files.journal import Step, fingerprint
from memctl.storage.files.revisions import Tree

_LATEST_SECONDS = 2**34  # in the year 2514, which every platform can still turn into a date


def file_time(seconds: float) -> datetime:
    """Return a file's time as a date, even if the file system gives an absurd one."""
    return datetime.fromtimestamp(min(max(seconds, 0), _LATEST_SECONDS), UTC)


def record_file(data: bytes, modified: datetime) -> RecordFile:
    """Decode a record's file. Bytes that are not text are kept, so that history can save them."""
    text, fault = _decoded(data)
    return RecordFile(text, digest(text), len(data), modified, fault)


def _decoded(data: bytes) -> tuple[str, InvalidRecord | None]:
    try:
        return encoding.decode(data), None
    except InvalidRecord as error:
        return unix_lines(data.decode(errors="surrogateescape")), error


def expected_files(tree: Tree, commit: Commit) -> dict[str, bytes | None]:
    """Return the bytes of each record that the commit depends on. Raises Conflict on a change."""
    files = {}
    for path, expected in commit.expected.items():
        data = tree.content(path)
        present = None
        if data is not None:
            text, _ = _decoded(data)
            present = digest(text)
        if present != expected:
            raise Conflict
        files[path] = data
    return files


def steps(commit: Commit, old: dict[str, bytes | None]) -> list[Step]:
    """Return the files that a commit writes or removes, given its `expected_files`.

    History goes first, so that no reader meets a text whose revision is missing.
    """
    result = []
    for revision, text in (*commit.rewritten, *commit.revisions):
        result.append(Step(revisions.file_name(revision), revisions.serialise(revision, text)))
    for revision in commit.erase:
        result.append(Step(revisions.file_name(revision), None))
    for name, content in commit.notes.items():
        if isinstance(content, str):
            content = content.encode()
        result.append(Step(name, content))
    return result + _record_steps(commit, old)


def _record_steps(commit: Commit, old: dict[str, bytes | None]) -> list[Step]:
    """A record keeps the encoding and the line ends of its file, also through a move."""
    moved_from = {revision.path: revision.moved or "" for revision, _ in commit.revisions}
    writes, removals = [], []
    for path, text in commit.records.items():
        over = fingerprint(old[path])
        if text is None:
            removals.append(Step(path, None, over))
        else:
            former = old[path] or old.get(moved_from.get(path, "")) or b""
            writes.append(Step(path, encoding.encode(text, like=former), over))
    return writes + removals
