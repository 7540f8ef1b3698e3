"""Store a fact without naming a path."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from memctl import guards
from memctl.core import metadata, proposals
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write
from memctl.index import terms
from memctl.index.index import Index, fact_of
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, InvalidPath, MemctlError
from memctl.model.hints import see_help
from memctl.model.names import slug_of
from memctl.model.options import WriteOptions
from memctl.model.record import Record
from memctl.recall.search import SearchRequest, search
from memctl.records.changes import revised, superseding
from memctl.records.subjects import same_subject

_FOLDER = "topics"
_SIMILAR = 3
_STEM_OF_USE = "us"  # too many facts say "use" for it to tell anything


def remember(
    scope: Scope,
    text: str,
    supersedes: Sequence[str],
    options: WriteOptions,
    hold: str | None = None,
) -> Record:
    """Store the fact, and return its record with the records that are similar to it."""
    record = store(scope, text, supersedes, options, hold=hold)
    return record._replace(similar=_similar(scope, text, record.path))


def store(
    scope: Scope,
    text: str,
    supersedes: Sequence[str],
    options: WriteOptions,
    op: str = "remember",
    hold: str | None = None,
) -> Record:
    """Store the fact at a new path, unless an active record says the same already."""
    text = metadata.clean_text(scope, text)
    if not text.strip():
        raise InvalidArgument("there is no text to remember", see_help("remember"))
    if options.get("redact"):
        text = guards.secrets.redact(text)
    fact = fact_of(text)

    def plan() -> Plan:
        change = _told_again(scope, fact, options)
        if change is None:
            state = free_place(scope, text, fact)
            change = revised(state, op, metadata.blank(scope, state.path), text, options)
        return superseding(change, supersedes)._replace(hold=hold)

    return write(scope, plan, options)[0]


def _told_again(scope: Scope, fact: str, options: WriteOptions) -> Change | None:
    """Return the change to the record that has the fact already, unless it needs a new record.

    In a team's space new triggers get a new record, since two branches may each bring some.
    """
    for path in Index(scope).paths_of_fact(fact):
        state = State.load(scope, path)
        change = Change(state, _with_triggers(state, options), "edit")
        if change.is_void or not scope.settings.team:
            return change
    return None


def _with_triggers(state: State, options: WriteOptions) -> Document | None:
    """A fact that is told again gains the triggers that come with it. All else stays."""
    if state.document is None or not options.get("when"):
        return state.document
    return metadata.apply(state.scope, state.document, {"when": options["when"]}, None)


def _similar(scope: Scope, text: str, path: str) -> list[Record]:
    """Return the records with a line that shares most of its words. They may agree or disagree.

    Those on the same subject come first, and say so in `explain`.
    """
    query = text[: scope.limits.query_bytes // 4]
    own_words = _key_words(query)
    on_the_subject, others = [], []
    for hit in _hits(scope, query):
        if hit.path == path:
            continue
        best_lines = [match.text for match in (hit.matches or [])[:2]]
        if any(same_subject(query, line) for line in best_lines):
            on_the_subject.append(hit._replace(explain={"same_subject": True}))
        elif any(_are_alike(own_words, _key_words(line)) for line in best_lines):
            others.append(hit._replace(explain=None))
    return [*on_the_subject, *others][:_SIMILAR]


def _hits(scope: Scope, query: str) -> list[Record]:
    quiet = Scope(scope.caller._replace(warn=lambda _: None), scope.name)
    with suppress(MemctlError, OSError):  # the fact is stored, whatever happens here
        return search(quiet.caller, [quiet], SearchRequest(query, 2 * _SIMILAR, "keyword"))
    return []


def _key_words(line: str) -> list[str]:
    stems = dict.fromkeys(terms.key_terms(line).values())
    return [stem for stem in stems if stem != _STEM_OF_USE]


def _are_alike(own: list[str], other: list[str]) -> bool:
    """Two very short lines need only the same subject. Longer ones share many words."""
    if own and other and max(len(own), len(other)) <= 2 and own[0] == other[0]:
        return True
    shared = len(set(own) & set(other))
    return shared >= 2 and shared >= 0.4 * len(own)


def free_place(scope: Scope, text: str, fact: str) -> State:
    """Return a path that has never held another record, so that histories stay apart."""
    slug = slug_of(re.sub(r"\[REDACTED:[\w-]+\]", " ", guards.secrets.redact(text[:1000])))
    proposed = _paths_proposed_for_other_text(scope, text)
    suffixes = _suffixes(fact)
    if scope.settings.team:
        suffixes = _unique_suffixes(scope, text)
    for suffix in suffixes:
        try:
            path = scope.clean(f"{_FOLDER}/{slug}{suffix}.md")
        except InvalidPath:  # such as a Windows device name
            slug = "note"
            continue
        state = State.load(scope, path)
        if state.file is None and state.head is None and path not in proposed:
            break
    return state


def _paths_proposed_for_other_text(scope: Scope, text: str) -> set[str]:
    held = [proposal.changes[0] for proposal in proposals.load_all(scope) if proposal.changes]
    return {change.path for change in held if not (change.text or "").endswith(f"\n{text}\n")}


def _suffixes(fact: str) -> Iterator[str]:
    """Yield the endings to try for a name: none, the fact's hash, and then that with a number."""
    yield ""
    yield f"-{fact[:6]}"
    for number in range(2, 10**6):
        yield f"-{fact[:6]}-{number}"


def _unique_suffixes(scope: Scope, text: str) -> Iterator[str]:
    """Yield endings that no other branch will choose, even for the very same fact.

    A fact that waits for review keeps its ending, so that asking twice holds one change.
    """
    for proposal in proposals.load_all(scope):
        for change in proposal.changes[:1]:
            if (change.text or "").endswith(f"\n{text}\n"):
                yield from re.findall(r"(-[0-9a-f]{6})\.md$", change.path)
    while True:
        yield f"-{os.urandom(3).hex()}"
