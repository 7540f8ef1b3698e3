"""Commands that bring memory back."""

from typing import Annotated

from memctl.cli.options import Reader, flag


def context_command(
    *,
    budget: Annotated[
        int | None, flag("--budget", "BYTES", "The most to print; default 6000, at most 10000.")
    ] = None,
    session: Reader,
) -> None:
    """Print what an agent sees at the start of a conversation.

    Example: memctl context --budget 2000
    """
    store, screen = session
    text = store.context(budget=budget)
    screen.show({"context": text}, text.removesuffix("\n"))
