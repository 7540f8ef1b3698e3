"""`learn --with`: have a model turn notes into records, and show what came of it."""

from memctl.cli.opening import Opened


def learn_with(opened: Opened, tool: str, dry_run: bool) -> None:
    raise NotImplementedError
