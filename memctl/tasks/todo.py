"""Checkboxes in a task record, and the briefing that picks the work up again."""

from __future__ import annotations

import os
import re
import subprocess
import unicodedata

from memctl.core import metadata
from memctl.core.explain import missing
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import readable
from memctl.core.write import Change, Plan, write
from memctl.guards import screened
from memctl.index.index import Index
from memctl.model import lines, logs
from memctl.model.document import Document
from memctl.model.errors import AmbiguousMatch, InvalidArgument, InvalidRecord, NoMatch, NotFound
from memctl.model.hints import Command, Message, see_help
from memctl.model.lines import size
from memctl.model.logs import Item
from memctl.model.record import Record
from memctl.model.revision import digest
from memctl.recall.open_task import BRANCH, on_this_branch, open_task
from memctl.records.read import read
from memctl.storage.branch import current_branch

DEFAULT = "todo.md"
_SMALLEST, _NOTES, _COMMITS = 250, 8, 5
_MOST_ITEMS = 200
_NAME_CHARS = 40  # of a branch, in the path of its task
RESUME_BYTES = 3000
_LAST_LINE_BYTES = 30  # the room that the shortest last line of a briefing needs


def task_path(scope: Scope, given: str | None) -> str:
    """Return the named task, else this branch's open one, else the place for a new one.

    That place is todo.md, unless another branch has unfinished work there.
    """
    if given is not None:
        return scope.clean(given)
    entries = Index(scope).entries()
    if found := open_task(on_this_branch(entries)):
        task, _ = found
        return task.path
    taken = [entry for entry in entries if entry.path == DEFAULT]
    if open_task(taken):
        return _branch_task_path(scope, current_branch() or "")
    return DEFAULT


def _branch_task_path(scope: Scope, branch: str) -> str:
    """The digest keeps apart the branches whose names differ only in case or punctuation."""
    name = "-".join(re.findall("[a-z0-9]+", branch.lower()))[:_NAME_CHARS]
    return scope.clean(f"tasks/{name or 'branch'}-{digest(branch)[:6]}.md")


def _branch_labels(document: Document) -> dict[str, str] | None:
    """Return the labels of a task that gets an item. A task that starts anew joins this branch."""
    labels: dict[str, str] = document.meta.get("labels", {})
    is_new = not logs.items(document.body)
    is_reopened = BRANCH in labels and not logs.next_item(document.body)
    if is_reopened:
        labels = {key: value for key, value in labels.items() if key != BRANCH}
    if (is_new or is_reopened) and (branch := current_branch()):
        labels = labels | {BRANCH: branch}
    return labels or None


def add(scope: Scope, given: str | None, text: str) -> Record:
    """Add an item at the end of a task, unless the same one is open already."""
    path = task_path(scope, given)
    text = _item_text(metadata.clean_text(scope, text).strip())

    def plan() -> Plan:
        state = State.load(scope, path)
        document = readable(state) if state.is_live else metadata.blank(scope, path)
        body = _with_item(document.body, text)
        fields: dict[str, object] = {"kind": "task"}
        if (labels := _branch_labels(document)) != document.meta.get("labels"):
            fields["labels"] = labels
        return Plan([Change(state, document.changed(fields, body), "append")])

    return write(scope, plan, {})[0]


def _item_text(text: str) -> str:
    """Return the text without a checkbox that it may start with."""
    bare = text
    if items := logs.items(text):
        bare = items[0].text
    if not bare or "\n" in text:
        raise InvalidArgument("an item is one line of text", see_help("todo"))
    return bare


def _with_item(body: str, text: str) -> str:
    if any(item.text == text and not item.done for item in logs.items(body)):
        return body
    if not body:
        return f"- [ ] {text}"
    return f"{body}\n- [ ] {text}"


def done(scope: Scope, given: str | None, which: int | str) -> Record:
    """Tick an item. It is found under the lock, so parallel agents need no version."""
    path = task_path(scope, given)

    def plan() -> Plan:
        state = State.load(scope, path)
        if not state.is_live:
            raise missing(state)
        document = readable(state)
        item = _named_item(logs.items(document.body), str(which).strip(), path)
        body = document.body.split("\n")
        if not item.done:
            body[item.line - 1] = body[item.line - 1].replace("[ ]", "[x]", 1)
        return Plan([Change(state, document.changed({}, "\n".join(body)), "edit")])

    return write(scope, plan, {})[0]


def _named_item(items: list[Item], which: str, path: str) -> Item:
    """Return the one open item that matches, or else the first finished one."""
    matching = _matching_items(items, which)
    hint = Message("name one item, by its number from ", Command("todo list", path=path))
    if not matching:
        raise NoMatch("no item matches", hint)
    unfinished = [item for item in matching if not item.done]
    if len(unfinished) > 1:
        raise AmbiguousMatch(f"{len(unfinished)} open items match", hint)
    if unfinished:
        return unfinished[0]
    return matching[0]


