"""Decide what a path holds once the histories of two machines meet.

Nothing here depends on which side asks, so two machines that merge the same histories make the
same version and the same proposal.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from memctl import guards
from memctl.core.proposals import Author, Proposal, Proposed
from memctl.core.state import State
from memctl.exchange.sync.sides import PathHistory
from memctl.model import times
from memctl.model.document import Document
from memctl.model.merge import both_ways
from memctl.model.revision import OUTSIDE, SELF_NAMED, Revision, digest

SYNC = "sync"  # the op of a revision that merges two

Content = Document | str | None  # a sound record, the text of a broken one, or no record


class SecondFact(NamedTuple):
    """A fact that gets a path of its own, because another fact has the one it had."""

    revision: Revision
    text: str


class Merged(NamedTuple):
    """What both sides will have at a path."""

    path: str
    text: str | None
    revision: Revision | None = None  # a new one, where each side had changes of its own
    held: Proposal | None = None  # the text that lost a clash
    second_fact: SecondFact | None = None


def _links_as_they_are(state: State, path: str, is_base: bool) -> Document | None:
    return state.document


class Merger(NamedTuple):
    """Merges the two histories of a path. The side that ranks higher is called the winner."""

    step: int  # of the revisions that it makes
    now: datetime
    under_review: bool
    is_free: Callable[[str], bool]  # whether a new record may take a path
    # Returns a state's text with its links as they must be at a path. The last argument tells
    # whether the state is the base of a merge. Links change only where records were moved apart.
    mended: Callable[[State, str, bool], Document | None] = _links_as_they_are

    def merge(self, one: PathHistory, other: PathHistory) -> Merged:
        """Return what the path is to hold. The order of the two sides does not matter."""
        if ahead := _side_ahead(one, other):
            return Merged(ahead.path, ahead.text)
        if one.text is None and other.text is None:
            return Merged(one.path, None)
        loser, winner = sorted((one, other), key=self._rank)
        if loser.text is None:
            return self._deleted_and_edited(loser, winner)
        return self._two_facts(winner, loser) or self._both_edited(winner, loser)

    def join(
        self, staying: PathHistory, opposite: PathHistory, leaving: PathHistory, base: State | None
    ) -> Merged:
        """Merge the two copies of a moved record, at the path of `staying`.

        `opposite` is what the other side has had at that path.
        """
        loser, winner = sorted((staying, leaving), key=self._rank)
        active, waiting = self._active_and_waiting(winner, loser, base, staying.path)
        merged = _numbered_after(self._with_revision(staying, leaving, active), opposite)
        if waiting:
            return _holding(merged, loser.head, waiting)
        return merged

    def departure(self, leaving: PathHistory, opposite: PathHistory, to: str) -> Merged:
        """Return the removal of a record whose text goes to the path `to`."""
        merged = self._with_revision(leaving, opposite, None)
        assert merged.revision
        return merged._replace(revision=merged.revision._replace(op=SYNC, moved=to))

    def relinked(self, one: PathHistory, other: PathHistory) -> Merged:
        """Merge, and mend the links even of a text that only one side has changed."""
        ahead = _side_ahead(one, other)
        if ahead is None or ahead.state is None or ahead.state.fault or ahead.state.objection:
            return self.merge(one, other)
        mended = self.mended(ahead.state, ahead.path, False)
        if mended is ahead.state.document:
            return Merged(ahead.path, ahead.text)
        return self._with_revision(ahead, ahead._replace(revisions=[]), mended)

    def _text_at(self, path: str, state: State | None, is_base: bool = False) -> Document | None:
        """Return the state's text as it would read at `path`, unless it is gone or broken."""
        if state is None or state.fault:
            return None
        return self.mended(state, path, is_base)

    def _is_unreviewed(self, side: PathHistory) -> bool:
        """Tell whether the side's newest revision is a hand edit that still waits for review."""
        return self.under_review and side.head.op == OUTSIDE

    def _rank(self, side: PathHistory) -> tuple[bool, bool, datetime, str]:
        """A text wins over a deletion, a trusted text over another, and then the later one."""
        has_text = side.text is not None
        is_trusted = _document(side.state) is not None and not self._is_unreviewed(side)
        return has_text, is_trusted, times.parse_time(side.head.time), side.head.version

    def _deleted_and_edited(self, gone: PathHistory, edited: PathHistory) -> Merged:
        """The edit stands, and the deletion waits in review."""
        base = _base(gone, edited)
        before, after = _document(base), _document(edited.state)
        if before and after and before.content == after.content:
            return self._with_revision(gone, edited, None)  # the edit changed nothing
        merged = self._with_revision(edited, gone, after or edited.text)
        if base is None or base.file is None or gone.head.erased:
            return merged  # what was deleted there is not what stands here
        return _holding(merged, gone.head, None)

    def _two_facts(self, winner: PathHistory, loser: PathHistory) -> Merged | None:
        """Where memctl chose one path for two different facts, give one of them another."""
        if _is_self_named(loser):
            staying, leaving = winner, loser
        elif _is_self_named(winner):
            staying, leaving = loser, winner
        else:
            return None
        kept_fact, moved_fact = _document(staying.state), _document(leaving.state)
        if kept_fact is None or moved_fact is None:
            return None
        if staying.versions & leaving.versions or self._is_unreviewed(leaving):
            return None
        path = second_path(leaving.path, leaving.head.version)
        if kept_fact.body.split() == moved_fact.body.split() or not self.is_free(path):
            return None
        merged = self._with_revision(staying, leaving, kept_fact)
        return merged._replace(second_fact=self._at_new_path(leaving, moved_fact, path))

    def _at_new_path(self, side: PathHistory, fact: Document, path: str) -> SecondFact:
        """Start a record at `path`. It keeps its time, its author and the op that named it."""
        head = side.head
        version = digest(SYNC, path, head.version)[:16]
        text = fact.changed({"version": version}).text
        revision = Revision(
            path=path,
            version=version,
            number=1,
            record=digest(path, version)[:16],
            step=self.step,
            op=side.oldest.op,
            time=head.time,
            user=head.user,
            agent=head.agent,
            run=head.run,
            tool=head.tool,
            reason=head.reason,
            source=head.source,
            turn=head.turn,
            digest=digest(text),
        )
        return SecondFact(revision.keeping(text), text)

    def _both_edited(self, winner: PathHistory, loser: PathHistory) -> Merged:
        base = _base(winner, loser)
        active, waiting = self._active_and_waiting(winner, loser, base, winner.path)
        merged = self._with_revision(winner, loser, active)
        if waiting:
            return _holding(merged, loser.head, waiting)
        return merged

    def _active_and_waiting(
        self, winner: PathHistory, loser: PathHistory, base: State | None, path: str
    ) -> tuple[Content, Content]:
        """Merge two edits by lines. Returns the text that stands, and any that waits in review."""
        later, earlier = self._text_at(path, winner.state), self._text_at(path, loser.state)
        if later is None or earlier is None:
            return later or winner.text, earlier or loser.text
        start = self._text_at(path, base, is_base=True)
        if self._is_unreviewed(loser):
            start = None  # so that none of its lines is merged in unseen
        merged, lost = both_ways(start, later, earlier)
        if lost and _both_started_by_appending(winner, loser, base):
            merged, lost = later.changed({}, f"{earlier.body}\n{later.body}"), None
        if guards.judge_record(path, merged) and not guards.judge_record(path, later):
            return later, earlier  # the guards would withhold the merged text
        return merged, lost

    def _with_revision(self, first: PathHistory, second: PathHistory, content: Content) -> Merged:
        """Return `content` at the path of `first`, in a new revision that follows both heads.

        `second` may have no revisions.
        """
        parent = first.head
        other = parent
        if second.revisions:
            other = second.head
        version = digest(SYNC, first.path, parent.version, other.version, _unstamped(content))[:16]
        updated = max(times.parse_time(parent.time), times.parse_time(other.time))
        text = _stamped(content, version, updated)
        op = SYNC
        if self._is_unreviewed(first):
            op = OUTSIDE  # so that it still waits for review
        revision = Revision(
            path=first.path,
            version=version,
            number=max(revision.number for revision in first.revisions + second.revisions) + 1,
            parent=parent.version,
            merges=None if other is parent else other.version,
            record=parent.record,
            step=self.step,
            op=op,
            time=times.iso(self.now, exact=True),
            user=parent.user,
            agent=parent.agent,
            turn=max((one.turn for one in (parent, other) if one.turn is not None), default=None),
        )
        if text is None:
            return Merged(first.path, None, revision._replace(moved=parent.moved))
        return Merged(first.path, text, revision._replace(digest=digest(text)))


