"""A writer for a race. It has its own module, so that its processes need not import pytest."""

import random
import sys
import time

from memctl import Store, VersionMismatch


def pause():
    """Wait a moment after a lost race. Otherwise most of the test's time goes into losing."""
    time.sleep(random.uniform(0, 0.1))


def update(root, worker):
    """Add 25 lines to a record, and try again whenever another writer was faster."""
    store = Store(root)
    for number in range(25):
        while True:
            record = store.read("a")
            try:
                store.put("a", f"{record.body}\n{worker}-{number}", if_version=record.version)
                break
            except VersionMismatch:
                pause()


if __name__ == "__main__":
    print("ready", flush=True)
    sys.stdin.read()  # the test closes this pipe once every writer is ready
    update(*sys.argv[1:])
