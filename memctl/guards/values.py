"""Judge whether a value is a real secret, or a word, a placeholder or a piece of code."""

from __future__ import annotations

import re
from itertools import pairwise

from memctl.guards.rules import word_set

_PLACEHOLDER_STARTS = ("${", "$(", "<", "{", "[", "(", "%(", "#{", "@{", "$env:", "your", "dummy")
_REFERENCE_STARTS = (
    "env:",
    "op:",
    "vault:",
    "arn:",
    "file:",
    "ssm:",
    "secretsmanager:",
    "keychain:",
)
_PATH_STARTS = ("id=", "~/", "./", "../")
_PUBLIC_STARTS = (
    "enc[",
    "sha256-",
    "sha512-",
    "sha256:",
    "pk_live_",
    "pk_test_",
    "aaaab3nza",
    "aaaac3nza",
)
_PLACEHOLDER_PARTS = ("***", "...", "…", "xxxx", "redacted", "placeholder", "example", "deadbeef")
_REMINDERS = ("changeme", "changeit", "changethis", "replaceme")
_VARIABLE = r"\$[a-z_]+|\$[A-Z_][A-Z0-9_]*(?:[@/:].*)?|\$[a-z]+(?:[A-Z][a-z]+)+|%\w+%|%s|[*.•_-]+"
_CODE = (
    r"[A-Za-z_][\w.]*(?:[(\[].*[)\]]|[(\[])"  # a call or an index
    r"|\$?[A-Za-z_]+(?:(?:\.|::|->|\?\.)[A-Za-z_]+)+(?:[(\[].*|[!)}]+)?"  # a member
    r"|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z0-9]+)+"  # an attribute or a constant
)
_LOCATION = r"(?:[a-z]+://|//[a-z]+\.|/[A-Za-z][a-z]+/|[A-Z]:\\).*|#[a-z]+(?:-[a-z]+)+"
_FILE_OR_VERSION = r"[\w/.-]+\.(?:json|pem|key|p12|txt|ya?ml|md|env)|v?\d+\.\d+\.\d+[\w.+-]{0,12}"
_ORDINARY = word_set(
    """pass password passwd passphrase pwd secret token key true false null none nil undefined
    required optional string str secretstr text varchar boolean number hidden masked unknown unset
    empty blank default disabled enabled prompt expired rotated encrypted hashed bcrypt scrypt
    1password bitwarden lastpass keychain vault postgres unchanged missing invalid incorrect foo
    bar baz foobar username sample"""
)
_TECHNICAL = (
    r"(?i)argon2\w*|pbkdf2\w*|sha-?\d+|md5|base(?:32|58|64)(?:url)?|aes-?\d*|utf-?\d+|oauth2?"
    r"|[hrep]s(?:256|384|512)|keepass\w*|ed25519|x509|pkcs\d+|rsa\d+|u?int\d+(?:array)?|k8s|auth0"
)
_WORD = r"[A-Za-z]?[a-z]{0,13}(?:[A-Z][a-z]{2,13}){0,4}|[A-Z]{1,8}|[a-z]?\d{1,4}[a-z]?"
_SECRET_WORDS = ("password", "passwd", "secret", "token", "key")


def is_stand_in(value: str) -> bool:
    """Whether the value points to a secret, or leaves room for one, instead of being one."""
    return (
        _is_placeholder(value)
        or _is_ordinary(value)
        or _names_a_secret(value)
        or bool(re.fullmatch(f"{_VARIABLE}|{_CODE}|{_LOCATION}|{_FILE_OR_VERSION}", value))
    )


def _is_placeholder(value: str) -> bool:
    lowered = value.lower()
    if lowered.startswith(_PLACEHOLDER_STARTS + _REFERENCE_STARTS + _PATH_STARTS + _PUBLIC_STARTS):
        return True
    if lowered.endswith(("_here", "-here")) or len(set(lowered)) == 1:
        return True
    joined = lowered.replace("-", "").replace("_", "")
    return any(part in joined for part in _PLACEHOLDER_PARTS + _REMINDERS)


def _is_ordinary(value: str) -> bool:
    return value.lower() in _ORDINARY or bool(re.fullmatch(_TECHNICAL, value))


def _names_a_secret(value: str) -> bool:
    """True for db-password, mypassword and Ed25519PrivateKey."""
    lowered = value.lower()
    if not any(word in lowered for word in _SECRET_WORDS):
        return False
    sample = r"(?:(?:my|the|some|new|old|top|test|fake)[a-z ]{0,12})?(?:password|secret|token|key)"
    return bool(
        re.fullmatch(rf"[a-z]*[_-][a-z_-]*|{sample}[\d!]?", lowered)
        or re.fullmatch(r"[a-z]+(?:Password|Token|Key)", value)
        or re.fullmatch(r"[A-Z][a-z]+[0-9]*(?:[A-Z][a-z]+)*(?:Key|Token)", value)
    )


def is_words(value: str) -> bool:
    """Whether the value is a name made of words, such as prod-db-v2 or refreshToken."""
    return all(
        re.fullmatch(_WORD, part) or _is_ordinary(part) for part in re.split("[-_./| ]", value)
    )


def is_real(value: str) -> bool:
    return len(value) >= 3 and not is_stand_in(value)


def is_random(value: str) -> bool:
    """Whether the value could be a secret, given that something calls it one."""
    if len(value) < 7 or not value.isascii() or " " in value or value.isdigit():
        return False
    return not is_words(value.strip("*()!?")) and is_real(value)


def is_generated(value: str, shortest: int) -> bool:
    """Whether the value looks made by a machine, which is asked where little calls it a secret.

    Such a value keeps changing between digits, small letters and capitals. Words do not.
    """
    if len(value) < shortest or not re.fullmatch(r"[\w+/=.~%:!@#$^&*-]+", value):
        return False
    kinds = [_kind_of(char) for char in value if char.isalnum()]
    changes = sum(pair[0] != pair[1] and pair != ("A", "a") for pair in pairwise(kinds))
    needed = max(3, len(kinds) / 5)
    if len(value) >= 24 and value.isalnum() and kinds.count("0") >= 3:
        needed = 3  # no word is this long, and few names have so many digits
    return changes >= needed and is_random(value)


def _kind_of(char: str) -> str:
    if char.isdigit():
        return "0"
    if char.isupper():
        return "A"
    return "a"


def is_hexadecimal(value: str) -> bool:
    """True also for a UUID. Such a value is as often a hash or an id as a key."""
    return not value.lower().strip("0123456789abcdef-")


def looks_like_a_password(value: str) -> bool:
    """True for a generated value, and for a word with digits or signs added, as people choose."""
    chosen = r"[A-Za-z][A-Za-z!@#$%^&*+?_-]*\d[\w!@#$%^&*+?-]*|\w+[!@#$%^&*]\w+"
    if re.fullmatch(chosen, value):
        return is_random(value)
    return is_generated(value, 7)
