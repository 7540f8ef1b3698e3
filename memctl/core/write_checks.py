"""The checks of the write path, one function each. `core.write` runs them in order."""

from collections.abc import Sequence
from typing import NamedTuple

from memctl import guards
from memctl.core import approvals, metadata
from memctl.core.change import Change, Notes, Plan
from memctl.core.proposals import Author
from memctl.core.scope import Caller, Scope
from memctl.core.state import MEND_FRONT_MATTER
from memctl.guards import Verdict
from memctl.guards.names import refuse_secret_name
from memctl.model import names
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, InvalidRecord, SecretRejected, TooLarge
from memctl.model.hints import Command, Flag, IfOffered, Message, see_help
from memctl.model.options import Audit
from memctl.storage import Clock, twin_error

_REMARK_CHARS = 1000
_HIGHEST_TURN = 10**15 - 1
_OVERLAP = 2000  # characters before an append, in which a match that it completes can begin


class Hold(NamedTuple):
    """The decision that a plan waits for review."""

    status: str  # draft or quarantined
    reason: str


def callers_names(caller: Caller) -> None:
    """Refuse a secret in a name, as a write stores these in folders' names and in history."""
    given = {"user": caller.user, "space": caller.space, "agent": caller.agent, "run": caller.run}
    for what, name in given.items():
        refuse_secret_name(name, what)


def author_of(scope: Scope, options: Audit, clock: Clock) -> Author:
    """Return the caller as the author of a write, with its reason, source and turn checked."""
    turn = _checked_turn(options.get("turn"), clock)
    redact = bool(options.get("redact"))
    reason = _checked_remark(scope, "reason", options.get("reason"), redact)
    source = _checked_remark(scope, "source", options.get("source"), redact)
    caller = scope.caller
    return Author(caller.user, caller.agent, caller.run, reason, source, turn, caller.tool)


def _checked_turn(turn: int | None, clock: Clock) -> int | None:
    if turn is None:
        return None
    if type(turn) is not int or not 0 <= turn <= _HIGHEST_TURN:
        raise InvalidArgument("the turn must be a whole number, zero or more", see_help("put"))
    if turn < (clock.turn or 0):
        message = f"turn {turn} is lower than turn {clock.turn}, which this scope has reached"
        hint = Message("run the command again with ", Flag("turn", clock.turn), " or higher")
        raise InvalidArgument(message, hint)
    return turn


def _checked_remark(scope: Scope, what: str, given: str | None, redact: bool) -> str | None:
    text = metadata.clean_text(scope, given or "", what)
    if len(text) > _REMARK_CHARS:
        raise TooLarge(f"the {what} is over {_REMARK_CHARS} characters", "shorten it")
    if redact:
        text = guards.secrets.redact(text)
    return text or None


def redact_if_asked(change: Change, options: Audit) -> Change:
    """Put a marker in the place of each secret, if the caller asked for that."""
    if change.after is None or not options.get("redact"):
        return change
    limits = change.before.scope.limits
    text = guards.redact_record(change.after.text, limits)
    if text == change.after.text:
        return change
    return change._replace(after=Document(text, limits))


def path(change: Change) -> None:
    """Refuse a new name that Windows cannot hold, or that differs from a record's only in case."""
    if change.after is None:
        return
    state, head = change.before, change.before.head
    if state.file is None:
        names.require_portable(state.path)
    if head and head.digest and head.path != state.path and state.scope.storage.get(head.path):
        raise twin_error(head.path)


def guards_verdict(change: Change, notes: Notes) -> Verdict | None:
    """Return the guards' objection to the new text, unless a person has overruled it.

    An approval that carries over to the new text is added to `notes`.
    """
    if change.after is None:
        return None
    scope = change.before.scope
    known = _already_judged(change)
    # The part that is skipped may hold approved lines, whose approval has to carry over.
    if known and not scope.storage.notes(approvals.FOLDER):
        verdict = guards.judge_record(change.path, change.after, known)
    else:
        verdict = objection(change.path, change.after)
    if verdict is None or approvals.is_approved(scope, verdict.digest, notes):
        return None
    if _flags_only_approved_lines(change, verdict):
        notes |= approvals.approval(scope, verdict.digest)
        return None
    return verdict


