"""What it looks like when a user corrects an agent, decides something or states a rule.

The lists are English. Every prompt is tested, so they are compared as plain words: large
patterns would take longer to compile than to run.
"""

import re
from functools import lru_cache

# What a turn of the user does, from the least to the most deciding.
ASKS, CHATS, STATES, CHOOSES, RULES = range(5)

_MOST_CHARS = 3000
_LONGEST_TYPED = 1500  # characters of a paragraph
_SHORT_ANSWER, _SHORT_TURN = 3, 20  # words
_SHORTEST_PASTE = 60  # words
_WORD = re.compile(r"[^\W_]+")


def _phrases(text: str) -> tuple[str, ...]:
    """Return each phrase with a space at both ends, so that only whole words match it."""
    return tuple(f" {' '.join(phrase.split())} " for phrase in text.split(","))


# A turn that starts so contradicts the agent. The first kind must be a whole clause.
_DENIALS = _phrases("""no, nope, no no, wrong, stop, hold on, neither, absolutely not, not quite,
    not exactly, close, almost, incorrect, correction""")
_OBJECTIONS = _phrases("""not, thats wrong, that is wrong, thats not, that is not, thats the wrong,
    this is wrong, no thats, no use, no dont, no we, no it, no its, no not, you shouldnt,
    you should not, you should have, you were supposed""")
# A clause that starts so is an order that lasts.
_ORDERS = _phrases("""always, never, avoid, prefer, only use, only ever, stick to, stick with,
    stop using, stop adding, stop doing, remember that, remember to, whenever you, every time you,
    dont ever, dont use, do not use, do not ever, we use, we only, next time use, we dont,
    we do not""")
_RULE_SIGNS = _phrases("""from now on, going forward, in future, from here on, next time you,
    this project we, this repo we, this codebase we, we always, we never, you always, you never,
    should always, should never, must always, must never, must not, to always, to never, i prefer,
    id prefer, we prefer, i told you, we decided, weve decided, we agreed, we standardized,
    we standardised, we settled on, we deliberately, the rule is, as a rule, our rule, house rule,
    our convention, our policy, the convention is, the policy is, by convention, are not allowed,
    is forbidden, is banned, non negotiable, off the table, full stop, no exceptions,
    two corrections, one correction, new rule, rule change, amendment to, change of plan,
    changed my mind, we switched to""")
# A sentence that starts with the first and has the second sets one thing in the place of another,
# or makes a demand of all things of a kind.
_FRAMES = (
    (_phrases("use, actually, it should, that should"), _phrases("not, instead of, rather than")),
    (_phrases("all, every, each"), _phrases("must, has to, have to")),
)
# These state a rule where the sentence also names the wrong way, as in "tests go in a, not b".
_PLACINGS = _phrases("""go in, goes in, go into, goes into, go under, goes under, should go, belong,
    belongs, live in, lives in, live under, lives under, are named, are called, are kept,
    are written, we call, we keep, we put, we write""")
_CONTRASTS = _phrases("not, never, instead of, rather than")
_BANS = _phrases("dont, do not, please dont, please do not")
_FOR_NOW = _phrases("yet, now, today, this time, until, for the moment, bother")
_CHANGE_SIGNS = _phrases("""amendment, amend, amended, amending, supersede, supersedes,
    superseding, no longer, anymore, any more, change of plan, change of plans, changed my mind,
    changed our, scratch that, forget what, we switched, weve switched, were switching, we moved,
    weve moved, we migrated, we dropped, new rule, rule change, rule changed, rule has changed,
    revised, revise, reversing, overrule, from now on, going forward, after all, update to the""")
# These settle something only in a plain statement that answers the agent.
_CHOICES = _phrases("""use, keep, drop, treat, leave, make it, go with, lets go with, lets use,
    lets keep, lets stick, dont, do not, skip, put, we need, we want, i want""")
_CHOICE_SIGNS = _phrases("""must, has to, needs to, instead, wins, stays, already tried, we tried,
    rather than, no longer, anymore, on purpose, deliberate, deliberately, the rule, policy,
    convention, agreed with, signed off, we cant, requires, required, contract, standard is""")
# A long explanation has these by chance, so they count only in a short turn.
_FAINT_SIGNS = _phrases("should, shouldnt, have to, never, always, not, only, exactly")
_HEDGES = _phrases("""maybe, perhaps, probably, might, wonder, wondering, wondered, guess, i think,
    i thought, thinking, seems, seem, seemed, feels, sounds, curious, not sure, i remember,
    i recall, i assume, i suppose, i bet, i imagine, hopefully, could, would be, id be""")
_PLEASANTRIES = _phrases("""thanks, thank you, appreciate, makes sense, good to know, great, nice,
    cool, awesome, perfect, got it, gotcha, interesting, i see, glad, good point, good call, neat,
    fair enough, helpful, love, looks good, lgtm, ah, ill, totally, definitely, good, haha""")
