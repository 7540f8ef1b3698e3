"""Add to a scope's activity the conversations that were held, and what came of them."""

from collections import Counter
from typing import Any

from memctl.core import proposals
from memctl.core.conversations import notes_scope
from memctl.core.scope import Scope
from memctl.curation import activity
from memctl.curation.use import RecentUse
from memctl.guards import screened
from memctl.index import overview, usage
from memctl.index.revisions import IndexedRevision
from memctl.learning import census, control
from memctl.model import conversations

Row = dict[str, Any]


def report(scope: Scope, days: int) -> dict[str, Any]:
    notes = notes_scope(scope.caller)
    noted = control.listing(notes)
    tally = _Tally(noted)
    with activity.looking_back(scope, days) as uses:
        found = activity.activity(uses, days, [path for one in noted for path in one.paths])
        for delivery in found["delivered"]:
            tally.add_delivery(delivery)
        tally.add_tools(scope)
        for use in uses:
            tally.add_writes(use)
        teachers = census.teachers(uses)
    dates = [day["date"] for day in found["days"]]
    rows = tally.rows_since(dates[0], teachers)
    return found | {"conversations": _summary(rows, dates)}


class _Tally:
    """Gathers a row for each conversation, from its notes, its deliveries and its writes."""

    def __init__(self, noted: list[control.ConversationSummary]) -> None:
        self._rows: dict[str, Row] = {}
        self._owners = {path: one.id for one in noted for path in one.paths}
        for one in noted:
            parts = filter(None, map(conversations.part_at, one.paths))
            for part in parts:
                self._row(one.id, part.day)
            self._rows[one.id] |= {"tool": one.tool or None, "turns": one.turns, "notes": one.paths}

    def _row(self, conversation: str, time: str = "") -> Row:
        """Return a conversation's row. It went on at `time`, if that is given."""
        blank: Row = {"id": screened(conversation), "tool": None, "dates": [], "turns": None}
        lists: Row = {"notes": [], "records": [], "drafts": [], "deliveries": 0, "recalled": 0}
        row = self._rows.setdefault(conversation, blank | lists)
        if time:
            row["dates"] = sorted({*row["dates"], time[:10]})
        return row

    def add_delivery(self, delivery: Row) -> None:
        if delivery["conversation"]:
            self._row(delivery["conversation"], delivery["time"])["deliveries"] += 1
        if owner := self._owners.get(delivery["path"]):
            self._row(owner)["recalled"] += 1

    def add_tools(self, scope: Scope) -> None:
        """A conversation without notes has its tool only in the log of deliveries."""
        for delivery in usage.deliveries(usage.events(scope.caller.storage, scope.name)):
            if row := self._rows.get(delivery.conversation or ""):
                row["tool"] = row["tool"] or screened(delivery.tool)

    def add_writes(self, use: RecentUse) -> None:
        scope = use.scope
        self._add_revisions(scope, use.revisions.of_all_runs())
        for path, conversation in overview.quoting(use.records):
            if conversation in self._rows:
                self._add_once(conversation, "records", _named(scope, path))
        for proposal in proposals.load_all(scope):
            for conversation in census.sources_of(scope, proposal) & self._rows.keys():
                self._add_once(conversation, "drafts", proposal.id)

    def _add_revisions(self, scope: Scope, revisions: list[IndexedRevision]) -> None:
        """A script can name a run too. A run is a conversation only if an agent tool made it."""
        for revision in revisions:
            if not revision.run:
                continue
            if revision.tool and revision.user == scope.caller.user:
                row = self._row(revision.run, revision.time)
                row["tool"] = row["tool"] or screened(revision.tool)
            if revision.run in self._rows:
                self._add_once(revision.run, "records", _named(scope, revision.path))

    def _add_once(self, conversation: str, field: str, value: object) -> None:
        values = self._rows[conversation][field]
        if value not in values:
            values.append(value)

    def rows_since(self, date: str, teachers: set[str]) -> list[Row]:
        """Return the conversations that went on since that day, newest first."""
        rows = [
            row | {"taught": conversations.key_of(conversation) in teachers}
            for conversation, row in self._rows.items()
            if max(row["dates"], default="") >= date
        ]
        return sorted(rows, key=lambda row: row["dates"][-1], reverse=True)


def _named(scope: Scope, path: str) -> Row:
    return {"scope": scope.name, "path": screened(path)}


def _summary(rows: list[Row], dates: list[str]) -> dict[str, Any]:
    taught = sum(row["taught"] for row in rows)
    return {
        "count": len(rows),
        "taught": taught,
        "share": round(taught / max(len(rows), 1), 2),
        "tools": _by_tool(rows),
        "days": [_day(date, [row for row in rows if date in row["dates"]]) for date in dates],
        "rows": rows,
    }


def _day(date: str, rows: list[Row]) -> Row:
    taught = sum(row["taught"] for row in rows)
    return {"date": date, "count": len(rows), "taught": taught, "tools": _by_tool(rows)}


def _by_tool(rows: list[Row]) -> dict[str, int]:
    return dict(Counter(row["tool"] or "unknown" for row in rows).most_common())
