"""Store a fact together with the user's words that support it."""

from collections.abc import Sequence

from memctl.core.scope import Scope
from memctl.model.options import WriteOptions
from memctl.model.record import Record


def remember(
    scope: Scope, text: str, quote: str, supersedes: Sequence[str], options: WriteOptions
) -> Record:
    raise NotImplementedError
