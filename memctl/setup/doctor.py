"""Check a store and its hooks. Checking changes nothing; each safe repair is a separate step."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from memctl.core import proposals
from memctl.core.past import Past
from memctl.core.read import trouble
from memctl.core.scope import Scope, home, recalled, spaces_of
from memctl.curation import command
from memctl.errors import MemctlError
from memctl.index import database
from memctl.index.entries import entries
from memctl.model import lines, policy
from memctl.model.names import fold
from memctl.model.yamltext import Value
from memctl.recall.graph import Graph
from memctl.recall.login import wrong_login_notice
from memctl.semantic.settings import chosen
from memctl.setup.doctor_files import check_files, check_git
from memctl.setup.doctor_history import check_history
from memctl.setup.doctor_hooks import Check, check_hooks
from memctl.store import Store
from memctl.sync import branches

_ORIGINS = {
    "flag": "given with --user",
    "environment": "set by MEMCTL_USER",
    "config": "the store's default",
    "login": "the login name",
}


def examine(store: Store, fix: bool) -> Iterator[Check]:
    for check in _checks(store):
        if check.repair and fix:
            yield _repaired(check)
        elif check.repair:
            yield check._replace(message=f"{check.message}; `memctl doctor --fix` mends it")
        else:
            yield check


def _repaired(check: Check) -> Check:
    """One repair that fails does not keep the others from running."""
    assert check.repair
    try:
        check.repair()
    except (MemctlError, OSError) as error:
        return check._replace(level="problem", message=f"{check.message}; not mended: {error}")
    return check._replace(level="fixed")


def _checks(store: Store) -> Iterator[Check]:
    yield Check("ok", "store", f"{store.root} ({store._root_reason})")
    yield Check("ok", "user", f"{store.user} ({_ORIGINS[store._user_origin]})")
    if notice := wrong_login_notice(store._caller):
        yield Check("note", "user", notice)
    storage = store._caller.storage
    if storage.is_outdated():
        yield Check("note", "store", "a migration is due; its owner runs `memctl init --root URL`")
    if not storage.exists():
        yield Check("note", "store", "it has no config.yaml; `memctl init` makes one")
    scopes = {scope.key: scope for scope in [*recalled(store._caller), *spaces_of(store._caller)]}
    for scope in scopes.values():
        for check in (check_files, _records, _links, check_history, _index):
            try:
                yield from check(scope)
            except (MemctlError, OSError) as error:
                yield Check("problem", scope.key, str(error))
    try:
        command.configured(home(store._caller), None)
    except MemctlError as error:
        yield Check("problem", "reviewer", error.message)
    yield from _policy(store._caller.config.policy)
    if model := chosen(storage.identity):
        cure = "" if model.is_present else ", whose files are gone; run `memctl index --semantic`"
        yield Check("note" if cure else "ok", "search", f"hybrid, with {model.name}{cure}")
    yield from check_git(storage)
    yield from check_hooks(store)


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
        is_conflict = record.conflict or "merge markers" in (record.problem or "")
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
        yield Check("note", scope.key, f"{lines.count(held, 'held change')}; see `memctl review`")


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
