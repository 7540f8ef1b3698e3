"""The hooks' part in automatic sync. They never call a remote themselves: the worker does.

Most users have no remote or sync by hand, so that is found out before any store is opened.
"""

from __future__ import annotations

import os
import time

from memctl import locate
from memctl.hooks.call import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.api import Syncing

_WAIT_SECONDS = 0.9  # with the work around it, a start is then a second longer at most


def at_start(call: Call) -> str:
    """Sync if that is automatic, and wait briefly for it. Return what the user is to be told."""
    deadline = time.monotonic() + _WAIT_SECONDS
    if not call.keeps_house or not locate.has_remotes():
        return ""
    return str(call.attempt(lambda: _fetch_or_remind(call, deadline)) or "")


def _fetch_or_remind(call: Call, deadline: float) -> str:
    syncing = _syncing(call)
    if not syncing.is_automatic:
        if call.payload.get("source") == "compact":
            return ""
        return syncing.take_reminder()
    if syncing.request_all():
        _start_worker(call)
    syncing.wait(deadline)
    return syncing.take_troubles()


def at_prompt(call: Call) -> str:
    """Return the notice of a failure that the worker has met since the last hook, if any."""
    if not call.keeps_house or "agent_id" in call.payload or not _has_untold():
        return ""
    return str(call.attempt(lambda: _troubles(call)) or "")


def _troubles(call: Call) -> str:
    syncing = _syncing(call)
    if not syncing.is_automatic:
        return ""
    return syncing.take_troubles()


def send_if_due(call: Call) -> None:
    """Have the worker send what is unsent. It is not waited for."""
    if not _may_be_automatic() or call.root is None or call.is_duplicate:
        return
    syncing = _syncing(call)
    if syncing.is_automatic and syncing.request_unsent():
        _start_worker(call)


def _syncing(call: Call) -> Syncing:
    return call.quiet_store().for_adapters.syncing


def _start_worker(call: Call) -> None:
    from memctl.hooks import worker

    worker.start(call, job=worker.SYNC)


def _may_be_automatic() -> bool:
    """`sync --no-auto` removes the key from the user's config, so its absence settles it."""
    try:
        with open(os.path.join(locate.user_folder("config"), "config.yaml"), "rb") as file:
            return b"auto_sync" in file.read().replace(b"\0", b"").lower()
    except OSError:
        return False


def _has_untold() -> bool:
    try:
        return bool(os.listdir(os.path.join(locate.state_folder(), locate.UNTOLD)))
    except OSError:
        return False
