"""Pick the one or two lines that stand for a long record beside a prompt."""

from collections.abc import Mapping

from memctl.index import terms
from memctl.index.profiles import Mention, Quotable

_CHUNKS_READ = 2  # cutting text into terms is slow, so only the best chunks are


def excerpt(
    text: Quotable, mentions: list[Mention], weights: Mapping[str, float], is_list: bool
) -> list[str]:
    """Return the lead line, and the other line that matches best if there is one.

    A list has no lead: its first bullet is no more about the prompt than any other.
    """
    if not text.lead:
        return []
    best = "\n".join(_best_chunks(text.chunks, mentions, weights))
    if is_list:
        return matching_bullets(best.split("\n"), weights) or [text.lead]
    others = [line for line in best.split("\n") if line != text.lead]
    return [text.lead, *_best_match(others, weights)]


def matching_bullets(lines: list[str], weights: Mapping[str, float]) -> list[str]:
    """Return the bullet that matches best, and the next if it matches half as well."""
    totals = _weights_of_lines([line for line in lines if not line.startswith("#")], weights)
    best = sorted(totals, key=totals.__getitem__, reverse=True)[:2]
    return [line for line in best if 2 * totals[line] >= totals[best[0]]]


def _best_chunks(
    chunks: list[str], mentions: list[Mention], weights: Mapping[str, float]
) -> list[str]:
    totals = {str(number): 0.0 for number in range(len(chunks))}
    for _, term, numbers, *_ in mentions:
        for number in totals.keys() & numbers.split():
            totals[number] += weights[term]
    best = sorted(totals, key=totals.__getitem__, reverse=True)[:_CHUNKS_READ]
    return [chunks[int(number)] for number in best]


def _best_match(lines: list[str], weights: Mapping[str, float]) -> list[str]:
    """Return the line with the most weight, or none if no line has a term."""
    totals = _weights_of_lines(lines, weights)
    return sorted(totals, key=totals.__getitem__, reverse=True)[:1]


def _weights_of_lines(lines: list[str], weights: Mapping[str, float]) -> dict[str, float]:
    """Return the weight of each line that has a term."""
    words = {line: terms.words_of(line) for line in lines}
    stems = terms.stems({word for found in words.values() for word in found})
    totals = {}
    for line, found in words.items():
        shared = weights.keys() & {stems[word] for word in found}
        if shared:
            totals[line] = sum(weights[term] for term in sorted(shared))
    return totals
