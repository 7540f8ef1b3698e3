"""Erase the notes that are older than 90 days, those of a project that is gone included."""

import os
from contextlib import suppress
from datetime import timedelta

from memctl import locate
from memctl.core.conversations import NotesFolder
from memctl.model import conversations, times
from memctl.model.errors import MemctlError
from memctl.storage.disk import Folder

_LAST_DAY = "expired-on"


def erase_expired_daily() -> None:
    """Look through all notes on this machine, unless that has been done today."""
    top = Folder(locate.notes_folder())
    today = times.iso(times.now())[:10].encode()
    if not os.path.isdir(top.top) or top.content(_LAST_DAY) == today:
        return
    for store in top.names():
        for user in top.names(store):
            with suppress(OSError, MemctlError):
                erase_expired(NotesFolder(Folder(top.root, f"{store}/{user}")))
    top.replace(_LAST_DAY, today, durable=False)


def erase_expired(notes: NotesFolder) -> None:
    """A row that is this old is never taken in, so nothing has to be remembered of it."""
    from memctl.learning import progress

    first_day = times.iso(times.now() - timedelta(conversations.KEPT_DAYS))[:10]
    parts = set(notes.parts())
    expired = {part for part in parts if part.day < first_day}
    old_days = [day for day in notes.notes(progress.TAKEN) if day < first_day]
    if not expired and not old_days:
        return
    ended = {part.key for part in expired} - {part.key for part in parts - expired}
    side_files = [f"{progress.TAKEN}/{day}" for day in old_days]
    side_files += map(progress.note_of, ended)
    notes.rewrite({part.path: None for part in expired}, dict.fromkeys(side_files))
