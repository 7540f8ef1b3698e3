"""Distil the conversations that are due."""

from collections.abc import Callable
from typing import NamedTuple

from memctl.core.scope import Scope


class Distilled(NamedTuple):
    conversations: int = 0


def distil(
    scope: Scope, tool: str, dry_run: bool, progress: Callable[[int, int], None] | None
) -> Distilled:
    raise NotImplementedError
