"""Tell whether two statements are about the same thing, so that one may replace the other.

Shared words are not enough: "Ana prefers tabs" does not correct "Ben prefers tabs".
When in doubt the answer is no, because a wrong offer retires a fact that is still true.
"""

import re
from typing import NamedTuple

from memctl.index import terms

_CHANGE_WORDS = """actually always anymore cannot correction currently doesn't don't instead isn't
longer never no not now only please still today"""
_VERBS = "is are was were has have must should will use uses prefer prefers"
_ENDS_A_SUBJECT = frozenset(_VERBS.split())
_CHOOSES = ("use", "prefer")
_NOT_KEY_WORDS = terms.STOP_WORDS | _ENDS_A_SUBJECT | frozenset(_CHANGE_WORDS.split())
_BULLET = r"^\s*(?:[-*+] +)?(?:(?:stated|observed|derived): )?"
_REASON = r";|[.!] |,? (?:because|since|so that|instead of|rather than) |, (?:not|so) "
_WORD = r"\w+(?:[./@:'-]+\w+)*"
_NUMBER = r"v?\d[\d.:]*"
_OPENING = 2  # the key words that stand for the subject, where no verb shows its end


class _Claim(NamedTuple):
    """A statement without its reasons."""

    words: list[str]  # the terms of its key words, in order
    subject_length: int | None  # how many of them come before a known verb
    is_choice: bool  # it starts as "Use pnpm" does, so its first key word is a value


def same_subject(first: str, second: str) -> bool:
    """Tell whether they name the same subject, and say the same of it but for one place."""
    one, other = _claim(first), _claim(second)
    if not one.words or not other.words or not _start_alike(one, other):
        return False
    if max(len(one.words), len(other.words)) <= _OPENING:
        return not set(one.words).isdisjoint(other.words)
    shared = _shared_at_both_ends(_without_numbers(one.words), _without_numbers(other.words))
    return 2 * shared > min(len(one.words), len(other.words))


def _claim(text: str) -> _Claim:
    text = re.sub(_BULLET, "", terms.folded(text))
    words = re.findall(_WORD, re.split(_REASON, text)[0])
    stems = terms.stems(words)
    key_words: list[str] = []
    subject_length, is_choice = None, False
    for word in words:
        if word not in _NOT_KEY_WORDS:
            key_words.append(stems[word])
        elif word in _CHOOSES and not key_words:
            is_choice = True
        elif word in _ENDS_A_SUBJECT and key_words and subject_length is None:
            subject_length = len(key_words)
    return _Claim(key_words, subject_length, is_choice)


def _start_alike(one: _Claim, other: _Claim) -> bool:
    if one.is_choice and other.is_choice:
        return one.words[-1] == other.words[-1]
    if one.subject_length and other.subject_length:
        return one.words[: one.subject_length] == other.words[: other.subject_length]
    before_the_value = min(_OPENING, len(one.words) - 1, len(other.words) - 1)
    length = one.subject_length or other.subject_length or max(before_the_value, 1)
    return one.words[:length] == other.words[:length]


def _without_numbers(words: list[str]) -> list[str]:
    """Make all numbers equal, since a correction may change several of them."""
    return [re.sub(f"^{_NUMBER}$", "0", word) for word in words]


def _shared_at_both_ends(one: list[str], other: list[str]) -> int:
    at_start = _shared_at_start(one, other)
    return at_start + _shared_at_start(one[at_start:][::-1], other[at_start:][::-1])


def _shared_at_start(one: list[str], other: list[str]) -> int:
    count = 0
    for own, theirs in zip(one, other, strict=False):
        if own != theirs:
            break
        count += 1
    return count