def objection(path: str, document: Document) -> Verdict | None:
    """Judge a whole text. A document never changes, so one that has passed is not judged again."""
    if document.passed_at == path:
        return None
    verdict = guards.judge_record(path, document)
    if verdict is None:
        document.passed_at = path
    return verdict


def _already_judged(change: Change) -> int:
    """Return how many characters of the old body an append may skip judging."""
    old = change.appended_to
    if old is None:
        return 0
    return max(len(old.body) - _OVERLAP, 0)


def _flags_only_approved_lines(change: Change, verdict: Verdict) -> bool:
    earlier = change.before.objection
    was_approved = earlier is not None and change.before.verdict is None
    if earlier is None or not was_approved or not verdict.lines:
        return False
    return verdict.lines <= earlier.lines


def size(verdict: Verdict | None) -> None:
    """Refuse a body that is over the limit."""
    if verdict and verdict.kind == guards.SIZE:
        raise metadata.too_large(verdict.reason)


def secrets(verdict: Verdict | None, options: Audit) -> None:
    """Refuse a secret, unless a person has said that it is a false alarm."""
    if verdict and verdict.kind == guards.SECRET and not options.get("false_alarm"):
        raise secret_error(verdict.reason)


def secret_error(reason: str) -> SecretRejected:
    hint = Message(
        "say where the secret is kept instead of its value",
        IfOffered(", or run the command again with ", Flag("redact")),
    )
    return SecretRejected(reason, hint)


def front_matter(change: Change) -> None:
    """Refuse a text that would be stored as a broken record."""
    if change.after and change.after.faults:
        faults = "; ".join(change.after.faults.values())
        raise InvalidRecord(f"{change.path} {faults}", MEND_FRONT_MATTER)


def approval_given(scope: Scope, verdict: Verdict | None, reviewed: bool) -> dict[str, str | None]:
    """Return the note that lets flagged text be served: a false alarm, or one that was reviewed."""
    if verdict and (verdict.kind == guards.SECRET or reviewed):
        return approvals.approval(scope, verdict.digest)
    return {}


def suspicion(verdict: Verdict | None) -> str | None:
    """Return the reason to quarantine the text, if it reads like an injection."""
    if verdict and verdict.kind == guards.INJECTION:
        return verdict.reason
    return None


def reason_and_source(author: Author, options: Audit) -> str | None:
    """Guard the author's remarks like any other text. Returns a reason to quarantine, if any."""
    verdict = guards.judge(("reason", author.reason), ("source", author.source))
    secrets(verdict, options)
    return suspicion(verdict)


def policy(change: Change) -> Change:
    """Return the change as the store's policy will have it, or refuse it."""
    scope = change.before.scope
    if change.after is None or not scope.caller.config.policy or change.is_void:
        return change
    from memctl.core.policy import enforced

    return change._replace(after=enforced(scope, change.path, change.after, change.op))


def status(scope: Scope, plan: Plan, suspicions: Sequence[str | None]) -> Hold | None:
    """Decide whether the plan has to wait for a person."""
    first_suspicion = next(filter(None, suspicions), None)
    if first_suspicion and plan.curated:
        error = InvalidRecord(first_suspicion, Message("a person decides with ", Command("review")))
        error.is_injection = True
        raise error
    if plan.reviewed or plan.curated:
        return None
    if first_suspicion:
        return Hold("quarantined", first_suspicion)
    if plan.hold:
        return Hold("draft", plan.hold)
    if scope.settings.review:
        return Hold("draft", "the scope is under review")
    return None
