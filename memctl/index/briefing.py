"""The questions that the briefing asks of an index."""

import json

from memctl.index import rows
from memctl.index.index import Index, IndexEntry
from memctl.index.schema import STATUS
from memctl.model.record import Record

_ENTRY = f"path, {STATUS}, pinned, time, step, kind"
_IMPORTANCE = f"json_extract(data, '$[{Record._fields.index('importance')}]')"
# An importance is a number after the true or false of `pinned`. This test spares the JSON parser.
_MAY_HAVE_IMPORTANCE = "data GLOB '*e,[0-9]*'"


class BriefingIndex(Index):
    """Tells a little about every record, and everything about the few that may be shown."""

    @classmethod
    def through(cls, index: Index) -> "BriefingIndex":
        """Ask through an index that stays open, so that it is compared with the files only once."""
        sharing = cls(index.scope)
        vars(sharing).update(vars(index))
        return sharing

    def overview(self) -> list[IndexEntry]:
        """Return a bare entry for every record, pinned and newest first."""
        query = f"""SELECT {_ENTRY}, NULL, '' FROM records
            ORDER BY pinned DESC, time DESC, step DESC, path"""
        return self._select(query, rows.decode_bare_entries)

    def importances(self) -> dict[str, float]:
        """Return the importance of each record that has one, by path."""
        query = f"""SELECT path, {_IMPORTANCE} AS importance FROM records
            WHERE CASE WHEN {_MAY_HAVE_IMPORTANCE} AND json_valid(data)
                THEN typeof(importance) IN ('real', 'integer') END"""
        return self._select(query, dict)

    def with_bodies(self, paths: list[str]) -> list[IndexEntry]:
        """Return the entries at these paths, each with its record and its body."""
        query = f"""SELECT {_ENTRY}, body, data, checksum FROM records
            WHERE path IN (SELECT value FROM json_each(:paths))"""
        return self._select(query, rows.decode_entries, paths=json.dumps(paths))
