"""Keep what the user has marked as private, or given as a secret, out of later entries.

An agent repeats such text, or uses a value from it in a command, where no guard would know it.
A later process may note that. So the progress has a salted hash of each private passage, and a
hash of each value that is too short to confirm a guess with.
"""

import re

from memctl.guards import secrets
from memctl.learning import cleaning
from memctl.learning.progress import Progress, short_hash

_MARKER = "[private]"
_PASSAGE_LENGTHS = range(4, 2000)
_MOST_PASSAGES, _MOST_VALUES = 20, 200
_SEARCHED_CHARS = 4000  # at each end of a text; no more of it is ever noted
_VALUE = re.compile(r"[^\s'\"`,;:=@/()<>\[\]{}]{5,}[^\s'\"`,;:=@/()<>\[\]{}.!?]")


def note_prompt(progress: Progress, prompt: str) -> None:
    parts = cleaning.private_parts(prompt)
    values = [value for part in parts for value in _VALUE.findall(part) if _is_no_word(value)]
    start = prompt[:_SEARCHED_CHARS]
    for finding in secrets.find(start):
        values += filter(_is_no_word, _VALUE.findall(start[finding.start : finding.end]))
    hashes = [*progress.private_values, *(_hash_of(progress, value) for value in values)]
    progress.private_values = list(dict.fromkeys(hashes))[-_MOST_VALUES:]
    for part in parts:
        if len(part) in _PASSAGE_LENGTHS:
            _note_passage(progress, part)


def without_repeats(progress: Progress, text: str) -> str:
    if progress.private_passages and text:
        text = _without_passages(progress, text)
    if not progress.private_values:
        return text

    def hidden(found: re.Match[str]) -> str:
        if _hash_of(progress, found[0]) in progress.private_values:
            return _MARKER
        return found[0]

    if len(text) <= 2 * _SEARCHED_CHARS:
        return _VALUE.sub(hidden, text)
    start, end = text[:_SEARCHED_CHARS], text[-_SEARCHED_CHARS:]
    middle = text[_SEARCHED_CHARS:-_SEARCHED_CHARS]
    return _VALUE.sub(hidden, start) + middle + _VALUE.sub(hidden, end)


def _is_no_word(value: str) -> bool:
    """An ordinary word of a private passage would be missed in every later entry."""
    return not value.isalpha() or not (value[1:].islower() or value.isupper())


def _hash_of(progress: Progress, value: str) -> str:
    return short_hash(progress.conversation, value)[:5]


def _note_passage(progress: Progress, part: str) -> None:
    from memctl.core.proposals import Author
    from memctl.history.passages import PurgedPassage, PurgeNotice

    notice = PurgeNotice.of(PurgedPassage(part), Author(None))
    progress.private_passages = [*progress.private_passages, list(notice)][-_MOST_PASSAGES:]


def _without_passages(progress: Progress, text: str) -> str:
    from memctl.history.passages import PurgeNotice

    for fields in progress.private_passages:
        if passage := PurgeNotice(*fields).recover(
            [text[:_SEARCHED_CHARS], text[-_SEARCHED_CHARS:]]
        ):
            text = passage.erased_from(text, _MARKER)
    return text
