"""Take in the transcripts that the agent tools already have for this project."""

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from memctl import guards, harnesses, locate
from memctl.core.conversations import NotesScope
from memctl.learning import expiry, pauses
from memctl.learning.intake import take_in
from memctl.model import conversations, times
from memctl.model.errors import InvalidArgument, LockTimeout
from memctl.model.happenings import Transcript
from memctl.model.hints import Command, Message
from memctl.recall.conversations.opening import index_ahead


class Learnt(NamedTuple):
    """What was taken from one transcript, or would be."""

    id: str
    tool: str
    day: str  # on which it last went on
    entries: int
    problem: str | None = None  # why it could not be read


def learn(
    scope: NotesScope, dry_run: bool, progress: Callable[[int, int], None] | None
) -> list[Learnt]:
    """Return an outcome for each transcript, oldest first. Most have nothing new."""
    if pauses.is_paused(scope):
        hint = Message("run ", Command("learn", resume=True), " first")
        raise InvalidArgument("the notes of conversations are paused", hint)
    if scope.exists and not dry_run:
        expiry.erase_expired(scope.storage)
    found = transcripts_of(scope)
    outcomes = []
    for transcript in found:
        outcomes.append(_learn_one(scope, transcript, dry_run))
        if progress:
            progress(len(outcomes), len(found))
    if not dry_run:
        index_ahead(scope)  # or the next prompts would have to
    return outcomes


def transcripts_of(scope: NotesScope) -> list[Transcript]:
    """Return this project's transcripts that are young enough to be noted, oldest first."""
    folders = _checkouts(_project_of(scope))
    dated = []
    for harness in harnesses.every():
        if reader := harness.transcripts():
            dated += [(_modified(one), one) for one in reader.find(folders)]
    oldest = (times.now() - timedelta(conversations.KEPT_DAYS)).timestamp()
    return [transcript for modified, transcript in sorted(dated) if modified > oldest]


def _learn_one(scope: NotesScope, transcript: Transcript, dry_run: bool) -> Learnt:
    day = times.iso(datetime.fromtimestamp(_modified(transcript), UTC))[:10]
    learnt = Learnt(guards.safe_line(transcript.conversation), transcript.tool, day, entries=0)
    try:
        while True:
            intake = take_in(scope, transcript, dry_run=dry_run)
            learnt = learnt._replace(entries=learnt.entries + intake.entries)
            if intake.is_complete:
                return learnt
    except LockTimeout as error:
        return learnt._replace(problem=str(error.message))
    except OSError as error:
        if error.filename != transcript.path:
            raise  # the notes cannot be written, so every other transcript would fail too
        return learnt._replace(problem=error.strerror)


def _project_of(scope: NotesScope) -> str:
    """A store that serves several projects takes the one that the user is in."""
    store = scope.caller.storage.folder
    here = os.path.realpath(os.getcwd())
    if store and os.path.basename(store) in locate.STORE_NAMES and not scope.caller.personal:
        return os.path.dirname(os.path.realpath(store))
    return locate.checkout_of(here) or here


def _checkouts(project: str) -> list[str]:
    """Return the project's folder, and its counterpart in each linked worktree."""
    top = locate.checkout_of(project)
    if top is None:
        return [project]
    inner = os.path.relpath(project, top)
    tops = [top, locate.in_main_checkout(top), *locate.linked_worktrees(top)]
    return list(dict.fromkeys(os.path.normpath(os.path.join(one, inner)) for one in tops))


def _modified(transcript: Transcript) -> float:
    try:
        return os.path.getmtime(transcript.path or "")
    except OSError:
        return 0
