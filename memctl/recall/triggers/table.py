"""Every trigger that a caller's records have, whether it was asked for or not."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memctl.core.scope import Caller, recalled
from memctl.index.index import Index
from memctl.model.citations import cited_file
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


def triggers_of(caller: Caller) -> list[Trigger]:
    """Return the triggers of the active records, newest first."""
    found: list[Trigger] = []
    for scope in recalled(caller):
        for record, _ in Index(scope).served_with_facts():
            if record.status == "active":
                found += triggers_in(record)
    return found


def triggers_about(caller: Caller, words: list[str]) -> list[Trigger]:
    """Like `triggers_of`, less records whose only triggers are paths without any of the words."""
    from memctl.index.triggers import TriggerIndex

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
