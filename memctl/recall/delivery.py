"""Choose and word what a hook hands to the agent for a prompt or a tool call."""

import os

from memctl.core.scope import Caller


class Delivery(str):
    """The text, with an account of why it holds what it does."""


def preview(
    caller: Caller,
    prompt: str | None,
    file: str | os.PathLike[str] | None,
    command: str | None,
    error: str | None,
) -> Delivery:
    raise NotImplementedError
