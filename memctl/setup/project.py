"""`memctl init`: a store for the project in the working folder, and its agent tools."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from memctl import locate
from memctl.backend import layout
from memctl.errors import InvalidArgument, shell_word
from memctl.setup import harnesses, install
from memctl.setup.harnesses import HARNESSES, Harness

_STORE_ENTRIES = {"users", "shared", layout.INDEX, ".gitignore", ".DS_Store"}


class Report(NamedTuple):
    root: str | None
    actions: list[tuple[str, str]]
    notes: list[str]


def init(given: str | None, names: list[str]) -> Report:
    project = Path.cwd()
    chosen = _chosen(project, names)
    root = _root_for(project, given)
    layout.read_config(root)  # refuses a store of a newer format before anything is changed
    shown = _shown(project, root)
    # The hooks find a store that is in its usual place by themselves.
    usual = os.path.basename(root) in locate.STORE_NAMES and _is_found_from(project, root)
    changes: install.Changes = {}
    for harness in chosen:
        changes |= install.installing(project, harness, shown if given and not usual else None)
    created = layout.create(root)
    actions = [("created" if created else "unchanged", shown), *install.apply(project, changes)]
    notes = []
    if b"/users/" in (install.read(Path(root, ".gitignore")) or b"").split():
        notes.append(
            f"Git ignores {shown}/users/ and {shown}/{layout.INDEX}/, so personal records stay on "
            "this machine. Beware: `git clean -x` would remove them."
        )
    if not usual and given:
        notes.append(
            f"Commands need --root {shell_word(shown)}, or MEMCTL_ROOT, to find this store."
        )
    if chosen and not shutil.which("memctl"):
        folder = os.path.dirname(sys.executable)
        notes.append(f"The agent runs `memctl`, which is not on PATH. Add {folder} to it.")
    notes += [harness.next_step for harness in chosen]
    if not chosen:
        notes.append("To connect an agent tool, run `memctl init --harness bob`.")
    return Report(root, _public(actions), notes)


def uninstall(given: str | None, names: list[str]) -> Report:
    project = Path.cwd()
    changes: install.Changes = {}
    for harness in _chosen(project, names):
        changes |= install.uninstalling(project, harness)
    actions = _public(install.apply(project, changes))
    found = locate.find_root(given)
    notes = [] if actions else ["No hooks or skill of memctl's are installed in this folder."]
    notes += [f"The store {_shown(project, found[0])} and its records stay."] if found else []
    return Report(found[0] if found else None, actions, notes)


def _chosen(project: Path, names: list[str]) -> list[Harness]:
    if names:
        return list(dict.fromkeys(map(harnesses.named, names)))
    return [harness for harness in HARNESSES.values() if install.is_installed(project, harness)]


def _root_for(project: Path, given: str | None) -> str:
    """A named store, the one that this checkout has already, or a new one here."""
    found = locate.find_root(given)
    if found and (given or found[1].startswith("set by")):
        return found[0]
    main = locate.in_main_checkout(str(project))
    top = locate.checkout_of(main) or main
    if found and top in locate.ancestors(found[0]):
        return found[0]
    for name in locate.STORE_NAMES:
        root = os.path.join(main, name)
        if not os.path.lexists(root) or (
            os.path.isdir(root) and {*os.listdir(root)} <= _STORE_ENTRIES
        ):
            return root
    hint = "choose another folder: `memctl init --root DIR`"
    raise InvalidArgument("memory/ and .memory/ both hold other files", hint)


def _is_found_from(project: Path, root: str) -> bool:
    return os.path.dirname(root) in locate.ancestors(locate.in_main_checkout(str(project)))


def _shown(project: Path, root: str) -> str:
    return Path(root).relative_to(project).as_posix() if project in Path(root).parents else root


def _public(actions: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(action, path) for action, path in actions if "/.memctl/" not in path]
