"""What stands at a path: its text, its token, and what the guards make of it on the way out."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from memctl.core import approvals
from memctl.core.scope import Scope
from memctl.model import conflict_copies, faults, times
from memctl.model.document import FIELDS, QUOTATION, STAMPS, Document, has_merge_markers
from memctl.model.errors import InvalidRecord, MemctlError, Refusal
from memctl.model.hints import Command, Message
from memctl.model.record import HELD, Record, default_kind, default_summary
from memctl.model.revision import OUTSIDE, Revision, derived_version, digest, new_identity
from memctl.storage import Clock, RecordFile

if TYPE_CHECKING:
    from memctl.guards import Verdict

_COPIED = {*FIELDS, *QUOTATION} - {*STAMPS, "kind", "summary"}
MEND_FRONT_MATTER = Message(
    "correct that line in an editor, or replace the record with ", Command("put")
)


class State:
    """A path's present file, if it has one, together with the path's newest revision.

    Where the two differ, a person or git has changed the file, and `edited` is true.
    """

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
        """The document, or why the file cannot be read as one. None if there is no file."""
        if self.file is None:
            return None
        if self.file.fault:
            return self.file.fault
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
        if isinstance(self.parsed, MemctlError):
            return self.parsed
        if self.document and self.document.faults:
            return InvalidRecord("; ".join(self.document.faults.values()), MEND_FRONT_MATTER)
        return None

    @cached_property
    def objection(self) -> Verdict | None:
        """What the guards find in the text, whether or not a person has approved it."""
        from memctl import guards

        if self.document is None:
            return None
        return guards.judge_record(self.path, self.document)

    @cached_property
    def verdict(self) -> Verdict | None:
        """The guards' objection, unless a person has overruled it."""
        if self.objection and approvals.is_approved(self.scope, self.objection.digest):
            return None
        return self.objection

    @cached_property
    def time(self) -> datetime:
        """When this state came to be. For a hand edit, that is the time of its file."""
        if self.head is None:
            if self.document and "updated" in self.document.meta:
                return min(times.parse_time(self.document.meta["updated"]), times.now())
            return self._time_of_file()
        written = times.parse_time(self.head.time)
        if self.edited:
            return max(self._time_of_file(), written)
        return written

    def _time_of_file(self) -> datetime:
        if self.file:
            return min(self.file.modified, times.now())
        return min(self.scope.storage.touched(self.path)[0], times.now())

    @cached_property
    def record(self) -> Record:
        """The record, whatever its status. Text that the guards withhold is left out."""
        bare = Record(
            scope=self.scope.name,
            path=self.path,
            version=self.version,
            labels={},
            updated=times.iso(self.time),
            personal=self.scope.caller.personal or None,
        )
        if self.file is None:
            return bare._replace(status="deleted")
        bare = bare._replace(size=self.file.size, kind=default_kind(self.path))
        if unserved := self._unserved(bare):
            return unserved
        assert self.document
        record = describe(bare, self.document)
        if ignored := self.document.ignored:
            record = record._replace(problem="; ".join(ignored.values()))
        return self._with_lifetime(record)

    def _unserved(self, bare: Record) -> Record | None:
        """Return the record without its text, if it is withheld, broken or held for review."""
        review_id = digest(self.path, self.version or "")[:12]
        if self.verdict:
            return bare._replace(status="withheld", problem=self.verdict.reason, id=review_id)
        if fault := self.fault:
            return bare._replace(status="broken", problem=str(fault), fault=fault.fault)
        if self.copy_of:
            problem = f"it is a conflict copy of {self.copy_of}"
            return bare._replace(status="broken", problem=problem, fault=faults.CONFLICT_COPY)
        assert self.document
        status = self.document.meta.get("status")
        if self.is_unreviewed:
            status = "draft"
        if status in HELD:
            return bare._replace(status=status, problem="it waits for review", id=review_id)
        return None

    @cached_property
    def copy_of(self) -> str | None:
        """The path of the original, if a program that syncs files left this as a conflict copy."""
        if self.document is None or self._is_own_revision(self.head):
            return None
        original = conflict_copies.marked_original(self.path)
        if original is None:
            possible = conflict_copies.possible_originals(self.path)
            original = next(filter(self._is_copied_from, possible), None)
        if original is None or self._was_written_by_memctl():
            return None
        return original

    def _is_copied_from(self, path: str) -> bool:
        """Whether a record is at `path`, and shares a version or nearly all its text with this."""
        assert self.document
        try:
            original = State.load(self.scope, path).document
        except (MemctlError, OSError):
            return False
        if original is None:
            return False
        if conflict_copies.are_alike(self.document, original):
            return True
        stamp = self.document.meta.get("version")
        return any(revision.version == stamp for revision in self.scope.storage.history(path))

    def _was_written_by_memctl(self) -> bool:
        """Look back through the hand edits, as far as the path's last deletion."""
        if self.head is None:
            return False
        for revision in self.scope.storage.history(self.path):
            is_mere_edit = revision.op == OUTSIDE and revision.digest is not None
            if revision.number <= self.head.number and not is_mere_edit:
                return self._is_own_revision(revision)
        return False

    @staticmethod
    def _is_own_revision(revision: Revision | None) -> bool:
        return revision is not None and revision.op != OUTSIDE and revision.digest is not None

    def with_text_of_copy(self, record: Record) -> Record:
        """Return the record with its body, if it is a conflict copy.

        A conflict copy is never recalled, but whoever asks for it by name may read it.
        """
        if self.document and record.fault == faults.CONFLICT_COPY:
            return record._replace(body=self.document.body)
        return record

    def _with_lifetime(self, record: Record) -> Record:
        """Work out when a `ttl` ends, or from which turn it counts."""
        if not record.ttl:
            return record
        ttl = times.parse_ttl(record.ttl)
        if isinstance(ttl, timedelta):
            end = times.iso(self.time + ttl)
            return record._replace(expires=min(end, record.expires or end))
        if record.turn is not None:
            return record
        if self.head and self.head.turn:
            return record._replace(turn=self.head.turn)
        return record._replace(turn=0)

    @property
    def live_version(self) -> str | None:
        """The version that a change builds on. None where it would create the record."""
        return self.version if self.is_live else None

    @property
    def identity(self) -> str:
        """Which record the path holds. It outlasts a delete, and leaves with a move."""
        if self.head and self.head.record and not self.head.is_departure:
            return self.head.record
        return new_identity(self.path, self.head.version if self.head else None)

    def as_revision(self, clock: Clock) -> Revision:
        """A hand edit, as history will have it."""
        _, is_after_last_commit = self.scope.storage.touched(self.path)
        step = clock.step
        if is_after_last_commit:
            step += 1
        revision = Revision(
            path=self.path,
            version=self.version or "",
            number=1,
            record=self.identity,
            step=max(step, 1),
            op=OUTSIDE,
            time=times.iso(self.time, exact=True),
            turn=clock.turn,
            digest=self.digest,
        )
        head = self.head
        if head is None:
            return revision
        if not is_after_last_commit:
            revision = revision._replace(turn=head.turn)
        return revision._replace(
            number=head.number + 1, parent=head.version, step=max(step, head.step + 1)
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
        keywords=document.keywords or None,
    )


def unreadable(scope: Scope, path: str, error: Refusal | OSError) -> Record:
    """Return the record that stands for a file which cannot be opened."""
    problem = error.message if isinstance(error, Refusal) else error.strerror
    return Record(scope.name, path, version=None, status="broken", problem=problem)


def is_expired(record: Record, now: datetime, turn: int | None) -> bool:
    if record.expires and record.expires <= times.iso(now):
        return True
    ttl = times.parse_ttl(record.ttl) if record.ttl else None
    return isinstance(ttl, int) and (turn or 0) - (record.turn or 0) > ttl
