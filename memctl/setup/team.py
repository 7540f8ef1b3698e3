"""The part of `init` that sets up a team's space, and says what to commit."""

from __future__ import annotations

import os
from pathlib import Path

from memctl import locate
from memctl.api import Site, Store, Team, check_team_name
from memctl.model.errors import InvalidArgument
from memctl.model.hints import shell_word


def check(name: str, personal: bool) -> None:
    """Refuse a team that cannot be set up, before `init` has changed anything."""
    if personal:
        hint = f"run `memctl init --team {shell_word(name)}` in the project, without --personal"
        raise InvalidArgument("a team's space belongs to a project, not to a personal store", hint)
    check_team_name(name)


def set_up(site: Site, root: str, name: str, dry_run: bool) -> Team:
    if dry_run and not site.had_store:
        return Team(os.path.join(site.folder or "", "shared", name), "would-create", [])
    team = Store(root, warn=lambda _: None).for_adapters.set_up_team(name, dry_run)
    if dry_run and team.action != "unchanged":
        return team._replace(action=f"would-{team.action.removesuffix('d')}")
    return team


def notes(project: Path, site: Site, name: str, wired: list[str]) -> list[str]:
    """`wired` has the files of the agent tools, by their path in the project."""
    save = f"memctl remember TEXT --space {shell_word(name)}"
    use = f"Everyone recalls the space {name}, and saves a fact there with `{save}`."
    if site.folder is None:
        return [use, "It is in the database, so a teammate needs a role there and MEMCTL_ROOT."]
    paths = [os.path.relpath(site.folder, project), *_outermost(wired)]
    if locate.checkout_of(site.folder) != locate.checkout_of(str(project)):
        return [use, f"Commit {site.folder}, which is not in this checkout, where it is."]
    command = " ".join(["git add", *map(shell_word, paths)])
    return [use, f"Commit it: `{command}`. A teammate then needs only a clone and memctl."]


def _outermost(paths: list[str]) -> list[str]:
    """Name a folder of hooks or of a skill once. A tool's own folder may hold private files."""
    found = []
    for path in paths:
        folder = os.path.dirname(path)
        if "/" in folder:
            found.append(folder)
        else:
            found.append(path)
    return sorted(set(found))