def second_path(path: str, version: str) -> str:
    """Return the path for a remembered fact whose own path went to another fact."""
    return f"{path[:-3]}-{version[:6]}.md"


def clash(path: str, base: str, loser: Revision, content: Content) -> Proposal:
    """Return the proposal whose approval would let `loser` win after all."""
    time = times.parse_time(loser.time)
    what = "changed the same lines"
    if content is None:
        what = "deleted or moved it"
    return Proposal(
        id=digest(path, base)[:12],
        status="draft",
        problem=f"lost a clash: {loser.actor} {what} at {times.iso(time)}",
        time=loser.time,
        author=Author(
            loser.user, loser.agent, loser.run, loser.reason, loser.source, tool=loser.tool
        ),
        changes=(Proposed(path, base, _stamped(content, loser.version, time), SYNC),),
    )


def _numbered_after(merged: Merged, history: PathHistory) -> Merged:
    """Number the new revision above all in `history`, so that it counts as the newest."""
    assert merged.revision
    number = max([merged.revision.number, *(one.number + 1 for one in history.revisions)])
    return merged._replace(revision=merged.revision._replace(number=number))


def _holding(merged: Merged, loser: Revision, content: Content) -> Merged:
    """Add a proposal with the content that lost, so that a person can still choose it."""
    assert merged.revision
    return merged._replace(held=clash(merged.path, merged.revision.version, loser, content))


