"""Check a store and its hooks. Checking changes nothing; each safe repair is a separate step."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from memctl.api import Store
from memctl.model.check import Check
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Flag, Message
from memctl.setup.doctor_hooks import check_hooks

Progress = Callable[[int, int], None]

_ORIGINS = {
    "flag": Message("given with ", Flag("user")),
    "environment": "set by MEMCTL_USER",
    "config": "the store's default",
    "login": "the login name",
}


def _all_checks(store: Store, progress: Progress | None) -> Iterator[Check]:
    yield Check("ok", "store", f"{store.root} ({store.for_adapters.root_reason})")
    yield Check("ok", "user", f"{store.user} ({_ORIGINS[store.for_adapters.user_origin]})")
    yield from store.for_adapters.checks(progress)
    yield from store.for_adapters.notes.checks()
    yield from check_hooks(store)


def examine(store: Store, fix: bool, progress: Progress | None = None) -> Iterator[Check]:
    """Yield each finding. With `fix`, those that have a safe repair are repaired."""
    for check in _all_checks(store, progress):
        if check.repair and fix:
            yield _repaired(check)
        elif check.repair:
            message = Message(check.message, "; ", Command("doctor", fix=True), " mends it")
            yield check._replace(message=message)
        else:
            yield check


def _repaired(check: Check) -> Check:
    """One repair that fails does not keep the others from running."""
    assert check.repair
    try:
        check.repair()
    except (MemctlError, OSError) as error:
        return check._replace(level="problem", message=f"{check.message}; not mended: {error}")
    return check._replace(level="fixed")
