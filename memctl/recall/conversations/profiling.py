"""Work out what the index keeps of a conversation."""

import re
from contextlib import suppress
from itertools import chain

from memctl.core.conversations import NotesScope
from memctl.index import terms
from memctl.index.conversations import ERROR, FILE, REQUEST, SUBJECT, Profile
from memctl.model import conversations, deciding
from memctl.model.conversations import BRANCH_LABEL, CHANGED, Entry
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.recall.conversations.subjects import request_of, subjects_of
from memctl.recall.conversations.threads import Thread, has_decision, threads_of
from memctl.recall.triggers import errors

_NAMED_FILE = re.compile(
    r"(?<![\w/.@-])(?:\./)?((?:[\w.@+-]+/)*[\w.+-]*\w\.[A-Za-z]\w{0,7})\b(?!\()"
)
_NAMED_WITHOUT_ENDING = re.compile(r"\b(?:[\w.-]+/)*(?:Make|Docker|Just|Gem|Proc|Jenkins)file\b")
_MOST_FILES = 50  # of a thread


def profiles_of(scope: NotesScope, groups: list[list[str]]) -> list[Profile]:
    """Return a profile for each group of paths. The words of all are stemmed at one time."""
    profiles = [_unstemmed(scope, paths) for paths in groups]
    texts = chain.from_iterable([one.other, *one.decided.values()] for one in profiles)
    stems = terms.stems(set(" ".join(texts).split()))

    def stemmed(text: str) -> str:
        return "\n".join(" ".join(map(stems.__getitem__, one.split())) for one in text.split("\n"))

    return [
        profile._replace(
            decided={number: stemmed(text) for number, text in profile.decided.items()},
            other=stemmed(profile.other),
        )
        for profile in profiles
    ]


def _unstemmed(scope: NotesScope, paths: list[str]) -> Profile:
    documents = _documents(scope, paths)
    if not documents:
        return Profile()
    threads = threads_of(conversations.entries_in("\n".join(one.body for one in documents)))
    decided, others, cues = {}, [], []
    for number, thread in enumerate(threads):
        cues += [(ERROR, text, number) for text in _errors_in(thread)]
        if has_decision(thread):
            decided[number] = _words_in(thread)
            cues += [(kind, text, number) for kind, text in _cues_of_decision(thread)]
        else:
            others.append(_words_in(thread))
    last = documents[-1].meta
    return Profile(
        time=last.get("updated", ""),
        branch=last.get("labels", {}).get(BRANCH_LABEL, ""),
        decided=decided,
        other=" ".join(set(" ".join(others).split())),
        changing=frozenset(number for number in decided if _changes_a_rule(threads[number])),
        cues=cues,
    )


def _cues_of_decision(thread: Thread) -> list[tuple[str, str]]:
    return [
        *((FILE, path) for path in _files_in(thread)),
        *((SUBJECT, term) for term in subjects_of(thread)),
        *((REQUEST, word) for word in request_of(thread)),
    ]


def _documents(scope: NotesScope, paths: list[str]) -> list[Document]:
    """A file that cannot be read is left out."""
    documents = []
    for path in paths:
        with suppress(MemctlError, OSError):
            file = scope.storage.get(path)
            if file and not file.fault:
                documents.append(Document(file.text, scope.limits))
    return documents


def _words_in(thread: Thread) -> str:
    """Return a line for each turn, with the user's words, the answer's and the changed files'."""
    lines = []
    for turn in thread:
        changed = [text for kind, text in turn.entries if kind == CHANGED]
        words = terms.words_of(" ".join([turn.said, turn.answer, *changed[:_MOST_FILES]]))
        lines.append(" ".join(word for word in words if word not in terms.STOP_WORDS))
    return "\n".join(lines)


def _changes_a_rule(thread: Thread) -> bool:
    """A user says so at the start. Later, such words are about the thread's own plan."""
    if any(deciding.changes_a_rule(turn.said) for turn in thread[:2]):
        return True
    return any(deciding.confirms_a_change(turn.answer) for turn in thread)


def _entries_in(thread: Thread) -> list[Entry]:
    return [entry for turn in thread for entry in turn.entries]


def _files_in(thread: Thread) -> list[str]:
    """A changed file has a slash in front, as its path is known to start at the project's top."""
    talk = " ".join(f"{turn.said} {turn.answer}" for turn in thread)
    named = _NAMED_FILE.findall(talk)
    if "file" in talk:
        named += _NAMED_WITHOUT_ENDING.findall(talk)
    changed = [f"/{text}" for kind, text in _entries_in(thread) if kind == CHANGED]
    return list(dict.fromkeys([*named, *changed]))[:_MOST_FILES]


def _errors_in(thread: Thread) -> list[str]:
    """An error is worth bringing back only with a command that worked, or with a decision."""
    failures = conversations.failures_in(_entries_in(thread))
    useful = [one for one in failures if one.worked or has_decision(thread)]
    return list(filter(None, (errors.signature(failure.error) for failure in useful)))
