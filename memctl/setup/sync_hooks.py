"""Whether the project has hooks that can sync automatically."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memctl import locate
from memctl.api import Store
from memctl.harnesses.base import FIRST_WIRING
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message
from memctl.setup.install import Installer, installed_in

_NO_HOOKS = Message(
    "this project has no hooks, so nothing syncs by itself here; ",
    Command("init", harness="NAME"),
    " adds them",
)


def missing_hooks(store: Store) -> Iterator[Message]:
    """Yield what keeps the hooks of the present project from syncing."""
    installers = _installers(store)
    if not installers:
        yield _NO_HOOKS
    for installer in installers:
        with suppress(MemctlError):  # `doctor` explains settings that cannot be read
            if installer.wishes().wiring == FIRST_WIRING:
                cause = f"the hooks of {installer.harness.name} are from an earlier memctl"
                yield Message(f"{cause}, and do not sync; run ", Command("init"))


def _installers(store: Store) -> list[Installer]:
    for project in map(Path, [*locate.ancestors(os.getcwd()), os.path.dirname(store.root)]):
        if installers := installed_in(project):
            return installers
    return []
