"""Load a scope's proposals for a server, which asks for hundreds of them again and again."""

from memctl.core import proposals
from memctl.core.proposals import Proposal
from memctl.core.scope import Scope
from memctl.model.errors import Refusal

# For each scope, what its last load found, by id and text. What has gone since is not kept.
_parsed: dict[tuple[object, ...], dict[tuple[str, str], Proposal]] = {}


def load_all(scope: Scope) -> list[Proposal]:
    """Each file is read afresh. Only one whose text is new is parsed and checked."""
    key = (scope.caller.storage.identity, scope.name, scope.limits)
    known = _parsed.get(key, {})
    found = {}
    for id in proposals.ids(scope):
        text = _text_of(scope, id)
        found[id, text] = known.get((id, text)) or proposals.parse(scope, id, text)
    _parsed[key] = found
    return list(found.values())


def _text_of(scope: Scope, id: str) -> str:
    try:
        return scope.storage.note(f"{proposals.FOLDER}/{id}.json") or ""
    except Refusal:
        return ""
