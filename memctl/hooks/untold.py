"""Warnings for the user that arose in a hook which cannot show any. The next prompt shows them."""

from __future__ import annotations

import os

from memctl import locate
from memctl.model.clues import checksum


def keep(root: str | None, warning: str) -> None:
    """Raises OSError where a sandbox forbids the file."""
    path = _path(root)
    os.makedirs(locate.state_folder(), mode=0o700, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
        file.write(f"{warning}\n")


def take(root: str | None) -> list[str]:
    """Return the warnings that were kept for this checkout's store. Each is returned once."""
    path = _path(root)
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            warnings = file.read().splitlines()
        os.unlink(path)
    except OSError:
        return []
    return warnings


def _path(root: str | None) -> str:
    return os.path.join(locate.state_folder(), f"untold-{checksum(root)}")
