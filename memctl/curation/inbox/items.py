"""Work out what one held item would do to today's records."""

from contextlib import suppress
from functools import cached_property

from memctl import guards
from memctl.core import proposals
from memctl.core.past import Past
from memctl.core.proposals import Author, Proposal
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change
from memctl.curation import confirming, review
from memctl.curation.inbox import kinds
from memctl.curation.inbox.differences import Difference, difference
from memctl.curation.inbox.kinds import Held
from memctl.model.document import Document
from memctl.model.errors import MemctlError, MergeConflict, NotFound
from memctl.model.record import Record, default_summary
from memctl.model.revision import digest

_UNCHECKED = "unchecked quotation: "  # in the reason of a draft whose quotation was not found
_NOT_EDITED = (kinds.DELETE, kinds.MOVE, kinds.REWIND, kinds.UNREAD)
_NO_LONGER_FITS = "The memory has changed since this was proposed, and the two cannot be joined."


class InboxItem:
    """Each text that it offers for a page has a marker in the place of each secret."""

    def __init__(self, scope: Scope, place: str, held: Held) -> None:
        self.scope, self.place, self.held = scope, place, held
        self.id = kinds.id_of(held)
        self.time = kinds.time_of(held)
        self.reason = kinds.reason_of(held)
        self.proposal = held if isinstance(held, Proposal) else None
        self.obstacle: str | None = None  # why it can only be discarded
        self.changes: list[Change] = []  # from the present records
        try:
            self.changes = self._changes()
        except (MemctlError, OSError):
            self.obstacle = _NO_LONGER_FITS

    @classmethod
    def load(cls, scope: Scope, place: str, id: str, files: list[Record]) -> "InboxItem":
        if id in proposals.ids(scope):
            return cls(scope, place, proposals.load(scope, id))
        for file in files:
            if file.id == id:
                return cls(scope, place, file)
        raise NotFound("that no longer waits in the inbox", "")

    def _changes(self) -> list[Change]:
        held = self.held
        if isinstance(held, Record):
            state = State.load(self.scope, held.path)
            return [Change(state, state.document, "approve", always=True)]
        if not confirming.is_question(held):
            return [review.rebased(self.scope, held, change) for change in held.changes]
        subject = confirming.subject(self.scope, held)
        if subject is None or subject.document is None:
            raise MergeConflict("the record is no longer in use", "")
        renewed = confirming.preview(self.scope, subject.document)
        return [Change(subject, renewed, confirming.CONFIRM)]

    # What it is

    @cached_property
    def kind(self) -> str:
        kind = kinds.kind_of(self.held)
        if self.is_suspect and kind != kinds.WITHHELD:
            return kinds.QUARANTINED
        return kind

    @property
    def title(self) -> str:
        return kinds.TITLES[self.kind]

    @cached_property
    def is_suspect(self) -> bool:
        """Whether accepting it would overrule the guards. Today's guards judge a draft again."""
        if self.held.status in (kinds.QUARANTINED, kinds.WITHHELD):
            return True
        if guards.judge(("reason", self.author.reason), ("source", self.author.source)):
            return True
        return any(map(_has_new_objection, self.changes))

    @property
    def has_secret(self) -> bool:
        return "looks like a secret" in (self.held.problem or "")

    @property
    def author(self) -> Author:
        return self.proposal.author if self.proposal else Author(None)

    @property
    def document(self) -> Document | None:
        """The first record as it would be."""
        return self.changes[0].after if self.changes else None

    @property
    def record(self) -> Record | None:
        """The first record as it is, if there is one that agents may read."""
        if self.changes and self.changes[0].before.record.body is not None:
            return self.changes[0].before.record
        return None

    @property
    def can_be_accepted(self) -> bool:
        return bool(self.changes)

    @property
    def can_be_edited(self) -> bool:
        return self.document is not None and self.kind not in _NOT_EDITED

    @property
    def can_be_merged(self) -> bool:
        return self.kind == kinds.NEW and len(self.changes) == 1

    @property
    def retires(self) -> bool:
        """Whether the first record would go out of use."""
        return bool(self.document and self.document.meta.get("status") == "superseded")

    @property
    def body(self) -> str:
        return guards.secrets.redact(self.document.body if self.document else "")

    # Where it came from

    @property
    def origin(self) -> str | None:
        """Where it came from. None if its `author` proposed it."""
        if self.proposal is None:
            return "Edited outside memctl"
        if not self.proposal.changes:
            return ""
        if self.proposal.changes[0].op in ("sweep", confirming.CONFIRM):
            return "Found by the sweep"
        return None

    @property
    def conversation(self) -> str | None:
        return guards.screened(self.author.run or self.newly_set("conversation"))

    @property
    def remark(self) -> str:
        """The reason that its author gave."""
        reason = (self.author.reason or "").partition(_UNCHECKED)[0].removesuffix("; ")
        if reason.startswith("sweep: ") and not self.is_suspect:
            return ""
        return guards.secrets.redact("; ".join(filter(None, [reason, self.author.source])))

    @property
    def quote(self) -> str:
        unchecked = (self.author.reason or "").partition(_UNCHECKED)[2]
        return guards.secrets.redact(unchecked or self.newly_set("quote") or "")

    def newly_set(self, key: str) -> str | None:
        """Return a text of the first record's metadata, unless that is there already."""
        value = self.document.meta.get(key) if self.document else None
        before = self.changes[0].before.document if self.changes else None
        if self.proposal and before and before.meta.get(key) == value:
            return None
        return value if isinstance(value, str) else None

    # What it would do

    @cached_property
    def differences(self) -> list[Difference]:
        if self.proposal is None and self.changes:
            state = self.changes[0].before
            return [self._difference(state.path, review.last_served(state), _text_of(state))]
        if self.changes:
            return [self._of_change(change) for change in self.changes]
        found = []
        for one in self.proposal.changes if self.proposal else ():
            with suppress(MemctlError, OSError):
                base = Past(self.scope, one.path).at_version(one.base)
                found.append(self._difference(one.path, base, one.text))
        return found

    def _of_change(self, change: Change) -> Difference:
        before = change.before if change.before.is_live else None
        return self._difference(change.path, before, change.after.text if change.after else None)

    def _difference(self, path: str, old: State | None, new: str | None) -> Difference:
        return difference(self.scope, path, _text_of(old), new)

    @property
    def seen(self) -> str:
        """A text that changes if the item changes, or what it would do."""
        parts = [self.proposal.serialise() if self.proposal else self.id]
        for change in self.changes:
            parts += [change.before.version or "", change.after.content if change.after else ""]
        return digest(*parts)[:16]

    @property
    def name(self) -> str:
        """Its first words, for a notice. Any page may show that, so suspect text has none."""
        if self.is_suspect or not self.body:
            return ""
        return f"“{default_summary(self.body)}”"


def _text_of(state: State | None) -> str | None:
    if state is None or state.file is None:
        return None
    return state.file.text


def _has_new_objection(change: Change) -> bool:
    """Lines that a person has released in the present record do not count."""
    verdict = change.after and guards.judge_record(change.path, change.after)
    if not verdict:
        return False
    released = change.before.objection
    if released is None or change.before.verdict or not verdict.lines:
        return True
    return not verdict.lines <= released.lines
