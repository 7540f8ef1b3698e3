"""The two questions that the briefing asks of an index."""

import json
from collections.abc import Iterable

from memctl.index import rows
from memctl.index.index import Index, IndexEntry
from memctl.index.schema import STATUS
from memctl.model.record import Record

_ENTRY = f"path, {STATUS}, pinned, time, step, kind"
_IMPORTANCE = f"json_extract(data, '$[{Record._fields.index('importance')}]')"


class BriefingIndex(Index):
    """Tells a little about every record, and everything about the few that may be shown."""

    def overview(self) -> tuple[list[IndexEntry], dict[str, float]]:
        """Return a bare entry for every record, newest first, and each importance that is set."""
        query = f"""SELECT {_ENTRY}, NULL, '', CASE WHEN json_valid(data) THEN {_IMPORTANCE} END
            FROM records ORDER BY time DESC, step DESC, path"""
        return self._select(query, _decode_overview)

    def with_bodies(self, paths: list[str]) -> list[IndexEntry]:
        """Return the entries at these paths, each with its record and its body."""
        query = f"""SELECT {_ENTRY}, body, data, checksum FROM records
            WHERE path IN (SELECT value FROM json_each(:paths))"""
        return self._select(query, rows.decode_entries, paths=json.dumps(paths))


def _decode_overview(found: Iterable[rows.Row]) -> tuple[list[IndexEntry], dict[str, float]]:
    every = list(found)
    importance = {row[0]: row[-1] for row in every if isinstance(row[-1], int | float)}
    return rows.decode_bare_entries(row[:-1] for row in every), importance
