"""The questions that the briefing asks of an index."""

import json
from collections.abc import Sequence

from memctl.index import rows
from memctl.index.index import Index, IndexEntry
from memctl.index.schema import STATUS

_ENTRY = f"path, {STATUS}, pinned, time, step, kind"
_IN_ORDER = "ORDER BY pinned DESC, time DESC, step DESC, path"


class BriefingIndex(Index):
    """Tells a little about every record, and everything about the few that may be shown."""

    @classmethod
    def through(cls, index: Index) -> "BriefingIndex":
        """Ask through an index that stays open, so that it is compared with the files only once."""
        sharing = cls(index.scope)
        vars(sharing).update(vars(index))
        return sharing

    def active_paths(self, but_kinds: tuple[str, str]) -> list[str]:
        """Return the paths of the active records, pinned and newest first."""
        query = f"""SELECT group_concat(path, '//') FROM (
            SELECT path FROM records WHERE {STATUS} = 'active'
            AND kind != :one AND kind != :other {_IN_ORDER}
        )"""  # one long text comes faster than many rows, and no path has two slashes in a row
        one, other = but_kinds
        [(joined,)] = self._select(query, list, one=one, other=other)
        if joined is None:
            return []
        return str(joined).split("//")

    def notable(self, kinds: Sequence[str]) -> list[IndexEntry]:
        """Return a bare entry for each record that is pinned, not served, or of such a kind."""
        query = f"""SELECT {_ENTRY}, NULL, '' FROM records NOT INDEXED WHERE rowid IN (
            SELECT rowid FROM records WHERE pinned = 1
            UNION SELECT rowid FROM records WHERE body IS NULL
            UNION SELECT rowid FROM records WHERE kind IN (SELECT value FROM json_each(:kinds))
        ) {_IN_ORDER}"""
        return self._select(query, rows.decode_bare_entries, kinds=json.dumps(kinds))

    def bare_at(self, paths: list[str]) -> list[IndexEntry]:
        """Return a bare entry for each of these paths, in their order."""
        query = f"""SELECT records.{_ENTRY}, NULL, '' FROM json_each(:paths) AS asked
            CROSS JOIN records ON records.path = asked.value ORDER BY asked.key"""
        return self._select(query, rows.decode_bare_entries, paths=json.dumps(paths))

    def places_of(self, places: list[str]) -> dict[str, str]:
        """Return the paths that have one of these hashes, each with its hash."""
        query = "SELECT path, place FROM records WHERE place IN (SELECT value FROM json_each(:all))"
        return self._select(query, dict, all=json.dumps(places))

    def importances(self) -> dict[str, float]:
        """Return the importance of each record that has one, by path."""
        query = """SELECT path, importance FROM records
            WHERE importance IS NOT NULL AND typeof(importance) = 'real'"""
        return self._select(query, dict)

    def with_bodies(self, paths: list[str]) -> list[IndexEntry]:
        """Return the entries at these paths, each with its record and its body."""
        query = f"""SELECT {_ENTRY}, body, data, checksum FROM records
            WHERE path IN (SELECT value FROM json_each(:paths))"""
        return self._select(query, rows.decode_entries, paths=json.dumps(paths))
