"""The few lines that clearly bear on a prompt. Most prompts get none."""

from __future__ import annotations

from memctl.core.scope import Caller, recalled
from memctl.index import terms
from memctl.model import lines
from memctl.model.config import CONTEXT_CEILING
from memctl.model.record import Record
from memctl.recall.search import SearchRequest, search

_HITS, _LINES = 3, 2
_CHATTER = """add again ahead change check code continue create file find fix get give go good great
hello help here hi know let like look make need new next no not now ok okay one out please run
script see show sure take tell thank thanks thing think time try up update use want way work write
yes"""


def reminder(caller: Caller, prompt: str, budget: int | None) -> str:
    """Return the text to show with a prompt, which is empty if nothing clearly bears on it."""
    prompt = prompt[: caller.limits.query_bytes // 4]
    asked = _asked_terms(prompt)
    if not asked:
        return ""
    header = f"Memory that may bear on this prompt ({lines.NOTICE}):"
    room = min(budget or caller.limits.prompt_bytes, CONTEXT_CEILING) - lines.size(header)
    request = SearchRequest(prompt, limit=3 * _HITS, mode="keyword")
    blocks: list[str] = []
    for hit in search(caller, recalled(caller), request):
        block = _clear_lines(asked, hit)
        if block and len(blocks) < _HITS and lines.size(*blocks, block) <= room:
            blocks.append(block)
    if not blocks:
        return ""
    return "\n".join([header, *blocks]) + "\n"


def _asked_terms(prompt: str) -> dict[str, str]:
    """Return the prompt's terms, without those that almost any prompt has."""
    chatter = set(terms.stems(_CHATTER.split()).values())
    return {term: word for word, term in terms.key_terms(prompt).items() if term not in chatter}


def _clear_lines(asked: dict[str, str], hit: Record) -> str | None:
    """Return the hit with its lines that clearly bear on the prompt, if it has any."""
    clear = [
        match
        for match in hit.matches or ()
        if _is_clear(asked, f"{hit.path[:-3]} {match.text}", match.text)
    ]
    if not clear:
        return None
    return lines.confined(lines.hit_lines(hit._replace(matches=clear, explain=None), _LINES))


def _is_clear(asked: dict[str, str], named: str, line: str) -> bool:
    """One shared word is chance, unless it is an identifier or half of what was asked."""
    shared = asked.keys() & terms.key_terms(named).values()
    own = asked.keys() & terms.key_terms(line).values()
    identifier = any(map(terms.is_identifier, own))
    return identifier or len(shared) >= _terms_needed(len(asked))


def _terms_needed(asked: int) -> int:
    """The more terms a prompt has, the more of them a line shares by chance."""
    if asked <= 2:
        return 1
    if asked <= 8:
        return 2
    if asked <= 30:
        return 3
    return 4
