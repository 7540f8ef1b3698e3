"""What a path is to hold once two machines' pasts of it meet.

Nothing here depends on which side asks, so two machines that join the same pasts make the same
version and the same proposal.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from memctl import guards
from memctl.core.proposals import Author, Proposal, Proposed
from memctl.core.state import State
from memctl.exchange.sync.sides import Copy
from memctl.model import times
from memctl.model.document import Document
from memctl.model.merge import both_ways
from memctl.model.revision import OUTSIDE, SELF_NAMED, Revision, digest

SYNC = "sync"


class Outcome(NamedTuple):
    path: str
    text: str | None
    made: Revision | None = None  # the revision that joins the two
    held: Proposal | None = None  # the side that lost a clash
    second_fact: tuple[Revision, str] | None = None  # the side that moves to a path of its own


class Merger(NamedTuple):
    step: int  # of the revisions that it makes
    now: datetime
    under_review: bool
    is_free: Callable[[str], bool]  # whether a new record may take a path

    def settle(self, one: Copy, other: Copy) -> Outcome:
        """A side that has seen the other's newest revision has accounted for it."""
        ahead = [
            copy
            for copy, rest in ((one, other), (other, one))
            if copy.revisions and (not rest.revisions or rest.head.version in copy.versions)
        ]
        if ahead:
            kept = max(ahead, key=lambda copy: (copy.head.number, copy.head.version))
            return Outcome(kept.past.path, kept.text)
        if one.text is None and other.text is None:
            return Outcome(one.past.path, None)
        loser, winner = sorted((one, other), key=self._rank)
        if loser.text is None:
            return self._deleted_and_edited(loser, winner)
        return self._two_facts(winner, loser) or self._both_edited(winner, loser)

    def _two_facts(self, winner: Copy, loser: Copy) -> Outcome | None:
        """Where memctl chose one path for two different facts, one of them gets another."""
        staying, leaving = winner, loser
        if leaving.revisions[-1].op not in SELF_NAMED:
            staying, leaving = loser, winner
        first, second = _document(staying.state), _document(leaving.state)
        if not (first and second) or staying.versions & leaving.versions:
            return None
        if leaving.revisions[-1].op not in SELF_NAMED or self._is_unreviewed(leaving):
            return None
        path = second_path(leaving.past.path, leaving.head.version)
        if first.body.split() == second.body.split() or not self.is_free(path):
            return None
        head = leaving.head
        version = digest(SYNC, path, head.version)[:16]
        text = second.changed({"version": version}).text
        record = digest(path, version)[:16]
        # It keeps the time and the author of the fact, and the op that tells how it was named.
        revision = Revision(path, version, 1, None, record, self.step, leaving.revisions[-1].op)
        revision = revision._replace(
            **{key: getattr(head, key) for key in ("time", *Author._fields)}, digest=digest(text)
        )
        outcome = self._joined(staying, leaving, first)
        return outcome._replace(second_fact=(revision.keeping(text), text))

    def follow_move(self, gone: Copy, edited: Copy, arrived: Copy) -> list[Outcome]:
        """Carry an edit to where the other side moved the record: the old path, and the new."""
        base, changed, moved = map(_document, (_base(gone, edited), edited.state, arrived.state))
        if not (base and changed and moved and arrived.head.record == gone.head.record):
            return []
        merged, clashing = both_ways(base, changed, moved)
        if (
            clashing
            or self._is_unreviewed(edited)
            or guards.judge_record(arrived.past.path, merged)
        ):
            return []
        return [self._joined(gone, edited, None), self._joined(arrived, edited, merged)]

    def _is_unreviewed(self, copy: Copy) -> bool:
        return self.under_review and copy.head.op == OUTSIDE

    def _rank(self, copy: Copy) -> tuple[object, ...]:
        is_trusted = bool(_document(copy.state)) and not self._is_unreviewed(copy)
        return (
            copy.text is not None,
            is_trusted,
            times.parse_time(copy.head.time),
            copy.head.version,
        )

    def _deleted_and_edited(self, gone: Copy, edited: Copy) -> Outcome:
        base, now = _base(gone, edited), _document(edited.state)
        if (then := _document(base)) and now and then.content == now.content:
            return self._joined(gone, edited, None)
        outcome = self._joined(edited, gone, now or edited.text)
        if base is None or base.file is None or gone.head.erased:
            return outcome  # what was deleted there is not what stands here
        return _holding(outcome, gone.head, None)

    def _both_edited(self, winner: Copy, loser: Copy) -> Outcome:
        later, earlier, base = _document(winner.state), _document(loser.state), _base(winner, loser)
        active: Document | str | None = later or winner.text
        waiting: Document | str | None = earlier or loser.text
        if later and earlier:
            common = winner.versions & loser.versions
            apart = {r.op for r in winner.revisions + loser.revisions if r.version not in common}
            start = None if self._is_unreviewed(loser) else _document(base)
            merged, lost = both_ways(start, later, earlier)
            if lost and not (base and base.file) and apart <= {"append", "log", SYNC}:
                # Both meant to start the record.
                merged, lost = later.changed({}, f"{earlier.body}\n{later.body}"), None
            path = winner.past.path
            if not guards.judge_record(path, merged) or guards.judge_record(path, later):
                active, waiting = merged, lost
        outcome = self._joined(winner, loser, active)
        return _holding(outcome, loser.head, waiting) if waiting else outcome

    def _joined(self, first: Copy, second: Copy, after: Document | str | None) -> Outcome:
        heads = parent, merged = first.head, second.head
        content = after.content if isinstance(after, Document) else after
        version = digest(SYNC, first.past.path, parent.version, merged.version, content or "")[:16]
        text = _stamped(after, version, max(times.parse_time(head.time) for head in heads))
        made = Revision(
            first.past.path,
            version,
            max(revision.number for revision in first.revisions + second.revisions) + 1,
            parent.version,
            parent.record,
            self.step,
            OUTSIDE if self._is_unreviewed(first) else SYNC,  # so that it is still held
            times.iso(self.now, exact=True),
            parent.user,
            parent.agent,
            turn=max((head.turn for head in heads if head.turn is not None), default=None),
            digest=None if text is None else digest(text),
            moved=parent.moved if text is None else None,
            merges=merged.version,
        )
        return Outcome(first.past.path, text, made)


