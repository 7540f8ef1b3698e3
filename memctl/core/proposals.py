"""Held changes: whole operations that wait in `.proposals/` for a person's decision."""

import json
import re
from typing import Any, NamedTuple

from memctl.core.scope import Scope
from memctl.model import sidefiles
from memctl.model.document import Document
from memctl.model.errors import MemctlError, Refusal
from memctl.model.record import HELD, Record, default_kind
from memctl.model.revision import digest

FOLDER = sidefiles.PROPOSALS


class Author(NamedTuple):
    """Who asked for a change, and why."""

    user: str | None
    agent: str | None = None
    run: str | None = None
    reason: str | None = None
    source: str | None = None
    turn: int | None = None
    tool: str | None = None


class Proposed(NamedTuple):
    path: str
    base: str | None  # the version that it builds on; None creates the record
    text: str | None  # None deletes the record
    op: str
    moved: str | None = None
    record: str | None = None
    inputs: str | None = None  # versions, separated by spaces
    against: str | None = None  # the `line_key` of another record's line that it gives way to

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict()
        if self.against is None:  # so that a sync finds an older proposal unchanged
            del fields["against"]
        return fields


def line_key(line: str) -> str:
    """Name a line of a record without its text, which a purge would have to find."""
    return digest(*line.split())[:8]


class Proposal(NamedTuple):
    id: str
    status: str  # draft or quarantined; broken if the file cannot be read
    problem: str
    time: str = ""
    author: Author = Author(None)
    changes: tuple[Proposed, ...] = ()

    @property
    def note(self) -> str:
        return f"{FOLDER}/{self.id}.json"

    @property
    def compared_with(self) -> str | None:
        """For a finding of the sweep: the version of the other record, which `problem` quotes."""
        found = re.fullmatch(r"sweep: \w+ of version ([0-9a-f]{16})", self.author.reason or "")
        return found[1] if found else None

    def serialise(self) -> str:
        changes = [change.to_json() for change in self.changes]
        author = self.author._asdict()
        if self.author.tool is None:  # so that a sync finds an older proposal unchanged
            del author["tool"]
        fields = self._asdict() | {"author": author, "changes": changes}
        return json.dumps(fields, ensure_ascii=False, indent=1) + "\n"

    def record(self, scope: Scope) -> Record:
        """The proposal as a listing shows it: without its text."""
        from memctl.guards import screened

        path, base = self.changes[0][:2] if self.changes else (self.note, None)
        return Record(
            scope.name,
            path,
            base,
            default_kind(path),
            status=self.status,
            labels={},
            updated=self.time and f"{self.time[:19]}Z",
            problem=screened(self.problem),
            id=self.id,
        )

    def document(self, scope: Scope, path: str) -> Document | None:
        text = next((change.text for change in self.changes if change.path == path), None)
        return None if text is None else Document(text, scope.limits)


def ids(scope: Scope) -> list[str]:
    return [name[:12] for name in scope.storage.notes(FOLDER) if is_name(name)]


def is_name(name: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{12}\.json", name) is not None


def load_all(scope: Scope) -> list[Proposal]:
    return sorted((load(scope, name) for name in ids(scope)), key=lambda found: found.time[:-1])


def bases(scope: Scope) -> set[str | None]:
    """The versions on which held changes build."""
    return {change.base for proposal in load_all(scope) for change in proposal.changes}


def load(scope: Scope, proposal_id: str) -> Proposal:
    try:
        text = scope.storage.note(f"{FOLDER}/{proposal_id}.json")
    except Refusal:
        text = None
    return parse(scope, proposal_id, text or "")


def parse(scope: Scope, proposal_id: str, text: str) -> Proposal:
    """Read a proposal's file. One that is damaged comes back with the status `broken`."""
    try:
        fields = json.loads(text)
        author = Author(**{key: fields["author"].get(key) for key in Author._fields})
        changes = tuple(Proposed(*map(entry.get, Proposed._fields)) for entry in fields["changes"])
        proposal = Proposal(
            proposal_id, fields["status"], fields["problem"], fields["time"], author, changes
        )
        if _is_sound(scope, proposal):
            return proposal
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, MemctlError):
        pass
    return Proposal(proposal_id, "broken", "the proposal's file is damaged")


def _is_sound(scope: Scope, proposal: Proposal) -> bool:
    """A proposal can arrive in a clone, so its types and its paths are checked."""
    author = proposal.author
    texts: list[Any] = [
        *author._replace(turn=None),
        *(value for change in proposal.changes for value in change),
    ]
    # This raises for anything that is not Unicode text.
    "".join([proposal.problem, proposal.time, *filter(None, texts)]).encode()
    if proposal.status not in HELD or not proposal.changes:
        return False
    if not isinstance(author.turn, int | None):
        return False
    return all(scope.clean(one.path) == one.path and one.op for one in proposal.changes)
