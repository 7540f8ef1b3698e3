"""How all places have been used in the last days. Each text that leaves here is screened."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from memctl.api.owner.places import Places
from memctl.core.conversations import notes_scope
from memctl.curation import budget
from memctl.curation.outcomes import ReviewOutcome
from memctl.curation.use import RecentUse, Sitting, last_days
from memctl.guards import screened
from memctl.index.usage import LoggedDelivery
from memctl.learning import census
from memctl.model.record import Record
from memctl.model.revision import path_key

_MOST_DECISIONS = 20  # that are shown of one review


class RecentDelivery(NamedTuple):
    time: str
    trigger: str
    conversation: str | None
    record: Record | None  # None if it is no longer active
    is_notes: bool  # it was the notes of an earlier conversation


class Decided(NamedTuple):
    action: str
    by: str
    reason: str
    record: Record | None
    waiting_id: str | None  # where the decision was to leave it


class Logged(NamedTuple):
    time: str
    place: str
    kind: str
    outcome: str
    decisions: list[Decided]
    more: int  # decisions that are left out


class ModelCall(NamedTuple):
    time: str
    place: str
    program: str
    task: str
    size: int
    drafts: int
    conversations: list[str]
    outcome: str


class Activity:
    """A method that takes `skip` and `most` returns that stretch, and the number of all."""

    def __init__(self, places: Places, days: int) -> None:
        self._places = places
        self.dates = last_days(days)
        self._uses = {
            place.key: RecentUse(
                places.index(place.key), places.revisions(place.key), self.dates[0]
            )
            for place in places
        }

    def writes(self) -> dict[str, int]:
        counts = sum((use.writes_by_day() for use in self._uses.values()), Counter[str]())
        return {date: counts[date] for date in self.dates}

    def deliveries(self) -> dict[str, int]:
        counts = Counter(one.time[:10] for use in self._uses.values() for one in use.deliveries)
        return {date: counts[date] for date in self.dates}

    def share(self) -> census.Share:
        return census.share(notes_scope(self._places.caller), list(self._uses.values()))

    def delivered(self, day: str, skip: int, most: int) -> tuple[list[RecentDelivery], int]:
        """List the deliveries of one day, or of all if `day` is empty, newest first."""
        found = [
            (one, key)
            for key, use in self._uses.items()
            for one in use.deliveries
            if one.time.startswith(day)
        ]
        found.sort(key=lambda pair: pair[0].time, reverse=True)
        parts = notes_scope(self._places.caller).storage.parts()
        notes = {path_key(part.path) for part in parts}
        return [self._given(*pair, notes) for pair in found[skip : skip + most]], len(found)

    def most_read(self, skip: int, most: int) -> tuple[list[tuple[Record, int]], int]:
        found = [
            (-reads, path, key)
            for key, use in self._uses.items()
            for path, reads in use.reads_by_path.items()
            if reads
        ]
        shown = sorted(found)[skip : skip + most]
        pairs = [(self._record(key, path), -negative) for negative, path, key in shown]
        return [(record, reads) for record, reads in pairs if record], len(found)

    def never_read(self, skip: int, most: int) -> tuple[list[Record], int]:
        found = [
            (key, path)
            for key, use in self._uses.items()
            for path, reads in use.reads_by_path.items()
            if not reads
        ]
        records = [self._record(*pair) for pair in found[skip : skip + most]]
        return list(filter(None, records)), len(found)

    def log(self, skip: int, most: int) -> tuple[list[Logged], int]:
        found = [(one, key) for key, use in self._uses.items() for one in reversed(use.sittings())]
        found.sort(key=lambda pair: pair[0].time, reverse=True)
        return [self._logged(*pair) for pair in found[skip : skip + most]], len(found)

    def sent(self, skip: int, most: int) -> tuple[list[ModelCall], int]:
        found = [(call, key) for key, use in self._uses.items() for call in use.sent()]
        found.sort(key=lambda pair: pair[0].time, reverse=True)
        return [_call(*pair) for pair in found[skip : skip + most]], len(found)

    def budget(self) -> dict[str, int]:
        return budget.today()

    def _given(self, delivery: LoggedDelivery, place: str, notes: set[str]) -> RecentDelivery:
        record = self._record(place, self._uses[place].active.get(delivery.key))
        time, conversation = _safe(delivery.time), screened(delivery.conversation)
        return RecentDelivery(time, delivery.trigger, conversation, record, delivery.key in notes)

    def _logged(self, sitting: Sitting, place: str) -> Logged:
        shown = [self._decided(one, place) for one in sitting.decisions[:_MOST_DECISIONS]]
        more = len(sitting.decisions) - len(shown)
        return Logged(_safe(sitting.time), place, sitting.kind, _safe(sitting.outcome), shown, more)

    def _decided(self, outcome: ReviewOutcome, place: str) -> Decided:
        record = self._record(place, self._uses[place].path_of(outcome.key))
        waiting_id = None
        if outcome.action == "leave":
            waiting_id = screened(outcome.id)
        action, by, reason = map(_safe, (outcome.action, outcome.by, outcome.reason))
        return Decided(action, by, reason, record, waiting_id)

    def _record(self, place: str, path: str | None) -> Record | None:
        """Return the record at a path, if its text may be shown."""
        if path is None:
            return None
        found = self._places.index(place).records_at([path])
        return next((record for record in found if record.body is not None), None)


def _call(call: budget.Sent, place: str) -> ModelCall:
    request = call.request
    return ModelCall(
        time=call.time,
        place=place,
        program=_safe(request.program),
        task=_safe(request.task),
        size=request.size,
        drafts=len(request.drafts),
        conversations=list(map(_safe, request.conversations)),
        outcome=_safe(call.state),
    )


def _safe(text: str) -> str:
    return screened(text) or ""
