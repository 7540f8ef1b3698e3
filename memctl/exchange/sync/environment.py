"""The environment in which git runs for a sync.

The project's config can hold tokens. So it travels here, and never in an argument or a file.
"""

from __future__ import annotations

import os
import re
import sys
from urllib.parse import unquote

from memctl.exchange.sync import project
from memctl.exchange.sync.choosing import Remote
from memctl.exchange.sync.project import Project, Setting

_WITH_PASSWORD = re.compile(r"(?i)(https?://)([^/:]*):([^/]*)@([^/@]*)(.*)")
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # this also turns off core.askPass
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GCM_GUI_PROMPT": "false",
}
_SCREENS = ("DISPLAY", "WAYLAND_DISPLAY", "GPG_TTY")


def for_git(remote: Remote, unattended: bool) -> dict[str, str]:
    environment = project.inherited_environment()
    environment["LANGUAGE"] = "C"  # a failure is known by git's English words
    if not has_terminal():
        environment["GIT_TERMINAL_PROMPT"] = "0"
    settings = _routes(remote) + remote.project.passed_on() + _inherited_settings(environment)
    settings += _passwords(remote, environment)
    if unattended:
        _forbid_questions(environment, remote.project)
        settings.append(("credential.interactive", "false"))
    environment["GIT_CONFIG_COUNT"] = str(len(settings))
    for number, (key, value) in enumerate(settings):
        environment[f"GIT_CONFIG_KEY_{number}"] = key
        environment[f"GIT_CONFIG_VALUE_{number}"] = value
    return environment


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def secrets(remote: Remote) -> list[str]:
    """Return the passwords and tokens that git is given, which a host might print back."""
    found = []
    for url in (remote.fetch_url, remote.push_url):
        if parts := _WITH_PASSWORD.fullmatch(url):
            found += [parts[3], unquote(parts[3])]
    for entry in remote.project.entries:
        if entry.key.endswith(".extraheader"):
            found += entry.value.split()[-1:]
    return [secret for secret in found if len(secret) > 3]


def _routes(remote: Remote) -> list[Setting]:
    """Git is given the URL without a password, and these rules lead from that to the real ones."""
    routes = []
    for url, rule in ((remote.fetch_url, "insteadof"), (remote.push_url, "pushinsteadof")):
        if parts := _configured_password(remote, url):
            url = parts[1] + parts[4] + parts[5]
        routes.append((f"url.{url}.{rule}", remote.shown))
    return routes


def _configured_password(remote: Remote, url: str) -> re.Match[str] | None:
    """A password that the person typed is left to git, whose helpers may be meant to keep it."""
    if remote.name is None and url == remote.url:
        return None
    return _WITH_PASSWORD.fullmatch(url)


def _passwords(remote: Remote, environment: dict[str, str]) -> list[Setting]:
    """Git would pass a URL's password on as an argument. A credential helper gives it instead."""
    settings = []
    for number, url in enumerate(dict.fromkeys([remote.fetch_url, remote.push_url])):
        if parts := _configured_password(remote, url):
            variable = f"MEMCTL_GIT_LOGIN_{number}"
            environment[variable] = f"username={unquote(parts[2])}\npassword={unquote(parts[3])}"
            key = f"credential.{parts[1]}{parts[4]}.helper"
            settings += [(key, ""), (key, f'!give() {{ printf "%s\\n" "${variable}"; }}; give')]
    return settings


def _inherited_settings(environment: dict[str, str]) -> list[Setting]:
    """Return the settings that are in the environment already. They outrank the project's."""
    count = int(environment.get("GIT_CONFIG_COUNT") or 0)  # git has checked it
    return [
        (environment[f"GIT_CONFIG_KEY_{number}"], environment[f"GIT_CONFIG_VALUE_{number}"])
        for number in range(count)
    ]


def _forbid_questions(environment: dict[str, str], config: Project) -> None:
    """The process also gets a session of its own, and so has no terminal to ask on."""
    environment.update(_NO_QUESTIONS)
    for name in _SCREENS:
        environment.pop(name, None)
    command = environment.get("GIT_SSH_COMMAND") or config.value("core.sshcommand")
    if not command and "GIT_SSH" not in environment:
        command = "ssh"
    program = command.strip().partition(" ")[0].strip("'\"")
    if os.path.basename(program) in ("ssh", "ssh.exe"):  # another might not know these options
        # A master for shared connections would stay behind. One that is there is still used.
        environment["GIT_SSH_COMMAND"] = f"{command} -o BatchMode=yes -o ControlMaster=no"
