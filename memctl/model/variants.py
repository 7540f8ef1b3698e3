"""Tell whether a shell command is another way to do what a failed one was meant to do."""

import re

_LEADING_CD = re.compile(r"^cd \S+ (?:&&|;) ")
_NO_SUBJECT = {"&&", "||", ";", "2>&1", "run", "exec", "sudo"}
_SYNONYMS = {"add": "install", "i": "install", "ci": "install"}
# Programs that do one job. Those with a name inside the other's, such as pip and pip3, do too.
_FAMILIES = ({"npm", "npx", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetry", "pdm", "conda"})
_ALIKE = 0.85
_OVERRIDES_IN_GIT = {"-f", "--force", "--no-verify", "--hard"}


def is_variant(command: str, failed: str) -> bool:
    """`pnpm test` and `npm test -- -u` are variants of `npm test`, but `npm run lint` is none."""
    words, failed_words = _subject_words(command), _subject_words(failed)
    if command == failed or not words or not failed_words or _overrides_a_check(command):
        return False
    if set(failed_words) <= set(words):
        return True
    if not _do_one_job(words[0], failed_words[0]):
        return False
    return all(_has_near(words[1:], word) for word in failed_words[1:])


def _subject_words(command: str) -> list[str]:
    """Return the program and its operands, without flags, settings and what its output goes to."""
    words = _LEADING_CD.sub("", command).partition(" | ")[0].split()
    operands = [word for word in words if word[0] != "-" and "=" not in word]
    names = [word.rstrip("/").rpartition("/")[2] for word in operands]
    return [_SYNONYMS.get(name, name) for name in names if name and name not in _NO_SUBJECT]


def _overrides_a_check(command: str) -> bool:
    """To force a push works, but it is no advice to give."""
    words = command.split()
    return "git" in words and not _OVERRIDES_IN_GIT.isdisjoint(words)


def _do_one_job(program: str, other: str) -> bool:
    if program in other or other in program:
        return True
    return any({program, other} <= family for family in _FAMILIES)


def _has_near(words: list[str], wanted: str) -> bool:
    """Tell whether one of the words is a longer, a shorter or a mended form of the wanted one."""
    if any(word.startswith(wanted) or wanted.startswith(word) for word in words):
        return True
    from difflib import get_close_matches

    return bool(get_close_matches(wanted, words, cutoff=_ALIKE))
