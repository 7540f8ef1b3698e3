"""Notice when a changed login name hides a person's records, as in a dev container.

Another user's scope is only asked whether it is empty. Its name and its records are never shown.
"""

from memctl import locate
from memctl.core.scope import Caller, Scope, home
from memctl.model import lines
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message

SHORT_NOTICE = Message("Wrong user? Set MEMCTL_USER; run ", Command("doctor"), ".")


def wrong_login_notice(caller: Caller) -> str | None:
    """Return what to tell a caller whose login name has no records while another name has."""
    if caller.space or not _uses_login_name(caller):
        return None
    own = home(caller)
    others = [name for name in _user_scopes(caller) if name != own.name]
    if not others or own.storage.scan():
        return None
    if not any(_has_records(caller, name) for name in others):
        return None
    return (
        f"The login name {lines.word(caller.user)} has no records in this store, but another name "
        "has. If that is the same person, they should run `export MEMCTL_USER=NAME` with their "
        "earlier name, or set `user: NAME` in the store's config.yaml."
    )


def _uses_login_name(caller: Caller) -> bool:
    name, origin = locate.find_user(None, caller.config.user)
    return origin == "login" and name == caller.user


def _user_scopes(caller: Caller) -> list[str]:
    try:
        return caller.storage.scopes("users")
    except (MemctlError, OSError):
        return []


def _has_records(caller: Caller, scope_name: str) -> bool:
    try:
        return bool(Scope(caller, scope_name).storage.scan())
    except PermissionError:
        return True  # another account made the folder, which happens at its first write
    except (MemctlError, OSError):
        return False
