"""One side of a sync, and the commit that is being put together for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from memctl.core.past import Past
from memctl.core.state import State
from memctl.exchange import redaction
from memctl.exchange.redaction import Chain
from memctl.exchange.sync.holdings import Holdings
from memctl.model.names import fold, folders_of, require_portable
from memctl.model.revision import DAMAGED, Revision, digest, path_key
from memctl.storage import Commit, twin_error
from memctl.storage.files.scope import FileScope


class PathHistory(NamedTuple):
    """What one side knows of one path, without the revisions that were purged."""

    past: Past
    revisions: list[Revision]  # newest first
    state: State | None  # as of the newest; None where the side has never had the path

    @property
    def path(self) -> str:
        return self.past.path

    @property
    def head(self) -> Revision:
        return self.revisions[0]

    @property
    def oldest(self) -> Revision:
        return self.revisions[-1]

    @property
    def versions(self) -> set[str]:
        return {revision.version for revision in self.revisions}

    @property
    def text(self) -> str | None:
        if self.state and self.state.file:
            return self.state.file.text
        return None


class PlaceContents(NamedTuple):
    """What a place has once a commit is made."""

    revisions: list[Revision]
    digests: dict[str, str]  # of its file, by path


class SyncSide:
    """What this machine or the remote has, and the changes that the sync plans for it."""

    def __init__(self, holdings: Holdings, other_paths: Collection[str]) -> None:
        """`other_paths` are the records at the places that the sync does not look at."""
        self.scope = holdings.scope

        # What the side has, by place.
        self.saved = holdings.saved
        self.paths = holdings.paths
        self.pasts = holdings.pasts
        self._faults = holdings.faults
        own_paths = [path for paths in holdings.files.values() for path in paths]
        self.other_paths = other_paths
        self.all_paths = [*other_paths, *own_paths]
        self._folders = _spellings_of_folders(self.all_paths)

        # The parts of its commit.
        self.added: Chain = []
        self.notes: dict[str, str | None] = {}
        self._erased: list[Revision] = []
        self._records: dict[str, str | None] = {}
        self._expected: dict[str, str | None] = {}

    def revisions(self, place: str) -> list[Revision]:
        """Return the revisions at a place, with the hand edit that is not yet saved, if any."""
        if place in self.pasts:
            return self.pasts[place].revisions
        return self.saved[place]

    def history(self, place: str, purged: set[str]) -> PathHistory:
        """Return what is known of a place. Raises its fault if it could not be loaded."""
        if place in self._faults:
            raise self._faults[place]
        past = self.pasts[place]
        revisions = [revision for revision in past.revisions if revision.version not in purged]
        if not revisions:
            return PathHistory(past, [], None)
        return PathHistory(past, revisions, past.state(revisions[0]))

    def require_room(self, past: Past, path: str) -> None:
        """Refuse a path that this side's file system could take for another."""
        is_being_removed = past.path in self._records and self._records[past.path] is None
        if past.now.file and not is_being_removed:
            if past.path != path:
                raise twin_error(past.path)
            return
        require_portable(path)
        self._require_folders(path)

    def _require_folders(self, path: str) -> None:
        """Refuse a path with a folder whose name differs from another's only in spelling.

        An empty folder or a stray file can be in the way too, which only the disk can tell.
        """
        storage = self.scope.storage
        is_new = any(fold(folder) not in self._folders for folder in folders_of(path))
        if is_new and isinstance(storage, FileScope):
            storage.refuse_twins(Commit(records={path: ""}))
        for folder in folders_of(path):
            spelling = self._folders.setdefault(fold(folder), folder)
            if spelling != folder:
                raise twin_error(spelling + path[len(folder) :])

    def erase(self, place: str, purged: set[str], tombstones: list[Revision]) -> bool:
        """Take over the tombstones and erase what is purged. Returns whether there was any."""
        known = self._saved_versions(place)
        self.added += [(one, "") for one in tombstones if one.version not in known]
        self._erased += [revision for revision in self.saved[place] if revision.version in purged]
        past = self.pasts.get(place)
        if past and past.now.version in purged:
            self.write(past, past.path, None)
        return any(revision.version in purged for revision in self.revisions(place))

    def add_missing_revisions(self, place: str, histories: list[PathHistory]) -> None:
        """Add the revisions that are not saved here, oldest first. `erase` adds the tombstones."""
        known = self._saved_versions(place)
        for history in histories:
            missing = [
                revision
                for revision in reversed(history.revisions)
                if revision.version not in known and revision.op != DAMAGED and not revision.erased
            ]
            self.added += redaction.without_secrets(history.past, missing)
            known |= history.versions

    def _saved_versions(self, place: str) -> set[str]:
        return {revision.version for revision in self.saved[place]}

    def add_record(self, revision: Revision, text: str) -> None:
        """Add a record at a path that has never had one."""
        self.added.append((revision, text))
        self._expected[revision.path] = None
        self._records[revision.path] = text

    def write(self, past: Past, path: str, text: str | None) -> bool:
        """Give the record this text, or remove it for None. Returns whether that is a change."""
        if text is None:
            path = past.path
        present_text = present_digest = None
        if path == past.path and past.now.file:
            present_text, present_digest = past.now.file.text, past.now.file.digest
        self._records.pop(path, None)
        if text == present_text:
            return False
        self._expected[path] = present_digest
        self._records[path] = text
        return True

    def outcome(self) -> dict[str, PlaceContents]:
        """Return what each place has after the commit."""
        erased = {revision.version for revision in self._erased}
        found: dict[str, PlaceContents] = defaultdict(lambda: PlaceContents([], {}))
        for place, saved in self.saved.items():
            found[place] = PlaceContents([one for one in saved if one.version not in erased], {})
        for revision, _ in self.added:
            found[revision.place].revisions.append(revision)
        for place, past in self.pasts.items():
            if past.now.file and past.path not in self._records:
                found[place].digests[past.path] = past.now.file.digest
        for path, text in self._records.items():
            if text is not None:
                found[path_key(path)].digests[path] = digest(text)
        return found

    def planned_commit(self) -> Commit:
        """Return the commit for this side.

        Each record whose history grows must still be as it was seen, even if its text stays.
        """
        new_revisions = [revision for revision, _ in self.added]
        pasts = (self.pasts.get(revision.place) for revision in new_revisions)
        expected = {past.path: past.now.digest for past in pasts if past} | self._expected
        clock = None
        if self.added or self._erased or self._records:
            clock = self.scope.storage.clock().including(new_revisions)
        return Commit(
            expected=expected,
            revisions=self.added,
            records=self._records,
            notes=self.notes,
            erase=self._erased,
            clock=clock,
        )


def _spellings_of_folders(paths: list[str]) -> dict[str, str]:
    """Return the spelling of each folder, by its folded name."""
    innermost = sorted({path[: path.rfind("/") + 1] for path in paths})
    return {fold(folder): folder for inner in innermost for folder in folders_of(inner)}
