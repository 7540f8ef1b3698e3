"""Take up what the last sync has left for this one, and leave the same for the next."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress

from memctl.core.scope import Scope
from memctl.exchange import validation
from memctl.exchange.sync import in_step, kept
from memctl.exchange.sync.gathering import Gathering
from memctl.exchange.sync.git import Branch
from memctl.exchange.sync.in_step import NOT_IN_STEP, InStep, MarkedScope
from memctl.exchange.sync.kept import Kept, KeptCopy
from memctl.exchange.sync.planning import SyncPlan
from memctl.exchange.sync.snapshot import Snapshot
from memctl.history import passages
from memctl.history.survey import places_of
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.sidefiles import PROPOSALS

_FEW = 20  # places; if a sync has written more, it takes their new marks itself
_TICK = 0.06  # seconds after which a file's times can be trusted


class SyncCache:
    """Looks after the note of `in_step` and the kept copy during one sync."""

    def __init__(self, scope: Scope, branch: Branch, is_dry_run: bool) -> None:
        self.note = in_step.load(scope)
        self._scope = scope
        self._branch = branch
        self._is_repeated = False  # then the repository has commits that nothing accounts for
        self._copy = KeptCopy(scope, f"{branch.url} {branch.ref}")
        self._kept = self._copy.load(self.note.token)
        if self._kept is None and not is_dry_run:
            self._copy.drop()

    def fetch(self, heads: dict[str, str]) -> Snapshot:
        """Fetch what the kept copy lacks."""
        branch = self._branch
        if branch.ref not in heads:
            self._kept = None
        self._is_repeated = not branch.make_repository(heads)
        if self._kept and not self._is_repeated:
            try:
                self._copy.lend(self._kept, branch.folder)
                branch.start_from(self._kept.tip, self._kept.time)
            except (OSError, MemctlError):
                self._kept = None
        branch.fetch(heads)
        return Snapshot(self._scope, branch, self._kept)

    def drop_earlier_commits(self) -> None:
        """Keep nothing from before the tip. This comes before anything is erased here."""
        self._copy.drop()
        if self._kept:
            self._kept = None
            self._branch.pack_tip_alone()

    def leave(self, gathering: Gathering, plan: SyncPlan, is_sent: bool) -> None:
        """Save the note and the copy. If that fails, the next sync is a full one."""
        token = ""
        with suppress(OSError, MemctlError):
            token = self._keep(gathering, plan, is_sent)
        with suppress(OSError, MemctlError):
            note = _note_after(gathering, plan, is_sent)
            if len(plan.here.revisions) > _FEW:
                note = _with_new_marks(self._scope, note)
            in_step.save(self._scope, note._replace(token=token))

    def _keep(self, gathering: Gathering, plan: SyncPlan, is_sent: bool) -> str:
        """Keep the repository's objects, unless they have a secret or purged text."""
        branch, remote = self._branch, gathering.remote
        must_lose_text = remote.has_purged_passage or _loses_text(plan, remote)
        if branch.tip is None or (must_lose_text and not is_sent) or _has_secret(gathering, plan):
            self._copy.drop()
            return ""
        before = self._kept
        if must_lose_text or self._is_cluttered():
            self._copy.drop()
            branch.pack_tip_alone()
            before = None
        state = Kept(
            tip=branch.tip,
            time=branch.time,
            step=remote.clock().step,
            places=sorted(plan.open_places),
            names=sorted(_names_to_retry(gathering, plan, is_sent)),
            packed_bytes=sum(kept.object_files(branch.folder).values()),
        )
        if is_sent and plan.there.clock:
            state = state._replace(step=plan.there.clock.step)
        if before:
            state = state._replace(packed_bytes=before.packed_bytes, checksums=before.checksums)
        return self._copy.replace(state, branch.folder)

    def _is_cluttered(self) -> bool:
        if self._is_repeated:
            return True
        return bool(self._kept and kept.has_outgrown(self._branch.folder, self._kept.packed_bytes))


def _loses_text(plan: SyncPlan, remote: Snapshot) -> bool:
    """Tell whether the push may erase text from the remote.

    A purge may erase nothing but a proposal, and then looks like its rejection.
    """
    if plan.there.erase or any(revision.erased for revision, _ in plan.there.revisions):
        return True
    if any(one.action == "purged" for one in plan.transfers):
        return True
    return any(name.startswith(PROPOSALS) and remote.has(name) for name in plan.there.notes)


def _has_secret(gathering: Gathering, plan: SyncPlan) -> bool:
    """Tell whether one of the remote's files that were refused holds a secret."""
    records = [path for place in plan.refused_places for path in gathering.there.files[place]]
    files = filter(None, map(gathering.remote.get, [*records, *plan.refused_notes]))
    return any(validation.secret_in(gathering.scope, file.text) for file in files)


def _names_to_retry(gathering: Gathering, plan: SyncPlan, is_sent: bool) -> set[str]:
    """Return the remote's files that the next sync could not tell from what is here."""
    names = set(gathering.remote.refused)
    unsent = set() if is_sent else places_of(plan.there)
    for place, paths in gathering.there.files.items():
        spellings = {revision.path for revision in gathering.there.saved[place]}
        if place in plan.open_places or place in unsent or not spellings.issuperset(paths):
            names.update(paths)
    return names


def _note_after(gathering: Gathering, plan: SyncPlan, is_sent: bool) -> InStep:
    """The marks are from before the plan, and the signatures from the plan itself.

    So a write that came in between shows as a change next time.
    """
    survey = gathering.survey
    signatures = dict(survey.note.signatures)
    long = set(survey.note.long)
    for place, (saved, digests) in plan.side.outcome().items():
        signatures.pop(place, None)
        if signature := in_step.signature(saved, digests):
            signatures[place] = signature
        if in_step.is_long(saved):
            long.add(place)
    unsent = set() if is_sent else places_of(plan.there)
    notices = passages.notes(gathering.there.scope)
    if not is_sent:
        notices -= gathering.remote.committed.keys()
    return survey.noted(doubtful=unsent)._replace(
        time=times.iso(times.now()),
        signatures=signatures | dict.fromkeys(unsent | plan.refused_places, NOT_IN_STEP),
        long=sorted(long),
        refused=sorted(plan.refused_places),
        notices=sorted(notices),
        newest=_newest(survey.note, plan),
    )


def _newest(note: InStep, plan: SyncPlan) -> Sequence[str]:
    """Return the place and the version of the latest revision that has crossed."""
    crossed = [revision for revision, _ in (*plan.here.revisions, *plan.there.revisions)]
    if not crossed:
        return note.newest
    latest = max(crossed, key=lambda revision: revision.step)
    return latest.place, latest.version


def _with_new_marks(scope: Scope, note: InStep) -> InStep:
    """Mark what the sync has written, so that the next one need not read it."""
    time.sleep(_TICK)
    survey = MarkedScope(scope, note)
    return survey.noted(doubtful=survey.changed())
