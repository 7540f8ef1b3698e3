"""Write incoming records into one scope, in batches, through the write path.

Each revision that an import makes has an `origin`. A later import reads those to tell what it
has brought in before, so an edit, a move or a delete since then stands.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memctl import guards
from memctl.core import metadata
from memctl.core.change import Change, ImportedFrom, Plan
from memctl.core.policy import enforced
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import expect
from memctl.core.write import write, write_prepared
from memctl.core.write_checks import objection, secret_error
from memctl.exchange.transfer.import_links import LinkBinder, Placed
from memctl.exchange.transfer.incoming import IncomingRecord
from memctl.exchange.transfer.origins import ImportOrigin, location_of, path_hash
from memctl.model import names, times
from memctl.model.document import Document
from memctl.model.errors import MemctlError, Refusal
from memctl.model.hints import Flag, Message
from memctl.model.record import HELD
from memctl.model.revision import NEW, Revision, digest

_BATCH = 500  # records to a commit
_BATCH_CHARACTERS = 2**24  # beside a busy writer, a whole batch is made under the lock
_EARLIER_BODY = "past"  # in an origin, it stands for the content
_LONGEST_SOURCE = 1000  # characters


class Outcome(NamedTuple):
    """What an import did with one record, note or file."""

    action: str  # imported, unchanged, held, refused, or skipped
    source: str
    scope: str | None = None
    path: str | None = None
    error: str | None = None  # a code
    problem: str | None = None


def refusal(source: str, error: MemctlError) -> Outcome:
    return Outcome("refused", source, error=error.code, problem=error.message)


class _PendingWrite(NamedTuple):
    record: IncomingRecord
    path: str
    base: str | None  # the version that an earlier import of the same source left there
    origin: ImportOrigin


class RecordImporter:
    def __init__(
        self,
        scope: Scope,
        revisions: list[Revision],
        *,
        into: str | None,
        dry_run: bool,
        redact: bool,
        warn: Callable[[str], None],
    ) -> None:
        """`revisions` are all that the scope has, oldest first."""
        self._scope = scope
        self._into = into or ""
        self._dry_run = dry_run
        self._redact = redact
        self._warn = warn

        self._by_content: dict[str, Revision] = {}
        self._by_location: dict[str, Revision] = {}
        self._by_text: dict[tuple[str, str], Revision] = {}
        for revision in revisions:
            if revision.origin:
                origin = ImportOrigin.of(revision)
                self._by_content[origin.content] = revision
                self._by_location[origin.location] = revision
                self._by_text[origin.text_at_location] = revision

        self._split_files = {one.partition(".")[0] for one in self._by_location if "." in one}
        self._present = set(scope.storage.scan())

        # Paths and folders are looked up by their folded form. A deleted record's path is taken.
        paths = [*self._present, *(revision.path for revision in revisions)]
        self._taken = set(map(names.fold, paths))
        self._folders = {
            names.fold(folder): folder for path in paths for folder in names.folders_of(path)
        }

    def run(self, records: list[tuple[Path, IncomingRecord]]) -> Iterator[Outcome]:
        """Import the records, each given with its file. Yields one outcome for each."""
        batch: list[_PendingWrite] = []
        characters = 0
        for record, pending in self._linked_plans(list(self._as_split_before(records))):
            try:
                if isinstance(pending, Outcome):
                    yield pending
                elif self._would_be_held(pending):  # it must not hold its whole batch
                    yield from self._write([pending], is_held=True)
                elif record.earlier or self._dry_run:
                    yield from self._write([pending])
                else:
                    batch.append(pending)
                    characters += len(record.document.text)
            except Refusal as error:
                yield refusal(record.source, error)
            if len(batch) == _BATCH or characters > _BATCH_CHARACTERS:
                yield from self._write(batch)
                batch, characters = [], 0
        if batch:
            yield from self._write(batch)

    def _as_split_before(
        self, records: list[tuple[Path, IncomingRecord]]
    ) -> Iterator[tuple[Path, IncomingRecord]]:
        """A file that once came in as sections stays in sections."""
        for file, record in records:
            was_split = self._split_files and self._location(file, "") in self._split_files
            if was_split and record.sections:
                yield from ((file, section) for section in record.sections())
            else:
                yield file, record

    def _linked_plans(
        self, records: list[tuple[Path, IncomingRecord]]
    ) -> Iterator[tuple[IncomingRecord, _PendingWrite | Outcome]]:
        """Plan all records first, as a link may lead to one that comes later."""
        plans = [self._plan_or_refusal(file, record) for file, record in records]
        paths = self._present | {plan.path for plan in plans if isinstance(plan, _PendingWrite)}
        placed = [
            Placed(file, record, plan.path or "")
            for (file, record), plan in zip(records, plans, strict=True)
        ]
        binder = LinkBinder([one for one in placed if one.path in paths], paths, self._imported)
        for one, plan in zip(placed, plans, strict=True):
            if one.path in paths:
                plan = self._with_links(one, plan, binder.bound(one))
            yield one.record, plan

    def _with_links(
        self, placed: Placed, plan: _PendingWrite | Outcome, document: Document
    ) -> _PendingWrite | Outcome:
        """A record that is otherwise unchanged is written again if more of its links resolve."""
        if document is placed.record.document:
            return plan
        record = placed.record._replace(document=document)
        if isinstance(plan, _PendingWrite):
            return plan._replace(record=record)
        origin = self._origin(placed.file, placed.record)
        last = self._same_text(origin)
        if last is None or not self._is_untouched(last):
            return plan
        present = State.load(self._scope, last.path).record.links or {}
        if document.meta["links"].keys() <= present.keys():
            return plan
        return _PendingWrite(record, last.path, last.version, origin)

    def _imported(self, apart_from: set[str]) -> Iterator[tuple[str, Document]]:
        """Yield the records that earlier imports brought."""
        brought = {revision.path for revision in self._by_location.values()}
        for path in sorted((self._present & brought) - apart_from):
            with suppress(MemctlError):
                if document := State.load(self._scope, path).document:
                    yield path, document

    def _plan_or_refusal(self, file: Path, record: IncomingRecord) -> _PendingWrite | Outcome:
        try:
            return self._plan(file, record)
        except Refusal as error:
            return refusal(record.source, error)

    def _plan(self, file: Path, record: IncomingRecord) -> _PendingWrite | Outcome:
        """Decide where a record goes. Returns its outcome instead if there is nothing to write."""
        if record.unfit:
            problem = Message(f"{record.unfit}; export with ", Flag("history"))
            return Outcome("skipped", record.source, problem=problem)
        origin = self._origin(file, record)
        if same := self._same_text(origin):
            return self._plan_known_text(record, origin, same)
        metadata.clean_text(self._scope, record.document.text)

        same = self._read_otherwise(file, record)
        last = same or self._last_import(file, record, origin)
        if last and self._is_untouched(last):
            # The source or its reading has changed since the last import, and the record has not.
            return _PendingWrite(record, last.path, last.version, origin)
        if same:
            self._warn_of_missing_triggers(record, same.path)
            return self._outcome("unchanged", record, same.path)
        return self._plan_new(record, origin)

    def _same_text(self, origin: ImportOrigin) -> Revision | None:
        """Return the last import of this text, from the same file or for the same path."""
        return self._by_text.get(origin.text_at_location) or self._by_content.get(origin.content)

    def _warn_of_missing_triggers(self, record: IncomingRecord, path: str) -> None:
        """An edited record is not written again, so it does not get what its header now gives."""
        present = State.load(self._scope, path).document
        if present is None:
            return
        wanted, own = record.document.meta, present.meta
        missing = [f"the trigger {one}" for one in wanted.get("when") or [] if not own.get("when")]
        if wanted.get("pinned") and "pinned" not in own:
            missing.append("a pin")
        if missing:
            warning = (
                f"{record.source}: {path} was edited since its import, so it is left as it is "
                f"and does not get {', '.join(missing)} from the header; add that to the record"
            )
            self._warn(guards.secrets.redact(warning))

    def _plan_known_text(
        self, record: IncomingRecord, origin: ImportOrigin, same: Revision
    ) -> _PendingWrite | Outcome:
        """A source may have gone back to an earlier text, as after a switch of branches."""
        last = self._by_location.get(origin.location, same)
        if last.path == same.path and last.step > same.step and self._is_untouched(last):
            return _PendingWrite(record, last.path, last.version, origin)
        return self._outcome("unchanged", record, same.path)

    def _read_otherwise(self, file: Path, record: IncomingRecord) -> Revision | None:
        """Return the revision of an import that made another document of the same source."""
        if not (record.other_reading and self._by_content):
            return None
        try:
            other = record._replace(document=record.other_reading())
        except (MemctlError, ValueError):
            return None
        return self._same_text(self._origin(file, other))

    def _last_import(
        self, file: Path, record: IncomingRecord, origin: ImportOrigin
    ) -> Revision | None:
        last = self._by_location.get(origin.location)
        if last is None and record.opens_file:
            return self._by_location.get(self._location(file, ""))
        return last

    def _is_untouched(self, revision: Revision) -> bool:
        state = State.load(self._scope, self._scope.clean(revision.path))
        return state.version == revision.version

    def _plan_new(self, record: IncomingRecord, origin: ImportOrigin) -> _PendingWrite | Outcome:
        paths = self._candidate_paths(record)
        path = next(paths)
        while names.fold(path) in self._taken:
            if self._has_the_same(path, record):
                return self._outcome("unchanged", record, path)
            path = next(paths)
        self._taken.add(names.fold(path))
        return _PendingWrite(record, path, None, origin)

    def _origin(self, file: Path, record: IncomingRecord) -> ImportOrigin:
        text_hash = digest(record.document.content_without("source"), record.key)
        location = self._location(file, record.key)
        if record.is_section:
            location = f"{self._location(file, '')}.{location}"
        return ImportOrigin(location, path_hash(self._into, record.path) + text_hash)

    def _location(self, file: Path, key: str) -> str:
        return location_of(self._into, file, key)

    def _candidate_paths(self, record: IncomingRecord) -> Iterator[str]:
        """Yield the path that the record asks for, and then variants of it without end."""
        wished = record.path
        if self._redact:
            wished = guards.secrets.redact(wished)
        path = self._valid_path(wished)
        yield path
        for attempt in itertools.count(1):
            yield f"{path[:-3]}-{digest(record.source, str(attempt))[:6]}.md"

    def _valid_path(self, wished: str) -> str:
        """Return a valid path near `wished`, in the spelling that its folders have already."""
        path = "/".join(filter(None, [self._into.rstrip("/"), wished]))
        path = names.nearest_path(path, self._scope.limits)
        for depth in range(path.count("/")):
            folder = names.folders_of(path)[depth]
            spelling = self._folders.setdefault(names.fold(folder), folder)
            path = spelling + path[len(folder) :]
        return path

    def _has_the_same(self, path: str, record: IncomingRecord) -> bool:
        """Tell whether the record at a path has the same body and the same source."""
        present, incoming = State.load(self._scope, path).document, record.document
        if present is None or present.body != incoming.body:
            return False
        return present.meta.get("source") == incoming.meta.get("source")

    def _would_be_held(self, pending: _PendingWrite) -> bool:
        """Ask the guards ahead of the write. Raises the error for a text that they refuse."""
        document = pending.record.document
        if self._scope.caller.config.policy:
            document = enforced(self._scope, pending.path, document, "import")
        verdict = objection(pending.path, document)
        if verdict is None:
            return self._scope.settings.review
        if verdict.kind == guards.SIZE:
            raise metadata.too_large(verdict.reason)
        if verdict.kind == guards.SECRET and not self._redact:
            raise secret_error(verdict.reason)
        return self._scope.settings.review or verdict.kind == guards.INJECTION

    def _write(self, batch: list[_PendingWrite], is_held: bool = False) -> Iterator[Outcome]:
        """Commit a batch, or as much of it as is not refused."""
        try:
            if not self._dry_run:
                if len(batch) == 1 and not is_held:
                    batch = [self._write_earlier_bodies(batch[0])]
                is_held = self._commit(batch)
        except Refusal as error:
            if len(batch) == 1:
                yield refusal(batch[0].record.source, error)
            else:
                yield from self._write_in_parts(batch)
            return
        action = "held" if is_held else "imported"
        for pending in batch:
            yield self._outcome(action, pending.record, pending.path)

    def _write_in_parts(self, batch: list[_PendingWrite]) -> Iterator[Outcome]:
        """If another writer has been at some paths, the rest stay one operation."""
        rest = []
        for pending in batch:
            try:
                self._expected_state(pending)
                rest.append(pending)
            except Refusal as error:
                yield refusal(pending.record.source, error)
        if 0 < len(rest) < len(batch):
            yield from self._write(rest)
            return
        for pending in rest:
            yield from self._write([pending])

    def _write_earlier_bodies(self, pending: _PendingWrite) -> _PendingWrite:
        """Give a new record the history that its source knows. Returns the write that follows."""
        origin = pending.origin._replace(content=_EARLIER_BODY)
        for former in self._unwritten_past(pending):
            self._commit([pending._replace(record=former, origin=origin)])
            head = State.load(self._scope, pending.path).head
            if head and head.origin == origin.as_text():  # and not another's write
                pending = pending._replace(base=head.version)
        return pending

    def _unwritten_past(self, pending: _PendingWrite) -> list[IncomingRecord]:
        """Return the record with each earlier body that an interrupted import has not written."""
        written = 0
        if pending.base is not None:
            last = self._by_location.get(pending.origin.location)
            if last is None or ImportOrigin.of(last).content != _EARLIER_BODY:
                return []
            written = last.number
        record = pending.record
        past: list[IncomingRecord] = []
        for time, body in record.earlier:
            document = record.document.changed({}, body)
            is_repeat = bool(past) and past[-1].document.body == document.body
            if not is_repeat and not objection(pending.path, document):
                past.append(record._replace(document=document, time=time))
        return past[written:]

    def _commit(self, batch: list[_PendingWrite]) -> bool:
        """Write the batch as one operation. Returns whether it is held for review."""
        plan = partial(self._changes, batch)
        if len(batch) > 1:
            written = write_prepared(
                self._scope, plan, {"redact": self._redact}, wants_records=False
            )
        else:
            written = write(self._scope, plan, {"redact": self._redact})
        return bool(written) and written[0].status in HELD

    def _changes(self, batch: list[_PendingWrite]) -> Plan:
        changes = []
        now = times.now()
        for pending in batch:
            record, state = pending.record, self._expected_state(pending)
            time = min(record.time or now, now)
            source = record.document.meta.get("source") or record.source
            imported = ImportedFrom(time, source[:_LONGEST_SOURCE], pending.origin.as_text())
            changes.append(Change(state, record.document, "import", imported=imported))
        return Plan(changes)

    def _expected_state(self, pending: _PendingWrite) -> State:
        """Refuse a path that someone has written since the import was planned."""
        return expect(State.load(self._scope, pending.path), pending.base or NEW)

    def _outcome(self, action: str, record: IncomingRecord, path: str) -> Outcome:
        return Outcome(action, record.source, self._scope.name, path)
