"""Which conversations were held, and which taught something. Each goes by its key here."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memctl.core import proposals
from memctl.core.conversations import NotesScope
from memctl.core.scope import Scope
from memctl.curation import review
from memctl.curation.use import RecentUse
from memctl.index import overview
from memctl.model.conversations import key_of


class Share(NamedTuple):
    taught: int
    held: int


def share(notes: NotesScope, uses: Sequence[RecentUse]) -> Share:
    """Count the conversations that have notes, a delivery or a write in the days of `uses`."""
    held = {part.key for part in notes.storage.parts() if part.day >= uses[0].since}
    ids = {delivery.conversation for delivery in uses[0].deliveries}
    for use in uses:
        ids.update(use.revisions.runs_of_tools(use.scope.caller.user, use.since))
    held.update(map(key_of, filter(None, ids)))
    if not held:
        return Share(0, 0)
    return Share(len(held & teachers(uses)), len(held))


def teachers(uses: Iterable[RecentUse]) -> set[str]:
    """Return those that a revision, a record or a waiting draft has as its run, or quotes."""
    ids: set[str] = set()
    for use in uses:
        ids.update(use.revisions.runs())
        ids.update(conversation for _, conversation in overview.quoting(use.records))
        for proposal in proposals.load_all(use.scope):
            ids |= sources_of(use.scope, proposal)
    return set(map(key_of, ids))


def sources_of(scope: Scope, proposal: proposals.Proposal) -> set[str]:
    """Return the run that made a draft, and the conversation that it quotes."""
    sources = [proposal.author.run]
    if document := review.proposed_document(scope, proposal):
        sources.append(document.meta.get("conversation"))
    return set(filter(None, sources))
