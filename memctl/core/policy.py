"""The policy step of the write path."""

from __future__ import annotations

from datetime import timedelta

from memctl import guards
from memctl.core.scope import Scope
from memctl.model import policy, times
from memctl.model.document import Document
from memctl.model.errors import PolicyDenied
from memctl.model.hints import Command, Flag, Message
from memctl.model.record import RETIRED, default_kind

_LOG_OPS = ("log", "rollup")
_WHERE = {
    "user": Message("leave out ", Flag("space")),
    "team": Message("add ", Flag("space"), " with an ordinary space"),
    "global": Message("add ", Flag("space"), " with a space for everyone"),
}


def enforced(scope: Scope, path: str, document: Document, op: str) -> Document:
    """Return `document` as the first rule that matches it will have it, or refuse it.

    Retiring a record and mending its links are always allowed.
    """
    kind = document.meta.get("kind") or default_kind(path)
    rules = policy.parse(scope.caller.config.policy)
    rule = next((rule for rule in rules if rule.matches(kind, path)), None)
    if rule is None or op == "relink" or document.meta.get("status") in RETIRED:
        return document
    said = f"the policy says: {guards.screened(rule.sentence)}"
    if hint := _hint_if_denied(scope, rule, op):
        raise PolicyDenied(said, hint)
    if rule.ttl and not _is_within(document.meta.get("ttl"), rule.ttl):
        scope.caller.warn(f"{path} lasts {rule.ttl}, as {said}")
        return document.changed({"ttl": rule.ttl})
    return document


def _hint_if_denied(scope: Scope, rule: policy.PolicyRule, op: str) -> Message | None:
    """Return what to do instead, if the rule does not allow this write here."""
    if rule.action == "discard":
        return Message("do not store this; ", Command("context"), " lists the rules")
    if rule.action == "summarize" and op not in _LOG_OPS:
        return Message("add it to a log instead: ", Command("append", "PATH", log=True))
    if rule.scopes and _reach(scope).isdisjoint(rule.scopes):
        return Message(_WHERE[rule.scopes[0]], "; see ", Command("space list"))
    return None


def _reach(scope: Scope) -> set[str]:
    """Return the words that a rule has for this kind of scope."""
    if scope.name.startswith("users/"):
        return {"user"}
    if not scope.settings.everyone:
        return {"team"}
    if scope.settings.team:
        return {"team", "global"}
    return {"global"}


def _is_within(own: str | None, most: str) -> bool:
    mine, limit = times.parse_ttl(own) if own else None, times.parse_ttl(most)
    if isinstance(mine, timedelta) and isinstance(limit, timedelta):
        return mine <= limit
    return isinstance(mine, int) and isinstance(limit, int) and mine <= limit
