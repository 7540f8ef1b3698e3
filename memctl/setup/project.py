"""`memctl init`: a store for the project in the working folder, and its agent tools."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from memctl import locate
from memctl.backend.address import storage_at
from memctl.backend.files import GIT_FILES
from memctl.errors import InvalidArgument, MemctlError, shell_word
from memctl.harnesses import HARNESSES, Harness
from memctl.setup import install, wiring
from memctl.setup.wiring import Wishes

_STORE_ENTRIES = {"users", "shared", locate.INDEX, *GIT_FILES, ".DS_Store"}


class Request(NamedTuple):
    root: str | None
    harnesses: list[str]
    personal: bool = False
    recall: bool = False
    mcp: bool = False
    dry_run: bool = False
    digest: bool = False


class Report(NamedTuple):
    root: str | None
    actions: list[tuple[str, str]]
    notes: list[str]
    errors: list[MemctlError]  # each left one agent tool as it was


def init(request: Request) -> Report:
    project, given = Path.cwd(), request.root
    chosen = _chosen(project, request, install.is_in_use)
    root = locate.personal_root() if request.personal else _root_for(project, given)
    storage = storage_at(root)
    if exists := storage.exists():
        storage.config()  # refuses a store of a newer format before anything is changed
    shown = _shown(project, storage.name)
    # The hooks find a store that is in its usual place by themselves.
    usual = not given or (
        os.path.basename(storage.folder or "") in locate.STORE_NAMES
        and _is_found_from(project, root)
    )

    def changes_for(harness: Harness) -> install.Changes:
        had = install.installed_wishes(project, harness)
        wishes = Wishes(
            (None if usual else shown) if given else had.root,
            request.recall or had.recall,
            request.mcp,
            request.digest or had.digest,
        )
        return install.installing(project, harness, wishes)

    changes, done, errors = _each(chosen, changes_for)
    if errors and not done:
        raise errors[0]
    if request.dry_run:
        made = "unchanged" if exists else "would-create"
    else:
        made = "created" if storage.create() else "unchanged"
    actions = [(made, shown), *install.apply(project, changes, request.dry_run)]
    notes = []
    if request.personal:
        notes.append(
            "Its records are recalled in every project. Add --personal to a command to use it."
        )
    elif storage.folder is None:
        notes.append(
            "Each database role reaches the user of its own name. memctl saves no password: "
            "hooks take it from PGPASSWORD or ~/.pgpass."
        )
    elif not exists or b"/users/" in (install.read(Path(root, ".gitignore")) or b"").split():
        notes.append(
            f"Git ignores {shown}/users/ and {shown}/{locate.INDEX}/, so your records stay on "
            "this machine. Beware: `git clean -x` would remove them."
        )
    if not usual:
        notes.append(f"Commands need --root {shell_word(shown)} or MEMCTL_ROOT, the agent's too.")
    if done and not shutil.which("memctl"):
        folder = os.path.dirname(sys.executable)
        notes.append(f"The agent runs `memctl`, which is not on PATH. Add {folder} to it.")
    if done and request.mcp and not find_spec("mcp"):
        notes.append("The MCP server needs its extra: pip install '.[mcp]' in memctl's checkout.")
    if done and storage.folder is None and not usual:
        notes.append("The hooks name your role. For a team, set MEMCTL_ROOT and leave out --root.")
    notes += [harness.next_step for harness in done]
    if not (chosen or request.personal):
        notes.append(
            f"No agent tool is in use here. Add one: `memctl init --harness {'|'.join(HARNESSES)}`."
        )
    return Report(storage.name, _public(actions), notes, errors)


def uninstall(request: Request) -> Report:
    if request.recall or request.mcp or request.digest or request.personal:
        hint = "run `memctl init --uninstall`, then `memctl init` with what you want to keep"
        raise InvalidArgument("--uninstall removes all of a tool's hooks, or none", hint)
    project = Path.cwd()
    chosen = _chosen(project, request, install.is_installed)
    staying = [
        one
        for one in HARNESSES.values()
        if one not in chosen and install.is_installed(project, one)
    ]
    changes, _, errors = _each(chosen, lambda one: install.uninstalling(project, one, staying))
    actions = _public(install.apply(project, changes, request.dry_run))
    found = locate.find_root(request.root)
    root = locate.without_password(found[0]) if found else None
    notes = (
        [] if actions or errors else ["No hooks or skill of memctl's are installed in this folder."]
    )
    notes += [f"The store {_shown(project, root)} and its records stay."] if root else []
    return Report(root, actions, notes, errors)


def _chosen(
    project: Path, request: Request, test: Callable[[Path, Harness], bool]
) -> list[Harness]:
    if request.harnesses or (
        request.personal and not (request.recall or request.mcp or request.digest)
    ):
        names = (name for given in request.harnesses for name in given.split(","))
        return list(dict.fromkeys(map(wiring.named, names)))
    return [harness for harness in HARNESSES.values() if test(project, harness)]


def _each(
    chosen: list[Harness], work: Callable[[Harness], install.Changes]
) -> tuple[install.Changes, list[Harness], list[MemctlError]]:
    changes: install.Changes = {}
    done, errors = [], []
    for harness in chosen:
        try:
            changes |= work(harness)
            done.append(harness)
        except MemctlError as error:
            errors.append(error)
    return changes, done, errors


def _root_for(project: Path, given: str | None) -> str:
    """A named store, the one that this checkout has already, or a new one here."""
    found = locate.find_root(given)
    if found and (given or found[1].startswith("set by")):
        return found[0]
    main = locate.in_main_checkout(str(project))
    top = locate.checkout_of(main) or main
    if found and top in locate.ancestors(found[0]) and not locate.is_personal(found[0]):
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
