"""Find the triggers that a tool event fires, and put the most specific first."""

import os
from collections import Counter
from typing import NamedTuple

from memctl import locate
from memctl.model.clues import clues_of_event
from memctl.model.events import ToolEvent, plain_words
from memctl.recall.triggers import commands, errors, files
from memctl.recall.triggers.closeness import TriggerCloseness
from memctl.recall.triggers.table import ASKED, ORIGINS, Trigger


class Fired(NamedTuple):
    trigger: Trigger
    closeness: TriggerCloseness


class ReadEvent:
    """An event, read once for all the triggers."""

    def __init__(self, event: ToolEvent, tops: list[str]) -> None:
        self.runs = commands.runs_in(event.command, event.folder)
        self.output = errors.Output(event.failure)
        named = [os.path.join(event.folder, os.path.expanduser(file)) for file in event.files]
        self.full_paths = _spellings([*named, *commands.files_of(self.runs)])
        self.project_paths = {
            path.removeprefix(start)
            for start in (_with_slashes(top).rstrip("/") + "/" for top in tops)
            for path in self.full_paths
            if path.startswith(start)
        }

    def clues(self) -> set[str]:
        """Return a set that has all the clues of each trigger that fires."""
        in_runs = " ".join(word for run in self.runs for word in run.words)
        words = {
            "file": plain_words(" ".join(self.full_paths)),
            "command": plain_words(in_runs),
            "error": [*self.output.lasting.split(), *self.output.literal.split()],
        }
        return clues_of_event(words)

    def closeness(self, trigger: Trigger) -> TriggerCloseness | None:
        """Return None if the trigger does not fire."""
        if trigger.kind == "error" and self.output.has(trigger.text):
            return TriggerCloseness.ERROR
        if trigger.kind == "command" and self.runs and commands.matches(trigger.text, self.runs):
            return TriggerCloseness.COMMAND
        if trigger.kind != "file":
            return None
        if trigger.origin == ASKED:
            return self._closeness_of_pattern(trigger.text)
        return self._closeness_of_path(trigger.text.rstrip("/"))

    def _closeness_of_path(self, named: str) -> TriggerCloseness | None:
        if named in self.project_paths:
            return TriggerCloseness.EXACT
        if any(path.startswith(f"{named}/") for path in self.project_paths):
            return TriggerCloseness.BY_FOLDER
        return None

    def _closeness_of_pattern(self, pattern: str) -> TriggerCloseness | None:
        pattern = os.path.expanduser(pattern)
        paths = self.project_paths
        if os.path.isabs(pattern):  # as in a .gitignore, it may also start at the project's top
            paths = paths | self.full_paths
        found = [files.closeness(pattern, path) for path in paths]
        return min((one for one in found if one is not None), default=None)


def fired_by(event: ToolEvent, triggers: list[Trigger], tops: list[str]) -> list[Fired]:
    """Return the best trigger of each record that the event brings back, best first."""
    happening = ReadEvent(event, tops)
    fired = []
    for trigger in triggers:
        closeness = happening.closeness(trigger)
        if closeness is not None:
            fired.append(Fired(trigger, closeness))
    best: dict[tuple[str, str], Fired] = {}
    for one in _ranked(fired, triggers):
        best.setdefault(one.trigger.record.place, one)
    return list(best.values())


def _ranked(fired: list[Fired], triggers: list[Trigger]) -> list[Fired]:
    """Among equals the order stays, which is newest first."""
    pairs = {(trigger.text, trigger.record.place) for trigger in triggers}
    records_per_trigger = Counter(text for text, _ in pairs)
    triggers_per_record = Counter(place for _, place in pairs)

    def rank(one: Fired) -> tuple[int, ...]:
        trigger = one.trigger
        return (
            one.closeness,
            -_depth(one),
            records_per_trigger[trigger.text],  # a much-cited file says little about each record
            ORIGINS.index(trigger.origin),
            triggers_per_record[trigger.record.place],  # and so does a record about many files
        )

    return sorted(fired, key=rank)


def _depth(fired: Fired) -> int:
    """Of two patterns or folders, the deeper one is the more specific."""
    if fired.closeness < TriggerCloseness.BY_WILDCARD:
        return 0
    return len([part for part in fired.trigger.text.split("/") if part.strip("*.")])


def _spellings(paths: list[str]) -> set[str]:
    """Return each path as named, with its links resolved, and as the main checkout has it."""
    paths = [path for path in paths if "\0" not in path]
    forms = [*map(os.path.normpath, paths), *map(os.path.realpath, paths)]
    forms += [locate.in_main_checkout(path) for path in forms]
    return set(map(_with_slashes, forms))


def _with_slashes(path: str) -> str:
    return path.replace(os.sep, "/")
