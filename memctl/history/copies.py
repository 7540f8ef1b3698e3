"""Look for purged text in the places that a purge does not erase, so that it can name them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from memctl import guards
from memctl.core.conversations import notes_scope
from memctl.core.past import Past
from memctl.core.scope import Scope, home, spaces_of
from memctl.model.errors import MemctlError
from memctl.model.revision import Revision

HasText = Callable[[str], bool]

NOTES = "conversations"  # what a report calls the scope of the notes of conversations
_MOST_LINES = 200
_SHORTEST_LINE = 8  # characters; a shorter line is in many records by chance


class OtherCopy(NamedTuple):
    """A record or file of another scope that has some of the purged text, now or in its history."""

    scope: str  # users/NAME, shared/NAME, personal/users/NAME or NOTES
    path: str


def has_a_line_of(pasts: Iterable[Past], revisions: set[Revision]) -> HasText:
    """A test for whether a text has one of the longer lines of these revisions."""
    lines: set[str] = set()
    for past in pasts:
        for revision in reversed(past.revisions):
            if revision in revisions and (document := past.state(revision).document):
                lines.update(document.body.split("\n"))
    bare = {re.sub(r"^\W+", "", line).strip() for line in lines if not line.startswith("#")}
    telling = sorted((line for line in bare if len(line) >= _SHORTEST_LINE), key=len)
    longest = telling[-_MOST_LINES:]
    return lambda text: any(line in text for line in longest)


def find(
    scope: Scope, has_text: HasText, names: Iterable[str], revisions: Iterable[Revision]
) -> list[str]:
    """Those of a scope's files, and the paths of those of its revisions, that have the text."""
    found = {name for name, text in texts(scope, names) if has_text(name) or has_text(text)}
    for revision in revisions:
        if not revision.path or revision.path in found:
            continue
        with suppress(MemctlError, OSError):
            parts = (scope.storage.text(revision), revision.reason, revision.source)
            if any(has_text(part) for part in parts if part):
                found.add(revision.path)
    return sorted(found)


def texts(scope: Scope, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each name with the text of its file, which is empty if that cannot be read."""
    for name in names:
        text = ""
        with suppress(MemctlError, OSError):
            text = _text_of(scope, name)
        yield name, text


def find_elsewhere(scope: Scope, has_text: HasText) -> list[OtherCopy]:
    """The copies in every other scope that the caller may read."""
    found = []
    for other in _other_scopes(scope):
        with suppress(MemctlError, OSError):
            paths = find(other, has_text, other.storage.names(), other.storage.history())
            found += [OtherCopy(other.key, guards.screened(path) or "") for path in paths]
    with suppress(MemctlError, OSError):
        notes = notes_scope(scope.caller)
        paths = find(notes, has_text, [part.path for part in notes.storage.parts()], [])
        found += [OtherCopy(NOTES, path) for path in paths]
    return found


def _other_scopes(scope: Scope) -> list[Scope]:
    caller = scope.caller._replace(space=None)
    scopes = spaces_of(caller)
    with suppress(MemctlError, OSError):
        scopes.insert(0, home(caller))
    with suppress(MemctlError, OSError):
        if personal := caller.beside():
            scopes.append(home(personal._replace(space=None)))
    return [other for other in scopes if other.key != scope.key]


def _text_of(scope: Scope, name: str) -> str:
    if file := scope.storage.get(name):
        return file.text
    return (scope.storage.blob(name, scope.limits.offload_bytes) or b"").decode(errors="replace")
