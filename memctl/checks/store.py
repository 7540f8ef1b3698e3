"""Check a store's settings, records, links and indexes."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from memctl.checks.files import check_files, check_git
from memctl.checks.history import check_history
from memctl.core import proposals
from memctl.core.explain import trouble
from memctl.core.past import Past
from memctl.core.scope import Caller, Scope, home, recalled, spaces_of
from memctl.curation import program
from memctl.exchange.sync import branches
from memctl.index import database
from memctl.index.entries import entries
from memctl.model import faults, lines, policy
from memctl.model.check import Check
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message
from memctl.model.names import fold
from memctl.model.yamltext import Value
from memctl.recall.graph import Graph
from memctl.recall.login import wrong_login_notice
from memctl.recall.semantic.settings import chosen


def check_store(caller: Caller) -> Iterator[Check]:
    if notice := wrong_login_notice(caller):
        yield Check("note", "user", notice)
    storage = caller.storage
    if storage.is_outdated():
        yield Check(
            "note",
            "store",
            Message("a migration is due; its owner runs ", Command("init", root="URL")),
        )
    if not storage.exists():
        yield Check(
            "note", "store", Message("it has no config.yaml; ", Command("init"), " makes one")
        )
    scopes = {scope.key: scope for scope in [*recalled(caller), *spaces_of(caller)]}
    for scope in scopes.values():
        for check in (check_files, _records, _links, check_history, _index):
            try:
                yield from check(scope)
            except (MemctlError, OSError) as error:
                yield Check("problem", scope.key, str(error))
    try:
        program.configured(home(caller), None)
    except MemctlError as error:
        yield Check("problem", "reviewer", error.message)
    yield from _policy(caller.config.policy)
    if model := chosen(storage.identity):
        cure = (
            ""
            if model.is_present
            else Message(", whose files are gone; run ", Command("index", semantic=True))
        )
        yield Check("note" if cure else "ok", "search", f"hybrid, with {model.name}{cure}")
    yield from check_git(storage)


def _policy(given: Value | None) -> Iterator[Check]:
    try:
        rules = policy.parse(given)
    except MemctlError as error:
        yield Check(
            "problem", "policy", f"{error.message}; no write is accepted until it is mended"
        )
        return
    yield from [Check("ok", "policy", lines.count(len(rules), "rule"))] * bool(rules)
    for number, rule in enumerate(rules):
        if any((rule.kinds, rule.paths) == (one.kinds, one.paths) for one in rules[:number]):
            yield Check(
                "problem",
                "policy",
                f"rule {number + 1} never applies: an earlier one has the same match",
            )


def _records(scope: Scope) -> Iterator[Check]:
    records = [entry.record for entry in entries(scope, save=False)]
    active = sum(record.status == "active" for record in records)
    yield Check("ok", scope.key, lines.count(active, "active record"))
    seen: dict[str, str] = {}
    for record in records:
        is_conflict = record.conflict or record.fault == faults.MERGE_MARKERS
        if is_conflict and scope.is_writable and branches.sides_of(Past(scope, record.path)):
            message = f"{record.path} has merge markers from two branches"
            yield Check("problem", "record", message, partial(branches.resolve, scope, record.path))
        elif problem := trouble(record):
            served = record.status not in ("broken", "withheld") and not record.conflict
            yield Check("note" if served else "problem", "record", problem)
        if (twin := seen.setdefault(fold(record.path), record.path)) != record.path:
            message = f"{record.path} and {twin} differ only in case or Unicode form; rename one"
            yield Check("problem", "record", message)
    if held := len(proposals.ids(scope)):
        yield Check(
            "note",
            scope.key,
            Message(f"{lines.count(held, 'held change')}; see ", Command("review")),
        )


def _links(scope: Scope) -> Iterator[Check]:
    for link in Graph(scope, save=False).links():
        if link.status == "dangling":
            message = f"{link.source} has a dangling link to {link.target}; create or unlink it"
            yield Check("note", scope.key, message)


def _index(scope: Scope) -> Iterator[Check]:
    path = Path(database.folder_of(scope).path(f"{scope.name}.sqlite"))
    try:
        if path.exists():
            with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as index:
                if index.execute("PRAGMA quick_check").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError
    except sqlite3.Error:
        yield Check("note", scope.key, "its index is damaged", partial(database.discard, scope))
