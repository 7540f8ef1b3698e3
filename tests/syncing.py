"""Helpers for tests in which several stores share a git remote."""

import shutil
import subprocess
from pathlib import Path

from conftest import git

BRANCH = "memctl/users/ana"


def edit(store, old, new, path="a"):
    return store.edit(path, if_version=store.read(path).version, old=old, new=new)


def settle(*stores):
    """Sync each until all have everything, and check that they then agree."""
    effects = [one[:2] for store in stores + stores[:-1] for one in store.sync().changes]
    assert all(state(store) == state(stores[0]) for store in stores)
    assert all(one.action == "refused" for store in stores for one in store.sync().changes)
    return effects


def state(store):
    records = {r.path: (r.version, store.read(r.path).body) for r in store.list()}
    return records, {entry.version for entry in store.log()}, [r.id for r in store.review()]


def by_hand(remote, change):
    """Commit to the remote as a person with plain git would."""
    shutil.rmtree("checkout", ignore_errors=True)
    git("clone", "-b", BRANCH, remote, "checkout")
    change(Path("checkout"))
    git("add", "-A", cwd="checkout")
    git("commit", "-m", "by hand", cwd="checkout")
    git("push", cwd="checkout")


def tip(remote):
    return subprocess.run(["git", "archive", BRANCH], cwd=remote, capture_output=True).stdout
