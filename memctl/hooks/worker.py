"""The detached worker. A hook starts it for the jobs in `curation/background.py`, or for a sync."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from functools import partial
from typing import Any

from memctl.hooks import failures
from memctl.hooks.call import Call

UPKEEP, SYNC = "upkeep", "sync"
SECONDS = 600
_GRACE_SECONDS = 10
_ORDERS = "MEMCTL_WORKER"  # other users can see arguments, and an address may have a password
# A stub runs memctl without `site`, so the worker is handed the import paths of its hook.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from memctl.hooks.worker import main; main()"


class OverTime(Exception):
    """The worker has reached its time limit."""


def start(call: Call, seconds: float = SECONDS, job: str = UPKEEP) -> subprocess.Popen[bytes]:
    """The worker shares no pipe and no session with the hook, so the agent tool does not wait."""
    flags = call.flags | {"harness": call.harness.name, "project": call.project}
    orders = json.dumps({"flags": flags, "seconds": seconds, "job": job})
    paths = [os.path.abspath(path) for path in sys.path if path]
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        detached = {
            "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        }
    return subprocess.Popen(
        [sys.executable, "-I", "-X", "utf8", "-c", _PROGRAM, *paths],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {_ORDERS: orders},
        **detached,
    )


def main() -> None:
    orders = json.loads(os.environ.pop(_ORDERS))
    call = Call("worker", orders["flags"], {})
    _limit_time(call, orders["seconds"])
    try:
        _work(call, orders["job"])
    except Exception as error:
        _report(call, error)
    _end_group()


def _work(call: Call, job: str) -> None:
    """A sync keeps its priority, since the start hook may be waiting for it."""
    report = partial(_report, call)
    if job == SYNC:
        call.quiet_store().for_adapters.syncing.serve(report)
        return
    if sys.platform != "win32":
        os.nice(10)
    call.quiet_store().for_adapters.runs.work(report)


def _report(call: Call, error: Exception) -> None:
    call.failures = [error]
    failures.log(call)


def _limit_time(call: Call, seconds: float) -> None:
    """`faulthandler` ends even a worker that is stuck where no other thread can run."""
    import faulthandler
    import threading

    def give_up() -> None:
        try:
            raise OverTime
        except OverTime as error:
            _report(call, error)
        finally:
            _end_group()

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
    faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True)


def _end_group() -> None:
    """End the worker and its children. A model's program has a watcher, which then ends that."""
    if sys.platform == "win32":
        taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/F", "/T", "/PID", str(os.getpid())], check=False)
    elif os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)
