"""What a query asks for: its terms, and the date that it names. Any text is a query."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from memctl.index import terms
from memctl.index.text import date_term
from memctl.model import times
from memctl.model.errors import TooLarge

_MOST_TERMS = 64
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_AFTERWARDS = timedelta(days=7)  # things are often written down some days after they happen


class Dated(NamedTuple):
    year: int | None
    month: int
    day: int | None

    def closeness(self, time: datetime) -> float:
        try:
            start = datetime(self.year or time.year, self.month, self.day or 1, tzinfo=UTC)
        except ValueError:
            return 0
        end = start + timedelta(1) if self.day else (start + timedelta(31)).replace(day=1)
        within = 1 if start <= time < end else 0.5 if end <= time < end + _AFTERWARDS else 0
        return within + 0.5 if within and self.day else within


class Query:
    def __init__(self, text: str, limit: int) -> None:
        self.text = text.encode(errors="replace").decode().replace("\0", " ").strip()
        if len(self.text.encode()) > limit:
            raise TooLarge(f"the query is over query_bytes ({limit})", "search for its key words")
        every = terms.words_of(self.text, asking=True)
        words = [word for word in every if word not in terms.STOP_WORDS] or every
        self.stems = terms.stems(words)
        # The word to show for each term.
        self.terms = dict([(self.stems[word], word) for word in dict.fromkeys(words)][:_MOST_TERMS])
        self.identifiers = [term for term in self.terms if terms.is_identifier(term)]
        self.date = _date_in(self.text)
        if self.date and self.date.year:
            prefix = "-".join(f"{part:02}" for part in self.date if part)
            self.terms[date_term(prefix)] = f"updated:{prefix}"


def _date_in(text: str) -> Dated | None:
    if iso := re.search(r"\b(\d{4})-(\d\d)(?:-(\d\d))?(?!\d)", text):
        return Dated(int(iso[1]), int(iso[2]), int(iso[3]) if iso[3] else None)
    months = times.MONTHS.split()
    if not any(month in text.lower() for month in months):
        return None
    spelled = (
        rf"(?i)(?:\b({_DAY}) (?:of )?)?\b({'|'.join(months)})\b(?: ({_DAY})\b)?(?:,? ?(\d{{4}})\b)?"
    )
    for before, month, after, year in re.findall(spelled, text):
        if before or after or year or month != "may":  # by itself, "may" is a verb
            day = re.sub(r"\D", "", before or after)
            return Dated(
                int(year) if year else None,
                months.index(month.lower()) + 1,
                int(day) if day else None,
            )
    return None
