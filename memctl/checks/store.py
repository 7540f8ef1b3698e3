"""Check a store's settings, records, links and indexes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from memctl.checks.files import check_files, check_git
from memctl.checks.history import check_history
from memctl.checks.reading import Progress, ScopeReading
from memctl.checks.reviewers import check_reviewers
from memctl.checks.split_records import check_split_records
from memctl.checks.syncing import check_sync
from memctl.core import proposals
from memctl.core.explain import trouble
from memctl.core.past import Past
from memctl.core.scope import Caller, Scope, every_scope, recalled, spaces_of
from memctl.curation import conflict_copies
from memctl.exchange.conflicts import branches
from memctl.index.index import Index
from memctl.model import faults, lines, policy
from memctl.model.check import Check
from memctl.model.errors import InvalidConfig, MemctlError
from memctl.model.hints import Command, Message
from memctl.model.names import fold
from memctl.model.record import Record
from memctl.model.yamltext import Value
from memctl.recall.graph import Graph
from memctl.recall.login import wrong_login_notice
from memctl.recall.semantic.settings import chosen


def check_store(caller: Caller, progress: Progress | None = None) -> Iterator[Check]:
    """Yield the findings for everything that the caller can reach."""
    if notice := wrong_login_notice(caller):
        yield Check("note", "user", notice)
    yield from _storage(caller)
    yield from _unreadable_spaces(caller)
    scopes = {scope.key: scope for scope in [*recalled(caller), *spaces_of(caller)]}
    for scope in scopes.values():
        yield from _scope(ScopeReading(scope, progress))
    yield from check_sync(caller)
    yield from check_reviewers(caller)
    yield from _policy(caller.config.policy)
    yield from _semantic_model(caller)
    yield from check_git(caller.storage)


def _storage(caller: Caller) -> Iterator[Check]:
    if caller.storage.is_outdated():
        migrate = Command("init", root="URL")
        yield Check("note", "store", Message("a migration is due; its owner runs ", migrate))
    if not caller.storage.exists():
        message = Message("it has no config.yaml; ", Command("init"), " makes one")
        yield Check("note", "store", message)


def _unreadable_spaces(caller: Caller) -> Iterator[Check]:
    """A space whose settings cannot be read is hidden from everyone, so it is named here."""
    for scope in every_scope(caller):
        if not scope.name.startswith("shared/"):
            continue
        try:
            _ = scope.settings
        except InvalidConfig as error:
            yield _unreadable_settings(scope, error)
        except (MemctlError, OSError):
            continue  # it is not the caller's to read


def _unreadable_settings(scope: Scope, error: InvalidConfig) -> Check:
    if branches.has_conflicted_settings(scope):
        message = "its settings have merge markers from two branches, so the space is hidden"
        return Check("problem", scope.key, message, partial(branches.resolve_settings, scope))
    return Check("problem", scope.key, f"the space is hidden until this is mended: {error.message}")


def _scope(reading: ScopeReading) -> Iterator[Check]:
    """One check that fails does not keep the others from running."""
    for check in (_files, _records, _links, _history, _index):
        try:
            yield from check(reading)
        except (MemctlError, OSError) as error:
            yield Check("problem", reading.scope.key, str(error))


def _files(reading: ScopeReading) -> Iterator[Check]:
    return check_files(reading.scope)


def _history(reading: ScopeReading) -> Iterator[Check]:
    pasts = reading.pasts()
    yield from check_history(pasts)
    yield from check_split_records(pasts)


def _semantic_model(caller: Caller) -> Iterator[Check]:
    model = chosen(caller.storage.identity)
    if model is None:
        return
    if model.is_present:
        yield Check("ok", "search", f"hybrid, with {model.name}")
    else:
        cause = f"hybrid, with {model.name}, whose files are gone; run "
        yield Check("note", "search", Message(cause, Command("index", semantic=True)))


def _policy(given: Value | None) -> Iterator[Check]:
    try:
        rules = policy.parse(given)
    except MemctlError as error:
        message = f"{error.message}; no write is accepted until it is mended"
        yield Check("problem", "policy", message)
        return
    if rules:
        yield Check("ok", "policy", lines.count(len(rules), "rule"))
    matches = set()
    for number, rule in enumerate(rules, 1):
        if (rule.kinds, rule.paths) in matches:
            message = f"rule {number} never applies: an earlier one has the same match"
            yield Check("problem", "policy", message)
        matches.add((rule.kinds, rule.paths))


def _records(reading: ScopeReading) -> Iterator[Check]:
    scope, records = reading.scope, reading.records
    active = sum(record.status == "active" for record in records)
    yield Check("ok", scope.key, lines.count(active, "active record"))
    spellings: dict[str, str] = {}
    for record in records:
        yield from _record(scope, record)
        twin = spellings.setdefault(fold(record.path), record.path)
        if twin != record.path:
            message = f"{record.path} and {twin} differ only in case or Unicode form; rename one"
            yield Check("problem", "record", message)
    if held := len(proposals.ids(scope)):
        waiting = lines.count(held, "held change")
        yield Check("note", scope.key, Message(f"{waiting}; see ", Command("review")))


def _record(scope: Scope, record: Record) -> Iterator[Check]:
    is_conflict = record.conflict or record.fault == faults.MERGE_MARKERS
    if is_conflict and scope.is_writable and branches.sides_of(Past(scope, record.path)):
        message = f"{record.path} has merge markers from two branches"
        yield Check("problem", "record", message, partial(branches.resolve, scope, record.path))
    elif record.fault == faults.CONFLICT_COPY and scope.is_writable:
        message = f"{record.path} is not part of memory: {record.problem}"
        yield Check(
            "problem", "record", message, partial(conflict_copies.settle, scope, record.path)
        )
    elif problem := trouble(record):
        if record.conflict or record.status in ("broken", "withheld"):
            yield Check("problem", "record", problem)
        else:
            yield Check("note", "record", problem)


def _links(reading: ScopeReading) -> Iterator[Check]:
    scope = reading.scope
    for link in Graph(scope, linking=reading.linking()).links():
        if link.status == "dangling":
            message = f"{link.source} has a dangling link to {link.target}; create or unlink it"
            yield Check("note", scope.key, message)


def _index(reading: ScopeReading) -> Iterator[Check]:
    scope = reading.scope
    index = Index(scope)
    if index.is_damaged():
        yield Check("note", scope.key, "its index is damaged", index.discard)
