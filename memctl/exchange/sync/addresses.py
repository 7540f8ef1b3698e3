"""Tell whether two git URLs name one repository, however they are spelled.

The answer decides whether a person is asked, so in doubt it is yes.
"""

from __future__ import annotations

import os
import re
import subprocess
from typing import NamedTuple
from urllib.parse import unquote

_WITH_SCHEME = re.compile(r"(?:\w+::)?([\w+.-]+)://(?:[^/]*@)?(\[[^]]*\]|[^/:]*)[^/]*(.*)")
_LIKE_SCP = re.compile(r"(?:[^/]*@)?(\[[^]]*\]|[^/:]*):(.*)")
_THIS_MACHINE = ("", "localhost", "127.0.0.1", "::1")
_SSH_SECONDS = 5


class _Address(NamedTuple):
    host: str
    path: list[str]
    is_ssh: bool


def is_path(url: str) -> bool:
    """Whether the URL has neither a scheme nor a host."""
    return not re.match(r"[^/\\]{2,}:", url)


def are_one_repository(first: str, second: str) -> bool:
    one, other = _address(first), _address(second)
    # Over SSH a path may start at the root, and over HTTP at the folder that is served.
    shared = min(len(one.path), len(other.path))
    if one.path[-shared:] != other.path[-shared:]:
        return False
    return one.host == other.host or _real_host(one) == _real_host(other)


def _address(url: str) -> _Address:
    if found := _WITH_SCHEME.fullmatch(url):
        scheme, host, path = found[1].lower(), found[2], unquote(found[3])
    elif not is_path(url) and (found := _LIKE_SCP.fullmatch(url)):
        scheme, host, path = "ssh", found[1], found[2]
    else:
        scheme, host, path = "file", "", url
    if scheme == "file":
        host, path = "", _real_folder(path)
    return _Address(host.strip("[]").lower(), _steps(path), "ssh" in scheme)


def _real_folder(path: str) -> str:
    """Git tries a folder's name with `.git` after it as well."""
    if not os.path.exists(path):
        path = f"{path.rstrip('/')}.git"
    return os.path.realpath(path)


def _steps(path: str) -> list[str]:
    steps = os.path.normpath(path).replace(os.sep, "/").lower().split("/")
    names = [step.removesuffix(".git") for step in steps]
    return [name for name in names if name not in ("", ".", "~", "_git")]


def _real_host(address: _Address) -> str:
    host = address.host
    if address.is_ssh:
        host = _behind_ssh_alias(host)
    if host in _THIS_MACHINE:
        return ""
    return re.sub(r"^(www|ssh|altssh)\.", "", host.rstrip("."))


def _behind_ssh_alias(host: str) -> str:
    """Return the name that the user's ssh config gives for this host. It is not contacted."""
    try:
        done = subprocess.run(
            ["ssh", "-G", "--", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SSH_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return host
    if found := re.search(r"(?m)^hostname (\S+)", os.fsdecode(done.stdout)):
        return found[1].lower()
    return host