def second_path(path: str, version: str) -> str:
    """The path for a remembered fact whose own path another machine gave to another fact."""
    return f"{path[:-3]}-{version[:6]}.md"


def clash(path: str, base: str, loser: Revision, after: Document | str | None) -> Proposal:
    """The change that would let `loser` win after all."""
    time = times.parse_time(loser.time)
    what = "deleted or moved it" if after is None else "changed the same lines"
    problem = f"lost a clash: {loser.actor} {what} at {times.iso(time)}"
    author = Author(loser.user, loser.agent, loser.run, loser.reason, loser.source)
    change = Proposed(path, base, _stamped(after, loser.version, time), SYNC)
    return Proposal(digest(path, base)[:12], "draft", problem, loser.time, author, (change,))


def _holding(outcome: Outcome, loser: Revision, after: Document | str | None) -> Outcome:
    assert outcome.made
    return outcome._replace(held=clash(outcome.path, outcome.made.version, loser, after))


def _stamped(after: Document | str | None, version: str, time: datetime) -> str | None:
    """A broken text stays as it is."""
    stamps = {"version": version, "updated": times.iso(time)}
    return after.changed(stamps).text if isinstance(after, Document) else after


def _base(one: Copy, other: Copy) -> State | None:
    versions = other.versions
    common = [revision for revision in one.revisions if revision.version in versions]
    newest = max(common, key=lambda revision: (revision.number, revision.version), default=None)
    return one.past.state(newest) if newest else None


def _document(state: State | None) -> Document | None:
    return state.document if state and not state.fault else None
