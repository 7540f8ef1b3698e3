"""Work out the file changes that install memctl for one agent tool, or remove it."""

from __future__ import annotations

import os
import sys
import sysconfig
from functools import partial
from pathlib import Path

import memctl
from memctl.errors import InvalidConfig
from memctl.harnesses import Harness
from memctl.setup import settings, wiring
from memctl.setup.settings import Settings
from memctl.setup.wiring import Wishes

Changes = dict[str, bytes | None]  # a path in the project -> its new content; None removes it

_SIGN = b"Written by `memctl init`"


def local_folder(harness: Harness) -> str:
    return f".{harness.name}/hooks/.memctl"


def is_installed(project: Path, harness: Harness) -> bool:
    stubs = (wiring.stub_path(harness, hook) for hook in harness.events)
    return any(_is_ours(read(project / stub)) for stub in stubs) or bool(
        _commands(project, harness)
    )


def is_in_use(project: Path, harness: Harness) -> bool:
    return any((project / name).exists() for name in (f".{harness.name}", *harness.signs))


def installed_wishes(project: Path, harness: Harness) -> Wishes:
    """What an earlier `init` was asked for, which a later one keeps."""
    root = next(filter(None, map(wiring.root_in, _commands(project, harness))), None)
    recall = _is_ours(read(project / wiring.stub_path(harness, "prompt")))
    return Wishes(
        root, recall, digest=any(" --digest" in text for text in _commands(project, harness))
    )


def _commands(project: Path, harness: Harness) -> list[str]:
    try:
        found = settings.parse(read(project / harness.settings), harness.settings)
    except InvalidConfig:
        return []
    every = (one for event in harness.events.values() for one in settings.handlers(found, event))
    return [handler["command"] for handler in every if wiring.is_ours(harness, handler)]


def installing(project: Path, harness: Harness, wishes: Wishes) -> Changes:
    changes: Changes = {}
    for path, text in wiring.files(harness, wishes).items():
        old = read(project / path)
        if old and not _is_ours(old):
            hint = "move it aside, then run `memctl init` again"
            raise InvalidConfig(f"{path} exists and is not memctl's, so it was left alone", hint)
        # Git may have checked it out with CRLF, which is no reason to rewrite it.
        same = old is not None and old.replace(b"\r\n", b"\n") == text.encode()
        changes[path] = old if same else text.encode()
    for name in dict.fromkeys([harness.settings, *[harness.servers] * wishes.mcp]):
        before = settings.parse(old := read(project / name), name)
        after = _edited(before, harness, name, wishes)
        if old is not None and after != before and _edited(before, harness, name, None) == before:
            changes[_backup(harness, name)] = old  # lets --uninstall restore the very bytes
        changes[name] = old if after == before else settings.render(after, old or b"", name)
    local = local_folder(harness)
    return changes | {f"{local}/.gitignore": b"*\n", f"{local}/installation": _installation()}


def uninstalling(project: Path, harness: Harness, staying: list[Harness]) -> Changes:
    changes: Changes = {}
    for name in dict.fromkeys([harness.settings, harness.servers]):
        if b"--harness" in (old := read(project / name) or b"").replace(
            b"\0", b""
        ) or b"memctl" in old.replace(b"\0", b""):
            before = settings.parse(old, name)
            after = _edited(before, harness, name, None)
            original = read(project / _backup(harness, name))
            if original is not None and _is_all_that_remains(original, after, harness, name):
                changes[name] = original
            elif after != before:
                bare = after in ({}, {"version": 1}) and b"#" not in old
                changes[name] = None if bare else settings.render(after, old, name)
        changes[_backup(harness, name)] = None
    everything = Wishes(recall=True)
    shared = {path for other in staying for path in wiring.files(other, everything)}
    own = (path for path in wiring.files(harness, everything) if path not in shared)
    changes |= {path: None for path in own if _is_ours(read(project / path))}
    return changes | {
        f"{local_folder(harness)}/{name}": None for name in ("installation", ".gitignore")
    }


def _edited(before: Settings, harness: Harness, name: str, wishes: Wishes | None) -> Settings:
    """The settings in the file `name` with memctl installed, or for None without it."""
    after = before
    if name == harness.settings:
        groups = wiring.hook_groups(harness, wishes) if wishes else {}
        after = {"version": 1} | after if wishes and harness.flat else after
        after = settings.with_hooks(after, groups, partial(wiring.is_ours, harness))
    if name == harness.servers and (wishes is None or wishes.mcp):
        after = settings.with_server(after, name, wiring.server(wishes) if wishes else None)
    return after


def _is_all_that_remains(original: bytes, after: Settings, harness: Harness, name: str) -> bool:
    """Whether nobody has changed the file since, apart from the empty sections that were filled."""

    def filled(found: Settings) -> Settings:
        return _edited(found, harness, name, Wishes(recall=True, mcp=True))

    return not name.endswith(".toml") and filled(settings.parse(original, name)) == filled(after)


def _backup(harness: Harness, name: str) -> str:
    return f"{local_folder(harness)}/{name.rpartition('/')[2]}.before"


def apply(project: Path, changes: Changes, dry_run: bool = False) -> list[tuple[str, str]]:
    """Make the changes. Returns what was done to each path."""
    actions = []
    for name, data in changes.items():
        path = project / name
        old = read(path)
        if data == old:
            actions += [] if data is None else [("unchanged", name)]
        elif dry_run:
            actions.append(
                (
                    f"would-{'remove' if data is None else 'create' if old is None else 'update'}",
                    name,
                )
            )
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
