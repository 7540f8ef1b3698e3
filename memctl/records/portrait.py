"""What a person may want to know about one record, beyond its text."""

from __future__ import annotations

from typing import NamedTuple

from memctl import guards
from memctl.core.cites import Project
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.index import usage
from memctl.model.record import Record
from memctl.model.revision import path_key
from memctl.recall.triggers import table

_QUOTED_CHARS = 2000


class Citation(NamedTuple):
    key: str
    status: str  # same, moved, changed, gone or unchecked
    present_key: str
    present_text: str = ""  # of a part that has changed


class Cue(NamedTuple):
    kind: str  # file, command, error or topic
    text: str
    origin: str  # one of `table.ORIGINS`


class RecordUse(NamedTuple):
    reads: int  # deliveries included
    deliveries: list[usage.LoggedDelivery]  # newest first


class RawFile(NamedTuple):
    text: str
    objection: str | None  # why the text is redacted or left out


def citations(scope: Scope, record: Record) -> list[Citation]:
    project = Project(scope.caller._replace(warn=lambda _: None))
    found = []
    for key, fingerprint in (record.cites or {}).items():
        present_key = next(iter(project.renewed({key: fingerprint})), "")
        if not present_key:
            status = "gone"
        elif not fingerprint:
            status = "unchecked"
        elif project.changed(record._replace(cites={key: fingerprint})):
            status = "changed"
        elif present_key != key:
            status = "moved"
        else:
            status = "same"
        text = ""
        if status == "changed":
            text = _fit_to_show(project.lines_at(present_key, fingerprint))
        found.append(Citation(key, status, present_key, text))
    return found


def _fit_to_show(lines: list[str]) -> str:
    """The cut comes after the redaction, so that it leaves no half of a secret."""
    text = guards.secrets.redact("\n".join(lines)[: 10 * _QUOTED_CHARS]).strip("\n")
    if len(text) > _QUOTED_CHARS:
        return f"{text[:_QUOTED_CHARS]}…"
    return text


def cues(scope: Scope, record: Record) -> list[Cue]:
    """Return the written triggers, and then those that its citations and its text imply."""
    found = {}
    for written in record.when or ():
        kind, _, text = written.partition(":")
        found[kind, text] = Cue(kind, text, table.ASKED)
    project = Project(scope.caller)
    for trigger in table.triggers_in(record):
        if trigger.origin != table.NAMED or project.has(trigger.text):
            found.setdefault((trigger.kind, trigger.text), Cue(*trigger[1:]))
    return list(found.values())


def use_of(scope: Scope, path: str) -> RecordUse:
    key = path_key(path)
    events = usage.events(scope.caller.storage, scope.name)
    reads = sum(n for event, n in events.items() if event.kind == "read" and event.detail == key)
    deliveries = [one for one in usage.deliveries(events) if one.key == key]
    return RecordUse(reads, deliveries[::-1])


def raw_file(state: State) -> RawFile:
    """Return the file as a person may mend it: without secrets, and without held text."""
    if state.file is None:
        return RawFile("", None)
    if state.record.id:
        return RawFile("", "it waits for review")
    text = state.file.text
    if len(text) > 2 * state.scope.limits.record_bytes:
        return RawFile("", "it is too large")
    verdict = guards.judge(("file", text))
    if verdict is None or state.record.body is not None:
        return RawFile(text, None)
    text = guards.secrets.redact(text)
    if guards.judge(("file", text)):
        text = ""
    return RawFile(text, verdict.reason)