_NO_DECISIONS = _phrases("""never mind, dont worry, dont know, dont see, dont understand, dont get,
    not sure, not bad, not yet, not now, not really, not urgent, not a big, not working, not found,
    always good, always nice, always a, always fun, always the, never seen, never heard,
    never thought, never knew, never used, no thanks, no thank you, no nothing, thats all,
    thats it, thats fine, thats everything, we dont have, we dont know, we do not have,
    we never got, always fails, always returns, never returns, never finishes, never fires,
    never gets""")
_ASSENTS = _phrases("""yes, yeah, yep, ok, okay, sure, right, exactly, continue, go on, go ahead,
    proceed, do it, done, agreed, fine, ship it, try again, again, retry, next, no, nope, please,
    same error, still failing, still broken, hi, hello""")
_REQUESTS = _phrases("""add, fix, write, create, implement, update, run, rename, refactor, remove,
    delete, show, explain, look, check, find, build, commit, push, open, read, review, help, now,
    next, can you, could you, unrelated, new task, different topic, investigate""")
_LEAD_INS = _phrases("""and, but, also, so, please, oh, ok, okay, just, then, actually, btw, hey,
    by the way, yes, note""")
# A remark of only these words points at something of the moment, and means nothing later.
_PASSING = """no nope not wrong stop wait hold on oops sorry thats that this it its is was the a an
    other another one ones file folder directory line place spot function branch test thing way
    here there like quite right what i meant asked wanted for you changed edited try again undo
    revert redo go back make do dont shorter longer bigger smaller still broken please"""
_FAREWELLS = """thanks thank thx ty cheers bye goodbye night later tomorrow"""
_SMALL_TALK = """you a lot so very much many good great nice cool perfect awesome ok okay yes yeah
    yep no nope sure fine right that thats is it all for now today the help see work job looks
    lgtm done were and go on ahead continue proceed please"""


def force_of(turn: str, *, is_answer: bool) -> int:
    """Return what a turn does. `is_answer` says that the agent has spoken before it."""
    sentences = _sentences(turn)
    if _has_rule(sentences):
        return RULES
    words = _spaced(" ".join(sentences))
    if not is_answer or _is_request(sentences) or _is_paste(words):
        return ASKS
    if _is_chat(sentences):
        return CHATS
    if _is_brief_choice(words) or any(map(_has_choice, sentences)):
        return CHOOSES
    return STATES


def chooses_before_asking(turn: str) -> bool:
    """Tell whether a turn that has a question first settles something."""
    sentences = _sentences(turn)
    if not sentences or _is_request(sentences[:1]):
        return False
    statements = [one for one in sentences if not one.endswith("?")]
    return force_of(" ".join(statements), is_answer=True) >= STATES


def is_worth_saving(prompt: str) -> bool:
    """Tell whether a prompt reads like a correction or a standing rule."""
    return _has_rule(_sentences(_typed_part(prompt)))


def corrects(turn: str) -> bool:
    """Tell whether a turn that decides something objects to what the agent has just done."""
    sentences = _sentences(turn)
    if not sentences:
        return False
    return _contradicts(sentences) or _has_contrast(sentences[0])


def is_small_talk(turn: str) -> bool:
    """Tell whether a turn has only words of assent, thanks or leave-taking."""
    return _has_only(turn, f"{_SMALL_TALK} {_FAREWELLS}")


def is_farewell(turn: str) -> bool:
    return is_small_talk(turn) and not _has_only(turn, _SMALL_TALK)


def changes_a_rule(turn: str) -> bool:
    """Tell whether a turn speaks of replacing what held before."""
    words = _spaced(turn)
    if len(words.split()) <= 2 * _SHORT_TURN and _has(words, (" instead ", " now ")):
        return True
    return _has(words, _CHANGE_SIGNS)


def confirms_a_change(answer: str) -> bool:
    """Tell whether an agent says that what was just decided replaces an earlier rule."""
    answer = answer.lower()
    return any(sign in answer for sign in ("supersed", "amended", "replaces the earlier"))


def _has_rule(sentences: list[str]) -> bool:
    """A question, a doubt or a passing remark decides nothing."""
    if _has_only(" ".join(sentences), _PASSING):
        return False
    for number, sentence in enumerate(sentences):
        if sentence.endswith("?"):
            continue
        words = _spaced(sentence)
        if _has(words, _HEDGES) or _has(words, _NO_DECISIONS):
            continue
        if number == 0 and _contradicts(sentences):
            return True
        if _states_a_rule(sentence):
            return True
    return False


def _states_a_rule(sentence: str) -> bool:
    words = _spaced(sentence)
    if _has(words, _RULE_SIGNS) or any(clause.startswith(_ORDERS) for clause in _clauses(sentence)):
        return True
    if _has(words, _PLACINGS) and _has_contrast(sentence):
        return True
    return any(words.startswith(starts) and _has(words, signs) for starts, signs in _FRAMES)


