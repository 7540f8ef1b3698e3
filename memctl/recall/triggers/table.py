"""Every trigger that a caller's records have, whether it was asked for or not."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memctl.core.scope import Caller, Scope, recalled
from memctl.index.triggers import ClueIndex, TriggerIndex
from memctl.model.citations import cited_file
from memctl.model.clues import clues_of_trigger
from memctl.model.record import Record
from memctl.recall.triggers import commands, errors, files

# Why a record has a trigger, from the surest to the least sure.
ASKED, CITED, NAMED = "when", "cites", "text"
ORIGINS = (ASKED, CITED, NAMED)

_NAMES_MANY_PATHS = ("task", "offload", "rollup")  # kinds
_WORD = re.compile(r"[\w@+./\[\]-]+")
_SIGN_OF_A_PATH = re.compile(r"/|\.\w|\Bfile\b")  # the last is for Makefile and its like
_MOST_NAMED = 100
_CLUES = {"file": files.clues, "command": commands.clues, "error": errors.clues}


class Trigger(NamedTuple):
    record: Record  # with its body
    kind: str  # file, command or error
    text: str
    origin: str

    @property
    def clues(self) -> list[str]:
        """Words without which an event cannot fire this trigger."""
        if self.kind == "file" and self.text.startswith("~"):
            return files.clues(self.text.partition("/")[2])
        return _CLUES[self.kind](self.text)


def clues_of_triggers(caller: Caller) -> list[dict[str, str]]:
    """Return `ClueIndex.all_clues` for each scope that the caller recalls."""
    return [ClueIndex(scope).all_clues(_texts_and_clues) for scope in recalled(caller)]


def triggers_with(caller: Caller, clues: set[str]) -> list[Trigger]:
    """Return all triggers of the records that an event with these clues may bring, newest first."""
    found: list[Trigger] = []
    for scope in recalled(caller):
        for record in _records_with(scope, clues):
            found += triggers_in(record)
    return found


def _records_with(scope: Scope, clues: set[str]) -> list[Record]:
    """An index that is found to be outdated looks at every file when it is next opened."""
    for _ in range(2):
        with ClueIndex(scope) as index:
            records = index.with_clues_among(clues, _texts_and_clues)
            if not index.is_outdated(records):
                return records
    return []


def _texts_and_clues(record: Record) -> list[tuple[str, list[str]]]:
    return [(one.text, clues_of_trigger(one.kind, one.clues)) for one in triggers_in(record)]


def triggers_about(caller: Caller, words: list[str]) -> list[Trigger]:
    """Return all triggers, less records whose only ones are paths without any of the words."""
    found: list[Trigger] = []
    for scope in recalled(caller):
        for record in TriggerIndex(scope).with_triggers_about(words):
            found += triggers_in(record)
    return found


def triggers_in(record: Record) -> Iterator[Trigger]:
    for written in record.when or ():
        kind, _, text = written.partition(":")
        if kind in _CLUES and text.strip():
            yield Trigger(record, kind, text, ASKED)
    for key, fingerprint in (record.cites or {}).items():
        yield Trigger(record, "file", cited_file(key, fingerprint), CITED)
    if record.kind not in _NAMES_MANY_PATHS:
        for path in _named_paths(record.body or ""):
            yield Trigger(record, "file", path, NAMED)


def _named_paths(body: str) -> list[str]:
    """Return the words that could be paths from the project's top. Only a real one ever fires."""
    paths: dict[str, None] = {}
    if _SIGN_OF_A_PATH.search(body) is None:
        return []
    for piece in filter(_SIGN_OF_A_PATH.search, body.split()):
        for word in _WORD.findall(piece):
            word = word.rstrip(".]").lstrip("[").removeprefix("./")
            if _SIGN_OF_A_PATH.search(word) and not word.startswith("/"):
                paths[word] = None
    return list(paths)[:_MOST_NAMED]
