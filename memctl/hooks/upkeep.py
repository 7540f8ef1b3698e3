"""What hooks do so that the store looks after itself: count answers, and start the worker."""

from __future__ import annotations

import os
import time

from memctl import locate
from memctl.hooks.call import Call
from memctl.hooks.conversation import checksum, make_private_folder, names_in

COUNTDOWNS = ".local/countdowns"  # as in `model.sidefiles`, which is slow to import
_LOOK_SECONDS = 600  # after an answer, this long passes between two looks for work


def count_answer(call: Call, root: str) -> None:
    """A subagent's answer is not a turn, and neither is one that a stop hook asked for."""
    payload = call.payload
    if "agent_id" in payload or payload.get("stop_hook_active") or payload.get("loop_count"):
        return
    if locate.is_address(root) or _has_countdowns(root):
        call.quiet_store().for_adapters.runs.count_answer()


def _has_countdowns(root: str) -> bool:
    """This runs after every answer, so the store is not even loaded unless there is work."""
    for folder in {root, locate.private_root(root), locate.personal_root()}:
        for group in ("users", "shared"):
            scopes = [os.path.join(folder, group, name) for name in names_in(f"{folder}/{group}")]
            if any(names_in(os.path.join(scope, COUNTDOWNS)) for scope in scopes):
                return True
    return False


def start_if_due(call: Call) -> None:
    """Start the worker if it has a job. It is not waited for."""
    root = call.root
    if root is None or call.is_duplicate or not _is_time_to_look(call, root):
        return
    runs = call.quiet_store().for_adapters.runs
    if call.hook == "session-start":
        call.attempt(runs.start_countdowns)
    if runs.has_work():
        from memctl.hooks import worker

        worker.start(call)


def _is_time_to_look(call: Call, root: str) -> bool:
    """Without a cache there could be no back-off, so then nothing is started."""
    folder = os.path.join(locate.user_folder("cache"), "upkeep")
    stamp = os.path.join(folder, f"{checksum(root)}-looked")
    try:
        if call.hook == "stop" and _is_recent(stamp):
            return False
        make_private_folder(folder)
        with open(stamp, "w", encoding="utf-8"):
            return True
    except OSError:
        return False


def _is_recent(stamp: str) -> bool:
    return os.path.exists(stamp) and abs(time.time() - os.path.getmtime(stamp)) < _LOOK_SECONDS
