"""What the user is told about syncs that nobody watches, and the care to tell it once.

A trouble is a failure's cause, or that records were refused. The worker leaves a file for a new
one in a folder that a hook can check without opening the store. Whoever removes the file tells.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from memctl import locate
from memctl.core.scope import Scope
from memctl.exchange.sync import attempts, status
from memctl.model import lines, times
from memctl.model.hints import Command, Message
from memctl.model.revision import digest
from memctl.storage.disk import Folder

_TROUBLE, _REMINDED = ".trouble", ".reminded"
_RECORDS_REFUSED = "records_refused"
_SAME_OUTAGE_SECONDS = 600
_SYNC_ALL = Command("sync", all=True)


def note_outcome(scope: Scope) -> None:
    """After an automatic sync, leave word if the scope has another trouble than before."""
    trouble = _trouble(scope)
    is_new = attempts.set_text(scope, _TROUBLE, _identity_of_trouble(scope))
    if trouble and is_new:
        _untold().make()
        _untold().replace(_untold_name(scope), b"", durable=False)
    if not trouble:
        _untold().remove(_untold_name(scope))


def _trouble(scope: Scope) -> str:
    tried = attempts.load(scope)
    if tried.refused and not tried.cause:
        return _RECORDS_REFUSED
    return tried.cause


def _identity_of_trouble(scope: Scope) -> str:
    """A cause is new again once any sync has worked in between, also one that a person ran."""
    tried = attempts.load(scope)
    if tried.cause:
        return f"{tried.cause} {tried.synced}"
    return f"{tried.refused} refused"


def take_troubles(scopes: list[Scope]) -> str:
    """Return the notice of the troubles that are still untold. They count as told from now on."""
    by_trouble: dict[str, list[Scope]] = {}
    for scope in scopes:
        if _claim(scope) and (trouble := _trouble(scope)):
            by_trouble.setdefault(trouble, []).append(scope)
    sentences = []
    for trouble, troubled in by_trouble.items():
        others = [scope for scope in scopes if scope not in troubled]
        if not any(_was_just_told(scope, trouble) for scope in others):
            sentences.append(_sentence(trouble, troubled))
    return " ".join(sentences)


def _claim(scope: Scope) -> bool:
    try:
        os.unlink(_untold().path(_untold_name(scope)))
    except FileNotFoundError:
        return False
    return True


def _was_just_told(scope: Scope, trouble: str) -> bool:
    """One outage reaches the scopes at different moments, and is still mentioned only once."""
    if _trouble(scope) != trouble or trouble == _RECORDS_REFUSED:
        return False
    found = attempts.folder(scope.caller).read(attempts.file_name(scope, _TROUBLE))
    if found is None:
        return False
    told, stat = found
    if told.decode(errors="replace") != _identity_of_trouble(scope):
        return False
    is_untold = os.path.exists(_untold().path(_untold_name(scope)))
    return not is_untold and abs(time.time() - stat.st_mtime) < _SAME_OUTAGE_SECONDS


def _sentence(trouble: str, scopes: list[Scope]) -> str:
    names = _names(scopes)
    if trouble == _RECORDS_REFUSED:
        return Message(
            f"memctl's sync of {names} leaves some records out. ", _SYNC_ALL, " says why."
        )
    return Message(
        f"memctl could not sync {names}: {status.phrase(trouble)}. Nothing is lost, and it tries "
        "again by itself. ",
        _SYNC_ALL,
        " shows the details.",
    )


def take_reminder(scopes: list[Scope]) -> str:
    """Return a notice of unsent changes, for a user who syncs by hand.

    A scope is named once after each sync, and then once a day.
    """
    named, count = [], 0
    for scope in scopes:
        occasion = f"{attempts.load(scope).synced} {times.iso(times.now())[:10]}"
        if attempts.text(scope, _REMINDED) == occasion:
            continue
        if unsent := status.count_sendable(scope):
            with suppress(OSError):  # without a record of it, it would be said at each start
                attempts.set_text(scope, _REMINDED, occasion)
                named.append(scope)
                count += unsent
    if not named:
        return ""
    return Message(
        f"memctl has {lines.count(count, 'unsent change')} in {_names(named)}. Run ",
        _SYNC_ALL,
        " to send now, or ",
        Command("sync", auto=True),
        " to have it done for you.",
    )


def _names(scopes: list[Scope]) -> str:
    from memctl.guards import screened

    return ", ".join(screened(scope.key) or "" for scope in scopes)


def _untold() -> Folder:
    return Folder(locate.state_folder(), locate.UNTOLD)


def _untold_name(scope: Scope) -> str:
    return digest(scope.caller.storage.identity, scope.caller.user, scope.name)[:16]
