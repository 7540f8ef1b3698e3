"""Store a fact without naming a path."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from memctl import guards
from memctl.core import metadata, proposals
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write
from memctl.index import entries, terms
from memctl.model.errors import InvalidArgument, InvalidPath, MemctlError
from memctl.model.hints import see_help
from memctl.model.names import slug_of
from memctl.model.options import WriteOptions
from memctl.model.record import Record
from memctl.recall.search import Request, search
from memctl.records.changes import revised, superseding

_FOLDER = "topics"
_SIMILAR = 3


def remember(scope: Scope, text: str, supersedes: Sequence[str], options: WriteOptions) -> Record:
    record = store(scope, text, supersedes, options)
    return record._replace(similar=_similar(scope, text, record.path))


def store(
    scope: Scope,
    text: str,
    supersedes: Sequence[str],
    options: WriteOptions,
    op: str = "remember",
    hold: str | None = None,
) -> Record:
    text = metadata.clean_text(scope, text)
    if not text.strip():
        raise InvalidArgument("there is no text to remember", see_help("remember"))
    if options.get("redact"):
        text = guards.secrets.redact(text)
    fact = entries.fact_of(text)

    def plan() -> Plan:
        if path := _stated_in(scope, fact):
            state = State.load(scope, path)
            return superseding(Change(state, state.document, "edit"), supersedes)
        state = _free_place(scope, text, fact)
        blank = metadata.blank(scope, state.path)
        change = revised(state, op, blank, text, options)
        return superseding(change, supersedes)._replace(hold=hold)

    return write(scope, plan, options)[0]


def _similar(scope: Scope, text: str, path: str) -> list[Record]:
    """Records with a line that shares most of its words. They may agree or disagree with it."""

    def key_words(line: str) -> list[str]:
        return [
            term for term in dict.fromkeys(terms.key_terms(line).values()) if term != "us"
        ]  # "use"

    def is_alike(other: list[str]) -> bool:
        shared = len({*mine} & {*other})
        same_subject = max(len(mine), len(other)) <= 2 and mine[:1] == other[:1] != []
        return same_subject or (shared >= 2 and shared >= 0.4 * len(mine))

    quiet = Scope(scope.caller._replace(warn=lambda _: None), scope.name)
    query = text[: scope.limits.query_bytes // 4]
    mine, found = key_words(query), []
    with suppress(MemctlError, OSError):  # the fact is stored, whatever happens here
        for hit in search(quiet.caller, [quiet], Request(query, 2 * _SIMILAR, "keyword")):
            others = (key_words(match.text) for match in (hit.matches or [])[:2])
            if hit.path != path and any(map(is_alike, others)):
                found.append(hit._replace(explain=None))
    return found[:_SIMILAR]


def _stated_in(scope: Scope, fact: str) -> str | None:
    query = f"SELECT min(path) FROM records WHERE fact = :fact AND {entries.STATUS} = 'active'"
    parameters = entries.moment(scope) | {"fact": fact}
    path: str | None = entries.ask(
        scope, lambda index: index.execute(query, parameters).fetchone()[0]
    )
    return path


def _free_place(scope: Scope, text: str, fact: str) -> State:
    """A path that has never held another record, so that histories stay apart."""
    slug = slug_of(re.sub(r"\[REDACTED:[\w-]+\]", " ", guards.secrets.redact(text[:1000])))
    held = (one.changes[0] for one in proposals.load_all(scope) if one.changes)
    wished = {change.path for change in held if not (change.text or "").endswith(f"\n{text}\n")}
    for attempt in range(10**6):
        suffix = "" if not attempt else f"-{fact[:6]}" + (f"-{attempt}" if attempt > 1 else "")
        try:
            path = scope.clean(f"{_FOLDER}/{slug}{suffix}.md")
        except InvalidPath:  # such as a Windows device name
            slug = "note"
            continue
        state = State.load(scope, path)
        if state.file is None and state.head is None and path not in wished:
            break
    return state
