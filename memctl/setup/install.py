"""Work out the file changes that install memctl for one agent tool, or remove it."""

from __future__ import annotations

import os
import sys
import sysconfig
from functools import partial
from pathlib import Path

import memctl
from memctl.errors import InvalidConfig
from memctl.setup import harnesses, settings
from memctl.setup.harnesses import Harness

Changes = dict[str, bytes | None]  # a path in the project -> its new content; None removes it

_SIGN = b"Written by `memctl init`"


def local_folder(harness: Harness) -> str:
    return f"{harness.folder}/hooks/.memctl"


def is_installed(project: Path, harness: Harness) -> bool:
    return any(_is_ours(read(project / path)) for path in harnesses.files(harness))


def installing(project: Path, harness: Harness, root: str | None) -> Changes:
    changes: Changes = {}
    for path, text in harnesses.files(harness).items():
        old = read(project / path)
        if old and not _is_ours(old):
            hint = "move it aside, then run `memctl init` again; nothing was changed"
            raise InvalidConfig(f"{path} exists and is not memctl's", hint)
        # Git may have checked it out with CRLF, which is no reason to rewrite it.
        changes[path] = (
            old if old and old.replace(b"\r\n", b"\n") == text.encode() else text.encode()
        )
    local, old = local_folder(harness), read(project / harness.settings)
    before = settings.parse(old or b"", harness.settings)
    after = _with_hooks(before, harness, harnesses.hook_groups(harness, root))
    if old is not None and _with_hooks(before, harness, {}) == before:
        changes[f"{local}/settings.before"] = old  # lets --uninstall restore the very bytes
    changes[harness.settings] = old if after == before else settings.render(after, old or b"")
    changes[f"{local}/.gitignore"] = b"*\n"
    changes[f"{local}/installation"] = _installation()
    return changes


def uninstalling(project: Path, harness: Harness) -> Changes:
    local = local_folder(harness)
    changes: Changes = {}
    if (old := read(project / harness.settings)) is not None:
        before = settings.parse(old, harness.settings)
        after = _with_hooks(before, harness, {})
        original = read(project / local / "settings.before")
        if original is not None and _amounts_to(original, harness) == after:
            changes[harness.settings] = original
        elif after != before:
            changes[harness.settings] = settings.render(after, old) if after else None
    changes |= {path: None for path in harnesses.files(harness) if _is_ours(read(project / path))}
    names = ("settings.before", "installation", ".gitignore")
    return changes | {f"{local}/{name}": None for name in names}


def _amounts_to(original: bytes, harness: Harness) -> settings.Settings:
    """What installing and uninstalling would leave of `original`, empty lists aside."""
    groups = harnesses.hook_groups(harness, None)
    installed = _with_hooks(settings.parse(original, harness.settings), harness, groups)
    return _with_hooks(installed, harness, {})


def apply(project: Path, changes: Changes) -> list[tuple[str, str]]:
    """Make the changes. Returns what was done to each path."""
    actions = []
    for name, data in changes.items():
        path = project / name
        old = read(path)
        if data == old:
            actions += [] if data is None else [("unchanged", name)]
        elif data is None:
            path.unlink()
            for parent in path.relative_to(project).parents[:-1]:
                if not (project / parent).is_symlink() and not any((project / parent).iterdir()):
                    (project / parent).rmdir()
            actions.append(("removed", name))
        else:
            _write(path, data)
            actions.append(("created" if old is None else "updated", name))
    return actions


def read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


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


def _with_hooks(
    before: settings.Settings, harness: Harness, groups: dict[str, settings.Settings]
) -> settings.Settings:
    return settings.with_hooks(before, groups, partial(harnesses.is_ours, harness))


def _is_ours(data: bytes | None) -> bool:
    return data is not None and _SIGN in data


def _installation() -> bytes:
    """What the stubs need to find this copy of memctl and its dependencies."""
    import locket
    import yaml

    homes = (
        Path(file or "").parent.parent for file in (memctl.__file__, yaml.__file__, locket.__file__)
    )
    paths = dict.fromkeys([*map(str, homes), sysconfig.get_path("purelib")])
    return os.fsencode("\n".join([sys.executable, sys.implementation.cache_tag, *paths]) + "\n")
