"""Match an `error:` text against a failure's output, whatever its paths and numbers."""

import re

from memctl.model.events import plain_words, without_colours

# A run of the characters that paths are made of, with a drive before it and a line after it.
_NAME = re.compile(r"(?:\b[A-Za-z]:(?=[\\/]))?[\w.~@+/\\-]+(?:[:(]\d+)?")
_FILE_AND_LINE = re.compile(r"\.[A-Za-z]{1,5}[:(]\d")
# A number with its unit, an address, or a hash. A code such as TS2345 or E0502 is a word.
_NUMBER = re.compile(r"v?\d\w*|(?=[a-f]*\d)[a-f\d]{7,}")
# These alone would match any failure, so the numbers beside them are what was meant.
_STATUS_WORDS = "error errno exit exited code status signal http failed with"
_SAY_NOTHING = frozenset(_STATUS_WORDS.split())
# An error that has no other words than these could have any cause.
_ANY_FAILURE = """no such file or directory not found permission denied command bash sh zsh line
assertionerror assert true false none expected got but to be equal test tests failing fail failure
passed in of the a at is was cannot can t open fatal err npm make build traceback most recent call
last timed out timeout returned non zero warning warnings errors e"""


class Output:
    """A failure's output, as lines of words that can be searched for a phrase."""

    def __init__(self, text: str) -> None:
        self.lasting = _joined(_lasting_words(text))
        self.literal = _joined(plain_words(text))

    def has(self, error: str) -> bool:
        words = _lasting_words(error)
        if not _SAY_NOTHING.issuperset(words):
            return _joined(words) in self.lasting
        words = plain_words(error)
        return bool(words) and _joined(words) in self.literal


def clues(error: str) -> list[str]:
    """Return words that every matching output has."""
    return _lasting_words(error) or plain_words(error)


def signature(error_line: str) -> str:
    """Return the words by which a noted error is known again, or nothing if they say too little."""
    words = _lasting_words(error_line)
    if len(words) < 2 or _SAY_NOTHING.union(_ANY_FAILURE.split()).issuperset(words):
        return ""
    return " ".join(words)


def _lasting_words(text: str) -> list[str]:
    """Return the words that stay the same from one occurrence of an error to the next."""
    text = _NAME.sub(_unless_a_path, without_colours(text))
    return [word for word in plain_words(text) if not _NUMBER.fullmatch(word)]


def _unless_a_path(found: re.Match[str]) -> str:
    name = found[0]
    if name.startswith("@"):  # a package, as in @scope/name
        return name
    if "/" in name or "\\" in name or _FILE_AND_LINE.search(name):
        return " "
    return name


def _joined(words: list[str]) -> str:
    return f" {' '.join(words)} "
