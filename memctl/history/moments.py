"""Records as they were at a time, at a turn or at a version."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from memctl.core.explain import missing
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.state import State, is_expired
from memctl.model import times
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.hints import Command, Message, see_help
from memctl.model.record import Record
from memctl.model.revision import Revision


class Moment:
    """A point in one scope's past. What is not given is the present."""

    def __init__(self, scope: Scope, as_of: str | datetime | None, turn: int | None) -> None:
        if turn is not None and turn < 0:
            raise InvalidArgument("a turn is zero or more", see_help("read"))
        self.scope, self.given_turn = scope, turn
        self.given_time = None
        if as_of is not None:
            _, self.given_time = times.parse_span(as_of, local=scope.limits.local_dates)

    def includes(self, revision: Revision) -> bool:
        if self.given_turn is not None and (revision.turn or 0) > self.given_turn:
            return False
        return self.given_time is None or times.parse_time(revision.time) <= self.given_time

    def newest(self, revisions: Iterable[Revision]) -> Revision | None:
        return next(filter(self.includes, revisions), None)

    @cached_property
    def turn(self) -> int:
        if self.given_turn is not None:
            return self.given_turn
        turns = (
            revision.turn or 0
            for revision in self.scope.storage.history()
            if self.includes(revision)
        )
        return max(turns, default=0)

    def record(self, state: State) -> Record:
        """Return the record with the status that it had at this moment."""
        record = state.record._replace(id=None)  # only the present can be reviewed
        turn = None
        if record.ttl and "turn" in record.ttl:
            turn = self.turn
        if is_expired(record, self.given_time or times.now(), turn):
            return record._replace(status="expired")
        return record

    def records(self) -> list[Record]:
        """Return all records of this moment, in order of path."""
        found = []
        for past in Pasts.whole(self.scope).loaded.values():
            revision = self.newest(past.revisions)
            if revision and (state := past.state(revision)).file:
                found.append(self.record(state))
        return sorted(found, key=lambda record: record.path)


def read(
    scope: Scope, path: str, version: str | None, as_of: str | datetime | None, turn: int | None
) -> Record:
    """Return a record at a version, or as it was at a time or a turn."""
    path = scope.clean(path)
    if version is not None and (as_of is not None or turn is not None):
        raise InvalidArgument("a version needs no time or turn", see_help("read"))
    moment = Moment(scope, as_of, turn)

    def look() -> Record:
        pasts = Pasts(scope)
        if version is None:
            revision = _revision_at(moment, pasts, path)
        else:
            revision = pasts.find(path, version)
        state = pasts.at(revision.path or path).state(revision)
        record = moment.record(state)
        if not state.file or (record.status == "expired" and version is None):
            raise missing(state)
        return state.with_text_of_copy(record)

    return scope.storage.view(look)


def _revision_at(moment: Moment, pasts: Pasts, path: str) -> Revision:
    """Before a record arrived at its path, it is found where it was then."""
    here = pasts.at(path).revisions
    if revision := moment.newest(here) or moment.newest(pasts.lineage(path)):
        return revision
    if not here:
        raise missing(State(pasts.scope, path, None, None))
    if here[-1].erased:
        raise missing(State(pasts.scope, path, None, here[-1]))
    hint = Message("run ", Command("log", path), " to see when it was written")
    raise NotFound(f"there was no record at {path} yet", hint)
