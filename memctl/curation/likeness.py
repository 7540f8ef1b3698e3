"""Whether two statements repeat or contradict each other, judged by their words alone.

Only SAME is safe to act on. No threshold of similarity is: "Node 18" is very like "Node 22".
"""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from memctl.index import terms
from memctl.model.document import PROVENANCES
from memctl.model.markdown import passages

SAME, DUPLICATE, CONTRADICTION = "same", "duplicate", "contradiction"

_FILLER_TEXT = (
    "a an the is are be do does always please remember make sure you we should must need that it"
)
_FILLER = frozenset(_FILLER_TEXT.split())
_NEGATIONS = frozenset(
    {"not", "no", "never", "dont", "doesnt", "isnt", "arent", "cannot", "cant", "avoid", "without"}
)
_RELATIONS = frozenset({"before", "after", "if", "unless", "when", "until", "because"})
_SHORTEST = 2  # key words, below which a line says too little to compare
_TOKEN = r"[^\s,;()!?\"`]+|[,;]"


class Statement(NamedTuple):
    clauses: frozenset[tuple[str, ...]]  # every word that bears on the meaning, in order
    words: tuple[str, ...]  # the key words
    values: frozenset[str]  # those that are numbers, identifiers or names
    negated: bool


@lru_cache(maxsize=20_000)
def lines_of(body: str) -> list[str]:
    """The lines that state something."""
    found = (
        passage.text for passage in passages(body) if not passage.text.lstrip().startswith("#")
    )
    return [line for line in found if len(statement(line).words) >= _SHORTEST]


@lru_cache(maxsize=50_000)
def statement(text: str) -> Statement:
    text = re.sub(rf"^\s*(?:[-*+] +)?(?:(?:{'|'.join(PROVENANCES)}): )?", "", text)
    text = re.sub(r"(?i)\b(needs?|remember|sure|have|has) to\b", "must", text)
    written = [token.rstrip(".:") for token in re.findall(_TOKEN, text)]
    tokens = [re.sub("['’]s$|['’]", "", terms.folded(token)) for token in written]
    stems = terms.stems(tokens)
    clauses: list[list[str]] = [[]]
    for raw, token in zip(written, tokens, strict=True):
        if token in _RELATIONS or (
            token in (",", ";") and clauses[-1][:1] and clauses[-1][0] in _RELATIONS
        ):
            clauses.append([])
        # Names, and tenses that are not the present, are kept as they are written.
        exact = raw[1:] != raw[1:].lower() or token.endswith("ed") or terms.is_irregular(token)
        if (
            token
            and token not in (",", ";")
            and (token not in _FILLER or (raw.isupper() and clauses != [[]]))
        ):
            clauses[-1].append(token if token in _RELATIONS else raw if exact else stems[token])
    key = [
        (n, t)
        for n, t in enumerate(tokens)
        if t.strip(",;-") and t not in terms.STOP_WORDS | _FILLER | _NEGATIONS
    ]
    values = (stems[t] for n, t in key if not t.isalpha() or (n and written[n][0].isupper()))
    return Statement(
        frozenset(map(tuple, filter(None, clauses))),
        tuple(dict.fromkeys(stems[token] for _, token in key)),
        frozenset(values),
        sum(token in _NEGATIONS for token in tokens) % 2 == 1,
    )


def compare(first: str, second: str) -> str | None:
    one, other = statement(first), statement(second)
    if one.clauses == other.clauses and one.clauses:
        return SAME
    shared = {*one.words} & {*other.words}
    only, only_other = {*one.words} - shared, {*other.words} - shared
    smaller = min(len(one.words), len(other.words))
    if (
        not shared
        or 2 * len(shared) < smaller
        or (len(shared) < 2 and max(len(only), len(only_other)) > 1)
    ):
        return None
    if one.negated != other.negated:
        return CONTRADICTION if len(shared) >= 0.7 * smaller else None
    spans = SequenceMatcher(None, one.words, other.words).get_opcodes()
    swaps = [span for span in spans if span[0] == "replace"]
    if only and only_other:
        if swaps and swaps[0][1] == 0 and len(swaps) > 1 and len(shared) < 0.7 * smaller:
            return None  # another subject, with its own value
        if only & one.values and only_other & other.values:
            return CONTRADICTION
        if (
            len(swaps) == 1
            and len(only) == len(only_other) == 1
            and [w for w in one.words if w in shared] == [w for w in other.words if w in shared]
        ):
            return CONTRADICTION
    return DUPLICATE if 2 * len(shared) >= len(shared | only | only_other) else None


def compare_bodies(first: str, second: str) -> str | None:
    """SAME only if every line is; otherwise the most serious finding among their lines."""
    mine, theirs = ([line for line in body.split("\n") if line.strip()] for body in (first, second))
    if len(mine) == len(theirs) and all(
        compare(*pair) == SAME for pair in zip(mine, theirs, strict=True)
    ):
        return SAME
    found = {
        compare(one, other) for one in lines_of(first)[:50] for other in lines_of(second)[:200]
    }
    return CONTRADICTION if CONTRADICTION in found else DUPLICATE if found - {None} else None