def _side_ahead(one: PathHistory, other: PathHistory) -> PathHistory | None:
    """Return the side that has seen the other's newest revision, and so has accounted for it."""
    ahead = []
    for side, rest in ((one, other), (other, one)):
        if side.revisions and (not rest.revisions or rest.head.version in side.versions):
            ahead.append(side)
    return max(ahead, key=lambda side: (side.head.number, side.head.version), default=None)


def _is_self_named(side: PathHistory) -> bool:
    """Tell whether memctl made the record's path from its text."""
    return side.oldest.op in SELF_NAMED


def _both_started_by_appending(one: PathHistory, other: PathHistory, base: State | None) -> bool:
    """Tell whether each side made the record with appends. Then neither meant to replace a line."""
    if base and base.file:
        return False
    common = one.versions & other.versions
    apart = [rev for rev in one.revisions + other.revisions if rev.version not in common]
    return all(revision.op in ("append", "log", SYNC) for revision in apart)


def _unstamped(content: Content) -> str:
    """Return the text without its `version` and `updated` keys."""
    if isinstance(content, Document):
        return content.content
    return content or ""


def _stamped(content: Content, version: str, time: datetime) -> str | None:
    """Return the text with a new stamp. A broken text stays as it is."""
    if isinstance(content, Document):
        return content.changed({"version": version, "updated": times.iso(time)}).text
    return content


def _base(one: PathHistory, other: PathHistory) -> State | None:
    """Return the newest state that both sides have had."""
    versions = other.versions
    common = [revision for revision in one.revisions if revision.version in versions]
    if not common:
        return None
    return one.past.state(max(common, key=lambda revision: (revision.number, revision.version)))


def _document(state: State | None) -> Document | None:
    """Return the state's document, unless the record is gone or broken."""
    if state is None or state.fault:
        return None
    return state.document
