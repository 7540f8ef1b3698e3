"""The store's rules on what may be remembered, for how long, and where."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import NamedTuple

from memctl.model import values
from memctl.model.errors import InvalidConfig
from memctl.model.hints import Command, Message
from memctl.model.names import fold
from memctl.model.yamltext import Value

_KEYS = {"rule", "match", "kind", "path", "class", "ttl", "scope"}


class PolicyRule(NamedTuple):
    sentence: str
    kinds: tuple[str, ...]
    paths: tuple[str, ...]  # globs, in which * also crosses folders
    action: str  # persist, summarize or discard
    ttl: str | None
    scopes: tuple[str, ...]  # user, team or global; none allows any

    def matches(self, kind: str, path: str) -> bool:
        if self.kinds and kind not in self.kinds:
            return False
        return not self.paths or any(_glob_matches(glob, path) for glob in self.paths)


def _glob_matches(glob: str, path: str) -> bool:
    """A glob may leave out the ending .md. One that ends in a slash covers its whole folder."""
    pattern, name = fold(glob), fold(path)
    if glob.endswith("/"):
        pattern += "*"
    return fnmatchcase(name, pattern) or fnmatchcase(name[: -len(".md")], pattern)


def parse(given: Value | None) -> list[PolicyRule]:
    """Kept apart from the rest of the config, so that a bad rule stops writes but not reads."""
    if not given:
        return []
    entries = given if isinstance(given, list) else [given]
    rules = []
    for number, entry in enumerate(entries, 1):
        try:
            rules.append(_rule(entry))
        except ValueError as error:
            hint = Message("correct it in the store's config.yaml, then run ", Command("doctor"))
            raise InvalidConfig(f"policy rule {number}: {error}", hint) from None
    return rules


def _fields(entry: Value) -> dict[str, Value]:
    """Return the keys of a rule together with those under its `match`."""
    if not isinstance(entry, dict) or not isinstance(match := entry.get("match", {}), dict):
        raise ValueError("expected a list of rules, each with rule, match and class")
    if unknown := (entry.keys() - _KEYS) | (match.keys() - {"kind", "path"}):
        raise ValueError(f"{min(unknown)} is not a known key")
    return entry | match


def _rule(entry: Value) -> PolicyRule:
    given = _fields(entry)
    if not given.get("rule") or not (given.get("kind") or given.get("path")):
        raise ValueError("it needs a sentence under rule, and a kind or a path to match")
    action = values.one_of("persist", "summarize", "discard")(given.get("class", "persist"))
    if given.get("ttl") and action != "persist":
        raise ValueError("only the class persist takes a ttl")
    return PolicyRule(
        " ".join(values.text(given["rule"]).split()),
        tuple(map(values.slug, values.texts(given.get("kind") or []))),
        tuple(values.texts(given.get("path") or [])),
        action,
        values.ttl(given["ttl"]) if given.get("ttl") else None,
        tuple(map(values.one_of("user", "team", "global"), values.texts(given.get("scope") or []))),
    )
