"""One finding of `doctor`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Check(NamedTuple):
    level: str  # ok, note, problem or fixed
    topic: str
    message: str
    repair: Callable[[], object] | None = None
