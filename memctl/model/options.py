"""The optional arguments of writes and listings. They mirror the command line's flags."""

from collections.abc import Mapping, Sequence
from typing import TypedDict


class Audit(TypedDict, total=False):
    """What every write takes."""

    reason: str | None
    source: str | None
    turn: int | None
    redact: bool  # store a marker in place of each secret
    false_alarm: bool  # a person has seen the text and says that it holds no secret


class WriteOptions(Audit, total=False):
    """Metadata. None keeps what the record has; an empty value removes it."""

    kind: str | None
    provenance: str | None
    summary: str | None
    labels: Mapping[str, str | None] | None  # merged by key; a value of None removes one
    pinned: bool | None
    importance: float | str | None
    ttl: str | None
    expires: str | None
    cites: Sequence[str] | None
    links: Mapping[str, Sequence[str]] | None  # relation -> paths to add; none removes the relation
    when: (
        Sequence[str] | None
    )  # triggers to add, each as KIND:TEXT; an empty one removes the others


class QuotedOptions(WriteOptions, total=False):
    """What a step adds that has found the user's words in the notes of a conversation."""

    quote: str | None
    conversation: str | None


class Filters(TypedDict, total=False):
    folder: str | None
    kind: str | None
    labels: Mapping[str, str | None] | None  # a value of None matches any
    provenance: str | None
    status: str | None  # default: active
    stale: bool | None  # whether something that it cites has changed
