"""What happens around each call of a Store method."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import ParamSpec, TypeVar

from memctl.api import arrears
from memctl.index import usage
from memctl.model.errors import MemctlError, from_os_error
from memctl.model.options import Audit, Filters, WriteOptions

P = ParamSpec("P")
T = TypeVar("T")
Time = str | datetime | None
_REFUSED = 2  # the exit code of a request that is wrong, as opposed to one that failed
_OPTIONS = {
    "Unpack[Audit]": Audit.__optional_keys__,
    "Unpack[WriteOptions]": WriteOptions.__optional_keys__,
    "Unpack[Filters]": Filters.__optional_keys__,
}


def public(method: Callable[P, T]) -> Callable[P, T]:
    """Let only a MemctlError out, whatever the disk does, and count refusals.

    A method that gathers options with `**` would take any keyword, so those are checked here.
    """
    keywords = _keywords(method)

    @wraps(method)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        if keywords is not None and (unknown := kwargs.keys() - keywords):
            name = method.__qualname__.rpartition(".")[2]
            raise TypeError(f"{name}() got an unexpected keyword argument {min(unknown)!r}")
        try:
            if caller := getattr(args[0], "_caller", None):
                arrears.before_each_call(caller)
            return method(*args, **kwargs)
        except OSError as error:
            raise from_os_error(error) from error
        except MemctlError as error:
            _count_refusal(args[0], error)
            raise

    return guarded


def _count_refusal(store: object, error: MemctlError) -> None:
    """Note a refusal for `activity`. A Store that failed to open has nowhere to note it."""
    caller = getattr(store, "_caller", None)
    if caller is not None and error.exit_code == _REFUSED:
        usage.note(caller.storage, caller.scope_name, "refusal", [error.code])


def _keywords(method: Callable[..., object]) -> set[str] | None:
    """Return the keywords of a method that gathers options, or None if Python checks them."""
    annotations = method.__annotations__
    gathered = annotations.get("options") or annotations.get("filters")
    if gathered is None:
        return None
    named = annotations.keys() - {"options", "filters", "return"}
    return {*named, *_OPTIONS[gathered]}
