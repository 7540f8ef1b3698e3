"""`memctl init`: a store for the project in the working folder, and its agent tools."""

from __future__ import annotations

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from memctl import harnesses, locate
from memctl.api import GIT_FILE_NAMES, Site, find_site, find_sources
from memctl.harnesses.base import WIRING, Harness
from memctl.model import lines
from memctl.model.errors import InvalidArgument, MemctlError
from memctl.model.hints import shell_word
from memctl.setup import changes, team, wiring
from memctl.setup.changes import Changes
from memctl.setup.install import Installer, installed_in
from memctl.setup.wiring import InstallOptions

_STORE_ENTRIES = {"users", "shared", locate.INDEX, *GIT_FILE_NAMES, ".DS_Store"}


class InitRequest(NamedTuple):
    root: str | None
    harnesses: list[str]
    personal: bool = False
    recall: bool = False
    mcp: bool = False
    dry_run: bool = False
    digest: bool = False
    allow: bool | None = None  # None keeps the earlier choice, and allows at first
    learn: bool | None = None  # the same
    team: str | None = None  # the name of a space for everyone

    @property
    def has_hook_options(self) -> bool:
        has_choice = self.allow is not None or self.learn is not None
        return self.recall or self.mcp or self.digest or has_choice


class Report(NamedTuple):
    root: str | None
    actions: list[tuple[str, str]]
    notes: list[str]
    errors: list[MemctlError]  # each left one agent tool as it was
    learns: bool = False  # the hooks of some tool take notes of conversations


def init(request: InitRequest) -> Report:
    """Make the store if there is none, wire each chosen agent tool, and set up a team's space."""
    if request.team is None:
        return _init_store_and_tools(request)
    team.check(request.team, request.personal)
    project = Path.cwd()
    root = _root_for(project, request)
    team.set_up(find_site(root), root, request.team, dry_run=True)  # a refusal changes nothing
    report = _init_store_and_tools(request)
    site = find_site(root)
    made = team.set_up(site, root, request.team, request.dry_run)
    wired = [path for _, path in report.actions[1:]]
    return report._replace(
        actions=[*report.actions, (made.action, _shown(project, made.place))],
        notes=[*report.notes, *made.notes, *team.notes(project, site, request.team, wired)],
    )


def _init_store_and_tools(request: InitRequest) -> Report:
    project = Path.cwd()
    chosen = _chosen(project, request, Installer.is_in_use)
    site = find_site(_root_for(project, request))
    shown = _shown(project, site.name)
    unusual = None  # the hooks find a store that is in its usual place by themselves
    if request.root and not _is_found_from(project, site.folder):
        unusual = shown
    request = _with_earlier_choice(project, request)
    wishes = {one: _wishes(one, request, unusual) for one in chosen}
    planned, done, errors = _each(chosen, lambda one: one.installing(wishes[one]))
    if errors and not done:
        raise errors[0]
    made = _make_store(site, request.dry_run)
    actions = [(made, shown), *changes.apply(project, planned, request.dry_run)]
    notes = _store_notes(request, site.folder, shown, site.had_store, unusual)
    learns = any(wishes[installer].learn for installer in done)
    if done:
        notes += _installation_notes(request, site.folder, unusual)
        notes.append(_learning_note(learns))
    for installer in done:
        notes += _tool_notes(installer.harness, wishes[installer])
    if not (chosen or request.personal):
        names = "|".join(harnesses.NAMES)
        notes.append(f"No agent tool is in use here. Add one: `memctl init --harness {names}`.")
    notes += _notes_on_sources(project, request)
    return Report(site.name, _public(actions), notes, errors, learns)


def _notes_on_sources(project: Path, request: InitRequest) -> list[str]:
    """Name what other tools keep for the project. Nothing of it is imported."""
    if request.personal:
        return []
    counts: Counter[str] = Counter()
    for source in find_sources(project):
        if source.loaded_by_tool:
            counts[source.name] += source.files
        else:
            counts[source.what] += source.files
    if not counts:
        return []
    seen = ", ".join(f"{what} ({lines.count(count, 'file')})" for what, count in counts.items())
    return [f"Found {seen}. `memctl import` shows what it would take, and asks."]


def _with_earlier_choice(project: Path, request: InitRequest) -> InitRequest:
    """In a project that takes no notes, a tool that is added takes none either."""
    earlier = []
    for installer in installed_in(project):
        with suppress(MemctlError):  # its own step reports that
            earlier.append(installer.wishes().learn)
    if request.learn is None and earlier and not any(earlier):
        return request._replace(learn=False)
    return request


def _make_store(site: Site, dry_run: bool) -> str:
    """Return the word for what was done."""
    if dry_run and not site.had_store:
        return "would-create"
    if not dry_run and site.create_store():
        return "created"
    return "unchanged"


def _wishes(installer: Installer, request: InitRequest, unusual: str | None) -> InstallOptions:
    """Add the request to what an earlier `init` was asked for."""
    had = installer.wishes()
    wishes = had._replace(
        recall=request.recall or had.recall,
        mcp=request.mcp or had.mcp,
        digest=request.digest or had.digest,
        wiring=WIRING,
    )
    if request.root:
        wishes = wishes._replace(root=unusual)
    if request.allow is not None:
        wishes = wishes._replace(allow=request.allow)
    if request.learn is not None:
        wishes = wishes._replace(learn=request.learn)
    return wishes


