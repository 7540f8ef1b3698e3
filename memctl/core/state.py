"""What stands at a path: its text, its token, and what the guards make of it on the way out."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from memctl.core import approvals
from memctl.core.scope import Scope
from memctl.model import names, times
from memctl.model.document import FIELDS, HELD, STAMPS, Document, has_merge_markers
from memctl.model.errors import InvalidRecord, MemctlError
from memctl.model.hints import Command, Message
from memctl.model.record import Record, default_kind, default_summary
from memctl.model.revision import OUTSIDE, Revision, derived_version, digest
from memctl.storage import Clock, RecordFile

if TYPE_CHECKING:
    from memctl.guards import Verdict

_COPIED = FIELDS.keys() - {*STAMPS, "kind", "summary"}


class State:
    """A text, or none, on top of the path's newest revision."""

    def __init__(self, scope: Scope, path: str, file: RecordFile | None, head: Revision | None):
        self.scope, self.path, self.file, self.head = scope, path, file, head
        self.digest = file.digest if file else None
        # Made, changed or deleted by a person or by git since the newest revision.
        self.edited = self.digest != (head.digest if head else None)
        self.version = head.version if head else None
        if self.edited:
            self.version = derived_version(path, head, self.digest)

    @classmethod
    def load(cls, scope: Scope, path: str) -> State:
        file = scope.storage.get(path)  # before the head, as writers publish in the other order
        return cls(scope, path, file, scope.storage.head(path, file.digest if file else None))

    @classmethod
    def of(cls, scope: Scope, revision: Revision, text: str | None) -> State:
        """The state that `revision` recorded."""
        file = None
        if revision.digest and text is not None:
            size = len(text.encode(errors="replace"))
            file = RecordFile(text, revision.digest, size, times.parse_time(revision.time))
        return cls(scope, revision.path, file, revision)

    @cached_property
    def parsed(self) -> Document | MemctlError | None:
        if self.file is None or self.file.fault:
            return self.file.fault if self.file else None
        try:
            return Document(self.file.text, self.scope.limits)
        except MemctlError as error:
            return error

    @property
    def document(self) -> Document | None:
        return self.parsed if isinstance(self.parsed, Document) else None

    @property
    def fault(self) -> MemctlError | None:
        """Why the record is broken, if it is."""
        if self.document and self.document.faults:
            hint = Message(
                "correct that line in an editor, or replace the record with ", Command("put")
            )
            return InvalidRecord("; ".join(self.document.faults.values()), hint)
        return self.parsed if isinstance(self.parsed, MemctlError) else None

    @cached_property
    def objection(self) -> Verdict | None:
        from memctl import guards

        return guards.judge_record(self.path, self.document) if self.document else None

    @cached_property
    def verdict(self) -> Verdict | None:
        """The guards' objection, unless a person has overruled it."""
        overruled = self.objection and approvals.is_approved(self.scope, self.objection.digest)
        return None if overruled else self.objection

    @cached_property
    def time(self) -> datetime:
        """When this state came to be."""
        before = times.parse_time(self.head.time) if self.head else None
        if before and not self.edited:
            return before
        if not before and self.document and "updated" in self.document.meta:
            return min(times.parse_time(self.document.meta["updated"]), times.now())
        changed = self.file.modified if self.file else self.scope.storage.touched(self.path)[0]
        seen = min(changed, times.now())
        return max(seen, before) if before else seen

    @cached_property
    def record(self) -> Record:
        """The record, whatever its status. Text that the guards withhold is left out."""
        bare = Record(self.scope.name, self.path, self.version, updated=times.iso(self.time))
        bare = bare._replace(labels={}, personal=self.scope.caller.personal or None)
        if not self.file:
            return bare._replace(status="deleted")
        bare = bare._replace(size=self.file.size, kind=default_kind(self.path))
        review_id = digest(self.path, self.version or "")[:12]
        if self.verdict:
            return bare._replace(status="withheld", problem=self.verdict.reason, id=review_id)
        if self.fault or not self.document:
            return bare._replace(status="broken", problem=str(self.fault))
        if self.is_unreviewed or self.document.meta.get("status") in HELD:
            status = "draft" if self.is_unreviewed else self.document.meta["status"]
            return bare._replace(status=status, problem="it waits for review", id=review_id)
        record = describe(bare, self.document)
        if ignored := self.document.ignored:
            record = record._replace(problem="; ".join(ignored.values()))
        if isinstance(ttl := record.ttl and times.parse_ttl(record.ttl), timedelta):
            end = times.iso(self.time + ttl)
            record = record._replace(expires=min(end, record.expires or end))
        elif record.ttl and record.turn is None:
            record = record._replace(turn=(self.head.turn if self.head else None) or 0)
        return record

    @property
    def identity(self) -> str:
        """Which record the path holds. It outlasts a delete, and leaves with a move."""
        if self.head and self.head.record and not self.head.is_departure:
            return self.head.record
        return digest(names.fold(self.path), self.head.version if self.head else "")[:16]

    def as_revision(self, clock: Clock) -> Revision:
        """A hand edit, as history will have it."""
        head, (_, is_latest) = self.head, self.scope.storage.touched(self.path)
        return Revision(
            self.path,
            self.version or "",
            head.number + 1 if head else 1,
            head.version if head else None,
            self.identity,
            max(clock.step + is_latest, head.step + 1 if head else 1),
            OUTSIDE,
            times.iso(self.time, exact=True),
            turn=clock.turn if is_latest or not head else head.turn,
            digest=self.digest,
        )

    @property
    def is_unreviewed(self) -> bool:
        """Whether this is a hand edit in a scope under review."""
        by_hand = self.edited or (self.head is not None and self.head.op == OUTSIDE)
        return by_hand and self.file is not None and self.scope.settings.review

    @property
    def is_live(self) -> bool:
        """Whether the path is taken. A deleted or expired record leaves it free."""
        if not self.file:
            return False
        meta = self.document.meta if self.document else {}
        if "ttl" not in meta and "expires" not in meta:
            return True
        return not is_expired(self.record, times.now(), self.scope.storage.clock().turn)


def describe(bare: Record, document: Document) -> Record:
    """`bare` with what the document says."""
    meta, body = document.meta, document.body
    return bare._replace(
        **{key: meta[key] for key in _COPIED if key in meta},
        kind=meta.get("kind") or default_kind(bare.path),
        summary=" ".join(meta.get("summary", "").split()) or default_summary(body),
        conflict="merge-markers" if has_merge_markers(body) else None,
        body=body,
    )


def is_expired(record: Record, now: datetime, turn: int | None) -> bool:
    if record.expires and record.expires <= times.iso(now):
        return True
    ttl = times.parse_ttl(record.ttl) if record.ttl else None
    return isinstance(ttl, int) and (turn or 0) - (record.turn or 0) > ttl
