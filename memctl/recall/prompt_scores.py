"""Score records by how much of a prompt they cover. docs/prompts.md explains the rule."""

from collections.abc import Iterable, Mapping, Sequence
from math import log, sqrt

from memctl.index.evidence import IN_HEAD, Census, Sieve
from memctl.index.profiles import TERM, Mention
from memctl.recall.prompt_terms import PromptTerms

_USUAL_LENGTH = 300  # of a note, in terms
_UNSEEN_RECORDS = 10  # added to the count, as a few records say little about how common a word is
_PAIR = 0.3  # the bonus for two words that stand side by side in both prompt and record
_LONE_WORD = 0.7  # the factor for a record that shares only one word with the prompt
_GIVEN_SHARE = 0.25  # of the score that is needed
_ROUNDING = 1e-9


class Scorer:
    """Scores records for one prompt."""

    def __init__(self, asked: PromptTerms, weights: dict[str, float]) -> None:
        self.weights = weights
        self._bonuses = {
            pair: _PAIR * min(self.weights[term] for term in pair.split()) for pair in asked.pairs
        }
        self._size = sqrt(sum(self.weights.values()))

    def sieve(self, least: float, sure_terms: set[str], sure_paths: list[str]) -> Sieve:
        """Return what lets through each record that might score `least`, and those that are sure.

        The commonest terms take longest to look up and add least. Every record is given those.
        """
        worth = {term: weight / IN_HEAD for term, weight in self.weights.items()} | self._bonuses
        needed = least * self._size
        given = _ROUNDING
        for term in sorted(self.weights, key=self.weights.__getitem__):
            if given + self.weights[term] > needed * _GIVEN_SHARE:
                break
            given += self.weights[term]
            del worth[term]
        return Sieve(worth | dict.fromkeys(sure_terms, needed), needed - given, sure_paths)

    def words_among(self, mentions: list[Mention]) -> list[Mention]:
        """Leave out the mentions of pairs."""
        return [mention for mention in mentions if mention[TERM] in self.weights]

    def score(self, mentions: list[Mention]) -> float:
        """Score one record, from its mentions of the prompt's terms."""
        words = self.words_among(mentions)
        if not words:
            return 0
        score = _coverage(words, self.weights)
        score += sum(self._bonuses.get(mention[TERM], 0) for mention in mentions)
        if len(words) == 1:
            score *= _LONE_WORD
        return score / self._size


def weights_among(asked: Iterable[str], scopes: Sequence[Census]) -> dict[str, float]:
    having = {term: sum(scope.having[term] for scope in scopes) for term in asked}
    return weights_of(having, sum(scope.records for scope in scopes), having)


def weights_of(asked: Iterable[str], records: int, having: Mapping[str, int]) -> dict[str, float]:
    """Return 1 for a term that at most one record has, and less the more records have it."""
    records += _UNSEEN_RECORDS
    rarest = _rarity(1, records)
    return {term: _rarity(max(having.get(term, 1), 1), records) / rarest for term in asked}


def _rarity(having: int, records: int) -> float:
    """This is BM25's inverse document frequency."""
    return log(1 + (records - having + 0.5) / (having + 0.5))


def _coverage(mentions: list[Mention], weights: Mapping[str, float]) -> float:
    """Return the mean of the weight in the head, in the body, and in the head with one chunk.

    `sieve` relies on it that a term adds at most its weight, and outside the head two thirds.
    """
    in_head = in_body = 0.0
    in_chunk: dict[str, float] = {}
    for _, term, chunks, is_in_head, count, length in mentions:
        weight = weights[term]
        frequency = count / (0.25 + 0.75 * length / _USUAL_LENGTH)
        in_body += weight * frequency / (frequency + 1.2)
        if is_in_head:
            in_head += weight
            continue
        for chunk in chunks.split():
            in_chunk[chunk] = in_chunk.get(chunk, 0) + weight
    together = in_head + max(in_chunk.values(), default=0)
    return (in_head + in_body + together) / 3
