"""A record as callers see it."""

from typing import Any, NamedTuple

from memctl.model import sidefiles

HELD = ("draft", "quarantined")  # the statuses of a change that waits for review
WAITING = (*HELD, "withheld")  # all that `review` lists
RETIRED = ("superseded", "archived")
OFFLOAD = "offload"  # the kind of a record that points to an offloaded file
BULK_KINDS = (OFFLOAD, "rollup")  # these would crowd the other records out of a briefing
OFFLOADS = sidefiles.OFFLOADS
_SUMMARY_CHARS = 120


class Match(NamedTuple):
    line: int  # in the body, from 1
    text: str
    score: float
    provenance: str  # the line's own label, or else the record's


class Record(NamedTuple):
    """Read its fields by name: later versions add more."""

    scope: str  # users/NAME or shared/NAME
    path: str
    version: str | None  # None where the path has no record yet, only a held change
    kind: str = ""
    provenance: str = "stated"
    # active, draft, quarantined, superseded, archived, expired, withheld, broken or deleted
    status: str = "active"
    summary: str = ""
    labels: dict[str, str] = {}  # noqa: RUF012 - never mutated
    updated: str = ""
    size: int = 0
    pinned: bool = False
    importance: float | None = None
    expires: str | None = None
    ttl: str | None = None
    turn: int | None = None
    source: str | None = None
    cites: dict[str, str] | None = None
    links: dict[str, list[str]] | None = None
    conflict: str | None = None  # "merge-markers" where git left a conflict in the body
    personal: bool | None = None  # it is in the personal store
    stale: bool | None = None  # a file that it cites has changed since
    problem: str | None = None  # why it is broken, withheld or held
    id: str | None = None  # what `review approve` and `review reject` take
    changed: bool | None = None  # after a write: whether it made a new revision
    body: str | None = None
    score: float | None = None  # these three are set on a search's hits
    matches: list[Match] | None = None
    explain: dict[str, Any] | None = None
    similar: list["Record"] | None = None  # after `remember`
    fault: str | None = None  # one of `model.faults`, for some broken records; not in JSON
    when: list[str] | None = None  # its triggers, each as KIND:TEXT
    keywords: list[str] | None = None  # its title, tags and the like; not in JSON
    quote: str | None = None  # the user's words that support it
    conversation: str | None = None  # the id of the conversation in which they were said
    draft_kind: str | None = None  # these three describe the text that a draft proposes
    draft_provenance: str | None = None
    draft_summary: str | None = None

    @property
    def place(self) -> tuple[str, str]:
        """The key of its scope, and its path."""
        return f"personal/{self.scope}" if self.personal else self.scope, self.path

    @property
    def owner(self) -> tuple[str, str]:
        """("user", NAME) or ("space", NAME)."""
        group, _, name = self.scope.partition("/")
        return "user" if group == "users" else "space", name

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints. Optional ones appear only when set."""
        fields = self._asdict().items()
        found = {key: value for key, value in fields if value is not None or key == "version"}
        found.pop("fault", None)
        found.pop("keywords", None)
        if self.matches is not None:
            found["matches"] = [match._asdict() for match in self.matches]
        if self.similar is not None:
            found["similar"] = [record.to_json() for record in self.similar]
        return found


class Listing(list[Record]):
    """Records, with the number of changes and files that wait in `review`."""

    held = 0


def offload_note(labels: dict[str, str]) -> str | None:
    name = labels.get("file", "")
    return f"{OFFLOADS}/{name}" if name.isalnum() else None


def default_kind(path: str) -> str:
    first = path.partition("/")[0] if "/" in path else path[: -len(".md")]
    if first.isalnum():
        return first.lower()[:64]
    kept = "".join(" " if char in "=:,'\"<>" or not char.isprintable() else char for char in first)
    return "-".join(kept.lower().split())[:64] or "note"


def default_summary(body: str) -> str:
    line = " ".join(body.lstrip()[: _SUMMARY_CHARS * 8].split())
    return line if len(line) <= _SUMMARY_CHARS else line[: _SUMMARY_CHARS - 3].rstrip() + "..."
