"""`Store.for_adapters.runs`: what hooks tell the store about conversations, and its upkeep."""

from collections.abc import Callable

from memctl.core.scope import Caller


class Runs:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def join(self, conversation: str, tool: str) -> None:
        """Mark the store's later writes as those of a conversation. A run that was given stays."""
        caller = self._caller
        run = caller.run or _as_run(conversation)
        caller.become(caller._replace(run=run, conversation=conversation, tool=tool))

    def name_tool(self, tool: str) -> None:
        """Say which agent tool a hook serves, for the log of deliveries."""
        self._caller.become(self._caller._replace(tool=tool))

    def count_answer(self) -> None:
        """Bring each record that has a TTL in turns one answer nearer to its end."""
        from memctl.curation import turns

        turns.count_answer(self._caller)

    def start_countdowns(self) -> None:
        """Once a day, find the records with a TTL in turns that were not written here."""
        from memctl.curation import background

        if background.claim_today(self._caller, "adopted"):
            from memctl.curation import turns  # it loads the write path

            turns.adopt(self._caller)

    def has_work(self) -> bool:
        """Tell whether a job of the worker is due."""
        from memctl.curation import background

        return background.has_work(self._caller)

    def work(self, report: Callable[[Exception], None]) -> None:
        """Run the jobs that are due, unless another worker is at work."""
        from memctl.curation import background

        background.work(self._caller, report)


def _as_run(conversation: str) -> str:
    """An id that a write would refuse as the name of a run is replaced by its hash."""
    from memctl.guards.names import refuse_secret_name
    from memctl.model.errors import InvalidUser, MemctlError
    from memctl.model.names import clean_name
    from memctl.model.revision import digest

    try:
        refuse_secret_name(clean_name(conversation, "run", InvalidUser), "run")
    except MemctlError:
        return f"conversation-{digest(conversation)[:12]}"
    return conversation
