"""Decide what becomes of each record that a model proposes, and write it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.curation import likeness
from memctl.curation.docket import NOT_SAID
from memctl.learning import quotes
from memctl.learning.distilling import ledger, support
from memctl.learning.distilling.answer import ProposedRecord
from memctl.learning.distilling.known import Known
from memctl.learning.distilling.rejections import trace_of
from memctl.model import naming
from memctl.model.conversations import Entry
from memctl.model.errors import (
    InvalidArgument,
    InvalidPath,
    InvalidRecord,
    SecretRejected,
    TooLarge,
)
from memctl.model.options import QuotedOptions
from memctl.model.record import Record
from memctl.model.revision import path_key
from memctl.records import remember
from memctl.records.subjects import same_subject

SKIPPED, REFUSED = "skipped", "refused"
_OP = "reflection"  # a model's work, which the built-in review rules never publish
_BAD_CONTENT = (SecretRejected, InvalidArgument, InvalidPath, InvalidRecord, TooLarge)


class ProposalOutcome(NamedTuple):
    """What became of one proposed record."""

    conversation: str
    status: str  # active, draft, quarantined, skipped or refused
    path: str | None = None
    id: str | None = None  # what `review approve` takes
    reason: str | None = None


class NotedConversation(NamedTuple):
    """A conversation as its notes have it now."""

    tool: str
    entries: list[Entry]


class ProposalKeeper:
    """Deals with the records of one answer."""

    def __init__(
        self,
        scope: Scope,
        notes: NotesScope,
        sources: Mapping[str, NotedConversation],
        shown: Sequence[Record],
        doubt: str | None,
    ) -> None:
        """`shown` has the records that the model saw. With a `doubt`, nothing goes live."""
        self._scope, self._notes, self._sources, self._doubt = scope, notes, sources, doubt
        self._shown = {record.path: record for record in shown}
        self._known = Known(scope, notes)

    def keep_all(self, candidates: Sequence[ProposedRecord]) -> list[ProposalOutcome]:
        wanted, outcomes = [], []
        for one in candidates:
            if self._known.was_turned_down(one.text, one.quote):
                outcomes.append(
                    ProposalOutcome(one.conversation, SKIPPED, reason="turned down before")
                )
            else:
                wanted.append(one)
        return outcomes + [self._keep(one, wanted) for one in wanted]

    def _keep(self, candidate: ProposedRecord, batch: Sequence[ProposedRecord]) -> ProposalOutcome:
        rivals = self._known.rivals_of(candidate.text)
        if repeated := next((one for one in rivals if _repeats(candidate.text, one)), None):
            return ProposalOutcome(
                candidate.conversation, SKIPPED, repeated.path, reason="known already"
            )
        entries = self._sources[candidate.conversation].entries
        is_said = quotes.is_said(candidate.quote, entries)
        unsupported: str | None = NOT_SAID
        if is_said:
            unsupported = support.doubt_about(candidate, entries)
        hold = unsupported or _clash(candidate, rivals, batch)
        hold = hold or self._reversal(candidate, rivals, batch) or self._doubt
        try:
            record = self._write(candidate, _options(candidate, is_said, not unsupported), hold)
        except _BAD_CONTENT as error:
            return ProposalOutcome(candidate.conversation, REFUSED, reason=error.code)
        trace = trace_of(candidate.text, candidate.quote)
        ledger.note_proposed(self._notes, self._scope.key, path_key(record.path), trace)
        status = record.status
        return ProposalOutcome(
            candidate.conversation, status, record.path, record.id, record.problem
        )

    def _reversal(
        self, candidate: ProposedRecord, rivals: list[Record], batch: Sequence[ProposedRecord]
    ) -> str | None:
        """A rule and its reversal may share one word only: the thing that is given up."""
        wording = self._wording_of(candidate)
        if given_up := naming.rejected_in(wording):
            rivals = [*rivals, *self._known.rivals_of(" ".join(given_up))]
        for rival in rivals:
            if support.are_at_odds(wording, f"{rival.body or ''}. {rival.quote or ''}"):
                return f"it may contradict {rival.path}"
        others = [one for one in batch if one != candidate]
        if any(support.are_at_odds(wording, self._wording_of(one)) for one in others):
            return "it may contradict another record of the same answer"
        return None

    def _wording_of(self, candidate: ProposedRecord) -> str:
        return support.wording_of(candidate, self._sources[candidate.conversation].entries)

    def _write(self, candidate: ProposedRecord, options: QuotedOptions, hold: str | None) -> Record:
        """The write belongs to the conversation, so that a rewind of that run undoes it."""
        conversation = candidate.conversation
        tool = self._sources[conversation].tool
        caller = self._scope.caller._replace(run=conversation, conversation=conversation, tool=tool)
        scope = Scope(caller, self._scope.name)
        replaced = self._replaced(candidate)
        return remember.store(scope, candidate.text, replaced, options, _OP, hold)

    def _replaced(self, candidate: ProposedRecord) -> list[str]:
        """An approval retires the old record only if that says one thing and has not changed."""
        old = self._shown.get(candidate.replaces or "")
        if old is None or old.scope != self._scope.name or "\n" in (old.body or "").strip():
            return []
        if State.load(self._scope, old.path).live_version != old.version:
            return []
        return [f"{old.path}@{old.version}"]


def _options(candidate: ProposedRecord, is_said: bool, is_supported: bool) -> QuotedOptions:
    """Words that the user did not say are never saved as a quotation."""
    options = QuotedOptions(
        kind=candidate.kind,
        provenance="derived",
        labels=candidate.labels or None,
        when=candidate.when or None,
        conversation=candidate.conversation,
        reason="distilled from the conversation",
    )
    if is_said:
        options["quote"] = candidate.quote
    if is_supported:
        options["provenance"] = "stated"
    return options


def _repeats(text: str, record: Record) -> bool:
    if likeness.path_names_subject(record.path):
        return False
    body = (record.body or "").strip()
    lines = [body, *likeness.lines_of(body)]
    return text in lines or any(likeness.compare(text, line) == likeness.SAME for line in lines)


def _clash(
    candidate: ProposedRecord, rivals: list[Record], batch: Sequence[ProposedRecord]
) -> str | None:
    """Of two new records that disagree, neither goes live, since either may be the outdated one."""
    for rival in rivals:
        if rival.path == candidate.replaces:
            return f"it would replace {rival.path}"
    if candidate.replaces:
        return "it would replace another record"
    for rival in rivals:
        if _relation(candidate.text, rival.body or ""):
            return f"it may repeat or contradict {rival.path}"
    if any(_relation(candidate.text, one.text) == likeness.CONTRADICTION for one in batch):
        return "it may contradict another record of the same answer"
    return None


def _relation(text: str, body: str) -> str | None:
    verdict = likeness.compare_bodies(text, body)
    if verdict != likeness.SAME and any(same_subject(text, one) for one in likeness.lines_of(body)):
        return likeness.CONTRADICTION
    return verdict
