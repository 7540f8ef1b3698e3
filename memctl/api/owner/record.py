"""One record, with its history and its links."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from memctl import guards
from memctl.api.owner import naming
from memctl.api.owner.places import OWN, Places
from memctl.core import proposals
from memctl.core.cites import Project
from memctl.core.explain import missing
from memctl.core.state import State
from memctl.curation.erasure_date import ErasureDate, erasure_date
from memctl.history import lineage, purge
from memctl.history.erasing import Purge
from memctl.history.log import LogEntry, entry
from memctl.model import links
from memctl.model.errors import InvalidArgument, MemctlError
from memctl.model.form import RecordForm, form_of
from memctl.model.merge import merge_favouring_ours
from memctl.model.record import RETIRED, Record
from memctl.model.revision import NEW
from memctl.recall.graph import Neighbour, neighbours
from memctl.records import form, move_to_space, portrait, put

_RENAME = "Give this memory another name, and then move it"


class Links(NamedTuple):
    outgoing: list[Neighbour]
    incoming: list[Neighbour]


class OpenedRecord:
    """A record as it is, or as it was. Each part is worked out when it is asked for."""

    def __init__(self, places: Places, key: str, path: str, version: str) -> None:
        self._places = places
        self._scope = scope = places.scope(key)
        self._now = scope.storage.view(lambda: State.load(scope, scope.clean(path)))
        if self._now.version is None:
            raise missing(self._now)
        self._state = self._now
        if version:
            self._state = lineage.at_version(self._now, version)
        self.place = places[key]
        self.path = self._now.path
        self.shown_path = guards.screened(self.path)
        self.version = self._now.version  # the present one, which a change builds on
        self.has_file = self._now.file is not None
        self.is_old = self._state.version != self._now.version

    @property
    def version_to_replace(self) -> str:
        """A deleted or expired record leaves its path free."""
        return self._now.live_version or NEW

    @cached_property
    def record(self) -> Record:
        record = self._state.record
        if record.problem:
            record = record._replace(problem=guards.safe_line(record.problem))
        if self.is_old:
            return record
        if record.body is not None and not self._now.is_live:
            record = record._replace(status="expired")
        return record._replace(stale=bool(Project(self._scope.caller).changed(record)))

    @cached_property
    def text(self) -> Record | None:
        """The record whose text is shown. For a deleted one, that is its last state."""
        if self.record.body is not None:
            return self.record
        if self.has_file or self.is_old or self.change.moved_to:
            return None
        last = lineage.last_served(self._now)
        return last.record if last else None

    @cached_property
    def change(self) -> LogEntry:
        """The revision that made this state."""
        return entry(next(lineage.links_back(self._state)).revision)

    @cached_property
    def links(self) -> Links:
        references = []
        if self.text:
            references = links.references(self.text.body or "", self.text.links or {})
        return Links(*neighbours(self._places.index(self.place.key), self.path, references))

    def summaries(self, among: list[Neighbour]) -> dict[str, str]:
        found = self._places.index(self.place.key).active_at([one.path for one in among])
        return {record.path: record.summary for record in found}

    def citations(self) -> list[portrait.Citation]:
        return portrait.citations(self._scope, self.record)

    def cues(self) -> list[portrait.Cue]:
        return portrait.cues(self._scope, self.record)

    def use(self) -> portrait.RecordUse:
        return portrait.use_of(self._scope, self.path)

    def held_changes(self) -> list[str]:
        """Return the ids of the changes to this record that wait for review."""
        held = proposals.load_all(self._scope)
        return [one.id for one in held if any(part.path == self.path for part in one.changes)]

    def erasure(self) -> ErasureDate | None:
        if self.is_old or self.record.status not in RETIRED:
            return None
        return erasure_date(self._now, is_swept_unasked=self.place.key == OWN)

    def steps(self, skip: int, most: int) -> tuple[list[lineage.RevisionWithTexts], bool]:
        return lineage.steps(self._now, skip, most)

    def blame(self, most: int | None) -> list[lineage.BlamedLines]:
        if self._now.record.body is None:
            return []
        return lineage.blame(self._now, most)

    def present_body(self) -> str | None:
        return self._now.record.body

    def form(self) -> RecordForm | None:
        if self._now.document is None or self._now.record.body is None:
            return None
        return form_of(self.path, self._now.document)

    def raw_file(self) -> portrait.RawFile:
        return portrait.raw_file(self._now)

    def with_later_changes(self, version: str, typed: str) -> str:
        """Add what has been saved since `version` to a whole file that was typed from it."""
        present = self.raw_file().text
        with suppress(MemctlError):
            base = portrait.raw_file(lineage.at_version(self._now, version)).text
            if base and present:
                return merge_favouring_ours(base, typed, present)
        return typed

    def preview_erasure(self) -> tuple[Purge, str]:
        """Return what would go and what would remain, and the seal that `erase` takes."""
        self._scope.require("write")
        return purge.preview_record(self._scope, self.path)


class OneRecord:
    def __init__(self, places: Places) -> None:
        self._places = places

    def open(self, place: str, path: str, version: str = "") -> OpenedRecord:
        return OpenedRecord(self._places, place, path, version)

    def create(self, place: str, typed: RecordForm, *, redact: bool = False) -> Record:
        return form.create(self._places.scope(place), typed, {"redact": redact})

    def save(
        self,
        place: str,
        version: str,
        shown: RecordForm,
        typed: RecordForm,
        *,
        redact: bool = False,
    ) -> Record:
        edit = form.Edit(version, shown, typed)
        return form.save(self._places.scope(place), edit, {"redact": redact})

    def rewrite(self, place: str, path: str, version: str, text: str, *, redact: bool) -> Record:
        """Replace the whole file. A version of "new" makes it again where it is gone."""
        return put.rewrite(self._places.scope(place), path, text, version, True, {"redact": redact})

    def spaces_for(self, place: str) -> list[tuple[str, str]]:
        """Return the key and the title of each space to which a record of that place may move."""
        writable = self._places.writable_titles()
        return [(key, title) for key, title in writable if key != place and self._places[key].space]

    def move(
        self, place: str, path: str, version: str, to_place: str, to: str | None = None
    ) -> move_to_space.Moved:
        source, target = self._places.scope(place), self._places.scope(to_place)
        name, title = target.clean(to or path), self._places[to_place].title
        if not self._places[to_place].space:
            raise InvalidArgument(f"{title} is not a space", "")
        drafted = {part.path for held in proposals.load_all(target) for part in held.changes}
        if place != to_place and name in drafted:
            raise InvalidArgument(f"{name} waits for review in {title} already. {_RENAME}", "")
        try:
            return move_to_space.move_into(source, path, to, target, version, {})
        except move_to_space.PathTaken:
            raise InvalidArgument(f"{name} exists already in {title}. {_RENAME}", "") from None

    def erase(self, place: str, path: str, seal: str) -> Purge:
        return purge.purge_record(self._places.scope(place), path, False, {}, seal)

    is_nameable = staticmethod(naming.is_nameable)
    shown_path = staticmethod(naming.shown_path)

    def screened(self, text: str | None) -> str:
        """Return a name from history or from a report as it may be shown."""
        return guards.screened(text) or ""
