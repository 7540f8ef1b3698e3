"""Decide which earlier conversations a prompt or a tool call clearly bears on."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import sqrt
from typing import NamedTuple

from memctl.index.conversations import (
    ERROR,
    FILE,
    REQUEST,
    SUBJECT,
    ConversationIndex,
    IndexedConversation,
)
from memctl.index.profiles import TERM, Mention, pairs_of
from memctl.model.conversations import FailedCommand
from memctl.recall.prompt_scores import Scorer, weights_of
from memctl.recall.prompt_terms import PromptTerms, can_tell_a_subject, terms_of

THRESHOLD = 0.8  # higher than a record's, since talk shares more words by chance
_SHARE_OF_BEST = 0.8
_CANDIDATES = 12  # threads that are scored
_MOST = 2  # conversations that are chosen for their own score
# How alike a later thread must be to a chosen one, if it speaks of a change and if it does not.
_ALIKE_IF_CHANGING, _ALIKE = 0.15, 0.3
_SHORT_TURN = 25  # terms
_WORDS_NAMED = 8
_SHORT_PROMPT = 12  # terms; a longer one names many things in passing
_FEW_THREADS, _RARE_SHARE = 8, 0.1  # a term is rare if it is in no more threads than one of these
# So many folders have a file of such a name that the name alone says nothing.
_COMMON_NAMES = "__init__ __main__ index main mod lib utils types config conftest readme package"


class ConversationMatch(NamedTuple):
    found: IndexedConversation
    trigger: str  # prompt, file or error
    why: str
    is_overtaken: bool = False  # a later conversation may have changed what it says


def for_prompt(
    index: ConversationIndex, asked: PromptTerms
) -> tuple[list[ConversationMatch], list[ConversationMatch]]:
    """Return the threads that qualify, the latest first, and those that came close."""
    total, counts = index.counts(asked.telling)
    chosen, near = _by_score(index, asked, total, counts)
    if len(asked.telling) <= _SHORT_PROMPT:
        chosen += _short_rules(index, asked, _rare_among(counts, total))
    matches = _with_later_changes(index, _one_a_conversation(chosen)[:_MOST])
    keys = {match.found.key for match in matches}
    return matches, [match for match in near if match.found.key not in keys][:_MOST]


def _by_score(
    index: ConversationIndex, asked: PromptTerms, total: int, counts: dict[str, int]
) -> tuple[list[ConversationMatch], list[ConversationMatch]]:
    """Return the threads that score enough, the best first, and those that came close."""
    scorer = Scorer(asked, weights_of(asked.telling, total, counts))
    scored = []
    for found in index.best_threads(counts, _CANDIDATES):
        mentions = _mentions_in(found, asked)
        scored.append((scorer.score(mentions), found, scorer.words_among(mentions)))
    scored.sort(key=_score_and_time, reverse=True)
    needed = max([THRESHOLD, *(_SHARE_OF_BEST * score for score, *_ in scored)])
    chosen, near = [], []
    for score, found, mentions in scored:
        shared = sorted(
            (one[TERM] for one in mentions), key=scorer.weights.__getitem__, reverse=True
        )
        words = ", ".join(asked.telling[term] for term in shared[:_WORDS_NAMED])
        why = f"scores {score:.2f} where {needed:.2f} is needed, by the words {words}"
        if score >= needed:
            chosen.append(ConversationMatch(found, "prompt", why))
        elif score >= THRESHOLD / 2:
            near.append(ConversationMatch(found, "prompt", why))
    return chosen, near


def for_files(index: ConversationIndex, paths: Iterable[str]) -> list[ConversationMatch]:
    """Return the last thread with a decision that changed or named one of the project's files."""
    spellings = [spelling for path in paths for spelling in _spellings_of(path)]
    matches = []
    for found in index.with_cues(FILE, spellings)[:1]:
        why = f"it changed or named {found.text.lstrip('/')}, and the user decided something"
        matches += [ConversationMatch(thread, FILE, why) for thread in index.thread(found)]
    return _with_later_changes(index, matches)


def for_errors(index: ConversationIndex, signatures: list[str]) -> list[ConversationMatch]:
    """Return the last thread in which a command failed in one of these ways."""
    found = index.with_cues(ERROR, signatures)[:1]
    return [ConversationMatch(one, ERROR, "a command failed with the same error") for one in found]


def with_later_rule(
    index: ConversationIndex, match: ConversationMatch, failure: FailedCommand
) -> list[ConversationMatch]:
    """Put first a later decision about the very thing that made a command work."""
    worked = terms_of(failure.worked, for_talk=True).telling.keys()
    added = worked - terms_of(failure.command, for_talk=True).telling.keys()
    if not added:
        return [match]
    _, counts = index.counts(added)
    threads = index.best_threads(counts, _CANDIDATES, after=match.found.time)
    later = [one for one in threads if len(worked & set(one.text.split())) > 1]
    later += [one for one in index.with_cues(SUBJECT, list(added)) if one.time > match.found.time]
    if not later:
        return [match]
    rule = max(later, key=lambda one: one.time)
    why = "it is a later decision on the command that worked"
    return [ConversationMatch(rule, ERROR, why), match._replace(is_overtaken=True)]