def _matching_items(items: list[Item], which: str) -> list[Item]:
    """Match by number or whole text, or failing that by part of the text."""
    exact = [item for item in items if which in (item.text, str(item.number))]
    if exact or which.isdecimal() or not which:
        return exact
    return [item for item in items if which.casefold() in item.text.casefold()]


def listing(scope: Scope, given: str | None) -> list[Item]:
    """Return a task's items. It is no error if no task was named and there is none."""
    path = task_path(scope, given)
    if not given and not scope.storage.get(path):
        return []
    return [item._replace(path=path) for item in logs.items(_body(scope, path))]


def _body(scope: Scope, path: str) -> str:
    record = read(scope, path)
    if record.body is None or record.id:
        raise InvalidRecord(f"{path} is {record.status}", Message("run ", Command("review list")))
    return record.body


def resume(scope: Scope, given: str | None, budget: int) -> str:
    """Room goes to the next item, then open items, notes and commits. The next item stands last."""
    if budget < _SMALLEST:
        raise InvalidArgument(f"the budget is at least {_SMALLEST} bytes", see_help("resume"))
    path = task_path(scope, given)
    if given is None and not scope.storage.get(path):
        raise NotFound(
            "there is no open task", Message("start one with ", Command("todo add", "TEXT"))
        )
    body = _body(scope, path)
    waiting = [item for item in logs.items(body) if not item.done]
    header = _briefing_header(path, budget)
    last = "Nothing is left to do."
    if waiting:
        last = lines.next_line(path, waiting[0], budget - size(header))

    room = budget - size(header, last)
    items = [f"{item.number}. [ ] {item.text}" for item in waiting[:_MOST_ITEMS]]
    unfinished = _section(f"Unfinished ({len(waiting)}):", items, room // 2)
    room -= size(*unfinished)
    progress = _section("Recent progress:", _newest_notes(scope, body), room * 2 // 3)
    progress[1:] = reversed(progress[1:])
    room -= size(*progress)
    commits = _section("Recent commits:", _commits(), room)
    return "\n".join([header, *progress, *commits, *unfinished, last]) + "\n"


def resume_if_any(scope: Scope, room: int) -> str:
    """Return what `resume` prints, or nothing if there is no task to read or too little room."""
    try:
        return resume(scope, None, min(room, RESUME_BYTES))
    except (NotFound, InvalidRecord, InvalidArgument):
        return ""


def _briefing_header(path: str, budget: int) -> str:
    """The header names the task, unless its path would take the whole budget."""
    title = f"Memory briefing ({lines.NOTICE}):"
    header = lines.confined(f"{title} {lines.fields(path=path)}")
    if size(header) + _LAST_LINE_BYTES > budget:
        return title
    return header


def _section(title: str, rows: list[str], room: int) -> list[str]:
    """Return the title and the first rows that fit, or nothing if no row fits."""
    kept = [title]
    for row in map(_briefing_row, rows):
        if size(*kept, row) > room:
            break
        kept.append(row)
    if kept == [title]:
        return []
    return kept


def _briefing_row(text: str) -> str:
    """Make one line. A bullet that opens with a field is quoted, as it looks like the manifest."""
    row = lines.one_line(text)
    opening_words = unicodedata.normalize("NFKC", row).split()[:3]
    if row.startswith("- ") and "=" in "".join(opening_words):
        return lines.quoted(row)
    return lines.confined(row)


def _newest_notes(scope: Scope, body: str) -> list[str]:
    """Return the task's notes, or else those of the newest log, newest first."""
    notes = _notes(body)
    if not notes:
        found = Index(scope).entries()
        journals = [one for one in found if one.kind == "log" and one.status == "active"]
        if journals:
            newest = max(journals, key=lambda one: (one.time, one.step))
            notes = _notes(_body(scope, newest.path))
    return notes[::-1][:_NOTES]


def _notes(body: str) -> list[str]:
    return [
        block.text for block in logs.blocks(body) if block.kind in ("entry", "pinned", "bullet")
    ]


def _commits() -> list[str]:
    """Return the newest commits of the working folder's repository, if there is one."""
    command = ["git", "-c", "log.showSignature=false", "log", f"-{_COMMITS}", "--format=%h %s"]
    offline = os.environ | {"GIT_NO_LAZY_FETCH": "1"}  # a partial clone would ask its remote
    try:
        output = subprocess.run(command, capture_output=True, timeout=10, env=offline).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [f"- {screened(line)}" for line in output.decode(errors="replace").split("\n") if line]
