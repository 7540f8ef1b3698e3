"""The part of `doctor` that checks an agent tool's hooks, by running them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memctl import locate
from memctl.errors import MemctlError
from memctl.harnesses import HARNESSES, Harness
from memctl.model import lines
from memctl.setup import install, settings, wiring
from memctl.store import Store


class Check(NamedTuple):
    level: str  # ok, note, problem or fixed
    topic: str
    message: str
    repair: Callable[[], object] | None = None


def check_hooks(store: Store) -> Iterator[Check]:
    for project in map(Path, [*locate.ancestors(os.getcwd()), os.path.dirname(store.root)]):
        if found := [one for one in HARNESSES.values() if install.is_installed(project, one)]:
            for harness in found:
                try:
                    yield from _harness(store, project, harness)
                except MemctlError as error:
                    yield Check("problem", harness.name, error.message)
            if not shutil.which("memctl"):
                yield Check("note", "hooks", "`memctl` is not on PATH, where agents look for it")
            return
    yield Check("note", "hooks", "none are installed; `memctl init --harness NAME` adds them")


def _harness(store: Store, project: Path, harness: Harness) -> Iterator[Check]:
    found = settings.parse(install.read(project / harness.settings), harness.settings)
    wishes = install.installed_wishes(project, harness)
    changes = install.installing(project, harness, wishes)
    expected = wiring.files(harness, wishes)
    faults = [
        f"{p} is missing or out of date"
        for p in expected
        if changes[p] != install.read(project / p)
    ]
    commands = {}
    for hook in wiring.hooks(harness, wishes):
        event = harness.events[hook]
        ours = [one for one in settings.handlers(found, event) if wiring.is_ours(harness, one)]
        if not ours:
            faults.append(f"{harness.settings} has no {event} hook for memctl")
        elif ours[0].get("disabled"):
            yield Check("note", harness.name, f"the {event} hook is disabled")
        elif ours[0]["command"] != wiring.command(harness, hook, wishes):
            faults.append(f"the {event} hook's command is not as init writes it, so it was not run")
        else:
            commands[hook] = ours[0]["command"]
    # These files may come from a clone. Only what memctl itself would write is ever run.
    record = f"{install.local_folder(harness)}/installation"
    repair = partial(install.apply, project, changes)
    homes = {project, Path(locate.in_main_checkout(str(project)))}
    found_root = locate.find_root(wishes.root, str(project)) if wishes.root else None
    if found_root and os.path.realpath(found_root[0]) != os.path.realpath(store.root):
        yield Check("note", harness.name, f"the hooks use another store: {wishes.root}")
        if locate.is_address(found_root[0]):  # a clone must not choose a server to call
            return
        store = Store(found_root[0], user=store.user)
    if faults:
        yield Check("problem", harness.name, "; ".join(faults), repair)
    elif any(install.read(home / record) not in (None, changes[record]) for home in homes):
        yield Check("problem", harness.name, "the hooks use another installation of memctl", repair)
    elif not (shutil.which("memctl") or any(install.read(home / record) for home in homes)):
        yield Check("problem", harness.name, "the hooks know no installation of memctl", repair)
    elif failed := [f for h, text in commands.items() if (f := _run(store, project, h, text))]:
        yield Check("problem", harness.name, "; ".join(failed))
    else:
        yield Check("ok", harness.name, f"ran {', '.join(commands)} in {project}")


def _run(store: Store, project: Path, hook: str, command: str) -> str | None:
    """What is wrong with the hook's answer, if anything."""
    folder = store._caller.storage.folder  # a database has no file for the guard to keep
    target = {"file_path": os.path.join(folder or project, "users", store.user, "doctor.md")}
    payload = {"cwd": str(project), "prompt": "doctor", "tool_name": "Write", "tool_input": target}
    env = os.environ | {"MEMCTL_KEEP_INDEX": "1"}
    try:
        done = subprocess.run(
            command,
            shell=True,
            input=json.dumps(payload).encode(),
            cwd=project,
            env=env,
            capture_output=True,
            timeout=60,
        )
    except subprocess.TimeoutExpired:
        return f"{hook} did not answer in a minute"
    out, err = (stream.decode(errors="replace").strip() for stream in (done.stdout, done.stderr))
    works = {
        "session-start": done.returncode == 0 and (lines.NOTICE in out or lines.NOTHING in out),
        "guard": (done.returncode == 2 and "memctl put" in err) if folder else not err,
    }
    return (
        None
        if works.get(hook, done.returncode == 0)
        else f"{hook} exited {done.returncode}: {(err or out)[-200:] or 'no output'}"
    )
