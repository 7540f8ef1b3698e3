"""Work out the two commits of a sync, for the records and the notes together."""

from __future__ import annotations

from collections.abc import Container
from functools import partial
from typing import NamedTuple

from memctl.core import proposals
from memctl.core.scope import Scope
from memctl.exchange import notes
from memctl.exchange.notes import Notes
from memctl.exchange.sync import last_sync, losses
from memctl.exchange.sync.gathering import Gathering
from memctl.exchange.sync.merging import SYNC
from memctl.exchange.sync.records import RecordExchange
from memctl.exchange.sync.report import ALSO, Transfer
from memctl.exchange.sync.sides import SyncSide
from memctl.exchange.sync.snapshot import Snapshot
from memctl.model.config import parse_scope_settings
from memctl.model.revision import path_key
from memctl.model.sidefiles import PROPOSALS, SETTINGS
from memctl.storage import Commit


class SyncPlan(NamedTuple):
    here: Commit
    there: Commit
    transfers: list[Transfer]
    remote_notes: Notes  # those that the remote has after the push
    side: SyncSide  # this machine's
    refused_places: set[str]
    open_places: set[str]  # those, and any others that the next sync must look at again
    refused_notes: set[str]  # on the remote


def remote_scope(scope: Scope, remote: Snapshot) -> Scope:
    """Return the scope as the remote's branch has it."""
    return Scope(scope.caller, scope.name, remote)


def plan(gathering: Gathering) -> SyncPlan:
    """Return the commits for both sides.

    A purge can reach any record, so every place is planned when one crosses.
    """
    exchange = _with_purges(gathering)
    has_purge = exchange.transfers or exchange.here.added or exchange.there.added
    if has_purge and gathering.widen():
        exchange = _with_purges(gathering)
    return _plan(gathering, exchange)


def _with_purges(gathering: Gathering) -> RecordExchange:
    """Read both sides, and start their commits with what either one has purged."""
    gathering.gather()
    others = gathering.other_paths()
    here, there = SyncSide(gathering.here, others), SyncSide(gathering.there, others)
    exchange = RecordExchange(here, there, gathering.survey.history)
    exchange.vanished = gathering.survey.vanished()
    exchange.erase_purged()
    return exchange


def _plan(gathering: Gathering, exchange: RecordExchange) -> SyncPlan:
    scope, remote = gathering.scope, gathering.remote
    here, there = exchange.here, exchange.there
    seen = last_sync.seen_notes(scope, remote.identity)
    # What the remote had before has passed the checks, if this machine's own note says so.
    has_passed = partial(last_sync.is_seen, {} if remote.changed is None else seen)
    ours, refused_here = notes.load(here.scope, has_passed)
    theirs, refused_there = notes.load(there.scope, has_passed)
    refused = remote.refused | refused_here | refused_there
    wanted = _merged_notes(gathering, seen, ours, theirs)
    for side, had in ((here, ours), (there, theirs)):
        for name in _proposals_for_purged_records(side, had, exchange.purged):
            wanted.pop(name, None)
    here.notes |= _changed_notes(ours, wanted, refused)
    there.notes |= _changed_notes(theirs, wanted, refused)

    settings = wanted.get(SETTINGS, "")
    if SETTINGS in refused:
        settings = ours.get(SETTINGS, "")
    exchange.merge(
        parse_scope_settings(settings, SETTINGS).review, remote.refused, gathering.put_off
    )

    _report_notes(exchange, here, "received")
    _report_notes(exchange, there, "sent")
    for name, error in refused.items():
        exchange.report("refused", name, reason=error.message)
    here.notes |= last_sync.update(scope, remote.identity, theirs)
    here.notes |= losses.spent_mark(scope, theirs, wanted)
    pushed = {name: text for name, text in (theirs | there.notes).items() if text is not None}
    return SyncPlan(
        here=here.planned_commit(),
        there=there.planned_commit(),
        transfers=exchange.transfers,
        remote_notes=pushed,
        side=here,
        refused_places=exchange.refused_places,
        open_places=exchange.refused_places | exchange.revived_places(),
        refused_notes=set(refused_there),
    )


def _merged_notes(gathering: Gathering, seen: Notes, ours: Notes, theirs: Notes) -> Notes:
    """Return the notes that both sides are to have. Any that vanished here are fetched again."""
    marked = gathering.survey
    # Without the note of `in_step`, all that shows of a loss is that nothing is left.
    is_empty_here = not (marked.note.time or marked.history or ours)
    has_lost_all = is_empty_here and any(gathering.there.saved.values())
    if has_lost_all or losses.has_lost_files(marked, seen):
        seen = losses.still_seen(seen, ours)
    return last_sync.merge_notes(seen, ours, theirs, gathering.scope.caller.warn)


def _proposals_for_purged_records(side: SyncSide, had: Notes, purged: set[str]) -> list[str]:
    """Return the proposals that a side made for a record before it heard of its purge."""
    newly_purged = {revision.place for revision, _ in side.added if revision.is_purge}
    if not (purged or newly_purged):
        return []
    found = []
    for name, text in had.items():
        if not name.startswith(PROPOSALS):
            continue
        changes = proposals.parse(side.scope, "", text).changes
        if any(one.base in purged or path_key(one.path) in newly_purged for one in changes):
            found.append(name)
    return found


def _changed_notes(had: Notes, wanted: Notes, refused: Container[str]) -> dict[str, str | None]:
    """Return the notes to write or remove on one side. A refused one stays as it is."""
    changes = {}
    for name in had.keys() | wanted.keys():
        if name not in refused and wanted.get(name) != had.get(name):
            changes[name] = wanted.get(name)
    return changes


def _report_notes(exchange: RecordExchange, side: SyncSide, action: str) -> None:
    """Report the notes that a side gets. So a clash is told on each machine that it reaches."""
    for name, text in side.notes.items():
        if text is None:
            if notes.is_copied(name):
                exchange.report(ALSO[action], name, reason="it is removed")
            continue
        proposal_id = name.rpartition("/")[2][:12]
        held = proposals.parse(side.scope, proposal_id, text)
        if held.changes and held.changes[0].op == SYNC:
            exchange.report("clash", held.changes[0].path, held.id, held.problem)
        elif notes.is_copied(name):
            exchange.report(action, name)
