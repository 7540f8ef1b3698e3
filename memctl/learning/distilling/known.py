"""What the memory has already, and what a person has taken out of it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from memctl.core import proposals
from memctl.core.conversations import NotesScope
from memctl.core.past import Pasts
from memctl.core.scope import Scope, recalled
from memctl.core.state import State
from memctl.index.index import Index
from memctl.learning.distilling import ledger, rejections
from memctl.learning.distilling.excerpts import UnsentEntries
from memctl.learning.distilling.rejections import Trace, trace_of
from memctl.learning.distilling.support import key_words
from memctl.model.conversations import USER
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.names import slug_of
from memctl.model.record import Record
from memctl.model.revision import OUTSIDE, path_key
from memctl.recall.search import SearchRequest, search

_HITS_FOR_A_TURN, _MOST_SHOWN = 2, 20
_HITS_FOR_A_TEXT = 12
_REMOVALS = ("delete", "rewind", OUTSIDE)


class Known:
    """One scope, as it is when a model's answer arrives."""

    def __init__(self, scope: Scope, notes: NotesScope) -> None:
        self._scope, self._notes = scope, notes

    def similar_to(self, batch: Sequence[UnsentEntries]) -> list[Record]:
        """Return the active records that best match what the user said."""
        hits = [hit for excerpt in batch for hit in self._similar_to_one(excerpt)]
        best: dict[str, Record] = {}
        for hit in sorted(hits, key=lambda hit: hit.score or 0, reverse=True):
            best.setdefault(hit.path, hit)
        return [self._with_body(hit) for hit in list(best.values())[:_MOST_SHOWN]]

    def rivals_of(self, text: str) -> list[Record]:
        """Return the active records that share words with the text, and the held new ones."""
        active = [self._with_body(hit) for hit in self._hits(text, _HITS_FOR_A_TEXT)]
        return [*active, *self._held()]

    def was_turned_down(self, text: str, quote: str) -> bool:
        trace = trace_of(text, quote)
        return self._was_purged(text) or any(trace.is_like(other) for other in self._turned_down)

    @cached_property
    def _scopes(self) -> dict[str, Scope]:
        quiet = self._scope.caller._replace(warn=lambda _: None)
        scopes = [*recalled(quiet), Scope(quiet, self._scope.name)]
        return {scope.name: scope for scope in scopes if not scope.caller.personal}

    def _similar_to_one(self, excerpt: UnsentEntries) -> list[Record]:
        """A search finds something for any turn, so a hit needs a line that is largely said."""
        turns = [entry.text for entry in excerpt.entries if entry.kind == USER]
        said = key_words(" ".join(turns))
        hits = [hit for turn in turns for hit in self._hits(turn, _HITS_FOR_A_TURN)]
        return [hit for hit in hits if any(_is_near(one.text, said) for one in hit.matches or ())]

    def _hits(self, text: str, most: int) -> list[Record]:
        scopes = list(self._scopes.values())
        request = SearchRequest(text[: self._scope.limits.query_bytes // 4], most, "keyword")
        if not any(char.isalnum() for char in request.query):
            return []
        return search(scopes[0].caller, scopes, request)

    def _with_body(self, hit: Record) -> Record:
        found = Index(self._scopes[hit.scope]).active_at([hit.path])
        return hit._replace(body="".join(record.body or "" for record in found))

    def _held(self) -> Iterator[Record]:
        for proposal in proposals.load_all(self._scope):
            if proposal.changes and proposal.changes[0].text:
                with suppress(MemctlError):
                    document = Document(proposal.changes[0].text, self._scope.limits)
                    yield proposal.record(self._scope)._replace(body=document.body)

    def _was_purged(self, text: str) -> bool:
        """A purge leaves only the hash of a path, and a fact's path is made from its text."""
        with suppress(MemctlError):
            head = State.load(self._scope, self._scope.clean(f"topics/{slug_of(text)}.md")).head
            return head is not None and head.is_purge
        return False

    @cached_property
    def _turned_down(self) -> list[Trace]:
        pasts = Pasts.whole(self._scope)
        removed = [_trace_of_document(document) for document in _removed(pasts)]
        return [*rejections.rejected(self._notes), *removed, *self._vanished(pasts)]

    def _vanished(self, pasts: Pasts) -> Iterator[Trace]:
        """Yield what was proposed before, and has neither become a record nor is waiting."""
        present = {path_key(record.path) for record in self._held()}
        present |= {path_key(past.path) for past in pasts.loaded.values() if _stands(past.now)}
        for place, saved in ledger.proposed(self._notes).get(self._scope.key, {}).items():
            if place not in present:
                with suppress(ValueError, TypeError, LookupError):
                    yield Trace.from_json(saved)


def _is_near(line: str, said: set[str]) -> bool:
    words = key_words(line)
    return 4 * len(words & said) >= len(words)


def _stands(state: State) -> bool:
    """Tell whether the record is still there, or has only been moved."""
    return state.file is not None or (state.head is not None and state.head.is_departure)


def _removed(pasts: Pasts) -> Iterator[Document]:
    """Yield the last text of each record that is archived, deleted or rewound."""
    for past in pasts.loaded.values():
        document = past.now.document
        if document and document.meta.get("status") == "archived":
            yield document
        elif not _stands(past.now) and past.revisions and past.revisions[0].op in _REMOVALS:
            earlier = (state.document for state in past.states())
            if last := next(filter(None, earlier), None):
                yield last


def _trace_of_document(document: Document) -> Trace:
    return trace_of(document.body, document.meta.get("quote"))
