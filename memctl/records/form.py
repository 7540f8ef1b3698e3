"""Save what a person has typed in a form. Only the fields that were changed are written."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from memctl import guards
from memctl.core import metadata
from memctl.core.cites import Project
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write
from memctl.history import lineage
from memctl.index.index import fact_of
from memctl.model.citations import cited_file
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, InvalidPath
from memctl.model.form import LISTS, Clash, RecordForm, entries_of, form_of, lines_of, merged
from memctl.model.hints import see_help
from memctl.model.options import Audit
from memctl.model.record import Record
from memctl.records.move import plan_of_moves
from memctl.records.remember import free_place

_SINGLE = ("summary", "kind", "provenance", "pinned", "importance", "expires", "ttl")
_MOST_MOVES = 100


class Edit(NamedTuple):
    version: str  # of the state that the person was shown
    shown: RecordForm
    typed: RecordForm


def create(scope: Scope, typed: RecordForm, options: Audit) -> Record:
    """Without a path, one is made from the text."""
    _require_text(scope, typed)

    def plan() -> Plan:
        if typed.path:
            state, op = _unused(scope, scope.clean(typed.path)), "put"
        else:
            fact = fact_of(guards.secrets.redact(typed.body))
            state, op = free_place(scope, typed.body, fact), "remember"
        blank = metadata.blank(scope, state.path)
        return Plan([Change(state, _filled(scope, blank, RecordForm(), typed), op)])

    return write(scope, plan, options)[0]


def save(scope: Scope, edit: Edit, options: Audit) -> Record:
    """Merge the edit with what has been saved meanwhile. Raises Clash if a person must decide."""
    if edit.typed.body != edit.shown.body:
        _require_text(scope, edit.typed)

    def plan() -> Plan:
        state = _after_moves(scope, scope.clean(edit.shown.path))
        document, wanted = _start_and_goal(state, edit)
        present = form_of(state.path, document)
        after = _filled(scope, document, present, wanted)
        to = scope.clean(wanted.path or state.path)
        if to == state.path:
            return Plan([Change(state, after, "edit")])
        target = _unused(scope, to)
        if state.record.body is None:
            return Plan([Change(target, after, "put")])
        return plan_of_moves(scope, [(state, after, to)])

    return write(scope, plan, options)[0]


def _require_text(scope: Scope, typed: RecordForm) -> None:
    if not metadata.clean_text(scope, typed.body, "text").strip():
        raise InvalidArgument("there is no text to remember", see_help("remember"))


def _unused(scope: Scope, path: str) -> State:
    state = State.load(scope, path)
    if state.is_live:
        raise InvalidPath(f"another memory has the path {path}", see_help("move"))
    return state


def _after_moves(scope: Scope, path: str) -> State:
    state = State.load(scope, path)
    for _ in range(_MOST_MOVES):
        if state.file or not (state.head and state.head.is_departure):
            break
        state = State.load(scope, scope.clean(state.head.moved or ""))
    return state


def _start_and_goal(state: State, edit: Edit) -> tuple[Document, RecordForm]:
    """Return the document to change, and the fields that it is to have."""
    if state.document is None or state.record.body is None:
        return _in_place_of_unserved(state, edit), edit.typed
    present = form_of(state.path, state.document)
    wanted, clashing = merged(edit.shown, edit.typed, present)
    if clashing:
        message = "this memory was changed while you were editing, in the same place"
        raise Clash(message, state.version or "", present, wanted, clashing)
    if present != edit.shown:
        state.scope.caller.warn("it had been changed meanwhile, and both changes are kept")
    return state.document, wanted


def _in_place_of_unserved(state: State, edit: Edit) -> Document:
    """A record that is gone, broken or held is replaced only once the person knows of that."""
    version = state.version or "new"
    if edit.version != version:
        what = f"became {state.record.status}"
        if state.file is None:
            what = "was deleted, or moved to a space,"
        message = f"this memory {what} while you were editing"
        raise Clash(message, version, edit.shown, edit.typed, [])
    last = lineage.last_served(state)
    if last and last.document:
        return last.document
    return metadata.blank(state.scope, state.path)


def _filled(scope: Scope, document: Document, present: RecordForm, wanted: RecordForm) -> Document:
    """Return the document with each field that differs. A new text vouches for its citations."""
    fields = {}
    for name in _SINGLE:
        if (typed := getattr(wanted, name)) != getattr(present, name):
            fields[name] = _value(scope, name, typed or None)
    for name in LISTS:
        lines = lines_of(getattr(wanted, name))
        if lines != lines_of(getattr(present, name)):
            fields[name] = _list_value(scope, name, entries_of(document, name), lines)
    if wanted.body == present.body:
        return document.changed(fields)
    body = metadata.clean_text(scope, wanted.body, "text")
    return metadata.confirmed(scope, document.changed(fields, body))


def _value(scope: Scope, name: str, given: Any) -> Any:
    """Check one value as any write does, and return it as the front matter is to have it."""
    options: Any = {name: given}
    return metadata.apply(scope, Document("", scope.limits), options, "").meta.get(name)


def _list_value(scope: Scope, name: str, known: dict[str, Any], lines: list[str]) -> Any:
    """An entry whose line is unchanged stays exactly as it was."""
    entries = [known.get(line) or _new_entry(scope, name, line) for line in lines]
    if not entries:
        return None
    if name == "when":
        return list(dict.fromkeys(entries))
    if name != "links":
        return dict(entries)
    links: dict[str, list[str]] = {}
    for relation, path in dict.fromkeys(entries):
        links.setdefault(relation, []).append(path)
    return links


def _new_entry(scope: Scope, name: str, line: str) -> Any:
    key, has_value, value = (part.strip() for part in line.partition("="))
    if name == "when":
        return (_value(scope, name, [line]) or [line])[0]
    if name == "cites":
        return next(iter(_value(scope, name, [_from_top(scope, line)]).items()))
    if name == "labels":
        _value(scope, name, {key: value})
        return key, value
    if not has_value:
        key, value = "link", line
    _value(scope, name, {key: value})
    return key, scope.clean(value)


def _from_top(scope: Scope, citation: str) -> str:
    """A form has no working folder, so the file at the project's top is the one that is meant."""
    top = Project(scope.caller).tops[0]
    if os.path.isfile(os.path.join(top, cited_file(citation))):
        return os.path.join(top, citation)
    return citation
