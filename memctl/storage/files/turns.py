"""Let others have a scope's lock between the commits of one busy process.

A waiting writer tries the lock every few milliseconds. A process that takes it again at once, as
a sweep does, could otherwise keep that writer out until it has finished.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_RUN = 0.2  # seconds for which one process may go on taking the lock without a pause
_PAUSE = 0.01  # long enough for a waiting writer to try the lock
_runs: dict[str, tuple[float, float]] = {}  # a scope -> when its run began, and the last release


@contextmanager
def taken(scope: str) -> Iterator[None]:
    """Surround one holding of the lock. Pause first if this process has had it for long."""
    began, released = _runs.get(scope, (0.0, float("-inf")))
    now = time.monotonic()
    if now - released > _PAUSE:
        began = now
    elif now - began > _LONGEST_RUN:
        time.sleep(_PAUSE)
        began = time.monotonic()
    try:
        yield
    finally:
        _runs[scope] = (began, time.monotonic())
