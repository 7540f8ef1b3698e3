"""The lab's temporary project, with a home of its own, and the hooks that are installed in it."""

from __future__ import annotations

import json
import os
import re
import site
import subprocess
from pathlib import Path

USER = "demo-user"
Process = subprocess.CompletedProcess[str]
# These variables would lead memctl or git to the user's own files, or give away the key.
_NOT_INHERITED = ("MEMCTL_", "MEMORY_", "XDG_", "GIT_", "BOB_API_KEY")


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.project = folder / "project"
        self.settings = self.project / ".bob/settings.json"
        home = folder / "home"
        self.env = _environment(home)
        self.project.mkdir()
        (home / "config").mkdir(parents=True)
        # A sweep in the background could outlive the workspace, and make its folders again.
        (home / "config/config.yaml").write_text("auto_sweep: false\n")

    def install(self) -> Process:
        """Make the store, and the hooks for Bob."""
        return self.shell("git init -q && memctl init --harness bob")

    def shell(self, command: str, stdin: str = "") -> Process:
        """Run a command as the user would, in the project."""
        return subprocess.run(
            command,
            shell=True,
            input=stdin,
            cwd=self.project,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
        )

    def hook(self, event: str, payload: dict[str, object]) -> Process:
        """Run the event's hook as Bob would: from the settings, if its matcher agrees."""
        groups = json.loads(self.settings.read_text())["hooks"].get(event, [])
        for group in groups:
            if re.search(group.get("matcher", ""), str(payload.get("tool_name", ""))):
                common = {"hook_event_name": event, "cwd": str(self.project)}
                return self.shell(group["hooks"][0]["command"], json.dumps(payload | common))
        return Process("", 0, "", "")


def _environment(home: Path) -> dict[str, str]:
    """Return variables under which all that memctl keeps outside a project goes into `home`."""
    env = {name: text for name, text in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        env[name] = str(home)
    env["MEMCTL_CONFIG_DIR"] = str(home / "config")
    env["MEMCTL_USER"] = USER
    env["PYTHONUSERBASE"] = site.getuserbase()  # memctl may have come from `pip install --user`
    return env