def _rare_among(counts: Mapping[str, int], total: int) -> list[str]:
    most = max(_FEW_THREADS, _RARE_SHARE * total)
    return [term for term, count in counts.items() if count <= most]


def _short_rules(
    index: ConversationIndex, asked: PromptTerms, rare: list[str]
) -> list[ConversationMatch]:
    """Return the newest short rules whose subject the prompt names, or whose request it repeats."""
    if not rare:
        return []
    cues = index.with_cues(SUBJECT, rare)
    first_term, first_word = next(iter(asked.telling.items()))
    if first_term in rare:
        cues += index.with_cues(REQUEST, [first_word])
    matches = []
    for cue in cues[:_MOST]:
        why = f"it has a short rule about {asked.telling.get(cue.text, cue.text)}"
        matches += [ConversationMatch(thread, "prompt", why) for thread in index.thread(cue)]
    return matches


def _spellings_of(path: str) -> list[str]:
    """Return the path from the project's top, and each end of it by which people name the file."""
    parts = path.split("/")
    ends = ["/".join(parts[start:]) for start in range(len(parts))]
    if len(parts) > 1 and parts[-1].partition(".")[0].lower() in _COMMON_NAMES.split():
        ends.pop()
    return [f"/{path}", *ends]


def _score_and_time(scored: tuple[float, IndexedConversation, list[Mention]]) -> tuple[float, str]:
    score, found, _ = scored
    return score, found.time


def _mentions_in(found: IndexedConversation, asked: PromptTerms) -> list[Mention]:
    """A thread is scored like a record in which each turn is a chunk.

    Its head is the first turn, with the second if that is as short as a correction.
    """
    turns = [line.split() for line in found.text.split("\n")]
    head = set(turns[0]).union(*(turn for turn in turns[1:2] if len(turn) <= _SHORT_TURN))
    counts = Counter(found.text.split())
    length = counts.total()
    mentions: list[Mention] = []
    for term in asked.telling.keys() & counts.keys():
        chunks = " ".join(str(number) for number, turn in enumerate(turns) if term in turn)
        mentions.append((found.key, term, chunks, term in head, counts[term], length))
    for pair in set(asked.pairs).intersection(pairs_of(found.text.split())):
        mentions.append((found.key, pair, "", False, 0, length))
    return mentions


def _one_a_conversation(matches: list[ConversationMatch]) -> list[ConversationMatch]:
    first: dict[str, ConversationMatch] = {}
    for match in matches:
        first.setdefault(match.found.key, match)
    return list(first.values())


def _with_later_changes(
    index: ConversationIndex, matches: list[ConversationMatch]
) -> list[ConversationMatch]:
    """Add the conversation that may have changed the best match's rule. The latest comes first."""
    if not matches:
        return []
    best = matches[0]
    if later := _later_on_the_same_subject(index, best.found):
        why = "it is a later decision on the same subject"
        matches = [
            best._replace(is_overtaken=True),
            *matches[1:],
            ConversationMatch(later, best.trigger, why),
        ]
    matches = sorted(_one_a_conversation(matches), key=lambda one: one.found.time, reverse=True)
    return [_marked(match, matches[:number]) for number, match in enumerate(matches)]


def _marked(match: ConversationMatch, later: list[ConversationMatch]) -> ConversationMatch:
    """Mark a match if one of the later ones, which come with it, may have changed it."""
    if match.is_overtaken or not later:
        return match
    weights = dict.fromkeys(_subject_of(match.found), 1.0)
    return match._replace(is_overtaken=any(_may_change(weights, one.found) for one in later))


def _later_on_the_same_subject(
    index: ConversationIndex, earlier: IndexedConversation
) -> IndexedConversation | None:
    """A change may share few words with the prompt, so it is compared with the earlier thread."""
    terms = _subject_of(earlier)
    total, counts = index.counts(terms)
    candidates = index.best_threads(counts, _CANDIDATES // 2, after=earlier.time)
    weights = weights_of(terms, total, counts)
    for later in sorted(candidates, key=lambda one: one.time, reverse=True):
        if _may_change(weights, later):
            return later
    return None


def _may_change(earlier: Mapping[str, float], later: IndexedConversation) -> bool:
    needed = _ALIKE_IF_CHANGING if later.is_changing else _ALIKE
    return _likeness(earlier, _subject_of(later)) >= needed


def _subject_of(found: IndexedConversation) -> set[str]:
    return can_tell_a_subject(set(found.text.split()))


def _likeness(weights: Mapping[str, float], later: set[str]) -> float:
    """Return the cosine of two sets of terms, of which the first has weights.

    Counting is slow, so the later set's terms are taken to be as rare as the first one's.
    """
    shared = sum(weights[term] ** 2 for term in later.intersection(weights))
    if not shared:
        return 0
    whole = sum(weight**2 for weight in weights.values())
    return shared / whole * sqrt(len(weights) / len(later))