def _has_contrast(sentence: str) -> bool:
    if _has(_spaced(sentence), (" instead ", " rather than ")):
        return True
    return any(clause.startswith(_CONTRASTS) for clause in _clauses(sentence)[1:])


def _is_chat(sentences: list[str]) -> bool:
    words = _spaced(" ".join(sentences))
    if words in _ASSENTS or _has_only(words, _PASSING) or is_farewell(words):
        return True
    return _has(words, _HEDGES) or _is_pleasantry(sentences)


def _contradicts(sentences: list[str]) -> bool:
    """A bare "no" says nothing that could be kept, and neither does one before a question."""
    if len(" ".join(sentences).split()) < _SHORT_ANSWER or sentences[-1].endswith("?"):
        return False
    words = _spaced(sentences[0])
    if words.startswith(_BANS):
        return not _has(words, _FOR_NOW)
    first = next(iter(_clauses(sentences[0])), "")
    return first in _DENIALS or first.startswith(_OBJECTIONS)


def _is_brief_choice(words: str) -> bool:
    count = len(words.split())
    if count == 0 or count > _SHORT_TURN or _has(words, _NO_DECISIONS):
        return False
    return count <= _SHORT_ANSWER or _has(words, _FAINT_SIGNS)


def _has_choice(sentence: str) -> bool:
    words = _spaced(sentence)
    if _has(words, _NO_DECISIONS):
        return False
    return _has(words, _CHOICE_SIGNS) or any(one.startswith(_CHOICES) for one in _clauses(sentence))


def _is_request(sentences: list[str]) -> bool:
    if any(sentence.endswith("?") for sentence in sentences):
        return True
    return _opening(sentences).startswith(_REQUESTS)


def _is_paste(words: str) -> bool:
    """A log or a table repeats its words, or is full of numbers, as no typed text is."""
    every = words.split()
    if len(every) < _SHORTEST_PASTE:
        return False
    return 3 * len({word for word in every if not word.isdigit()}) < len(every)


def _is_pleasantry(sentences: list[str]) -> bool:
    """Praise that leads to an order, as in "Good. Keep the old name.", is more than that."""
    if not _has(_spaced(" ".join(sentences)), _PLEASANTRIES):
        return False
    clauses = (clause for sentence in sentences for clause in _clauses(sentence))
    return not any(clause.startswith(_CHOICES) for clause in clauses)


def _opening(sentences: list[str]) -> str:
    """Return the first clause that is more than a word of thanks or assent."""
    clauses = (clause for sentence in sentences for clause in _clauses(sentence))
    return next((one for one in clauses if one not in _PLEASANTRIES + _ASSENTS), "")


def _typed_part(prompt: str) -> str:
    """Leave out what is private, and what was pasted: code, quotations, logs and long passages."""
    prompt = re.sub(r"(?is)<\s*private\b(?:.*</\s*private\s*>|.*)", "\n", prompt[:100_000])
    typed = "\n".join(prompt.replace("~~~", "```").split("```")[::2])
    paragraphs = [one for one in typed.split("\n\n") if len(one) <= _LONGEST_TYPED]
    return "\n".join(filter(_is_prose, "\n".join(paragraphs).split("\n")))


def _is_prose(line: str) -> bool:
    if line.startswith((" ", "\t", ">", "#", "//", "$", "[", "{", "+", "|")) or line[:2].isdigit():
        return False
    start = " ".join(_spaced(line[:60].partition(": ")[0]).split()[:2])
    return not start.endswith(("error", "warning", "warn", "err", "exception", "fatal", "hint"))


def _sentences(text: str) -> list[str]:
    """Words within quotes or backticks are someone else's, so each such run is one word."""
    text = re.sub(r""""[^"\n]*"|`[^`\n]*`|(?<!\w)'[^'\n]*'(?!\w)""", "x", text[:_MOST_CHARS])
    found = (one.strip() for one in re.split(r"(?<=[.!?])\s+|\n", text))
    return list(filter(None, found))


@lru_cache(maxsize=64)
def _clauses(sentence: str) -> tuple[str, ...]:
    """Return the words of each clause, without those that only lead in to it."""
    clauses = []
    for clause in re.split(r"[,;:]\s|\s-+\s|[\u2013\u2014]", sentence):
        words = _spaced(clause)
        while words.startswith(_LEAD_INS):
            lead_in = next(filter(words.startswith, _LEAD_INS))
            words = words[len(lead_in) - 1 :]
        if words.strip():
            clauses.append(words)
    return tuple(clauses)


@lru_cache(maxsize=64)
def _spaced(text: str) -> str:
    words = _WORD.findall(text.lower().replace("'", "").replace("\u2019", ""))
    return f" {' '.join(words)} "


def _has_only(text: str, words: str) -> bool:
    return set(_spaced(text).split()) <= set(words.split())


def _has(words: str, phrases: tuple[str, ...]) -> bool:
    return any(map(words.__contains__, phrases))
