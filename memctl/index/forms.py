"""The terms by which the other forms of a word are found, in languages other than English.

A record in German has the term `german:haus` for "Häuser", beside the word's ordinary term.
It also has the term `german:`, so a search can tell which stemmers it needs.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from memctl.index import terms

_NAMES = """arabic armenian basque catalan czech danish dutch esperanto estonian finnish french
german greek hindi hungarian indonesian irish italian lithuanian nepali norwegian persian polish
portuguese romanian russian serbian sesotho spanish swedish tamil turkish ukrainian yiddish"""
LANGUAGES = _NAMES.split()
NOT_ENGLISH = "other:"  # a term of every record in one of them
_PACKAGE = "_memctl_snowball"
_VOWEL_SIGNS = "\u05b0-\u05c7\u064b-\u065f\u0900-\u0963\u0b82-\u0bcd"
_WORD = rf"(?:[^\W\d_]|[{_VOWEL_SIGNS}\u200c])+"
_SHORTEST, _LONGEST = 3, 80  # characters of a word that is stemmed


def language_term(language: str) -> str:
    """Return the term that every record in a language has."""
    return f"{language}:"


def language_terms(languages: list[str]) -> list[str]:
    """Return the terms that say which languages a record is in."""
    if not languages:
        return []
    return [NOT_ENGLISH, *map(language_term, languages)]


def words_of(text: str) -> list[str]:
    """Return the words to stem. They keep their accents, which the stemmers need."""
    lower = unicodedata.normalize("NFC", text).replace("İ", "i").lower()
    return [word for word in re.findall(_WORD, lower) if _SHORTEST <= len(word) <= _LONGEST]


def terms_of(text: str, languages: Iterable[str]) -> list[str]:
    """Return the term of each word of a text in each of the languages."""
    return [term_of(word, language) for language in languages for word in words_of(text)]


@lru_cache(maxsize=100_000)
def term_of(word: str, language: str) -> str:
    stem = word
    if stemmer := _stemmer_class(language):
        stem = stemmer().stemWord(word) or word  # an instance has state, so threads share none
    return language_term(language) + "".join(terms.folded(stem).split())


@cache
def _stemmer_class(language: str) -> Any:
    """Load one language's stemmer, or return None if the library lacks it.

    The library's `__init__` loads every language, which takes longer than a search. So its
    folder is given a second package name, which has no `__init__`.
    """
    from importlib import import_module, machinery, util

    library = util.find_spec("snowballstemmer")
    if library is None:
        return None
    package = machinery.ModuleSpec(_PACKAGE, loader=None, is_package=True)
    package.submodule_search_locations = library.submodule_search_locations
    sys.modules.setdefault(_PACKAGE, util.module_from_spec(package))
    try:
        module = import_module(f"{_PACKAGE}.{language}_stemmer")
    except ImportError:
        return None
    return getattr(module, f"{language.capitalize()}Stemmer")
