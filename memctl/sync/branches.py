"""Mend a record in which a merge of the project's branches left conflict markers.

Git always sees a conflict where two branches changed one record, as both renewed its version.
"""

from __future__ import annotations

import re

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.write import Change, Plan, write
from memctl.errors import InvalidRecord, MemctlError
from memctl.model import times
from memctl.model.document import Document
from memctl.model.merge import both_ways
from memctl.model.revision import Revision, fresh_version
from memctl.sync.joining import SYNC, clash

_HUNK = re.compile(r"(?m)^(<{7}|\|{7}|={7}|>{7})(?: .*)?\n")


def sides_of(past: Past) -> list[tuple[Revision, Document]]:
    """The two texts between the markers with their revisions, the later first; or none."""
    texts, wanted = ["", ""], [0, 1]
    for number, part in enumerate(_HUNK.split(past.now.stored.text if past.now.stored else "")):
        if number % 2:
            wanted = {"<": [0], "|": [], "=": [1], ">": [0, 1]}[part[0]]
        for side in () if number % 2 else wanted:
            texts[side] += part
    try:
        documents = [Document(text, past.scope.limits) for text in texts]
        found = [(past.by_version[one.meta["version"]], one) for one in documents]
    except (MemctlError, KeyError):
        return []
    found.sort(key=lambda side: times.parse_time(side[0].time), reverse=True)
    return found if found[0][0] != found[1][0] else []


def resolve(scope: Scope, path: str) -> None:
    def plan() -> Plan:
        if not (sides := sides_of(past := Past(scope, path))):
            raise InvalidRecord(f"{path} has changed since it was checked")
        (first, later), (second, earlier) = sides
        common = _ancestors(past, first) & _ancestors(past, second)
        base = past.state(max(common, key=lambda r: r.number)).document if common else None
        merged, lost = both_ways(base, later, earlier)
        change = Change(past.now, merged, SYNC, always=True, version=(version := fresh_version()))
        if lost is None:
            return Plan([change], curated=True)
        held = clash(path, version, second, lost)
        return Plan([change], {held.note: held.serialise()}, curated=True)

    write(scope, plan, {})


def _ancestors(past: Past, revision: Revision) -> set[Revision]:
    found, waiting = {revision}, [revision]
    for one in waiting:
        parents = {past.by_version.get(version or "") for version in (one.parent, one.merges)}
        new = {parent for parent in parents if parent} - found
        found |= new
        waiting += new
    return found
