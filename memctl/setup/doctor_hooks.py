"""The part of `doctor` that checks an agent tool's hooks, by running them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memctl import locate
from memctl.api import Store
from memctl.harnesses.base import WIRING
from memctl.hooks import failures
from memctl.model import lines
from memctl.model.check import Check
from memctl.model.errors import MemctlError
from memctl.setup import changes, settings, wiring
from memctl.setup.changes import Changes, read
from memctl.setup.install import Installer, installed_in
from memctl.setup.wiring import InstallOptions

_FAILURES_SHOWN = 5


def check_hooks(store: Store) -> Iterator[Check]:
    for project in map(Path, [*locate.ancestors(os.getcwd()), os.path.dirname(store.root)]):
        if installers := installed_in(project):
            for installer in installers:
                try:
                    yield from _check_tool(store, installer)
                except MemctlError as error:
                    yield Check("problem", installer.harness.name, error.message)
            if not shutil.which("memctl"):
                yield Check("note", "hooks", "`memctl` is not on PATH, where agents look for it")
            yield from _logged_failures(str(project))
            return
    yield Check("note", "hooks", "none are installed; `memctl init --harness NAME` adds them")
    yield from _logged_failures(locate.checkout_of(os.getcwd()) or os.getcwd())


def _logged_failures(project: str) -> Iterator[Check]:
    logged = failures.recent(project)
    counts = Counter((one.harness, one.hook, one.cause) for one in logged)
    latest = {(one.harness, one.hook, one.cause): one.time for one in logged}
    for kind in sorted(latest, key=latest.__getitem__)[-_FAILURES_SHOWN:]:
        harness, hook, cause = kind
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(latest[kind]))
        times = lines.count(counts[kind], "time")
        yield Check("note", harness, f"the {hook} hook failed {times}, last at {when}: {cause}")


def _check_tool(store: Store, installer: Installer) -> Iterator[Check]:
    name = installer.harness.name
    # A repair keeps the wiring and grants nothing new. Both are for `init` to do.
    wishes = installer.wishes()._replace(allow=installer.has_granted())
    planned = installer.installing(wishes)
    repair = partial(changes.apply, installer.project, planned)
    commands, disabled, faults = _registered(installer, wishes)
    for event in disabled:
        yield Check("note", name, f"the {event} hook is disabled")
    if wishes.wiring < WIRING:
        yield Check(
            "note",
            name,
            "an earlier memctl wired this project; `memctl init` is due, to bring its permissions "
            "and hooks up to date",
        )
    if other := _other_store(store, installer, wishes):
        yield Check("note", name, f"the hooks use another store: {wishes.root}")
        if locate.is_address(other):  # a clone must not choose a server to call
            return
        store = Store(other, user=store.user)
    # These files may come from a clone. Only what memctl itself would write is ever run.
    faults = _outdated_files(installer, wishes, planned) + faults
    if faults := faults or _installation_faults(installer, planned):
        yield Check("problem", name, "; ".join(faults), repair)
    elif failed := _run_all(store, installer, wishes, commands):
        yield Check("problem", name, "; ".join(failed))
    else:
        yield Check("ok", name, f"ran {', '.join(commands)} in {installer.project}")


def _registered(
    installer: Installer, wishes: InstallOptions
) -> tuple[dict[str, str], list[str], list[str]]:
    """Return the command of each sound hook, the events that are disabled, and the faults."""
    harness = installer.harness
    found = settings.parse(read(installer.project / harness.settings), harness.settings)
    command_of = partial(wiring.command_of, windows=os.name == "nt")
    commands, disabled, faults = {}, [], []
    for hook in wiring.hooks(harness, wishes):
        event = harness.events[hook]
        ours = [one for one in settings.handlers(found, event) if wiring.is_ours(harness, one)]
        if not ours:
            faults.append(f"{harness.settings} has no {event} hook for memctl")
        elif ours[0].get("disabled"):
            disabled.append(event)
        elif command_of(ours[0]) != command_of(wiring.handler(harness, hook, wishes)):
            faults.append(f"the {event} hook's command is not as init writes it, so it was not run")
        else:
            commands[hook] = command_of(ours[0])
    return commands, disabled, faults


def _other_store(store: Store, installer: Installer, wishes: InstallOptions) -> str | None:
    found = wishes.root and locate.find_root(wishes.root, str(installer.project))
    if found and os.path.realpath(found[0]) != os.path.realpath(store.root):
        return found[0]
    return None


def _outdated_files(installer: Installer, wishes: InstallOptions, planned: Changes) -> list[str]:
    return [
        f"{path} is missing or out of date"
        for path in wiring.files(installer.harness, wishes)
        if planned[path] != read(installer.project / path)
    ]


def _installation_faults(installer: Installer, planned: Changes) -> list[str]:
    homes = {installer.project, Path(locate.in_main_checkout(str(installer.project)))}
    records = {read(home / installer.record) for home in homes} - {None}
    if records - {planned[installer.record]}:
        return ["the hooks use another installation of memctl"]
    if not (records or shutil.which("memctl")):
        return ["the hooks know no installation of memctl"]
    return []


def _run_all(
    store: Store, installer: Installer, wishes: InstallOptions, commands: dict[str, str]
) -> list[str]:
    """Return what is wrong with the hooks' answers."""
    folder = store.for_adapters.folder  # a database has no file for the guard to keep
    project = installer.project
    target = {"file_path": os.path.join(folder or project, "users", store.user, "doctor.md")}
    payload = {"cwd": str(project), "prompt": "doctor", "tool_name": "Write", "tool_input": target}
    refusal_status = installer.harness.refuse("", wishes.wiring).status
    faults = []
    for hook, command in commands.items():
        try:
            status, out, err = _run(_for_this_os(command), project, payload)
        except subprocess.TimeoutExpired:
            faults.append(f"{hook} did not answer in a minute")
            continue
        if hook == "guard" and folder:
            works = status == refusal_status and "memctl put" in out + err
        else:
            works = status == 0 and _is_usual_answer(hook, out, err)
        if not works:
            faults.append(f"{hook} exited {status}: {(err or out)[-200:] or 'no output'}")
    return faults


def _is_usual_answer(hook: str, out: str, err: str) -> bool:
    if hook in ("session-start", "subagent-start"):
        return lines.NOTICE in out or lines.NOTHING in out
    return hook != "guard" or not err


def _for_this_os(command: str) -> str | list[str]:
    """On Windows the usual shell is cmd, which cannot run a line for PowerShell."""
    if os.name == "nt" and "; exit 0" in command:
        return ["powershell", "-NoProfile", "-Command", command]
    return command


def _run(command: str | list[str], project: Path, payload: object) -> tuple[int, str, str]:
    done = subprocess.run(
        command,
        shell=isinstance(command, str),
        input=json.dumps(payload).encode(),
        cwd=project,
        env=os.environ | {locate.TRIAL_RUN: "1"},
        capture_output=True,
        timeout=60,
    )
    out, err = (stream.decode(errors="replace").strip() for stream in (done.stdout, done.stderr))
    return done.returncode, out, err
