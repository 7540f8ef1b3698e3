"""A passage that is purged: how to find it in a text, and the note by which its purge travels.

The note has the passage's length and a salted hash, and not the passage. Another machine slides
that hash over its own texts. If it has the passage, it finds it there, and then erases it too.
"""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from memctl.core.proposals import Author
from memctl.core.scope import Scope
from memctl.model import sidefiles, times, yamltext
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, InvalidRecord, MemctlError
from memctl.model.hints import see_help
from memctl.model.record import OFFLOAD
from memctl.model.values import PURGED
from memctl.model.yamltext import Value

FOLDER = sidefiles.PURGED_PASSAGES
MARKER = PURGED
_IN_NAMES = "purged"  # stands for the passage in a path

_SHORTEST, _LONGEST = 2, 4000  # characters
_POINTER_QUOTE, _SHORTEST_REMNANT = 100, 4  # characters
_NOTE_NAME = re.compile(rf"\{FOLDER}/([0-9a-f]{{16}})\.json")
# These keys hold no words of anyone's, and a marker would make their values invalid.
_STRUCTURAL_KEYS = {
    *("version", "updated", "provenance", "status", "pinned"),
    *("importance", "expires", "ttl", "turn"),
}


def _normal_form(text: str) -> str:
    """Return the text in lower case and single spaces. İ stays, as it has no one small letter."""
    pieces = unicodedata.normalize("NFC", text).split("İ")
    return " ".join("İ".join(piece.lower() for piece in pieces).split())


def _either_form(word: str) -> str:
    """Return a pattern for the word with its accents composed, or as separate marks."""
    forms = dict.fromkeys(unicodedata.normalize(form, word) for form in ("NFC", "NFD"))
    return f"(?:{'|'.join(map(re.escape, forms))})"


