"""Work out the commits after which both sides of a sync have the same records and history."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memctl import guards
from memctl.core import proposals
from memctl.core.state import State
from memctl.core.write import secret_error
from memctl.exchange import validation
from memctl.exchange.sync.merging import Merger, Outcome
from memctl.exchange.sync.sides import Copy, Side
from memctl.history import purge
from memctl.history.lingering import purged_versions
from memctl.history.log import UNNAMED
from memctl.model import times
from memctl.model.errors import MemctlError, StorageError
from memctl.model.revision import Revision, path_key


class Transfer(NamedTuple):
    action: str  # sent, received, merged, clash, purged, withheld or refused
    path: str
    id: str | None = None  # in `review`
    reason: str | None = None


class Exchange:
    def __init__(self, here: Side, there: Side, barred: Iterable[str]) -> None:
        """`barred` names the remote's refused files, whose paths are not taken for deleted."""
        self.sides = self.here, self.there = here, there
        self.effects: list[Transfer] = []
        self.paths = dict(sorted((there.paths | here.paths).items(), key=lambda item: item[1]))
        self._barred = tuple(f"{name}/" for name in barred)
        for place, path in self.paths.items():
            here.load(place, path)
            there.load(place, path)
        self.places = here.saved.keys() | there.saved.keys() | self.paths.keys()
        revisions = [r for side in self.sides for p in self.places for r in side.revisions(p)]
        pasts = [*here.pasts.values(), *there.pasts.values()]
        drafted_on = proposals.bases(here.scope) | proposals.bases(there.scope)
        self.purged = purged_versions(revisions, pasts, drafted_on)
        self._step = here.scope.storage.clock().including(revisions).step
        self._erase()

    def _erase(self) -> None:
        for place in self.places:
            lists = [{r.version: r for r in s.saved[place] if r.erased} for s in self.sides]
            tombstones = list((lists[0] | lists[1]).values())
            if sum(side.erase(place, self.purged, tombstones) for side in self.sides):
                self.report("purged", next((r.path for r in tombstones if r.path), UNNAMED))
        pasts = [past for past in self.here.pasts.values() if past.now.version in self.purged]
        self.here.notes |= dict.fromkeys(purge.offloaded(self.here.scope, pasts))

    def join(self, under_review: bool) -> None:
        merger = Merger(self._step + 1, times.now(), under_review, self._is_free)
        copies: dict[str, list[Copy]] = {}
        outcomes: dict[str, Outcome] = {}
        for place, path in self.paths.items():
            if f"{path}/".startswith(self._barred):
                continue
            try:
                pair = [side.copy(place, self.purged) for side in self.sides]
                outcomes[place] = self._vetted(pair, merger)
                copies[place] = pair
            except StorageError:
                raise
            except MemctlError as error:
                self.report("refused", path, reason=error.message)
        for place in [place for place, outcome in outcomes.items() if outcome.held]:
            outcomes |= _moved(merger, place, copies, outcomes)
        for place, outcome in outcomes.items():
            self._stage(place, copies[place], outcome)
            if outcome.second_fact:
                self._stage_new_record(*outcome.second_fact)

    def _is_free(self, path: str) -> bool:
        """Whether the path is valid, and has had no record on either side."""
        try:
            return path_key(self.here.scope.clean(path)) not in self.places
        except MemctlError:
            return False

    def _stage_new_record(self, revision: Revision, text: str) -> None:
        for side in self.sides:
            side.added.append((revision, text))
            side.expected[revision.path] = None
            side.records[revision.path] = text
        self.report("merged", revision.path, reason="another fact had the same path")

    def _vetted(self, pair: list[Copy], merger: Merger) -> Outcome:
        """A present text with a secret stays where it is. Earlier ones cross redacted."""
        for copy, other, end in zip(pair, pair[::-1], ("here", "on the remote"), strict=True):
            if not copy.revisions or copy.head.version in other.versions:
                continue
            for text in (copy.past.path, copy.text or ""):
                validation.require_text(text)
                if reason := validation.secret_in(self.here.scope, text):
                    raise secret_error(f"{end}, {reason}")
        outcome = merger.settle(pair[0], pair[1])
        for side, copy in zip(self.sides, pair, strict=True) if outcome.text is not None else ():
            side.require_room(copy.past, outcome.path)
        return outcome

    def _stage(self, place: str, pair: list[Copy], outcome: Outcome) -> None:
        path, text, made, held, _ = outcome
        changed = []
        for side, copy in zip(self.sides, pair, strict=True):
            side.added += side.lacking(place, pair) + ([(made, text or "")] if made else [])
            side.notes |= {held.note: held.serialise()} if held else {}
            changed.append(side.write(copy.past, path, text) and text != copy.text)
        if not held and (made or any(changed)):
            action = "merged" if made else "received" if changed[0] else "sent"
            self.report(action, path, reason=None if text is not None else "it is deleted or moved")
        if changed[0] and text and pair[1].state:
            arrived = State(self.here.scope, path, pair[1].state.file, None)
            if arrived.verdict:
                self.report("withheld", path, reason=arrived.verdict.reason)

    def report(
        self, action: str, path: str, id: str | None = None, reason: str | None = None
    ) -> None:
        self.effects.append(
            Transfer(action, guards.screened(path) or "", id, guards.screened(reason))
        )


def _moved(
    merger: Merger, place: str, copies: Mapping[str, list[Copy]], outcomes: Mapping[str, Outcome]
) -> dict[str, Outcome]:
    """New outcomes, if the clash at `place` is only that one side moved what the other edited."""
    for side, gone in enumerate(copies[place]):
        target = path_key(gone.head.moved or "")
        if gone.head.is_departure and target in outcomes:
            arrived, outcome = copies[target][side], outcomes[target]
            if not outcome.made and outcome.text == arrived.text:
                found = merger.follow_move(gone, copies[place][1 - side], arrived)
                return dict(zip((place, target), found, strict=False))
    return {}
