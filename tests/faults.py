"""Run an action in a child process, and make one of its calls to the disk fail."""

import errno
import itertools
import os
import signal

from memctl import StorageError

STEPS = ("open", "fsync", "mkdir", "rename", "replace", "unlink", "rmdir")


def interrupted(action, at, fault):
    """Run `action` in a child whose `at`-th call to the disk fails. False if it has fewer."""
    if (child := os.fork()) == 0:
        calls = itertools.count(1)
        struck = []

        def wrap(real):
            def call(*arguments, **options):
                if next(calls) == at:
                    struck.append(at)
                    fault()
                return real(*arguments, **options)

            return call

        for name in STEPS:
            setattr(os, name, wrap(getattr(os, name)))
        try:
            action()
        except StorageError:
            pass
        except BaseException:
            os._exit(9)
        os._exit(1 if struck else 0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status != 9, f"step {at} raised something other than StorageError"
    return status != 0


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
