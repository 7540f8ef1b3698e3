"""Add to a query the other forms of its words, in the languages that the records are in."""

from collections import Counter

from memctl.index import forms, terms
from memctl.index.index import Index
from memctl.recall.query import Query

_MOST_WORDS = 64
_SHORTEST_START = 4  # letters of a stem that may stand for longer ones
_MOST_STARTS = 8  # of one query
_RECORDS_READ = 20  # to find the stems with one start


def add_to(query: Query, indexes: list[Index]) -> None:
    """Add the terms. If all records are in English, there are none and no stemmer is loaded."""
    asked = _form_terms(query, _languages_in(indexes))
    if not asked:
        return
    found_words = set()
    for term in _present(list(asked), indexes):
        query.add_form(term, asked[term])
        found_words.add(asked[term])
    starts = [term for term in asked if asked[term] not in found_words and _is_long(term)]
    for start in starts[:_MOST_STARTS]:
        if longer := _completed(start, indexes):
            query.add_form(longer, asked[start])


def _languages_in(indexes: list[Index]) -> list[str]:
    if not _present([forms.NOT_ENGLISH], indexes):  # an English store pays for one look-up
        return []
    markers = {forms.language_term(name): name for name in forms.LANGUAGES}
    return [markers[term] for term in _present(list(markers), indexes)]


def _form_terms(query: Query, languages: list[str]) -> dict[str, str]:
    """Return the terms of the query's key words in each language, with the word for each."""
    if not languages:
        return {}
    written = dict.fromkeys(forms.words_of(query.text))
    words = [word for word in written if terms.folded(word) in query.stems][:_MOST_WORDS]
    return {forms.term_of(word, name): word for word in words for name in languages}


def _present(wanted: list[str], indexes: list[Index]) -> list[str]:
    """Return those of the terms that some record has."""
    counts = [index.record_counts(wanted) for index in indexes]
    return [term for term in wanted if any(count[term] for count in counts)]


def _is_long(term: str) -> bool:
    return len(term.partition(":")[2]) >= _SHORTEST_START


def _completed(start: str, indexes: list[Index]) -> str | None:
    """Return the commonest term that begins with `start`.

    A stemmer may cut two forms of a word at different places, and a person may type only a stem.
    """
    found: Counter[str] = Counter()
    for index in indexes:
        for text in index.matching([f"{start}*"], lambda _: True, _RECORDS_READ):
            own = set(text.context).union(*text.lines)
            found.update(term for term in own if term.startswith(start))
    return max(sorted(found), key=found.__getitem__, default=None)
