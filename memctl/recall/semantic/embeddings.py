"""Keep the lines of some records embedded, and rank them by closeness to a query."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from memctl.index.vectors import SavedVectors, Vectors
from memctl.model.markdown import passages
from memctl.model.revision import digest, path_key
from memctl.recall.semantic.encoder import Encoder

_NEIGHBOUR = 0.2  # how much the line before and the line after colour a line
_LENGTH = 0.05  # short lines look close to everything, so length counts a little
_FEW_LINES = 5  # the mean of a tiny store says little, so it is only partly taken off
_THREADS = min(os.cpu_count() or 1, 8)
_BATCH = 4 * _THREADS  # records that are embedded together
_SAVE_SECONDS = 10  # an interrupted run loses no more work than this

Progress = Callable[[int, int], None]  # records done, records in all


class ScopeTexts(NamedTuple):
    """One scope's records, and the file that keeps their vectors."""

    scope: str  # its key
    vectors: Vectors
    versions: Mapping[str, str]  # by path
    bodies: Mapping[str, str]


class NearLine(NamedTuple):
    place: tuple[str, str]  # of its record
    passage: int
    similarity: float


class _RecordVectors(NamedTuple):
    place: tuple[str, str]
    rows: Any  # an array with the hash, size and vector of each line
    is_complete: bool

    @property
    def path(self) -> str:
        return self.place[1]


class Embeddings:
    """The vectors of every line in some scopes. `behind` counts the records that lack some."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.behind = 0
        fields = [("hash", "S8"), ("size", "<u2"), ("vector", "i1", (encoder.width,))]
        self._row_type = np.dtype(fields)
        self._records: list[_RecordVectors] = []

    def add(self, texts: ScopeTexts, deadline: float, progress: Progress | None = None) -> None:
        """Take in a scope, and embed its changed lines until `deadline`."""
        model = self.encoder.model.identity
        saved = texts.vectors.load(model)
        due = self._take_saved(texts, saved)
        self.behind += len(due)

        unsaved: dict[str, SavedVectors] = {}
        saved_at = time.monotonic()
        for done, record in enumerate(self._embed_records(texts, due, deadline), 1):
            version = None
            if record.is_complete:
                version = texts.versions[record.path]
                self._records.append(record)
                self.behind -= 1
            unsaved[path_key(record.path)] = SavedVectors(version, record.rows.tobytes())
            if progress:
                progress(done, len(due))
            if time.monotonic() > saved_at + _SAVE_SECONDS:
                texts.vectors.save(model, unsaved, gone=())
                unsaved, saved_at = {}, time.monotonic()
        if unsaved or saved:
            texts.vectors.save(model, unsaved, gone=saved)

    def _take_saved(
        self, texts: ScopeTexts, saved: dict[str, SavedVectors]
    ) -> list[_RecordVectors]:
        """Keep the vectors that are up to date, and return the records that need new ones.

        Each record is taken out of `saved`, so what is left there belongs to no record.
        """
        due = []
        for path, version in texts.versions.items():
            saved_version, data = saved.pop(path_key(path), (None, b""))
            if len(data) % self._row_type.itemsize:
                data = b""  # it is damaged
            rows = np.frombuffer(data, self._row_type)
            record = _RecordVectors((texts.scope, path), rows, is_complete=saved_version == version)
            if record.is_complete:
                self._records.append(record)
            else:
                due.append(record)
        return due

    def _embed_records(
        self, texts: ScopeTexts, due: list[_RecordVectors], deadline: float
    ) -> Iterator[_RecordVectors]:
        with ThreadPoolExecutor(_THREADS) as pool:
            for start in range(0, len(due), _BATCH):
                if time.monotonic() > deadline:
                    return
                batch = due[start : start + _BATCH]
                jobs = [self._submit(pool, texts.bodies[old.path], old, deadline) for old in batch]
                for old, futures in zip(batch, jobs, strict=True):
                    rows = [row for future in futures if (row := future.result()) is not None]
                    is_complete = len(rows) == len(futures)
                    yield _RecordVectors(old.place, np.array(rows, self._row_type), is_complete)

    def _submit(
        self, pool: ThreadPoolExecutor, body: str, old: _RecordVectors, deadline: float
    ) -> list[Future[Any]]:
        """Start a job for each line of a record."""
        known = {row["hash"]: row.item() for row in old.rows}
        return [pool.submit(self._row_for, line.text, known, deadline) for line in passages(body)]

    def _row_for(self, text: str, known: Mapping[bytes, Any], deadline: float) -> Any:
        """Return a line's row: the known one, or a new one, or None if the time is up."""
        hashed = digest(text)[:16].encode()[::2]
        if hashed in known:
            return known[hashed]
        if time.monotonic() > deadline:
            return None
        vector = self.encoder.passage(text)
        return hashed, len(text), np.rint(vector * 127 / np.abs(vector).max())

    def nearest(self, query: Any) -> Iterator[NearLine]:
        """Return the lines that are closer to the query than the average line, best first."""
        counts = [len(record.rows) for record in self._records]
        if not sum(counts):
            return iter(())
        data = b"".join(record.rows.tobytes() for record in self._records)
        rows = np.frombuffer(data, self._row_type)
        owners = np.repeat(np.arange(len(counts)), counts)  # the number of each row's record
        starts = np.cumsum([0, *counts])  # the first row of each record
        own, blended = _similarities(rows["vector"], owners, query)
        sizes = rows["size"] + 1.0
        order = np.argsort(-(blended + _LENGTH * np.log(sizes / sizes.mean())), kind="stable")

        def line_at(row: int) -> NearLine:
            owner = owners[row]
            passage = int(row - starts[owner])
            return NearLine(self._records[owner].place, passage, float(blended[row]))

        return (line_at(row) for row in order if own[row] > 0)


def _similarities(vectors: Any, owners: Any, query: Any) -> tuple[Any, Any]:
    """Return each line's cosine with the query: by itself, and blended with its neighbours."""
    matrix = _normalise(vectors.astype(np.float32))
    # What all lines share, such as the language and the subject, tells none apart.
    mean = matrix.mean(axis=0) * len(matrix) / (len(matrix) + _FEW_LINES)
    matrix -= mean
    own = _normalise(matrix) @ _normalise(query[None] - mean)[0]
    # The weight between each line and the next, which is 0 where a record ends.
    joined = _NEIGHBOUR * (owners[1:] == owners[:-1])
    blended = own + np.append(joined * own[1:], 0) + np.append(0, joined * own[:-1])
    # What a neighbour adds to the squared length of a blended vector.
    overlap = joined**2 + 2 * joined * np.einsum("ij,ij->i", matrix[1:], matrix[:-1])
    return own, blended / np.sqrt(1 + np.append(overlap, 0) + np.append(0, overlap))


def _normalise(matrix: Any) -> Any:
    """Scale each row to length 1, in place."""
    matrix /= np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None] + 1e-9
    return matrix
