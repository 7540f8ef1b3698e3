"""Turn what happened in a conversation into the entries that are worth noting."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from memctl.learning import cleaning, private
from memctl.learning.progress import Progress
from memctl.model import happenings
from memctl.model.conversations import AGENT, CHANGED, ERROR, FAILED, USER, WORKED, Entry
from memctl.model.events import only_looks
from memctl.model.happenings import Happening
from memctl.model.variants import is_variant

_MOST_CALLS = 20  # that are kept until a later pass sees them end
_MOST_FAILED = 3  # commands that wait for a variant


class Noted(NamedTuple):
    """Entries that belong together, and the happening that they come from."""

    entries: list[Entry]
    source: Happening


class Noter:
    """Follows one conversation. What it needs in the next pass, it leaves in `progress`."""

    def __init__(self, progress: Progress, project: str) -> None:
        self._progress = progress
        self._project = project
        self.has_heard_user = False  # even if none of the words could be kept
        self._noted: list[Noted] = []
        self._answer: Happening | None = None
        self._has_worked_since_answer = False

    def follow(self, happened: Iterable[Happening]) -> list[Noted]:
        self._noted = []
        for happening in happened:
            self._take(happening)
        self._end_turn()
        self._keep_open_calls()
        return self._noted

    def _take(self, happening: Happening) -> None:
        if happening.kind == happenings.SAID:
            self._take_words(happening)
            return
        happening = happening._replace(text=private.without_repeats(self._progress, happening.text))
        if happening.kind == happenings.ANSWERED:
            self._take_answer(happening)
        elif happening.kind == happenings.ON_BRANCH:
            self._progress.branch = happening.text
        elif happening.kind in (happenings.EDITING, happenings.RUNNING):
            self._has_worked_since_answer = True
            begun = self._progress.calls.setdefault(happening.id, [])
            begun.append([happening.kind, happening.text])
        else:
            self._end_call(happening)

    def _take_words(self, happening: Happening) -> None:
        self._end_turn()
        self._progress.calls = {}  # those that have not ended were refused or interrupted
        self.has_heard_user = True
        private.note_prompt(self._progress, happening.text)
        self._note(happening, Entry(USER, cleaning.user_words(happening.text)))

    def _take_answer(self, happening: Happening) -> None:
        """An agent talks between its tool calls. Its answer is what follows the last of them."""
        if happening.text.strip() and (self._answer is None or self._has_worked_since_answer):
            self._answer = happening
            self._has_worked_since_answer = False

    def _end_turn(self) -> None:
        if self._answer is not None:
            self._note(self._answer, Entry(AGENT, cleaning.start_of_answer(self._answer.text)))
        self._answer = None

    def _end_call(self, end: Happening) -> None:
        has_failed = end.kind == happenings.FAILED
        for kind, text in self._progress.calls.pop(end.id, []):
            if kind == happenings.RUNNING and has_failed:
                self._note_failure(text, end)
            elif kind == happenings.RUNNING:
                self._note_success(text, end)
            elif not has_failed:
                self._note(end, Entry(CHANGED, self._path_in_project(text)))

    def _note_failure(self, script: str, end: Happening) -> None:
        """A search that finds nothing fails too, but nothing is learnt from that."""
        if only_looks(script):
            return
        command = cleaning.command_line(script)
        if not command:
            return
        self._note(end, Entry(FAILED, command), Entry(ERROR, cleaning.error_line(end.text)))
        others = [failed for failed in self._progress.failed if failed != command]
        self._progress.failed = [*others, command][-_MOST_FAILED:]

    def _note_success(self, script: str, end: Happening) -> None:
        waiting = self._progress.failed
        if not waiting or only_looks(script):
            return
        command = cleaning.command_line(script)
        mended = [failed for failed in waiting if is_variant(command, failed)]
        if mended:
            self._note(end, Entry(WORKED, command))
        self._progress.failed = [one for one in waiting if one not in (*mended, command)]

    def _path_in_project(self, path: str) -> str:
        """Return nothing for a file elsewhere, such as a scratch file."""
        if "\0" in path:
            return ""
        full = os.path.realpath(os.path.join(self._project, path))
        top = os.path.join(os.path.realpath(self._project), "")
        if not full.startswith(top):
            return ""
        return cleaning.short_text(full.removeprefix(top).replace(os.sep, "/"))

    def _note(self, source: Happening, *entries: Entry) -> None:
        if entries[0].text:
            self._noted.append(Noted([entry for entry in entries if entry.text], source))

    def _keep_open_calls(self) -> None:
        """These are saved with the progress, so they are cleaned like any other text."""
        newest = list(self._progress.calls.items())[-_MOST_CALLS:]
        self._progress.calls = {
            call: [[kind, cleaning.command_line(text)] for kind, text in begun]
            for call, begun in newest
        }
        self._progress.branch = cleaning.short_text(self._progress.branch)
