"""Find the records that may have a trigger for one event, without decoding all the others."""

import json
from collections.abc import Iterable

from memctl.index import rows
from memctl.index.index import Index
from memctl.index.schema import STATUS
from memctl.model.record import Record

_WHEN, _CITES = (f"'$[{Record._fields.index(name)}]'" for name in ("when", "cites"))
_HAS_WRITTEN_ONE = f"json_extract(data, {_WHEN}, {_CITES}) != '[null,null]'"
_MAY_NAME_A_PATH = "(instr(body, '/') OR instr(body, 'file') OR body GLOB '*.[^ \n]*')"
_HAS_A_WORD = "EXISTS (SELECT 1 FROM json_each(:words) WHERE body LIKE value)"


class TriggerIndex(Index):
    def with_triggers_about(self, words: Iterable[str]) -> list[Record]:
        """Return active records with their bodies, newest first.

        They have a written trigger or a citation, or they may name a path that has one of the
        words. SQLite knows the cases of ASCII only, so any other word selects every text.
        """
        patterns = [f"%{word}%" if word.isascii() else "%" for word in set(words)]
        query = f"""SELECT data, checksum, status, body FROM records
            WHERE body IS NOT NULL AND {STATUS} = 'active' AND (
                ({_MAY_NAME_A_PATH} AND {_HAS_A_WORD})
                OR CASE WHEN json_valid(data) THEN {_HAS_WRITTEN_ONE} ELSE 1 END
            ) ORDER BY time DESC, step DESC"""

        def decode(found: Iterable[rows.Row]) -> list[Record]:
            return [rows.decode_served(*row) for row in found]

        return self._select(query, decode, words=json.dumps(patterns))
