"""Distil the conversations that are due.

An excerpt counts as sent only when its records are written. After a kill it is sent again, and
the records that were written are skipped as repeats.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memctl.core.conversations import NotesScope, notes_scope
from memctl.core.scope import Scope
from memctl.curation import budget
from memctl.learning import backfill, following, pauses
from memctl.learning.distilling import answer, excerpts, finished, ledger, models, request, scratch
from memctl.learning.distilling.excerpts import UnsentEntries
from memctl.learning.distilling.keeping import (
    REFUSED,
    NotedConversation,
    ProposalKeeper,
    ProposalOutcome,
)
from memctl.learning.distilling.known import Known
from memctl.learning.distilling.ledger import SentLedger
from memctl.learning.distilling.models import ModelProgram
from memctl.model import times
from memctl.model.errors import ReviewerFailed
from memctl.model.record import Record

_LOCK_SECONDS = 600  # for which a person's command waits for another run

Progress = Callable[[int, int], None] | None


class ModelRequest(NamedTuple):
    """One request to the program."""

    conversations: list[str]  # their ids
    bytes: int
    similar: list[str]  # the paths of the records that go with it


class Distilled(NamedTuple):
    """What `learn_with` did, or would do. Read its fields by name: later versions add more."""

    conversations: int  # that were sent
    calls: list[ModelRequest]  # with one that failed
    records: list[ProposalOutcome]
    left_over: int  # conversations that wait for tomorrow's budget, or for a call that works
    under_way: int  # conversations that are not finished
    keeps_tools: bool  # the program cannot drop its tools, so its records are drafts
    problem: str | None  # why the last call failed
    transcripts: Sequence[backfill.Learnt] = ()  # what was taken in first


class _Prepared(NamedTuple):
    batch: list[UnsentEntries]
    similar: list[Record]
    text: str

    @property
    def call(self) -> ModelRequest:
        size = len(self.text.encode(errors="replace"))
        return ModelRequest(
            [one.id for one in self.batch], size, [one.path for one in self.similar]
        )


def distil(scope: Scope, tool: str, dry_run: bool, progress: Progress) -> Distilled:
    """Take in the transcripts, and then distil every conversation that is not under way."""
    model = models.named(scope, tool)
    scope.require("write")
    notes = notes_scope(scope.caller)
    transcripts = backfill.learn(notes, dry_run, progress)
    run = DistillingPass(scope, notes, model, automatic=False)
    if dry_run and any(one.entries for one in transcripts):
        with scratch.copy_of(notes) as copy:
            backfill.learn(copy, False, None)
            result = DistillingPass(scope, copy, model, automatic=False).rehearse()
    elif dry_run or not notes.exists:
        result = run.rehearse()
    else:
        with ledger.locked(notes, _LOCK_SECONDS):
            result = run.perform(progress)
    return result._replace(transcripts=transcripts)


def _calls_left(scope: Scope) -> int:
    """Calls for other scopes are not known here, so a dry run may promise too many."""
    today = times.iso(times.now())[:10]
    made = sum(call.time.startswith(today) for call in budget.sent_from(scope))
    return budget.daily_limits().calls - made


class DistillingPass:
    """One pass over the conversations that have something new."""

    def __init__(
        self, scope: Scope, notes: NotesScope, model: ModelProgram, *, automatic: bool
    ) -> None:
        self._scope, self._notes, self._model, self._automatic = scope, notes, model, automatic
        self._batch_bytes = min(excerpts.BATCH_BYTES, budget.daily_limits().bytes // 2)
        self._waiting: list[UnsentEntries] = []
        self._calls: list[ModelRequest] = []
        self._outcomes: list[ProposalOutcome] = []
        self._under_way = 0

    def rehearse(self) -> Distilled:
        """Work out the calls that today's budget allows. Nothing is sent or written."""
        self._gather(SentLedger(self._notes))
        room, calls = budget.bytes_left(), _calls_left(self._scope)
        while len(self._calls) < calls and (prepared := self._prepare(room)):
            room -= prepared.call.bytes
            self._count(prepared)
        return self._result()

    def perform(self, progress: Progress = None, most_calls: int | None = None) -> Distilled:
        """Hold the ledger's lock. The first call that fails ends the run."""
        sent = SentLedger(self._notes)
        self._gather(sent)
        sent.save()
        total = len(self._waiting)
        while len(self._calls) != most_calls and not pauses.is_paused(self._notes):
            if progress:
                progress(total - len(self._waiting), total)
            prepared = self._prepare(budget.bytes_left())
            if prepared is None:
                break
            try:
                self._send(prepared, sent)
            except budget.NotNow:
                break
            except ReviewerFailed as error:
                self._calls.append(prepared.call)  # the budget has counted it
                return self._result(str(error.message))
            self._count(prepared)
        return self._result()

    def _gather(self, sent: SentLedger) -> None:
        """Find the excerpts. The oldest come first, so that a later rule meets the earlier one."""
        used_up = set()
        if self._automatic:
            used_up = budget.sent_inputs(self._scope)
        for key, sizes in sent.changed().items():
            if not self._is_finished(key, sizes):
                self._under_way += 1
                continue
            counts = sent.counts(sizes)
            found = excerpts.of_conversation(self._notes, counts, sizes, self._batch_bytes)
            if not found:
                sent.note({}, sizes)
            elif found[0].name not in used_up:
                self._waiting += found
        self._waiting.sort(key=lambda excerpt: excerpt.updated)

    def _is_finished(self, key: str, sizes: ledger.Numbers) -> bool:
        if self._automatic:
            return finished.is_idle(self._notes, key, sizes)
        return not following.is_under_way(self._notes, key)

    def _prepare(self, room: int) -> _Prepared | None:
        """Return the next request, made smaller if need be. None if there is none that fits."""
        batch = self._next_batch()
        while batch:
            similar = Known(self._scope, self._notes).similar_to(batch)
            prepared = _Prepared(batch, similar, request.text_of(batch, similar))
            if prepared.call.bytes <= room:
                return prepared
            batch = batch[: len(batch) // 2]
        return None

    def _next_batch(self) -> list[UnsentEntries]:
        """Leave out a conversation that was forgotten or purged while earlier calls ran."""
        while True:
            batch = excerpts.next_batch(self._waiting, self._batch_bytes)
            erased = {one.id for one in batch} - self._sources(batch).keys()
            if not erased:
                return batch
            self._leave_out(erased)

    def _sources(self, batch: list[UnsentEntries]) -> dict[str, NotedConversation]:
        sources = {}
        for excerpt in batch:
            if entries := excerpts.present_entries(self._notes, excerpt):
                sources[excerpt.id] = NotedConversation(excerpt.tool, entries)
        return sources

    def _leave_out(self, conversations: set[str]) -> None:
        self._waiting = [one for one in self._waiting if one.id not in conversations]

    def _send(self, prepared: _Prepared, sent: SentLedger) -> None:
        call, model = prepared.call, self._model
        entry = budget.Request(
            task=request.TASK,
            program=model.name,
            size=call.bytes,
            inputs=[excerpt.name for excerpt in prepared.batch],
            conversations=call.conversations,
            seconds=model.seconds,
        )
        with budget.spending(self._scope, entry, automatic=self._automatic):
            given = answer.read(model.ask(prepared.text), call.conversations)
            sources = self._sources(prepared.batch)
            self._keep(given, sources, prepared.similar)
            for excerpt in prepared.batch:
                if excerpt.id in sources:
                    sent.note(excerpt.end, excerpt.sizes if excerpt.is_last else {})
            sent.save()
        self._leave_out(set(call.conversations) - sources.keys())

    def _keep(
        self, given: answer.Answer, sources: dict[str, NotedConversation], shown: list[Record]
    ) -> None:
        doubt = None
        if self._model.keeps_tools:
            doubt = f"{self._model.name} cannot be run without its tools"
        keeper = ProposalKeeper(self._scope, self._notes, sources, shown, doubt)
        candidates = [one for one in given.candidates if one.conversation in sources]
        self._outcomes += keeper.keep_all(candidates)
        self._outcomes += [
            ProposalOutcome("", REFUSED, reason="malformed or too many")
        ] * given.unusable

    def _count(self, prepared: _Prepared) -> None:
        self._calls.append(prepared.call)
        done = {excerpt.name for excerpt in prepared.batch}
        self._waiting = [one for one in self._waiting if one.name not in done]

    def _result(self, problem: str | None = None) -> Distilled:
        return Distilled(
            conversations=len({one for call in self._calls for one in call.conversations}),
            calls=self._calls,
            records=self._outcomes,
            left_over=len({excerpt.id for excerpt in self._waiting}),
            under_way=self._under_way,
            keeps_tools=self._model.keeps_tools,
            problem=problem,
        )
