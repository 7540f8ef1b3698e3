"""The environment in which git runs for a sync.

The project's config can hold tokens. So it travels here, and never in an argument or a file.
"""

from __future__ import annotations

import os
import re
import sys
from typing import NamedTuple
from urllib.parse import unquote

from memctl import guards
from memctl.exchange.sync import project
from memctl.exchange.sync.choosing import Remote
from memctl.exchange.sync.project import ProjectConfig, Setting

_WITH_LOGIN = re.compile(r"(?i)(https?://)([^/:]*)(?::([^/]*))?@([^/@]*)(.*)")
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # this also turns off core.askPass
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GCM_GUI_PROMPT": "false",
}
_SCREENS = ("DISPLAY", "WAYLAND_DISPLAY", "GPG_TTY")


class _Login(NamedTuple):
    """An HTTP URL that has a secret in it, taken apart."""

    site: str  # the scheme and the host
    path: str
    user: str
    password: str  # empty if a token stands as the user


def for_git(remote: Remote, unattended: bool) -> dict[str, str]:
    """Return the variables for git. If nobody attends the sync, git may ask no question."""
    environment = project.inherited_environment()
    environment["LANGUAGE"] = "C"  # a failure is known by git's English words
    if not has_terminal():
        environment["GIT_TERMINAL_PROMPT"] = "0"
    settings = _routes(remote) + remote.project.passed_on() + _passwords(remote, environment)
    if unattended:
        _forbid_questions(environment, remote.project)
        settings.append(("credential.interactive", "false"))
    environment.pop("GIT_CONFIG_COUNT", None)  # its settings are among those that are passed on
    environment["GIT_CONFIG_PARAMETERS"] = " ".join(map(_parameter, settings))
    return environment


def _parameter(setting: Setting) -> str:
    """Spell a setting as git passes on its `-c`. Git knows the first form only from 2.31 on."""
    key, value = (text.replace("'", "'\\''") for text in setting)
    if "=" in key:
        return f"'{key}'='{value}'"
    return f"'{key}={value}'"


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def secrets(remote: Remote) -> list[str]:
    """Return the passwords and tokens that git is given, which a host might print back."""
    found = []
    for url in (remote.fetch_url, remote.push_url):
        if login := _login(url):
            found.append(login.password or login.user)
    for entry in remote.project.entries:
        if entry.key.endswith(".extraheader"):
            found += entry.value.split()[-1:]
    return [secret for secret in found if len(secret) > 3]


def _routes(remote: Remote) -> list[Setting]:
    """Git is given the URL without a password, and these rules lead from that to the real ones."""
    routes = []
    for url, rule in ((remote.fetch_url, "insteadof"), (remote.push_url, "pushinsteadof")):
        if login := _configured_login(remote, url):
            url = login.site + login.path
        routes.append((f"url.{url}.{rule}", remote.shown))
    return routes


def _login(url: str) -> _Login | None:
    """Take a URL apart, if it has a password or a token."""
    parts = _WITH_LOGIN.fullmatch(url)
    if parts is None:
        return None
    scheme, user, password, host, path = parts.groups("")
    if not password and not guards.secrets.find(user):
        return None  # it is just a name, for which git's helpers have the password
    return _Login(scheme + host, path, unquote(user), unquote(password))


def _configured_login(remote: Remote, url: str) -> _Login | None:
    """Return the login in a URL that comes from git's config.

    A password that the person typed is left to git, whose helpers may be meant to keep it.
    """
    if remote.name is None and url == remote.url:
        return None
    return _login(url)


def _passwords(remote: Remote, environment: dict[str, str]) -> list[Setting]:
    """Put each password in the environment, and return credential helpers that read it there.

    If it stayed in the URL, git would pass it on as an argument, which other users can see.
    """
    settings = []
    for number, url in enumerate(dict.fromkeys([remote.fetch_url, remote.push_url])):
        if login := _configured_login(remote, url):
            variable = f"MEMCTL_GIT_LOGIN_{number}"
            environment[variable] = f"username={login.user}\npassword={login.password}"
            key = f"credential.{login.site}.helper"
            settings += [(key, ""), (key, f'!give() {{ printf "%s\\n" "${variable}"; }}; give')]
    return settings


def _forbid_questions(environment: dict[str, str], config: ProjectConfig) -> None:
    """Keep git, ssh and credential helpers from prompting or opening a window.

    The process also gets a session of its own, and so has no terminal to ask on.
    """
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
