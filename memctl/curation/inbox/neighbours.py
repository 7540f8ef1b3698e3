"""Find the records that a person should see beside a held item."""

import re

from memctl.core.proposals import line_key
from memctl.curation.inbox import kinds
from memctl.curation.inbox.items import InboxItem
from memctl.index import terms
from memctl.index.index import Index
from memctl.model.record import Record

_MOST = 3
_CANDIDATES = 6
_RAREST = 5  # terms with which the index is searched
_COMMON = 300  # records; a word in more of them says little, and is slow to search for
_MOST_CHARS = 4000  # of a text that are compared
_SHARE = 0.4  # of the item's words, that a similar record has
_OTHER_PATH = re.compile(r"it (?:repeats|.+? the newer) (.+?\.md)(?:: |$)")


def counterpart(item: InboxItem, index: Index) -> Record | None:
    """Return the record that a finding of the sweep compares with, if that is still in use."""
    if item.kind not in (kinds.CONTRADICTION, kinds.DUPLICATE) or item.proposal is None:
        return None
    if named := _OTHER_PATH.search(item.proposal.problem):
        return next(iter(index.active_at([named[1]])), None)
    version = item.proposal.compared_with
    return next((one for one in similar(item, index, {}) if one.version == version), None)


def rest_of_other(item: InboxItem, other: Record | None) -> str | None:
    """Return what the newer memory of a contradiction says besides the line in question.

    That is empty if it says nothing else, and None if the item cannot be decided against it.
    """
    if item.kind != kinds.CONTRADICTION or not (item.proposal and item.changes and other):
        return None
    return _without_line(other.body or "", item.proposal.changes[0].against)


def _without_line(body: str, key: str | None) -> str | None:
    """Return None if the body has several facts, and none of them has the key."""
    lines = body.split("\n")
    facts = {line for line in lines if line.strip() and not line.startswith("#")}
    if len(facts) < 2:
        return ""
    rest = [line for line in lines if line_key(line) != key]
    if rest == lines:
        return None
    return "\n".join(rest)


def similar(item: InboxItem, index: Index, counts: dict[str, int]) -> list[Record]:
    """Return the active records that share many words with the text that the item adds.

    `counts` keeps how many records have each term, from one item to the next.
    """
    own = set(terms.key_terms(_added_text(item)).values())
    if not own:
        return []
    touched = {change.path for change in item.changes}

    def is_wanted(record: Record) -> bool:
        return record.status == "active" and record.path not in touched

    unknown = sorted(own - counts.keys())
    counts |= dict.fromkeys(unknown, 0) | index.record_counts(unknown)
    hits = index.matching(_rarest(own, counts), is_wanted, _CANDIDATES, among_best=2 * _CANDIDATES)
    enough = max(min(2, len(own)), _SHARE * min(len(own), 20))
    return [hit.record for hit in hits if len(own & _terms_of(hit.record)) >= enough][:_MOST]


def _added_text(item: InboxItem) -> str:
    """If the item adds no line, all of its text counts."""
    known = set((item.record.body or "").split("\n") if item.record else ())
    added = [line for line in item.body.split("\n") if line not in known]
    return ("\n".join(added) or item.body)[:_MOST_CHARS]


def _rarest(own: set[str], counts: dict[str, int]) -> list[str]:
    known = sorted((term for term in sorted(own) if counts[term]), key=counts.__getitem__)
    return known[:1] + [term for term in known[1:_RAREST] if counts[term] < _COMMON]


def _terms_of(record: Record) -> set[str]:
    return set(terms.key_terms((record.body or "")[:_MOST_CHARS]).values())
