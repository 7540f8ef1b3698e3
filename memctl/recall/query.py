"""What a query asks for: its terms, and the date that it names. Any text is a query."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from memctl.index import terms
from memctl.index.text import IndexedText, date_term
from memctl.model import times
from memctl.model.errors import TooLarge

_MOST_TERMS = 64
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_AFTERWARDS = timedelta(days=7)  # things are often written down some days after they happen


class Dated(NamedTuple):
    """A day or a month that a query names. With no year, it is in any year."""

    year: int | None
    month: int
    day: int | None

    def closeness(self, time: datetime) -> float:
        """Return 1 for a time within it and 0.5 for one soon after, plus 0.5 if it is a day."""
        try:
            start = datetime(self.year or time.year, self.month, self.day or 1, tzinfo=UTC)
        except ValueError:
            return 0
        if self.day:
            end, bonus = start + timedelta(days=1), 0.5
        else:
            end, bonus = (start + timedelta(days=31)).replace(day=1), 0
        if start <= time < end:
            return 1 + bonus
        if end <= time < end + _AFTERWARDS:
            return 0.5 + bonus
        return 0


class Query:
    """`stems` has the term for each word, and `terms` the word to show for each term."""

    def __init__(self, text: str, limit: int) -> None:
        self.text = text.encode(errors="replace").decode().replace("\0", " ").strip()
        if len(self.text.encode()) > limit:
            raise TooLarge(f"the query is over query_bytes ({limit})", "search for its key words")
        words = _key_words(self.text)
        self.stems = terms.stems(words)
        self.terms = {self.stems[word]: word for word in words[:_MOST_TERMS]}
        self.identifiers = list(filter(terms.is_identifier, self.terms))
        self.date = _iso_date_in(self.text) or _spelled_date_in(self.text)
        if self.date and self.date.year:
            prefix = "-".join(f"{part:02}" for part in self.date if part)
            self.terms[date_term(prefix)] = f"updated:{prefix}"
        self._forms: dict[str, str] = {}  # the ordinary term for each term of `add_form`

    def add_form(self, term: str, word: str) -> None:
        """Add a term that finds the other forms of one of the words."""
        self.terms[term] = word
        self._forms[term] = self.stems[terms.folded(word)]

    def terms_for(self, text: IndexedText) -> list[str]:
        """Return the terms to score a record by: one for each word, so that none counts twice."""
        if not self._forms:
            return list(self.terms)
        present = set(text.context).union(*text.lines)
        in_place_of = {own: form for form, own in self._forms.items() if form in present}
        chosen = [in_place_of.get(term, term) for term in self.terms if term not in self._forms]
        return list(dict.fromkeys(chosen))


def _key_words(text: str) -> list[str]:
    """Return each word once. Stop words are left out, unless there are no others."""
    words = list(dict.fromkeys(terms.words_of(text, asking=True)))
    return [word for word in words if word not in terms.STOP_WORDS] or words


def _iso_date_in(text: str) -> Dated | None:
    match = re.search(r"\b(\d{4})-(\d\d)(?:-(\d\d))?(?!\d)", text)
    if match is None:
        return None
    year, month, day = match.groups("")
    return Dated(int(year), int(month), _number_in(day))


def _spelled_date_in(text: str) -> Dated | None:
    """Find a date such as "3rd of March", "March 3, 2026" or "March"."""
    months = times.MONTHS.split()
    if not any(month in text.lower() for month in months):
        return None
    spelled = (
        rf"(?i)(?:\b({_DAY}) (?:of )?)?\b({'|'.join(months)})\b(?: ({_DAY})\b)?(?:,? ?(\d{{4}})\b)?"
    )
    for day_before, month, day_after, year in re.findall(spelled, text):
        day = day_before or day_after
        if month == "may" and not (day or year):
            continue  # by itself, it is a verb
        return Dated(_number_in(year), months.index(month.lower()) + 1, _number_in(day))
    return None


def _number_in(text: str) -> int | None:
    """Return the number in a text such as "3rd", or None if the text is empty."""
    if not text:
        return None
    return int(re.sub(r"\D", "", text))
