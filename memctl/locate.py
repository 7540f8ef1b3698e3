"""Find the store and the user in effect, and say why.

The guard hook runs this before every tool call, so it imports nothing but `os`.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

CONFIG, INDEX, USERS = "config.yaml", "_index", "users"
WRITE_LOG = ".writes"  # added to the name of a large scope, it gives a file in INDEX
OWN_NAME = f"{USERS}/.local/name"  # stands in for the config's `user`, and is never committed
MOVES = "moves"  # in the state folder, only while a move into a space is unfinished
UNTOLD = "sync/untold"  # in the state folder: how syncs went that the user has not been told of
SHIELD_MARK = "kept-by-memctl"  # a file in each empty repository that shields a folder from git
REMOTES = "remotes"  # in the config folder: the remote of each scope
TRIAL_RUN = "MEMCTL_KEEP_INDEX"
# Why `find_root` chose a store. `doctor` shows these words.
GIVEN = "given with --root"
SET_BY = {"MEMCTL_ROOT": "set by MEMCTL_ROOT", "MEMORY_ROOT": "set by MEMORY_ROOT"}
NAMED = (GIVEN, *SET_BY.values())  # the caller named the store, so it was not searched for
IN_MAIN_CHECKOUT = "the store of this worktree's main checkout"
NEAREST = "the nearest store at or above the working folder"
ONLY_PERSONAL = "your personal store, as there is no other"
# The second name serves projects whose source code already has a folder called memory/.
STORE_NAMES = ("memory", ".memory")


def is_store(folder: str) -> bool:
    """A store has a config.yaml with a numeric `format`; a source folder does not.

    Its .gitignore marks it as well, so that a slip in the config does not hide it. So does the
    shield of its personal records, which stays when git takes the other two away.
    """
    for line in _lines(os.path.join(folder, CONFIG)):
        key, _, value = line.partition(b":")
        if (
            key.rstrip().lower() == b"format"
            and value.partition(b"#")[0].strip(b" \t'\"").isdigit()
        ):
            return True
    if {b"/_index/", b".local/"} <= set(_lines(os.path.join(folder, ".gitignore"))):
        return True
    return is_shielded(os.path.join(folder, USERS))


def is_shielded(folder: str) -> bool:
    """Whether memctl has made the folder an empty repository, to keep git away from it."""
    return os.path.isfile(os.path.join(folder, ".git", SHIELD_MARK))


def stays_out_of_git(root: str, name: str) -> bool:
    """Whether a folder of the store is private, as it is until a person edits the .gitignore."""
    if not os.path.exists(ignore_file := os.path.join(root, ".gitignore")):
        # With the config gone as well, it was git that took them, and not a person.
        return not os.path.exists(os.path.join(root, CONFIG))
    rules = [line.strip() for line in _lines(ignore_file)]
    wanted = name.encode()
    if any(rule.startswith(b"!") and wanted in rule for rule in rules):
        return False
    return any(rule.strip(b"/") == wanted for rule in rules)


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
    for top in ancestors(folder):
        if os.path.exists(f"{top}/.git") and not is_shielded(top):
            return top
    return None


def git_folder(checkout: str) -> str:
    """The folder in which git keeps what all worktrees of this checkout's repository share."""
    shared = _shared_git_folder(checkout)
    if shared:
        return shared
    if os.path.isfile(f"{checkout}/.git"):
        return _own_git_folder(checkout)
    return os.path.join(checkout, ".git")


def git_index(checkout: str) -> str:
    """The file in which git lists what this worktree has checked out."""
    if os.path.isfile(f"{checkout}/.git"):
        return os.path.join(_own_git_folder(checkout), "index")
    return os.path.join(checkout, ".git", "index")


def linked_worktrees(checkout: str) -> list[str]:
    """The top of each linked worktree of this checkout's repository."""
    folder = os.path.join(git_folder(checkout), "worktrees")
    if not os.path.isdir(folder):
        return []
    pointers = [os.path.join(folder, name, "gitdir") for name in sorted(os.listdir(folder))]
    return [
        os.path.dirname(os.path.realpath(os.path.join(os.path.dirname(one), _first_line(one))))
        for one in pointers
        if os.path.isfile(one)
    ]


def _own_git_folder(checkout: str) -> str:
    return os.path.join(checkout, _first_line(f"{checkout}/.git").removeprefix("gitdir: "))


