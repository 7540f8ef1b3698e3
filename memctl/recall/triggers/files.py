"""Match a `file:` pattern against a path. The rules are those of a .gitignore."""

import re
from fnmatch import fnmatchcase

from memctl.model.events import plain_words
from memctl.recall.triggers.closeness import TriggerCloseness

_WILDCARDS = frozenset("*?[{")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 32


def closeness(pattern: str, path: str) -> TriggerCloseness | None:
    """Return how closely `pattern` names the file at `path`, or None if it does not match.

    Both are relative to the project's top, or both are absolute.
    """
    pattern = pattern.replace("\\", "/")
    plain = pattern.removeprefix("./").strip("/")
    if plain == path.strip("/"):  # also for a name such as [id].tsx
        return TriggerCloseness.EXACT
    if path.strip("/").startswith(f"{plain}/"):
        return TriggerCloseness.BY_FOLDER
    found = [_closeness_of(form, path.strip("/").split("/")) for form in _alternatives(pattern)]
    return min((one for one in found if one is not None), default=None)


def clues(pattern: str) -> list[str]:
    """Return words that every matching path has."""
    if "{" in pattern:
        pattern = pattern.partition("{")[0] + "*"
    parts = pattern.replace("\\", "/").split("/")
    words = plain_words(" ".join(part for part in parts if not _WILDCARDS & set(part)))
    extension = parts[-1].rpartition(".")[2]
    if "." in parts[-1] and not _WILDCARDS & set(extension) and "]" not in extension:
        words += plain_words(extension)
    return words


def _alternatives(pattern: str) -> list[str]:
    """Spell out each choice in braces, as in `*.{ts,tsx}`."""
    done: list[str] = []
    pending = [pattern]
    while pending and len(done) < _MOST_ALTERNATIVES:
        form = pending.pop()
        braces = _BRACES.search(form)
        if braces is None:
            done.append(form)
            continue
        before, after = form[: braces.start()], form[braces.end() :]
        pending += [before + choice + after for choice in braces[1].split(",")]
    return done


def _closeness_of(pattern: str, names: list[str]) -> TriggerCloseness | None:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")  # a bare name may lie in any folder
    lengths = _matched_lengths(parts, names)
    if not lengths:
        return None
    if len(names) not in lengths or not parts or parts[-1] in ("*", "**"):
        return TriggerCloseness.BY_FOLDER
    if _WILDCARDS & set(parts[-1]):
        return TriggerCloseness.BY_WILDCARD
    return TriggerCloseness.BY_NAME


def _matched_lengths(parts: list[str], names: list[str]) -> set[int]:
    """Return each number of leading names that the parts match. Nothing is tried twice."""
    lengths = {0}
    for part in parts:
        if not lengths:
            break
        if part == "**":
            lengths = set(range(min(lengths), len(names) + 1))
            continue
        lengths = {at + 1 for at in lengths if at < len(names) and _fits(names[at], part)}
    return lengths


def _fits(name: str, part: str) -> bool:
    if name == part:
        return True
    return bool(_WILDCARDS & set(part)) and fnmatchcase(name, part)
