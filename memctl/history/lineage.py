"""Read a record's history from its newest end, and only as far back as is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from memctl.core.past import Past, Pasts
from memctl.core.state import State
from memctl.history import changes
from memctl.history.log import LogEntry, entry
from memctl.model.revision import Revision


class ChainedRevision(NamedTuple):
    """One revision, with what is needed to read it without those before it."""

    revision: Revision
    later_body: str  # a later body in the same run of appends, which starts with this one's


class RevisionWithTexts(NamedTuple):
    """A revision with the texts on both sides of it. Neither has its stamps, or anything held."""

    entry: LogEntry
    before: changes.ShownText
    after: changes.ShownText
    is_lost: bool  # history no longer has its text


class BlamedLines(NamedTuple):
    """Lines in a row that come from one revision."""

    text: str
    entry: LogEntry
    may_be_older: bool  # the search ended at this revision


def links_back(now: State) -> Iterator[ChainedRevision]:
    """Yield the record's revisions, newest first, through the moves that memctl made."""
    whole = {}
    if now.file:
        whole[now.version] = now.file.text
    later_body = ""
    for revision in _revisions_back(now):
        text = whole.pop(revision.version, None)
        if text is not None and revision.splice:
            later_body = text[revision.splice[0] :]
        if revision.parent_text:
            whole[revision.parent] = revision.parent_text
        yield ChainedRevision(revision, later_body)


def _revisions_back(now: State) -> Iterator[Revision]:
    storage = now.scope.storage
    if now.edited:
        yield now.as_revision(storage.clock())
    if now.head is None:
        return
    revision: Revision | None = now.head
    earlier: Iterator[Revision] = (one for one in storage.history(now.path) if one != now.head)
    while revision:
        yield revision
        if revision.moved and revision.digest:
            earlier = _before_move(now, revision)
        revision = next(earlier, None)


def _before_move(now: State, arrival: Revision) -> Iterator[Revision]:
    for revision in now.scope.storage.history(arrival.moved):
        if revision.step < arrival.step:
            yield revision


def state_of(now: State, link: ChainedRevision) -> State:
    revision, scope = link.revision, now.scope
    if revision.version == now.version:
        return now
    if revision.digest is None:
        return State.of(scope, revision, None)
    text = scope.storage.text(revision)
    if text is not None and revision.splice:
        at, start, end = revision.splice
        text = text[:at] + link.later_body[: end - start] + text[at:]
    if text is None or not revision.is_whole(text):
        return Past(scope, revision.path).state(revision)
    return State.of(scope, revision, text)


def at_version(now: State, version: str) -> State:
    for link in links_back(now):
        if link.revision.version == version:
            return state_of(now, link)
    pasts = Pasts(now.scope)
    return pasts.state(pasts.find(now.path, version))


def last_served(now: State) -> State | None:
    """Return the newest state whose text may be shown, unless an erasure came after it."""
    for link in links_back(now):
        if link.revision.erased:
            return None
        state = state_of(now, link)
        if state.record.body is not None:
            return state
    return None


def steps(now: State, skip: int, most: int) -> tuple[list[RevisionWithTexts], bool]:
    """Return one page of the history, and whether there is an older one."""
    links = list(islice(links_back(now), skip, skip + most + 1))
    states = [state_of(now, link) for link in links]
    texts = [*map(changes.shown, states), changes.ShownText()]
    found = []
    for link, state, (after, before) in zip(links[:most], states, pairwise(texts), strict=False):
        is_lost = bool(link.revision.digest) and state.file is None
        found.append(RevisionWithTexts(entry(link.revision), before, after, is_lost))
    return found, len(links) > most


def blame(now: State, most: int | None) -> list[BlamedLines]:
    """Trace the present lines through the newest `most` revisions, or through all."""
    remaining = links_back(now)
    links = list(islice(remaining, most))
    is_cut = next(remaining, None) is not None
    states = ((link.revision, state_of(now, link)) for link in reversed(links))
    lines = changes.trace(states, [link.revision for link in reversed(links)])
    blamed = []
    for revision, run in groupby(lines, key=lambda line: line.revision):
        text = "\n".join(line.text for line in run)
        may_be_older = is_cut and revision == links[-1].revision
        blamed.append(BlamedLines(text, entry(revision), may_be_older))
    return blamed