def _shared_git_folder(checkout: str | None) -> str | None:
    """The repository's git folder, if the checkout is a linked worktree."""
    if checkout is None or not os.path.isfile(f"{checkout}/.git"):
        return None
    try:
        own = _own_git_folder(checkout)
        return os.path.realpath(os.path.join(own, _first_line(f"{own}/commondir")))
    except (OSError, ValueError):
        return None  # a submodule has no commondir


def in_main_checkout(folder: str) -> str:
    """The counterpart of `folder` in the main checkout, if it lies in a linked worktree."""
    top = checkout_of(folder)
    shared = _shared_git_folder(top)
    if shared is None or os.path.basename(shared) != ".git":
        return folder  # a bare repository has no main checkout
    return os.path.normpath(os.path.join(os.path.dirname(shared), os.path.relpath(folder, top)))


def in_this_worktree(folder: str) -> str:
    """The counterpart of a folder of the main checkout, in the worktree where memctl runs."""
    top = checkout_of(os.getcwd())
    if top is None or (main := in_main_checkout(top)) not in ancestors(folder):
        return folder
    return os.path.normpath(os.path.join(top, os.path.relpath(folder, main)))


def private_root(root: str) -> str:
    """Where the store at `root` keeps personal records, so that they outlast any worktree.

    That is `root` itself, unless it lies in a linked worktree. Then it is its counterpart in the
    main checkout, or for a bare repository a folder inside the repository.
    """
    top = checkout_of(os.path.dirname(root))
    shared = _shared_git_folder(top)
    if shared is None:
        return root
    is_bare = os.path.basename(shared) != ".git"
    base = os.path.join(shared, "memctl") if is_bare else os.path.dirname(shared)
    counterpart = os.path.normpath(os.path.join(base, os.path.relpath(root, top)))
    if is_store(counterpart) and not is_bare:
        return counterpart
    if os.path.basename(root) not in STORE_NAMES or not stays_out_of_git(root, USERS):
        return root
    holds_other_files = os.path.isdir(counterpart) and {*os.listdir(counterpart)} - {USERS, INDEX}
    if holds_other_files and not is_bare:
        return root
    return counterpart


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip()


def find_root(given: str | None = None, start: str | None = None) -> tuple[str, str] | None:
    """The store's folder or URL and the reason for choosing it, or None if there is no store."""
    start = os.path.abspath(start or os.getcwd())
    named = [(given, GIVEN)]
    named += [(os.environ.get(variable), reason) for variable, reason in SET_BY.items()]
    for root, reason in named:
        if root and is_address(root):
            return root, reason
        if root:
            return os.path.normpath(os.path.join(start, os.path.expanduser(root))), reason
    main = in_main_checkout(start)
    if main != start and (root := _nearest_store(main)):
        return root, IN_MAIN_CHECKOUT
    if root := _nearest_store(start):
        return root, NEAREST
    if is_store(personal_root()):
        return personal_root(), ONLY_PERSONAL
    return None


def _nearest_store(start: str) -> str | None:
    in_worktree = _shared_git_folder(checkout_of(start)) is not None
    for folder in ancestors(start):
        for name in STORE_NAMES:
            root = os.path.join(folder, name)
            # A worktree's branch may be from before the store was made.
            if is_store(root) or (in_worktree and is_store(private_root(root))):
                return root
    return None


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


def state_folder() -> str:
    """The user's own folder for what is neither settings nor a cache."""
    if os.name == "nt":
        return user_folder("config")
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/.local/state")
    return os.path.join(base, "memctl")


def notes_folder() -> str:
    """The folder that has the notes of the user's conversations, in one folder for each store."""
    return os.path.join(state_folder(), "conversations")


def has_remotes() -> bool:
    """Whether the user has ever chosen a remote for any scope."""
    return os.path.isdir(os.path.join(user_folder("config"), REMOTES))


def is_trial_run() -> bool:
    """Whether this is a hook that `doctor` is trying out. It must then write nothing."""
    return bool(os.environ.get(TRIAL_RUN))


def find_user(given: str | None, configured: str | None) -> tuple[str, str]:
    """The user's name and where it came from: flag, environment, config or login."""
    if given is not None:
        return given, "flag"
    if name := os.environ.get("MEMCTL_USER"):
        return name, "environment"
    if configured:
        return configured, "config"
    return _login_name(), "login"


def own_name(root: str) -> str | None:
    """The user's name as this machine has it for the store, if it has one."""
    lines = _lines(os.path.join(root, OWN_NAME))
    if not lines:
        return None
    return os.fsdecode(lines[0]).strip() or None


def _login_name() -> str:
    for variable in ("LOGNAME", "USER", "USERNAME"):
        if name := os.environ.get(variable):
            return name
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no passwd entry
        return "default"
