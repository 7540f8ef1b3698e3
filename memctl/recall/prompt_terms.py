"""The terms of a prompt that can tell what it is about."""

from typing import NamedTuple

from memctl.index import terms
from memctl.index.profiles import pairs_of

_MOST_CHARACTERS = 8000
_MOST_TERMS = 64
_CHATTER = """add again ahead change check code continue create file find fix get give go good great
hello help here hi know let like look make need new next no not now ok okay one out please run
script see show sure take tell thank thanks thing think time try up update use want way work write
yes cool done explain fine hey hmm lgtm nice nope perfect proceed sorry sounds yeah yep"""
# Search keeps these words, as a query is short and each of its words was chosen.
_FILLERS = """across actually against almost along already although always among another anything
anyway around away back behind below between cannot cant couldnt didnt doesnt dont down either else
enough even ever every everything few first however im instead isnt ive last later less lot many
maybe much must never nothing off often once only per quite rather really same second several since
something sometimes still though together under unless until upon via well whether within without
wont yet"""
# Any talk about code has these. A few conversations are too few to show that by their counts.
_SHOP_TALK = """behavior behaviour bug call case consistent current deal different dig error
especially exact example expect fail function instead issue js json md method notice old problem
project py quick read reason recent result return right similar specific specifically start stop
string stuff test ts user value wonder wrong"""
_EMPTY = terms.STOP_WORDS.union(_FILLERS.split())


class PromptTerms(NamedTuple):
    telling: dict[str, str]  # for each term that counts, the prompt's word
    pairs: list[str]  # for each two of them that stand side by side, the term of that pair
    every: set[str]  # with stop words and chatter, which a `topic:` phrase may have


def terms_of(prompt: str, *, for_talk: bool = False) -> PromptTerms:
    """With `for_talk`, the terms are to be looked for in conversations."""
    text = _ends_of(prompt).encode(errors="replace").decode()
    words = terms.words_of(text, asking=True)
    chatter_words = _CHATTER.split()
    if for_talk:
        chatter_words += _SHOP_TALK.split()
    stems = terms.stems([*words, *chatter_words])
    chatter = {stems[word] for word in chatter_words}
    telling: dict[str, str] = {}
    for word in filter(_can_tell, words):
        if stems[word] not in chatter:
            telling.setdefault(stems[word], word)
    for term in list(telling)[_MOST_TERMS // 2 : -_MOST_TERMS // 2]:
        del telling[term]  # of too many terms, those at both ends are kept
    in_order = [stems[word] for word in words if word not in terms.STOP_WORDS]
    pairs = [pair for pair in set(pairs_of(in_order)) if telling.keys() >= set(pair.split())]
    return PromptTerms(telling, pairs, {stems[word] for word in words})


def can_tell_a_subject(stems: set[str]) -> set[str]:
    """Return those of some terms that would count in a prompt."""
    empty = terms.stems([*_CHATTER.split(), *_FILLERS.split(), *_SHOP_TALK.split()])
    return set(filter(_can_tell, stems.difference(empty.values())))


def telling_words(text: str) -> set[str]:
    """Return the words of some talk that can tell a subject. They are not stemmed."""
    words = set(terms.words_of(text)).difference(_CHATTER.split(), _SHOP_TALK.split())
    return set(filter(_can_tell, words))


def _ends_of(prompt: str) -> str:
    """Leave out the middle of a long prompt. The request stands before or after what was pasted."""
    if len(prompt) <= _MOST_CHARACTERS:
        return prompt
    half = _MOST_CHARACTERS // 2
    return f"{prompt[:half]}\n{prompt[-half:]}"


def _can_tell(word: str) -> bool:
    if word in _EMPTY or word.isdigit():
        return False
    return len(word) > 1
