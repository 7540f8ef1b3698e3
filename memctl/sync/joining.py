"""What a path is to hold once two machines' pasts of it meet.

Nothing here depends on which side asks, so two machines that join the same pasts make the same
revision and the same proposal.
"""

from __future__ import annotations

from typing import NamedTuple

from memctl import guards
from memctl.core.proposals import Author, Proposal, Proposed
from memctl.core.state import State
from memctl.model import times
from memctl.model.document import Document
from memctl.model.merge import both_ways
from memctl.model.revision import OUTSIDE, Revision, digest
from memctl.sync.sides import Copy

SYNC = "sync"


class Outcome(NamedTuple):
    path: str
    text: str | None
    made: Revision | None = None  # the revision that joins the two
    held: Proposal | None = None  # the side that lost a clash


def settle(one: Copy, other: Copy, under_review: bool) -> Outcome:
    """A side that has seen the other's newest revision has accounted for it."""
    ahead = [
        copy
        for copy, rest in ((one, other), (other, one))
        if copy.revisions and (not rest.revisions or rest.revisions[0].version in copy.versions)
    ]
    if ahead:
        kept = max(ahead, key=lambda copy: (copy.revisions[0].number, copy.revisions[0].version))
        return Outcome(kept.past.path, kept.text)
    if one.text is None and other.text is None:
        return Outcome(one.past.path, None)

    def rank(copy: Copy) -> tuple[object, ...]:
        head, is_sound = copy.revisions[0], bool(copy.state and not copy.state.fault)
        is_trusted = is_sound and not (under_review and head.op == OUTSIDE)
        return copy.text is not None, is_trusted, times.parse_time(head.time), head.version

    loser, winner = sorted((one, other), key=rank)
    if loser.text is None:
        return _deleted_and_edited(loser, winner)
    return _both_edited(winner, loser, under_review)


def follow_move(gone: Copy, edited: Copy, arrived: Copy) -> tuple[Outcome, Outcome] | None:
    """Carry an edit to where the other side has moved the record: the old path, and the new."""
    departure, base = gone.revisions[0], _document(_base(gone, edited))
    changed, moved = _document(edited.state), _document(arrived.state)
    if not (base and changed and moved and arrived.revisions[0].record == departure.record):
        return None
    merged, clashing = both_ways(base, changed, moved)
    if clashing or guards.judge_record(arrived.past.path, merged):
        return None
    step = max(copy.revisions[0].step for copy in (gone, edited, arrived)) + 1
    return _joined(gone, edited, None, step), _joined(arrived, edited, merged, step)


def _deleted_and_edited(gone: Copy, edited: Copy) -> Outcome:
    base, now = _base(gone, edited), _document(edited.state)
    if (then := _document(base)) and now and then.content == now.content:
        return _joined(gone, edited, None)
    outcome = _joined(edited, gone, now or edited.text)
    if base is None or base.stored is None or gone.revisions[0].erased:
        return outcome  # what was deleted there is not what stands here
    return _holding(outcome, gone, None, "deleted or moved it while it was being edited")


def _both_edited(winner: Copy, loser: Copy, under_review: bool) -> Outcome:
    later, earlier, base = _document(winner.state), _document(loser.state), _base(winner, loser)
    by_hand = under_review and OUTSIDE in (winner.revisions[0].op, loser.revisions[0].op)
    active: Document | str | None = later or winner.text
    waiting = loser.text
    if later and earlier:
        common = winner.versions & loser.versions
        apart = {r.op for r in winner.revisions + loser.revisions if r.version not in common}
        merged, lost = both_ways(None if by_hand else _document(base), later, earlier)
        if lost and not (base and base.stored) and apart <= {"append", "log", SYNC}:
            # Both meant to start the record.
            merged, lost = later.changed({}, f"{earlier.body}\n{later.body}"), None
        path = winner.past.path
        if not guards.judge_record(path, merged) or guards.judge_record(path, later):
            active, waiting = merged, lost.text if lost else None
    outcome = _joined(winner, loser, active)
    if by_hand and outcome.made and winner.revisions[0].op == OUTSIDE:  # so it is still held
        outcome = outcome._replace(made=outcome.made._replace(op=OUTSIDE))
    return _holding(outcome, loser, waiting, "changed the same lines") if waiting else outcome


def _base(one: Copy, other: Copy) -> State | None:
    versions = other.versions
    common = [revision for revision in one.revisions if revision.version in versions]
    newest = max(common, key=lambda revision: (revision.number, revision.version), default=None)
    return one.past.state(newest) if newest else None


def _document(state: State | None) -> Document | None:
    return state.document if state and not state.fault else None


def _joined(first: Copy, second: Copy, after: Document | str | None, step: int = 0) -> Outcome:
    heads = parent, merged = first.revisions[0], second.revisions[0]
    time = max(times.parse_time(head.time) for head in heads)
    content = after.content if isinstance(after, Document) else after
    version = digest(SYNC, first.past.path, parent.version, merged.version, content or "")[:16]
    if isinstance(after, Document):
        after = after.changed({"version": version, "updated": times.stamp(time)}).text
    made = Revision(
        first.past.path,
        version,
        max(revision.number for revision in first.revisions + second.revisions) + 1,
        parent.version,
        parent.record,
        step or max(parent.step, merged.step) + 1,
        SYNC,
        times.stamp(time, exact=True),
        parent.user,
        parent.agent,
        turn=max((head.turn for head in heads if head.turn is not None), default=None),
        digest=None if after is None else digest(after),
        moved=parent.moved if after is None else None,
        merges=merged.version,
    )
    return Outcome(first.past.path, after, made)


def _holding(outcome: Outcome, loser: Copy, text: str | None, what: str) -> Outcome:
    assert outcome.made
    head, version = loser.revisions[0], outcome.made.version
    author = Author(head.user, head.agent, head.run, head.reason, head.source)
    return outcome._replace(held=clash(outcome.path, version, text, author, head.time, what))


def clash(path: str, base: str, text: str | None, author: Author, time: str, what: str) -> Proposal:
    problem = f"a clash: {author.user or 'someone'} {what}, elsewhere"
    change = Proposed(path, base, text, SYNC)
    return Proposal(digest(path, base)[:12], "draft", problem, time, author, (change,))
