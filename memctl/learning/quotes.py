"""Store a fact together with the user's words that support it."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

from memctl.core import metadata
from memctl.core.conversations import NotesScope, notes_at_hand
from memctl.core.scope import Caller, Scope
from memctl.core.state import State
from memctl.curation.docket import FOR_A_PERSON
from memctl.guards import secrets
from memctl.learning import following, pauses
from memctl.model import conversations
from memctl.model.conversations import USER, Entry
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help
from memctl.model.options import QuotedOptions, WriteOptions
from memctl.model.record import Record
from memctl.records import remember as facts

MOST_CHARS = 900
_MOST_RECORDS = 40  # of notes that are searched: so many of this conversation, and of others
_NOT_FOUND = "its quotation is not among the user's words in the notes of recent conversations"
_PAUSED = "its quotation cannot be checked while the user has paused the notes of conversations"
_TRIVIAL = "its quotation says too little to support it"

_STRAIGHT = str.maketrans("\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb`", '\'\'\'"""""\'')
# A word may have marks inside, as "don't", "pre-commit" and "a/b.py" have. Chinese and Japanese
# are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"[^\W{_UNSPACED}]+"
_TOKEN = re.compile(rf"{_LETTERS}(?:['./-]{_LETTERS})*[+#]*|[^\s'\"]")
_CLAUSE_ENDS = frozenset(".,;:!?\u3002\u3001\u2014\u2013") | {"but", "instead"}
_SENTENCE_ENDS = frozenset(".;!?\u3002")
_JOINING = frozenset({"or", "nor"})
_NEGATIONS = frozenset(
    re.findall(
        r"\S+",
        "no not never nor neither none nobody nothing without cannot dont doesnt didnt cant wont"
        " shouldnt mustnt avoid stop quit forbidden rather nicht nie niemals kein keine keinen"
        " ne pas jamais nunca n\u00e3o non \u043d\u0435 \u4e0d \u522b \u52ff",
    )
)
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\S+",
        "a an the this that these those it its it's that's i i'm you we me us is are was be do"
        " does did don't not no yes yeah yep nope ok okay sure fine good great right correct please"
        " thanks thank go ahead on and or so to of for in with just now then again too all can"
        " could will would let's lets sounds looks continue proceed try use always never same one",
    )
)


def is_said(quote: str, entries: Iterable[Entry]) -> bool:
    """Tell whether the user said these words, in one turn and in the sense that they have alone.

    Case, spacing and quotation marks do not count.
    """
    wanted = _trimmed(_tokens(quote))
    if _is_trivial(wanted):
        return False
    return any(_has(_tokens(entry.text), wanted) for entry in entries if entry.kind == USER)


def _tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).translate(_STRAIGHT).casefold()
    return _TOKEN.findall(re.sub(r"\s--?\s|\u2013", " \u2014 ", plain))  # each is a dash


def _trimmed(tokens: list[str]) -> list[str]:
    """Leave out the punctuation with which the one who quotes has closed the sentence."""
    while tokens and tokens[-1] in ".,;!\u3002":
        tokens = tokens[:-1]
    return tokens


def _is_trivial(tokens: list[str]) -> bool:
    words = [token for token in tokens if token[0].isalnum()]
    return len(words) < 2 or _EMPTY_WORDS.issuperset(words)


def _has(said: list[str], wanted: list[str]) -> bool:
    for start, token in enumerate(said):
        is_match = token == wanted[0] and said[start : start + len(wanted)] == wanted
        if is_match and not _is_negated(said, start):
            return True
    return False


def _is_negated(said: list[str], start: int) -> bool:
    """Tell whether the clause has a negation before `start`.

    In a list, as in "never use npm, yarn or bun", a negation reaches beyond the commas.
    """
    before = said[:start]
    if before[-2:] == ["instead", "of"] or before[-3:] == [",", "ever", ","]:
        return True
    ends = _CLAUSE_ENDS
    if _JOINING.intersection(_up_to(said[max(start - 1, 0) :], _SENTENCE_ENDS)):
        ends = _SENTENCE_ENDS
    clause = _up_to(before[::-1], ends)
    if clause[-2:] == [",", "no"]:  # "No, use pnpm or bun" negates what came before it
        clause = clause[:-2]
    return any(word in _NEGATIONS or word.endswith("n't") for word in clause)


def _up_to(tokens: list[str], ends: frozenset[str]) -> list[str]:
    for position, token in enumerate(tokens):
        if token in ends:
            return tokens[:position]
    return tokens


def remember(
    scope: Scope, text: str, quote: str, supersedes: Sequence[str], options: WriteOptions
) -> Record:
    """Store the fact with its quotation. If the user did not say that, hold it for a person."""
    quote = " ".join(metadata.clean_text(scope, quote, "quotation").split())
    if not quote or len(quote) > MOST_CHARS:
        message = f"a quotation has from 1 to {MOST_CHARS} characters"
        raise InvalidArgument(message, see_help("remember"))
    if options.get("redact"):
        quote = secrets.redact(quote)
    scope.require("write")
    if conversation := _conversation_with(quote, scope.caller):
        quoted: QuotedOptions = {**options, "quote": quote, "conversation": conversation}
        return facts.remember(scope, text, supersedes, quoted)
    cause = _why_unchecked(quote, scope.caller)
    reasons = filter(None, [options.get("reason"), f"unchecked quotation: {quote}"])
    unchecked: WriteOptions = {**options, "reason": "; ".join(reasons)}
    return facts.remember(scope, text, supersedes, unchecked, hold=f"{cause}, so {FOR_A_PERSON}")


def _why_unchecked(quote: str, caller: Caller) -> str:
    if _is_trivial(_trimmed(_tokens(quote))):
        return _TRIVIAL
    if any(pauses.is_paused(notes) for notes in notes_at_hand(caller)):
        return _PAUSED
    return _NOT_FOUND


def _conversation_with(quote: str, caller: Caller) -> str | None:
    """Return the id of the conversation in which the user said these words."""
    for notes in notes_at_hand(caller):
        following.catch_up(notes)  # the turn that is quoted may still be under way
        for path in _recent_paths(notes, caller.conversation):
            state = State.load(notes, path)
            entries = conversations.entries_in(state.document.body if state.document else "")
            if is_said(quote, entries) and state.is_live and state.record.status == "active":
                return state.record.labels.get(conversations.ID_LABEL)
    return None


def _recent_paths(notes: NotesScope, conversation: str | None) -> list[str]:
    """Return the paths of this conversation's notes and then of others, each newest first."""
    own_key = conversations.key_of(conversation or "")
    parts = notes.storage.parts()[::-1]
    own = [part.path for part in parts if part.key == own_key]
    others = [part.path for part in parts if part.key != own_key]
    others.sort(key=lambda path: _time_of(notes, path), reverse=True)
    return own[:_MOST_RECORDS] + others[:_MOST_RECORDS]


def _time_of(notes: NotesScope, path: str) -> tuple[str, float]:
    """Return the day of some notes, and when they were written, which orders those of one day."""
    part = conversations.part_at(path)
    assert part
    with suppress(OSError):
        return part.day, os.path.getmtime(os.path.join(notes.folder.top, path))
    return part.day, 0
