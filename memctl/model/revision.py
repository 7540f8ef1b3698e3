"""Revisions, the immutable states of a record, and the version tokens that name them."""

import os
import re
import sys
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from memctl.model import times
from memctl.model.names import fold

if TYPE_CHECKING:
    from hashlib import sha256

    from memctl.model.document import Document
else:
    try:  # as `random` does: hashlib loads OpenSSL, which takes longer than a whole read
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:
        from hashlib import sha256

NEW = "new"
OUTSIDE = "outside"
PURGE = "purge"
RETENTION = "retention"
EXPIRE = "expire"  # the op by which a hook ends a TTL in turns
SELF_NAMED = ("remember", "digest", "reflection")  # the ops that make a path from the text
_REDACTION = "[REDACTED:"
DAMAGED = "damaged"  # the op of a stand-in for a revision that cannot be read
_TYPES = {"number": int, "step": int, "turn": int, "splice": list, "inputs": list, "erased": list}
_IDS = r"[0-9a-f]{16}( [0-9]{1,12}){2} [0-9]{1,15} ([0-9a-f]{20})?"


class Revision(NamedTuple):
    path: str
    version: str
    number: int  # one more than the parent's, so a path's revisions sort without a clock
    parent: str | None = None  # the previous version at this path
    record: str = ""  # the record's identity, which a move carries along
    step: int = 0  # the scope's count of operations; shared by revisions written together
    op: str = OUTSIDE
    time: str = "1970-01-01T00:00:00Z"
    user: str | None = None
    agent: str | None = None
    run: str | None = None
    reason: str | None = None
    source: str | None = None
    turn: int | None = None
    digest: str | None = None  # of the record's text; None where the record is gone
    moved: str | None = None  # the other path of a move
    inputs: tuple[str, ...] | None = None  # the versions of other records that this one came from
    merges: str | None = None  # the second parent, where a sync joined two machines' edits
    restores: str | None = None  # the earlier version whose text this is
    origin: str | None = None  # of an import: hashes of the source's place and of its content
    # (at, start, end): the stored text lacks the parent's text[start:end] at position `at`.
    splice: tuple[int, int, int] | None = None
    erased: tuple[str, ...] | None = None  # on a purge's tombstone: the versions that it stands for
    key: str | None = None  # on a tombstone that has no path: the path's hash
    cause: str | None = None  # RETENTION on the tombstone of a sweep, where no person asked
    kept: str | None = None  # the digest of the text as history has it, if that has a redaction
    parent_text: str | None = None  # the parent's whole text, where this ends a run of appends
    tool: str | None = None  # the agent tool in whose conversation it was written
    after_purges: str | None = None  # in a team's space: the notices of passages that it then had

    def to_json(self) -> dict[str, Any]:
        return {
            key: value for key, value in zip(self._fields, self, strict=True) if value is not None
        }

    @classmethod
    def from_json(cls, given: Any) -> "Revision":
        """Raises ValueError for anything that memctl would not have written."""
        try:
            revision = cls(**_checked_fields(given))
            times.parse_time(revision.time)
        except (TypeError, AttributeError, OverflowError):
            raise ValueError("not a revision") from None
        counts = f"{revision.number} {revision.step} {revision.turn or 0}"
        has_sound_ids = re.fullmatch(_IDS, f"{revision.version} {counts} {revision.key or ''}")
        if not has_sound_ids or bool(revision.key) == bool(revision.path):
            raise ValueError("not a revision")
        return revision

    def whole_text(self, part: str, parent_text: str) -> str:
        at, start, end = self.splice or (0, 0, 0)
        return part[:at] + parent_text[start:end] + part[at:]

    def saved_part(self, text: str) -> str:
        """Return what history saves of the whole text. An append leaves out its parent's body."""
        at, start, end = self.splice or (0, 0, 0)
        return text[:at] + text[at + end - start :]

    def keeping(self, text: str) -> "Revision":
        """This revision as it is saved with `text`, from which secrets may have been taken."""
        if _REDACTION in text:
            return self._replace(kept=digest(text))
        if self.kept is None:
            return self
        return self._replace(kept=None)

    def is_whole(self, text: str) -> bool:
        """Whether `text` is all that was saved for this revision."""
        if digest(text) in (self.digest, self.kept):
            return True
        # Earlier versions saved a redacted text without a digest of its own.
        is_older_redaction = self.kept is None and _REDACTION in text
        return is_older_redaction and (self.op == OUTSIDE or text.endswith("\n"))

    @property
    def place(self) -> str:
        """The hash of its path, which outlasts a purge."""
        return self.key or path_key(self.path)

    @property
    def parents(self) -> list[str]:
        """The versions that it was made from: one, or two after a sync."""
        return [version for version in (self.parent, self.merges) if version]

    @property
    def is_purge(self) -> bool:
        """Whether it is the tombstone of a purge that a person asked for."""
        return bool(self.erased) and self.cause != RETENTION

    @property
    def is_departure(self) -> bool:
        return self.moved is not None and self.digest is None

    @property
    def actor(self) -> str:
        if self.user is None:
            return OUTSIDE
        return f"{self.user}/{self.agent}" if self.agent else self.user


_FIELD_TYPES = dict.fromkeys(Revision._fields, str) | _TYPES


def _checked_fields(given: Any) -> dict[str, Any]:
    """Return the known fields of a revision's JSON. Raises TypeError for one of a wrong type."""
    fields: dict[str, Any] = {}
    for key, value in given.items():
        if type(value) is _FIELD_TYPES.get(key):
            fields[key] = value
        elif key in _FIELD_TYPES:
            raise TypeError(key)
    for key in ("inputs", "erased"):
        if key in fields:
            fields[key] = tuple(map(str, fields[key]))
    if "splice" in fields:
        at, start, end = map(int, fields["splice"])
        fields["splice"] = at, start, end
    return fields


def splice_of(old: "Document", new: "Document") -> tuple[int, int, int]:
    """Return the splice for `new`, whose body starts with that of `old`."""
    return new.body_offset, old.body_offset, old.body_offset + len(old.body)


def digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]


@lru_cache(maxsize=64)  # the same path is asked for several times in a row
def path_key(path: str) -> str:
    return digest(fold(path))[:20]


def fresh_version() -> str:
    return os.urandom(8).hex()


def new_identity(path: str, previous_version: str | None) -> str:
    """The identity of a record that begins at `path`, after whatever revision was last there."""
    return digest(fold(path), previous_version or "")[:16]


def derived_version(path: str, head: Revision | None, text_digest: str | None) -> str:
    """The version of a state that was made outside memctl, on top of `head`."""
    return digest(fold(path), head.version if head else "", text_digest or "")[:16]
