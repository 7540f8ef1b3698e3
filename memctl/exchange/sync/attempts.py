"""How each scope's syncs have gone on this machine. It is kept in the user's state folder.

A failure is kept as one word for its cause. What a host said is never kept.
"""

from __future__ import annotations

import json
from contextlib import suppress
from typing import NamedTuple

from memctl import locate
from memctl.core.scope import Caller, Scope
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.revision import digest
from memctl.storage.disk import Folder

_SUFFIX = ".json"
_FIRST_WAIT_SECONDS = 30  # after a failure; each further one doubles it
_LONGEST_WAIT_SECONDS = 3600


class Attempts(NamedTuple):
    scope: str = ""
    synced: float = 0.0  # when the last sync that worked ended
    refused: int = 0  # paths that this sync left as they were
    cause: str = ""  # why the last attempt failed, if it did
    failed: float = 0.0  # when it did
    failures: int = 0  # in a row

    @property
    def is_resting(self) -> bool:
        """Tell whether it is too early to try again. A time in the future puts nothing off."""
        if not self.failures:
            return False
        wait = _FIRST_WAIT_SECONDS * 2 ** min(self.failures - 1, 10)
        return 0 <= now() - self.failed < min(wait, _LONGEST_WAIT_SECONDS)


def now() -> float:
    return times.now().timestamp()


def folder(caller: Caller) -> Folder:
    """Return the folder for what this machine knows of one user's syncs of one store."""
    return Folder(
        locate.state_folder(), f"sync/{digest(caller.storage.identity, caller.user)[:16]}"
    )


def file_name(scope: Scope, suffix: str) -> str:
    """Return the name of one of the scope's files in that folder."""
    return digest(scope.name)[:16] + suffix


def text(scope: Scope, suffix: str) -> str:
    """Return the text of one of the scope's files. A missing file has none."""
    data = folder(scope.caller).content(file_name(scope, suffix))
    return (data or b"").decode(errors="replace")


def set_text(scope: Scope, suffix: str, new: str) -> bool:
    """Give one of the scope's files this text. Return False if it had that already."""
    if text(scope, suffix) == new:
        return False
    place = folder(scope.caller)
    place.make()
    place.replace(file_name(scope, suffix), new.encode(), durable=False)
    return True


def load(scope: Scope) -> Attempts:
    return _read(folder(scope.caller), file_name(scope, _SUFFIX))


def noted_scopes(caller: Caller) -> list[str]:
    """Return the scopes that were synced. The store does not list one whose folder has vanished."""
    place = folder(caller)
    found = [_read(place, name) for name in place.names() if name.endswith(_SUFFIX)]
    return [attempts.scope for attempts in found if attempts.scope]


def note_success(scope: Scope, refused: int) -> None:
    _save(scope, Attempts(synced=now(), refused=refused))


def note_failure(scope: Scope, error: MemctlError) -> None:
    before = load(scope)
    cause = getattr(error, "cause", error.code)
    _save(scope, before._replace(cause=cause, failed=now(), failures=before.failures + 1))


def forget(scope: Scope) -> None:
    with suppress(OSError, MemctlError):
        folder(scope.caller).remove(file_name(scope, _SUFFIX))


def _read(place: Folder, name: str) -> Attempts:
    """A file that is damaged counts as missing."""
    with suppress(OSError, MemctlError, ValueError, TypeError, KeyError):
        saved = json.loads(place.content(name) or b"")
        usual = Attempts()._asdict()
        return Attempts._make(type(value)(saved[field]) for field, value in usual.items())
    return Attempts()


def _save(scope: Scope, attempts: Attempts) -> None:
    """A sync does not fail because the state folder cannot be written.

    Nothing is noted of a space that has never been here, so a mistyped name is listed nowhere.
    """
    with suppress(OSError, MemctlError):
        is_absent = scope.caller.space and not scope.caller.storage.exists(scope.name)
        if is_absent and not load(scope).scope:
            return
        saved = attempts._replace(scope=scope.name)
        set_text(scope, _SUFFIX, json.dumps(saved._asdict()))
