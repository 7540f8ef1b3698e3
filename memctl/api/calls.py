"""What happens around each call of a Store method."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import ParamSpec, TypeVar

from memctl.index import usage
from memctl.model.errors import MemctlError, from_os_error
from memctl.model.options import Audit, Filters, WriteOptions

P = ParamSpec("P")
T = TypeVar("T")
Time = str | datetime | None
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
            return method(*args, **kwargs)
        except OSError as error:
            raise from_os_error(error) from error
        except MemctlError as error:
            if error.exit_code == 2 and (caller := getattr(args[0], "_caller", None)):
                usage.note(caller.storage, caller.scope_name, "refusal", [error.code])
            raise

    return guarded


def _keywords(method: Callable[..., object]) -> set[str] | None:
    """The keywords of a method that gathers options. None for one that Python checks itself."""
    annotations = method.__annotations__
    gathered = annotations.get("options") or annotations.get("filters")
    if gathered is None:
        return None
    named = annotations.keys() - {"options", "filters", "return"}
    return {*named, *_OPTIONS[gathered]}
