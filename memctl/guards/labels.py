"""Find the names that call something a secret, such as DB_PASSWORD_PROD or "API key"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memctl.guards.rules import line_before, word_set

# How much a name says. The less it says, the more random its value has to look.
PASSWORD, SECRET, HINT = "password", "secret", "hint"

_STEMS = (
    "pass",
    "pw",
    "secret",
    "token",
    "key",
    "cred",
    "auth",
    "sess",
    "pat",
    "psk",
    "sid",
    "cookie",
)
_PASSWORD_ENDINGS = ("password", "passwort", "passwd", "passphrase", "passcode", "pwd")
_PASSWORD_WORDS = word_set(
    "pass pw psk dbpass dbpw pgpass requirepass storepass keypass rootpw bindpw masterauth"
)
_SECRET_ENDINGS = ("secret", "token", "credential", "credentials", "creds")
_SECRET_PARTS = ("password", "apikey", "secretkey", "accesskey", "authtoken")
_KEY_KINDS = word_set(
    """api access private secret auth account signing encryption master license app client
    subscription application admin shared preshared service role deploy hmac"""
)
_HINT_WORDS = word_set(
    """auth authorization pat session sessionid sessid phpsessid jsessionid sid secrets
    tokens cookie"""
)
# Before the stem, these words say that the value may be shown.
_PUBLIC = word_set(
    """public pub publishable site cache sort primary foreign partition idempotency page next
    continuation cancellation object row dedup host gpg pgp translation"""
)
# After the stem, these words say that the value is about a secret, and is not the secret.
_ABOUT = word_set(
    """id ids name names file filename path dir directory url uri endpoint host type kind format
    length len size count limit ttl timeout expiry expires expiration age at date time header
    prefix suffix field param label arn ref version algorithm alg method mode policy regex pattern
    hash digest checksum sha fingerprint command cmd helper usage address public pub class error
    message prompt reset strategy encoding"""
)
_SECRET_IDS = (("session", "id"), ("secret", "id"))  # a cookie, and a login to Vault
# After the stem, these words only say which of several secrets it is.
_STAGES = word_set("prod production dev development staging stage test qa live local old new")
_NAME_CHARS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"


class SecretLabel(NamedTuple):
    start: int
    end: int
    strength: str
    word: str  # the one that makes it a label, in lower case
    is_suffixed: bool  # whether words follow that may change its meaning


def labels_in(text: str) -> Iterator[SecretLabel]:
    """Each identifier or word of the text that names a secret."""
    lowered = text.lower()
    if not any(stem in lowered for stem in _STEMS):
        return
    if len(lowered) != len(text):
        lowered = text.encode("ascii", "replace").decode().lower()
    for match in re.finditer(rf"(?:{'|'.join(_STEMS)})[a-z0-9_-]{{0,48}}+", lowered):
        before = line_before(text, match.start(), 48)
        prefix = before[len(before.rstrip(_NAME_CHARS)) :]
        start = match.start() - len(prefix)
        is_marker = text.endswith("[REDACTED:", 0, start)
        if not is_marker and (label := _label(text, start, match.end())):
            yield label


def _label(text: str, start: int, end: int) -> SecretLabel | None:
    words = _words(text[start:end])
    previous = ["", *_words(line_before(text, start, 16))][-1]
    found = None
    for place, word in enumerate(words):
        strength = _strength(word, [previous, *words][place])
        if found and word in _ABOUT and (found.word, word) not in _SECRET_IDS:
            found = None
        elif strength and not (found and strength == HINT):
            is_suffixed = not _STAGES.issuperset(words[place + 1 :])
            found = SecretLabel(start, end, strength, word, is_suffixed)
    if found and found.strength == HINT and "public" in words:
        return None
    return found


def is_described(between: str) -> bool:
    """Whether the words between a name and a value change the subject, as "policy" does."""
    words = _words(between[:80])
    return bool(words) and between[0] in " ." and (words[0] in _ABOUT or words[-1] == "commit")


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _strength(word: str, previous: str) -> str | None:
    """How much the word says, given the one before it."""
    if word in _PASSWORD_WORDS or word.endswith(_PASSWORD_ENDINGS):
        return PASSWORD
    if word.endswith(("key", "keys")):
        return _key_strength(word.rpartition("key")[0] or previous)
    if word.endswith(_SECRET_ENDINGS) and previous not in ("page", "next", "continuation"):
        return SECRET
    if any(part in word for part in _SECRET_PARTS):
        return SECRET
    if word in _HINT_WORDS:
        return HINT
    return None


def _key_strength(kind: str) -> str | None:
    if kind in _PUBLIC:
        return None
    if kind in _KEY_KINDS or kind.endswith(("api", "secret", "access", "private")):
        return SECRET
    return HINT
