"""Find the things that an English sentence tells someone to use, or not to use."""

import re

_THING = r"\s+(?:the\s+|an?\s+|any\s+)?[`'\"-]*(\w+(?:[./@-]\w+)*)"
_REJECTING = (
    r"(?:\b(?:not|don['\u2019]?t|never|stop|stopped|quit|no longer|avoid) us(?:e|ing)"
    r"|\binstead of|\brather than|\bdropped|\bno more|[,;] not"
    r"|\b(?:moved?|switch(?:ed)?|migrated?|away) (?:from|off))"
)
_CHOOSING = r"\b(?:use|used|using|prefer|avoid|(?:moved|switched|migrated|stick) (?:to|with))"


def rejected_in(text: str) -> list[str]:
    return re.findall(_REJECTING + _THING, text.lower())


def named_in(text: str) -> list[str]:
    """Return what is chosen and what is rejected."""
    return [*re.findall(_CHOOSING + _THING, text.lower()), *rejected_in(text)]


def means_in(text: str) -> list[str]:
    """Return what something was done with."""
    return re.findall(r"\b(?:with|using|used|via)" + _THING, text.lower())
