"""Keep an entry from being noted twice. It can come again in three ways.

- The same row is met again, also in a fork of the conversation. The hash of every row that was
  ever met is kept, in one file for each day. This also keeps out what was forgotten or purged.
- A rewritten transcript says the same under new ids. The hash of each text is in the progress.
- A hook's payload told of it before the transcript did. Such prompts wait in `Progress.early`.
"""

from memctl.core.conversations import NotesScope
from memctl.learning.noting import Noted
from memctl.learning.progress import TAKEN, Progress, short_hash
from memctl.model.conversations import USER


class Doubles:
    """Only the user's words are noted again when they are really repeated."""

    def __init__(self, scope: NotesScope, progress: Progress) -> None:
        self._scope = scope
        self._progress = progress
        self._texts = set(progress.texts.split())
        self._rows_by_day: dict[str, set[str]] = {}
        self._changed_days: set[str] = set()

    def claim_from_transcript(self, noted: Noted, day: str) -> bool:
        """Mark the entry as met. Return False if it is a double."""
        text, source = _hash_of(noted), noted.source
        is_new_text = self._claim_text(text)
        is_users = noted.entries[0].kind == USER
        if is_users:
            self._progress.last_words = text
        if source.time and not self._claim_row(day, short_hash(source.time, source.id, text)):
            return False
        if text in self._progress.early:
            self._progress.early.remove(text)
            return False
        return is_new_text or (is_users and not self._progress.is_rereading)

    def claim_from_payload(self, noted: Noted, has_transcript: bool) -> bool:
        """The transcript, if there is one, may have the same already, or may get it later."""
        text = _hash_of(noted)
        is_new_text = self._claim_text(text)
        if noted.entries[0].kind != USER:
            return is_new_text
        if text == self._progress.last_words:
            return False
        self._progress.last_words = text
        if has_transcript:
            self._progress.early.append(text)
        return True

    def side_files(self) -> dict[str, str]:
        """Bring the progress up to date, and return the other files that have to be written."""
        self._progress.texts = " ".join(sorted(self._texts))
        days = self._rows_by_day
        return {f"{TAKEN}/{day}": "\n".join(days[day]) + "\n" for day in self._changed_days}

    def _claim_text(self, text: str) -> bool:
        is_new = text not in self._texts
        self._texts.add(text)
        return is_new

    def _claim_row(self, day: str, row: str) -> bool:
        if day not in self._rows_by_day:
            saved = self._scope.folder.content(f"{TAKEN}/{day}") or b""
            self._rows_by_day[day] = set(saved.decode(errors="replace").split())
        if row in self._rows_by_day[day]:
            return False
        self._rows_by_day[day].add(row)
        self._changed_days.add(day)
        return True


def _hash_of(noted: Noted) -> str:
    return short_hash(*(entry.line for entry in noted.entries))