class PurgedPassage:
    """Case does not count, and any run of white space matches any other."""

    def __init__(self, text: str) -> None:
        self.text = _normal_form(text)
        if not _SHORTEST <= len(self.text) <= _LONGEST:
            message = f"a passage has from {_SHORTEST} to {_LONGEST} characters"
            raise InvalidArgument(message, see_help("purge"))
        words = [_either_form(word) for word in self.text.split()]
        # A marker matches too and stands for itself, so that it is never cut into.
        choices = [r"\s+".join(words), re.escape(MARKER)]
        if self.text in MARKER:
            choices.reverse()
        self._in_text = re.compile("|".join(choices), re.IGNORECASE)
        self._in_name = re.compile(self._pattern_for_names(words), re.IGNORECASE)

    def _pattern_for_names(self, words: list[str]) -> str:
        """A file's name has hyphens between words, and may leave out their punctuation."""
        forms = [words]
        bare_words = re.findall(r"\w+", re.sub("['’]", "", self.text))
        if len(bare_words) > 1:
            forms.append([_either_form(word) for word in bare_words])
        if self.text in _IN_NAMES:
            forms.insert(0, [_IN_NAMES])  # so that it is never cut into
        return "|".join(r"[\s_-]+".join(form) for form in forms)

    def is_in(self, text: str) -> bool:
        return self.erased_from(text) != text

    def erased_from(self, text: str, marker: str = MARKER) -> str:
        return self._in_text.sub(marker, text)

    def erased_from_end(self, text: str, shortest: int = _SHORTEST_REMNANT) -> str:
        """Erase the start of the passage from the end of a text that was cut short."""
        for length in range(min(len(self.text), len(text)), shortest - 1, -1):
            if _normal_form(text[-length:]) == self.text[:length]:
                return text[:-length] + MARKER
        return text

    def erased_from_name(self, name: str) -> str:
        return self._in_name.sub(_IN_NAMES, name)

    def erased_from_record(self, text: str, limits: Limits) -> str:
        """A record's text without the passage, and with its front matter still readable."""
        try:
            document = Document(text, limits)
            header = self._erased_from_header(document)
        except (MemctlError, yamltext.YamlError):
            return self.erased_from(text)
        opening = text[: document.body_offset].replace(document.header, header, 1)
        body = self.erased_from(text[document.body_offset :])
        if document.meta.get("kind") == OFFLOAD:
            body = self._erased_from_cut_end(body)
        return opening + body

    def _erased_from_cut_end(self, body: str) -> str:
        """An offload's pointer quotes the start of its file, and may cut the passage short."""
        quote = body.rstrip()
        if len(quote) < _POINTER_QUOTE:
            return body
        erased = self.erased_from_end(quote[-_POINTER_QUOTE:])
        if quote.endswith(erased):
            return body
        return f"{quote[:-_POINTER_QUOTE]}{erased}\n"

    def _erased_from_header(self, document: Document) -> str:
        changes: dict[str, Value | None] = {}
        for key, item in document.items.items():
            if key in _STRUCTURAL_KEYS:
                continue
            name = item.key if key in document.meta else self.erased_from(item.key)
            value = self._erased_from_value(item.value)
            if (name, value) != (item.key, item.value):
                changes |= {item.key: None} | {name: value}
        header = document.header
        if changes:
            header = yamltext.update(header, changes, document.limits.header_depth)
        return re.sub(r"(?m)(?:^|\s)#.*", lambda comment: self.erased_from(comment[0]), header)

    def _erased_from_value(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {self.erased_from(k): self._erased_from_value(v) for k, v in value.items()}
        if isinstance(value, list):
            return [self._erased_from_value(entry) for entry in value]
        return self.erased_from(value)


class PurgeNotice(NamedTuple):
    """That a passage was purged, by whom and when."""

    id: str  # random; it is also the salt of the hash
    length: int
    hash: str
    time: str
    user: str
    agent: str | None
    reason: str | None

    @classmethod
    def of(cls, passage: PurgedPassage, author: Author) -> PurgeNotice:
        salt = os.urandom(8).hex()
        time = times.iso(times.now(), exact=True)
        reason = author.reason and passage.erased_from(author.reason)
        hashed = _hash(salt, passage.text)
        return cls(salt, len(passage.text), hashed, time, author.user or "", author.agent, reason)

    @property
    def note(self) -> str:
        return f"{FOLDER}/{self.id}.json"

    def serialise(self) -> str:
        return json.dumps(self._asdict(), indent=1) + "\n"

    def recover(self, texts: Iterable[str]) -> PurgedPassage | None:
        """The passage, if one of the texts has it."""
        seen = set()
        for text in map(_normal_form, texts):
            if text in seen:
                continue
            seen.add(text)
            for start in range(len(text) - self.length + 1):
                window = text[start : start + self.length]
                if _hash(self.id, window) == self.hash and window == window.strip():
                    return PurgedPassage(window)
        return None


def _hash(salt: str, text: str) -> str:
    return blake2b(f"{salt}{text}".encode(errors="surrogatepass"), digest_size=16).hexdigest()


def is_note(name: str) -> bool:
    return _NOTE_NAME.fullmatch(name) is not None


def notes(scope: Scope) -> set[str]:
    """The notes of the passages that have been purged from a scope."""
    names = (f"{FOLDER}/{name}" for name in scope.storage.notes(FOLDER))
    return set(filter(is_note, names))


def load(scope: Scope, name: str) -> PurgeNotice:
    """Read the notice of a purged passage.

    A notice can come from a remote, so its shape is checked here.
    """
    try:
        fields = json.loads(scope.storage.note(name) or "")
        notice = PurgeNotice(*(fields[key] for key in PurgeNotice._fields))
        times.parse_time(notice.time)
        "".join([notice.hash, notice.user, notice.agent or "", notice.reason or ""]).encode()
        if notice.note == name and notice.length in range(_SHORTEST, _LONGEST + 1):
            return notice._replace(length=int(notice.length))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise InvalidRecord("the note of a purged passage is damaged")