def _store_notes(
    request: InitRequest, folder: str | None, shown: str, existed: bool, unusual: str | None
) -> list[str]:
    notes = []
    if request.personal:
        notes.append(
            "Its records are recalled in every project. Add --personal to a command to use it."
        )
    elif folder is None:
        notes.append(
            "Each database role reaches the user of its own name. memctl saves no password: "
            "hooks take it from PGPASSWORD or ~/.pgpass."
        )
    elif not existed or b"/users/" in (changes.read(Path(folder, ".gitignore")) or b"").split():
        notes.append(
            f"Git ignores {shown}/users/ and {shown}/{locate.INDEX}/, so your records stay on "
            "this machine."
        )
    if unusual:
        notes.append(f"Commands need --root {shell_word(shown)} or MEMCTL_ROOT, the agent's too.")
    return notes


def _installation_notes(request: InitRequest, folder: str | None, unusual: str | None) -> list[str]:
    notes = []
    if not shutil.which("memctl"):
        programs = os.path.dirname(sys.executable)
        notes.append(f"The agent runs `memctl`, which is not on PATH. Add {programs} to it.")
    if request.mcp and not find_spec("mcp"):
        notes.append("The MCP server needs its extra: pip install '.[mcp]' in memctl's checkout.")
    if folder is None and unusual:
        notes.append("The hooks name your role. For a team, set MEMCTL_ROOT and leave out --root.")
    return notes


def _learning_note(learns: bool) -> str:
    if not learns:
        return "No notes are taken of conversations. `memctl init --learn` turns that on."
    return (
        "The hooks take notes of each conversation, with no model. They stay on this machine for "
        "90 days. `memctl learn` adds earlier conversations; `memctl init --no-learn` turns it off."
    )


def _tool_notes(harness: Harness, wishes: InstallOptions) -> list[str]:
    """Say what the agent may now do unasked, and what is left to the user."""
    if not wishes.allow:
        note = (
            f"No permissions are written for {harness.name}, so it will ask before it uses memctl, "
            "or fail where it cannot ask. `memctl init --allow` writes them."
        )
        return [note, harness.next_step]
    notes = []
    places = [*harness.rule_files(wishes.mcp), *(rule.file for rule in harness.rules(wishes.mcp))]
    if "permission" in harness.events:
        places.append(harness.settings)
    if places:
        notes.append(
            f"Allowed everyday use of memctl without asking, in "
            f"{' and '.join(dict.fromkeys(places))}. `memctl init --no-allow` takes that back."
        )
    if harness.approval_step:
        notes.append(harness.approval_step)
    return [*notes, harness.next_step]


def uninstall(request: InitRequest) -> Report:
    """Remove what `init` added for each chosen agent tool. The store stays."""
    if request.has_hook_options or request.personal or request.team is not None:
        hint = "run `memctl init --uninstall`, then `memctl init` with what you want to keep"
        raise InvalidArgument("--uninstall removes all of a tool's hooks, or none", hint)
    project = Path.cwd()
    chosen = _chosen(project, request, Installer.is_installed)
    leaving = [installer.harness for installer in chosen]
    staying = [one.harness for one in installed_in(project) if one.harness not in leaving]
    planned, _, errors = _each(chosen, lambda one: one.uninstalling(staying))
    actions = _public(changes.apply(project, planned, request.dry_run))
    notes = []
    if not (actions or errors):
        notes.append("No hooks or skill of memctl's are installed in this folder.")
    root = None
    if found := locate.find_root(request.root):
        root = locate.without_password(found[0])
        notes.append(f"The store {_shown(project, root)} and its records stay.")
        notes.append("So do any notes of conversations; `memctl learn --forget all` erases those.")
    return Report(root, actions, notes, errors)


def _chosen(
    project: Path, request: InitRequest, test: Callable[[Installer], bool]
) -> list[Installer]:
    """Return the tools that are named, or else those that pass `test`."""
    if request.harnesses or (request.personal and not request.has_hook_options):
        names = (name for given in request.harnesses for name in given.split(","))
        return [Installer(project, one) for one in dict.fromkeys(map(wiring.named, names))]
    every = [Installer(project, harness) for harness in harnesses.every()]
    return list(filter(test, every))


def _each(
    chosen: list[Installer], work: Callable[[Installer], Changes]
) -> tuple[Changes, list[Installer], list[MemctlError]]:
    planned: Changes = {}
    done, errors = [], []
    for installer in chosen:
        try:
            planned |= work(installer)
            done.append(installer)
        except MemctlError as error:
            errors.append(error)
    return planned, done, errors


def _root_for(project: Path, request: InitRequest) -> str:
    """Return a named store, the one that this checkout has already, or a new one here."""
    if request.personal:
        return locate.personal_root()
    found = locate.find_root(request.root)
    if found and found[1] in locate.NAMED:
        return found[0]
    main = locate.in_main_checkout(str(project))
    top = locate.checkout_of(main) or main
    if found and top in locate.ancestors(found[0]) and not locate.is_personal(found[0]):
        return found[0]
    return _free_place(main)


def _free_place(folder: str) -> str:
    for name in locate.STORE_NAMES:
        root = os.path.join(folder, name)
        if not os.path.lexists(root) or (
            os.path.isdir(root) and {*os.listdir(root)} <= _STORE_ENTRIES
        ):
            return root
    hint = "choose another folder: `memctl init --root DIR`"
    raise InvalidArgument("memory/ and .memory/ both hold other files", hint)


def _is_found_from(project: Path, root: str | None) -> bool:
    if root is None or os.path.basename(root) not in locate.STORE_NAMES:
        return False
    return os.path.dirname(root) in locate.ancestors(locate.in_main_checkout(str(project)))


def _shown(project: Path, root: str) -> str:
    if project in Path(root).parents:
        return Path(root).relative_to(project).as_posix()
    return root


def _public(actions: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(action, path) for action, path in actions if "/.memctl/" not in path]
