"""Carry out the file changes that `init` has worked out."""

from __future__ import annotations

import os
from pathlib import Path

Changes = dict[str, bytes | None]  # a path in the project -> its new content; None removes it


def read(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    return path.read_bytes()


def apply(project: Path, changes: Changes, dry_run: bool = False) -> list[tuple[str, str]]:
    """Make the changes. Return what was done to each path."""
    actions = []
    for name, data in changes.items():
        old = read(project / name)
        if data == old:
            if data is not None:
                actions.append(("unchanged", name))
        elif dry_run:
            actions.append((f"would-{_verb(old, data)}", name))
        else:
            if data is None:
                _remove(project, name)
            else:
                _write(project / name, data)
            actions.append((f"{_verb(old, data)}d", name))
    return actions


def _verb(old: bytes | None, new: bytes | None) -> str:
    if new is None:
        return "remove"
    if old is None:
        return "create"
    return "update"


def _remove(project: Path, name: str) -> None:
    """Remove the file, and the folders that this leaves empty."""
    (project / name).unlink()
    for parent in Path(name).parents[:-1]:
        folder = project / parent
        if not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()


def _write(path: Path, data: bytes) -> None:
    path = path.resolve()  # settings are often a link into a dotfiles repository
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        temporary.write_bytes(data)
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
