"""Keep the lines of some records embedded, and rank them by closeness to a query."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from memctl.index.vectors import Vectors
from memctl.model.markdown import passages
from memctl.model.revision import digest, path_key
from memctl.recall.semantic.encoder import Encoder

_NEIGHBOUR = 0.2  # how much the line before and the line after colour a line
_LENGTH = 0.05  # short lines look close to everything, so length counts a little
_FEW_LINES = 5  # the mean of a tiny store says little, so it is only partly taken off
_THREADS = min(os.cpu_count() or 1, 8)
_SAVE_SECONDS = 10

Progress = Callable[[int, int], None]  # records done, records in all


class Source(NamedTuple):
    """One scope's records."""

    vectors: Vectors
    versions: Mapping[str, str]  # by path
    body: Callable[[str], str]


class Space:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        fields = [("hash", "S8"), ("size", "<u2"), ("vector", "i1", (encoder.width,))]
        self.row = np.dtype(fields)
        self.blocks: list[tuple[int, str, Any]] = []  # the source's number, a path, its rows
        self.behind = 0

    def add(
        self, number: int, source: Source, deadline: float, progress: Progress | None = None
    ) -> None:
        """Take in a scope, and embed its changed lines until `deadline`."""
        model = self.encoder.model.identity
        saved = source.vectors.load(model)
        due = []
        for path, version in source.versions.items():
            seen, data = saved.pop(path_key(path), (None, b""))
            rows = np.frombuffer(b"" if len(data) % self.row.itemsize else data, self.row)
            if seen == version:
                self.blocks.append((number, path, rows))
            else:
                due.append((path, rows))
        fresh: list[tuple[str, str | None, bytes]] = []
        self.behind += len(due)
        saved_at = time.monotonic()
        with ThreadPoolExecutor(_THREADS) as pool:
            for done, (path, rows, whole) in enumerate(
                self._embedded(pool, source, due, deadline), 1
            ):
                fresh.append(
                    (path_key(path), source.versions[path] if whole else None, rows.tobytes())
                )
                self.blocks += [(number, path, rows)] if whole else []
                self.behind -= whole
                if progress:
                    progress(done, len(due))
                if time.monotonic() > saved_at + _SAVE_SECONDS:  # an interrupted run keeps its work
                    source.vectors.save(model, fresh, ())
                    fresh, saved_at = [], time.monotonic()
        if fresh or saved:
            source.vectors.save(model, fresh, saved)

    def _embedded(
        self, pool: ThreadPoolExecutor, source: Source, due: list[tuple[str, Any]], deadline: float
    ) -> Iterator[tuple[str, Any, bool]]:
        def embed(text: str, known: Mapping[bytes, Any]) -> Any:
            hashed = digest(text)[:16].encode()[::2]
            if hashed in known or time.monotonic() > deadline:
                return known.get(hashed)
            vector = self.encoder.passage(text)
            return hashed, len(text), np.rint(vector * 127 / np.abs(vector).max())

        for start in range(0, len(due), 4 * _THREADS):
            if time.monotonic() > deadline:
                return
            jobs = []
            for path, old in due[start : start + 4 * _THREADS]:
                known = {row["hash"]: row.item() for row in old}
                texts = (passage.text for passage in passages(source.body(path)))
                jobs.append((path, [pool.submit(embed, text, known) for text in texts]))
            for path, futures in jobs:
                rows = [row for future in futures if (row := future.result()) is not None]
                yield path, np.array(rows, self.row), len(rows) == len(futures)

    def nearest(self, query: Any) -> Iterator[tuple[int, str, int, float]]:
        """Source, path, passage and similarity, best first, for lines closer than the average."""
        counts = [len(rows) for _, _, rows in self.blocks]
        if not sum(counts):
            return
        rows = np.frombuffer(b"".join(rows.tobytes() for _, _, rows in self.blocks), self.row)
        owners = np.repeat(np.arange(len(counts)), counts)
        starts = np.cumsum([0, *counts])
        matrix = _unit(rows["vector"].astype(np.float32))
        # What all lines share, such as the language and the subject, tells none apart.
        mean = matrix.mean(axis=0) * len(matrix) / (len(matrix) + _FEW_LINES)
        matrix -= mean
        own = _unit(matrix) @ _unit(query[None] - mean)[0]
        joined = _NEIGHBOUR * (owners[1:] == owners[:-1])
        overlap = joined**2 + 2 * joined * np.einsum("ij,ij->i", matrix[1:], matrix[:-1])
        blended = own + np.append(joined * own[1:], 0) + np.append(0, joined * own[:-1])
        similarity = blended / np.sqrt(1 + np.append(overlap, 0) + np.append(0, overlap))
        sizes = rows["size"] + 1.0
        for row in np.argsort(
            -(similarity + _LENGTH * np.log(sizes / sizes.mean())), kind="stable"
        ):
            number, path, _ = self.blocks[owners[row]]
            if own[row] > 0:
                yield number, path, int(row - starts[owners[row]]), float(similarity[row])


def _unit(matrix: Any) -> Any:
    matrix /= np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None] + 1e-9
    return matrix
