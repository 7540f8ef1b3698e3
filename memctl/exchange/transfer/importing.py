"""Bring items into scopes through the write path: in batches, once each, losing none."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memctl import guards, locate
from memctl.core import metadata
from memctl.core.policy import enforced
from memctl.core.scope import Caller, Scope, home
from memctl.core.state import State
from memctl.core.tokens import expect
from memctl.core.write import Change, Plan, secret_error, write
from memctl.exchange.transfer import adopting, sources
from memctl.exchange.transfer.formats import IncomingRecord
from memctl.guards.names import refuse_secret_name
from memctl.model import names, times
from memctl.model.document import HELD
from memctl.model.errors import (
    CrossScope,
    InvalidArgument,
    InvalidUser,
    MemctlError,
    NotFound,
    SecretRejected,
    StorageError,
)
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.model.revision import Revision, digest

_BATCH = 500


class Outcome(NamedTuple):
    action: str  # imported, unchanged, held, refused, or skipped
    source: str
    scope: str | None = None
    path: str | None = None
    error: str | None = None  # a code
    problem: str | None = None


class Options(NamedTuple):
    into: str | None = None
    dry_run: bool = False
    redact: bool = False
    progress: Callable[[int, int], None] | None = None
    all_users: bool = False


def import_path(caller: Caller, given: str | os.PathLike[str], options: Options) -> list[Outcome]:
    top = Path(os.path.abspath(given))
    if not top.exists():
        raise NotFound(f"there is no file or folder {given}", see_help("import"))
    if caller.storage.identity in locate.ancestors(os.path.realpath(top)):
        raise CrossScope(
            "that is inside the store", Message("use ", Command("export"), ", and import its file")
        )
    if options.all_users and caller.space:
        raise InvalidArgument(
            Message(Flag("all_users"), " and ", Flag("space"), " do not go together"),
            "leave one of them out",
        )
    own, outcomes = home(caller), []
    if options.into:
        own.clean(f"{options.into.rstrip('/')}/x")
    waiting: dict[str | None, dict[str, tuple[Path, IncomingRecord]]] = {}
    for found in sources.read(top, caller.limits):
        if found.errors and found.file == top and not (found.items or found.revisions):
            name, error = found.errors[0]
            again = error.hint.replace(Message("run ", Command("doctor")), "import it again")
            raise type(error)(f"{name}: {error.message}", again)
        outcomes += [_refusal(name, error) for name, error in found.errors]
        outcomes += [] if found.known else [Outcome("skipped", found.name)]
        exported: dict[str, list[dict[str, Any]]] = {}  # the history of each scope
        for row in found.revisions:
            exported.setdefault(str(row.get("scope")), []).append(row)
        origins = exported.keys() | {item.exported_from for item in found.items}
        if len(origins - {None}) > 1 and not options.all_users:
            raise CrossScope(
                "the export holds several scopes",
                Message("add ", Flag("all_users"), " to keep them apart"),
            )
        adopted = set()
        for name, rows in exported.items() if not options.into else ():
            scope = _scope(caller, name) if options.all_users else own
            if not (scope.settings.review or caller.config.policy) or adopting.is_known(
                scope, rows
            ):
                adopted.add(name)
                outcomes += _adopt(scope, found.name, rows, options.dry_run)
        for item in (item for item in found.items if item.exported_from not in adopted):
            owner = item.scope or (item.exported_from if options.all_users else None)
            waiting.setdefault(owner, {}).setdefault(item.source, (found.file, item))
    if caller.space and len(waiting.keys() - {None}) > 1:
        hint = Message("leave out ", Flag("space"), ", and each goes to its own user")
        raise CrossScope("the file holds the memories of several users", hint)
    total, done = sum(map(len, waiting.values())), 0
    for owner, items in waiting.items():
        try:
            scope = own if owner is None or caller.space else _scope(caller, owner)
        except (InvalidUser, CrossScope, SecretRejected) as error:
            outcomes += [_refusal(source, error) for source in items]
            continue
        for outcome in _Importer(scope, options).run(list(items.values())):
            outcomes.append(outcome)
            if options.progress:
                options.progress(done := done + 1, total)
    return outcomes


def _scope(caller: Caller, name: str) -> Scope:
    """The scope that a source names, for a caller who acts as its user or as one of its writers."""
    group, _, owner = name.partition("/")
    refuse_secret_name(owner, "user")
    owner = names.clean_name(owner, "user", InvalidUser)
    if group != "shared":
        return home(caller._replace(user=owner, space=None))
    grants = Scope(caller, name).settings.grants or {}
    user = next((user for user, access in grants.items() if access == "write"), caller.user)
    return home(caller._replace(user=user, space=owner, agent=None))


def _adopt(
    scope: Scope, source: str, rows: list[dict[str, Any]], dry_run: bool
) -> Iterator[Outcome]:
    for path, result in adopting.adopt(scope, rows, dry_run):
        if isinstance(result, MemctlError):
            yield _refusal(f"{source}#{path}", result)
        else:
            yield Outcome(result, source, scope.name, path)


def _refusal(source: str, error: MemctlError) -> Outcome:
    return Outcome("refused", source, error=error.code, problem=error.message)


class _Job(NamedTuple):
    item: IncomingRecord
    path: str
    base: str | None  # the version that an earlier import of the same source left there
    origin: str


class _Importer:
    """History says what was imported before, so an edit, a move or a delete since then stands."""

    def __init__(self, scope: Scope, options: Options) -> None:
        scope.require("write")
        self.scope, self.options = scope, options
        revisions = list(scope.storage.history())
        earlier = sorted((r for r in revisions if r.origin), key=lambda revision: revision.step)
        self.seen = {(r.origin or "").partition(" ")[2]: r for r in earlier}
        self.latest: dict[str, Revision] = {(r.origin or "").partition(" ")[0]: r for r in earlier}
        paths = [*scope.storage.scan(), *(revision.path for revision in revisions)]
        self.taken = set(map(names.fold, paths))
        self.folders = {
            names.fold(folder): folder for path in paths for folder in names.folders_of(path)
        }

    def run(self, items: list[tuple[Path, IncomingRecord]]) -> Iterator[Outcome]:
        batch: list[_Job] = []
        for file, item in items:
            try:
                job = self._job(file, item)
                if isinstance(job, Outcome):
                    yield job
                elif (held := self._would_hold(job)) or job.item.earlier or self.options.dry_run:
                    yield from self._write([job], held)
                else:
                    batch.append(job)
            except StorageError:
                raise
            except MemctlError as error:
                yield _refusal(item.source, error)
            if len(batch) == _BATCH:
                yield from self._write(batch)
                batch = []
        yield from self._write(batch) if batch else ()

    def _job(self, file: Path, item: IncomingRecord) -> _Job | Outcome:
        if item.unfit:
            return Outcome(
                "skipped",
                item.source,
                problem=Message(f"{item.unfit}; export with ", Flag("history")),
            )
        content = digest(item.document.changed({"source": None}).content, item.key)
        into = self.options.into or ""
        name = digest(into, item.path)[:8]
        place = digest(into, str(file), item.key)[:12]
        if earlier := self.seen.get(f"{name}{content}"):
            return Outcome("unchanged", item.source, self.scope.name, earlier.path)
        origin = f"{place} {name}{content}"
        metadata.clean_text(self.scope, item.document.text)
        last = self.latest.get(place)
        if last and State.load(self.scope, self.scope.clean(last.path)).version == last.version:
            return _Job(item, last.path, last.version, origin)
        wished = self._portable(
            guards.secrets.redact(item.path) if self.options.redact else item.path
        )
        for attempt in range(10**6):
            path = (
                wished
                if not attempt
                else f"{wished[:-3]}-{digest(item.source, str(attempt))[:6]}.md"
            )
            if names.fold(path) not in self.taken:
                break
            there = State.load(self.scope, path).document
            if (
                there
                and there.body == item.document.body
                and there.meta.get("source") == item.document.meta.get("source")
            ):
                return Outcome("unchanged", item.source, self.scope.name, path)
        self.taken.add(names.fold(path))
        return _Job(item, path, None, origin)

    def _portable(self, wished: str) -> str:
        """A valid path near `wished`, in the spelling that its folders have already."""
        path = names.nearest_path(
            "/".join(filter(None, [(self.options.into or "").rstrip("/"), wished])),
            self.scope.limits,
        )
        for number in range(path.count("/")):
            folder = names.folders_of(path)[number]
            path = self.folders.setdefault(names.fold(folder), folder) + path[len(folder) :]
        return path

    def _would_hold(self, job: _Job) -> bool:
        """One suspect text must not hold or fail its whole batch, so it is picked out first."""
        verdict = guards.judge_record(
            job.path, enforced(self.scope, job.path, job.item.document, "import")
        )
        if verdict and verdict.kind == guards.SIZE:
            raise metadata.too_large(verdict.reason)
        if verdict and verdict.kind == guards.SECRET and not self.options.redact:
            raise secret_error(verdict.reason)
        return self.scope.settings.review or bool(verdict and verdict.kind == guards.INJECTION)

    def _write(self, jobs: list[_Job], held: bool = False) -> Iterator[Outcome]:
        try:
            if not self.options.dry_run:
                held = self._commit(
                    self._after_its_past(jobs[0]) if len(jobs) == 1 and not held else jobs
                )
        except StorageError:
            raise
        except MemctlError as error:
            if len(jobs) == 1:
                yield _refusal(jobs[0].item.source, error)
            else:
                yield from (outcome for job in jobs for outcome in self._write([job]))
            return
        for job in jobs:
            yield Outcome(
                "held" if held else "imported", job.item.source, self.scope.name, job.path
            )

    def _after_its_past(self, job: _Job) -> list[_Job]:
        for time, body in job.item.earlier if job.base is None else ():
            former = job.item._replace(document=job.item.document.changed({}, body), time=time)
            if not guards.judge_record(job.path, former.document):
                self._commit(
                    [job._replace(item=former, origin=f"{job.origin.partition(' ')[0]} past")]
                )
                job = job._replace(base=State.load(self.scope, job.path).version)
        return [job]

    def _commit(self, jobs: list[_Job]) -> bool:
        def plan() -> Plan:
            changes = []
            for item, path, base, origin in jobs:
                state = expect(State.load(self.scope, path), base or "new")
                time = min(item.time or times.now(), times.now())
                source = item.document.meta.get("source") or item.source
                changes.append(
                    Change(state, item.document, "import", imported=(time, source[:1000], origin))
                )
            return Plan(changes)

        return write(self.scope, plan, {"redact": self.options.redact})[0].status in HELD
