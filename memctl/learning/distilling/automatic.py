"""Distil without being asked, if the user's own config names a program for that."""

from contextlib import suppress

from memctl.core.scope import Caller, Scope, bound, home
from memctl.curation import user_config
from memctl.model import values
from memctl.model.errors import LockTimeout, ReviewerFailed

_KEY = "learn_with"
_OFF = ("", "false", "off", "no", "none")
_MOST_CALLS = 2  # of one worker, which has a time limit; the next one goes on
_LARGEST_REQUEST = 45_000  # bytes; with less room, a worker might start and send nothing


def is_due(caller: Caller) -> bool:
    """Tell whether an idle conversation has something new, and a call is allowed now."""
    tool = _chosen_tool()
    if tool is None:
        return False
    from memctl.core.conversations import notes_scope
    from memctl.learning import pauses

    notes = notes_scope(caller)
    if not notes.exists or pauses.is_paused(notes):
        return False
    return _may_call(tool) and _has_idle_conversation(caller)


def run(caller: Caller) -> None:
    """Distil the conversations that have been idle for some hours."""
    from memctl.core.conversations import notes_scope
    from memctl.learning.distilling import ledger, models
    from memctl.learning.distilling.run import DistillingPass

    tool = _chosen_tool()
    if tool is None:
        return
    scope, notes = _target(caller), notes_scope(caller)
    scope.require("write")
    one_run = DistillingPass(scope, notes, models.named(scope, tool), automatic=True)
    with suppress(LockTimeout), ledger.locked(notes, 0):  # another run is doing the work
        if problem := one_run.perform(most_calls=_MOST_CALLS).problem:
            raise ReviewerFailed(problem)


def _chosen_tool() -> str | None:
    tool = user_config.load().get(_KEY, values.text, "")
    if tool.lower() in _OFF:
        return None
    return tool


def _target(caller: Caller) -> Scope:
    """The records go where `remember` would put them."""
    if caller.space:
        return home(caller)
    return bound(caller) or home(caller)


def _may_call(tool: str) -> bool:
    from memctl.curation import budget

    wanted = min(_LARGEST_REQUEST, budget.daily_limits().bytes)
    return budget.bytes_left() >= max(wanted, 1) and not budget.is_backing_off(tool)


def _has_idle_conversation(caller: Caller) -> bool:
    from memctl.core.conversations import notes_scope
    from memctl.curation import budget
    from memctl.learning.distilling import finished, ledger

    notes = notes_scope(caller)
    sent = ledger.SentLedger(notes)
    for key, sizes in sent.changed().items():
        if finished.is_idle(notes, key, sizes):
            name = ledger.input_name(sent.counts(sizes), sizes)
            if name not in budget.sent_inputs(_target(caller)):
                return True
    return False
