"""What the context and the briefing share: the budget, the guidance, matches and folder counts."""

from collections import Counter
from typing import NamedTuple

from memctl.core.scope import Caller, Scope
from memctl.model import lines
from memctl.model.config import CONTEXT_CEILING
from memctl.model.errors import InvalidArgument, InvalidConfig
from memctl.model.hints import Command, Message
from memctl.model.lines import size
from memctl.model.record import Record

SMALLEST = 250  # bytes: the header and the closing lines
_HITS, _FOLDERS = 8, 12
_MOST_GUIDANCE = 100  # lines


class Part(NamedTuple):
    name: str  # frame, pinned, matches, manifest or map; in a briefing, whole or lines too
    bytes: int
    shown: list[str]  # paths
    dropped: list[str]


class Context(str):
    """The text, with an account of what it holds."""

    budget: int
    parts: list[Part]
    whole: list[Record]  # the records whose text a briefing has in full
    in_part: list[Record]  # those of which it has a line or so
    candidates: dict[str, list[str]]  # the paths that it chose from, by the key of their scope


def checked_budget(caller: Caller, budget: int | None) -> int:
    if budget is None:
        budget = caller.limits.context_bytes
    if budget < SMALLEST:
        hint = Message("run ", Command("context", budget=SMALLEST), " or more")
        raise InvalidArgument(f"a budget under {SMALLEST} bytes cannot hold the header", hint)
    return min(budget, CONTEXT_CEILING)


def guidance_lines(scopes: list[Scope], room: int) -> list[str]:
    """Return the policy's sentences and the declared labels, as many as fit.

    Both may come from a clone, so they are screened.
    """
    sentences = [*_policy_sentences(scopes[0].caller), *_label_sentences(scopes)]
    if not sentences:
        return []
    from memctl.guards import screened

    kept: list[str] = []
    for sentence in sentences[:_MOST_GUIDANCE]:
        line = lines.confined(lines.one_line(screened(sentence) or ""))
        if size(*kept, line) > room:
            break
        kept.append(line)
    return kept


def _policy_sentences(caller: Caller) -> list[str]:
    if not caller.config.policy:
        return []
    from memctl.model import policy

    try:
        return [f"Policy: {rule.sentence}" for rule in policy.parse(caller.config.policy)]
    except InvalidConfig:
        return []  # a write, or `doctor`, names the fault


def _label_sentences(scopes: list[Scope]) -> list[str]:
    declared = {key: text for scope in scopes for key, text in scope.settings.labels.items()}
    sentences = []
    for key, description in declared.items():
        if description:
            sentences.append(f"Label to use: {key} ({description})")
        else:
            sentences.append(f"Label to use: {key}")
    return sentences


def best_matches(caller: Caller, scopes: list[Scope], query: str | None) -> list[Record]:
    if not query:
        return []
    from memctl.recall.search import SearchRequest, search

    return [
        hit._replace(explain=None) for hit in search(caller, scopes, SearchRequest(query, _HITS))
    ]


def folder_map(paths: list[str], room: int) -> list[str]:
    """Return a line that names the largest folders with their counts, if one fits."""
    exact = Counter([path.rpartition("/")[0] for path in paths])
    counts = _counts_at_depth(exact, 2)
    if len(counts) > _FOLDERS:
        counts = _counts_at_depth(exact, 1)
    named = [f"{lines.word(f'{folder}/')} ({number})" for folder, number in counts.most_common(60)]
    for shown in range(len(named), 0, -1):
        listed = named[:shown]
        if shown < len(counts):
            listed.append(f"and {len(counts) - shown} more")
        line = lines.confined("Folders: " + ", ".join(listed))
        if size(line) <= room:
            return [line]
    return []


def _counts_at_depth(exact: Counter[str], depth: int) -> Counter[str]:
    """Add the counts of deeper folders to the one that is `depth` levels down."""
    counts: Counter[str] = Counter()
    for folder, number in exact.items():
        counts["/".join(folder.split("/")[:depth]) or "."] += number
    return counts
