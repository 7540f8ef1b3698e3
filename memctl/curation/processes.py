"""Run a program so that none of its processes outlives its work, or memctl."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

# The watcher is told a process group, and then waits for the end of its input. That comes when
# memctl ends in any way, even by a signal that cannot be caught.
_WATCHER = 'read group || exit; read rest; kill -s KILL -- "-$group"'


def run(command: str | Sequence[str], seconds: float, **options: Any) -> int:
    """Return the exit code of a shell command or an argument list. `options` are Popen's.

    Raises subprocess.TimeoutExpired if it takes too long.
    """
    with started(command, **options) as process:
        return process.wait(seconds)


@contextmanager
def started(command: str | Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Start a program with no terminal. It and its children end when the block does."""
    is_line = isinstance(command, str)
    with (
        _watcher() as pipe,
        subprocess.Popen(command, shell=is_line, start_new_session=True, **options) as process,
    ):
        try:
            if pipe is not None:
                os.write(pipe, f"{process.pid}\n".encode())
            yield process
        finally:
            _end_group(process)


@contextmanager
def _watcher() -> Iterator[int | None]:
    """Yield the pipe to the watcher. Windows has no process groups, and so no watcher."""
    if os.name == "nt":
        yield None
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        assert watcher.stdin
        try:
            yield watcher.stdin.fileno()
        finally:
            watcher.kill()


def _end_group(process: subprocess.Popen[Any]) -> None:
    if os.name == "nt":
        process.kill()
        return
    with suppress(ProcessLookupError, PermissionError):  # none of its processes is left
        os.killpg(process.pid, signal.SIGKILL)
