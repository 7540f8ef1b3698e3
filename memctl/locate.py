"""Find the store and the user in effect, and say why.

The guard hook runs this before every tool call, so it imports nothing but `os`.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

CONFIG, INDEX = "config.yaml", "_index"
# The second name serves projects whose source code already has a folder called memory/.
STORE_NAMES = ("memory", ".memory")


def is_store(folder: str) -> bool:
    """A store has a config.yaml with a numeric `format`; a source folder does not.

    Its .gitignore marks it as well, so that a slip in the config does not hide it.
    """
    for line in _lines(os.path.join(folder, CONFIG)):
        key, _, value = line.partition(b":")
        if (
            key.rstrip().lower() == b"format"
            and value.partition(b"#")[0].strip(b" \t'\"").isdigit()
        ):
            return True
    return {b"/_index/", b".local/"} <= set(_lines(os.path.join(folder, ".gitignore")))


def is_address(root: str) -> bool:
    """Whether `root` is meant for a database, however mistyped: no folder is named so."""
    return "://" in root or (root.startswith("postgres") and ":" in root) or "password=" in root


def without_password(text: str) -> str:
    """`text` with each URL's password left out. Over HTTP, a token can stand as the user."""
    import re

    text = re.sub(r"(?i)(https?://)[^\s]*@", r"\1", text)
    text = re.sub(r"(?s)(\w:/{1,2}[^\s:/@]*):(?:(?![0-9]+/)(?:(?!://).)*|\S*)@", r"\1@", text)
    return re.sub(r"(?i)[?& ]?(?:ssl)?password=(?:'[^']*'|[^\s&])*(&?)", _rest_of_query, text)


def _rest_of_query(found: re.Match[str]) -> str:
    return found[1] and found[0][0]


def _lines(path: str) -> list[bytes]:
    if not os.path.isfile(path):
        return []
    try:
        with open(path, "rb") as file:
            return file.read(65536).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").splitlines()
    except OSError:
        return []


def ancestors(path: str) -> list[str]:
    """`path` and every folder above it, nearest first."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def checkout_of(folder: str) -> str | None:
    """The top of the git checkout that holds `folder`."""
    return next((top for top in ancestors(folder) if os.path.exists(f"{top}/.git")), None)


def in_main_checkout(folder: str) -> str:
    """The counterpart of `folder` in the main checkout, if it lies in a linked worktree."""
    top = checkout_of(folder)
    if top is None or not os.path.isfile(f"{top}/.git"):
        return folder
    try:
        private = os.path.join(top, _first_line(f"{top}/.git").removeprefix("gitdir: "))
        common = os.path.realpath(os.path.join(private, _first_line(f"{private}/commondir")))
    except (OSError, ValueError):
        return folder  # a submodule has no commondir
    if os.path.basename(common) != ".git":
        return folder  # a bare repository has no main checkout
    return os.path.normpath(os.path.join(os.path.dirname(common), os.path.relpath(folder, top)))


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip()


def find_root(given: str | None = None, start: str | None = None) -> tuple[str, str] | None:
    """The store's folder or URL and the reason for choosing it, or None if there is no store."""
    start = os.path.abspath(start or os.getcwd())
    named = [(given, "given with --root")]
    named += [(os.environ.get(name), f"set by {name}") for name in ("MEMCTL_ROOT", "MEMORY_ROOT")]
    for root, reason in named:
        if root and is_address(root):
            return root, reason
        if root:
            return os.path.normpath(os.path.join(start, os.path.expanduser(root))), reason
    places = [(start, "the nearest store at or above the working folder")]
    if (main := in_main_checkout(start)) != start:
        places.insert(0, (main, "the store of this worktree's main checkout"))
    for place, reason in places:
        for folder in ancestors(place):
            for name in STORE_NAMES:
                if is_store(root := os.path.join(folder, name)):
                    return root, reason
    return (
        (personal_root(), "your personal store, as there is no other")
        if is_store(personal_root())
        else None
    )


def personal_root() -> str:
    return os.path.abspath(
        os.path.expanduser(os.environ.get("MEMCTL_PERSONAL_ROOT") or "~/.memctl")
    )


def is_personal(root: str) -> bool:
    return os.path.realpath(root) == os.path.realpath(personal_root())


def user_folder(kind: str) -> str:
    """The user's own `config` or `cache` folder. platformdirs takes 35 ms to import."""
    if given := os.environ.get(f"MEMCTL_{kind.upper()}_DIR"):
        return os.path.abspath(given)
    windows = {"config": "APPDATA", "cache": "LOCALAPPDATA"}[kind]
    base = os.environ.get(windows if os.name == "nt" else f"XDG_{kind.upper()}_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(f"~/.{kind}"), "memctl")


def find_user(given: str | None, configured: str | None) -> tuple[str, str]:
    """The user's name and where it came from: flag, environment, config or login."""
    if given is not None:
        return given, "flag"
    if name := os.environ.get("MEMCTL_USER"):
        return name, "environment"
    if configured:
        return configured, "config"
    return _login_name(), "login"


def _login_name() -> str:
    for variable in ("LOGNAME", "USER", "USERNAME"):
        if name := os.environ.get(variable):
            return name
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no passwd entry
        return "default"
