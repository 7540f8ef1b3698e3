"""`Store.for_adapters.runs`: what hooks tell the store about conversations, and its upkeep."""

from memctl.core.scope import Caller


class Runs:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
