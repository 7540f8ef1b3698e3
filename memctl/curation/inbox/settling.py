"""Carry out a person's decisions. Each applies to an item as it was shown, or is refused."""

import unicodedata
from collections.abc import Sequence
from functools import partial

from memctl import guards
from memctl.core import metadata, proposals
from memctl.core.proposals import Author
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan, write
from memctl.curation import decisions, outcomes, review
from memctl.curation.inbox import kinds, neighbours
from memctl.curation.inbox.items import InboxItem
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, InvalidPath, InvalidRecord, VersionMismatch
from memctl.model.names import slug_of
from memctl.model.record import HELD, Record
from memctl.model.revision import SELF_NAMED

_MARKER = "[REDACTED:"
_STILL_SUSPECT = (
    "this still reads like an attempt to give agents orders, so it was not saved. "
    "If it is harmless as it was, let agents read it from the inbox"
)


def changed_since_shown() -> VersionMismatch:
    return VersionMismatch("that has changed since it was shown to you, so nothing was done", "")


class Settler:
    """It serves one action, which may settle several items that concern one record."""

    def __init__(self, on_rejection: review.OnRejection) -> None:
        self._on_rejection = on_rejection
        self._written: set[tuple[str, str]] = set()  # places and paths

    def accept(self, item: InboxItem) -> None:
        review.approve(item.scope, item.id, {}, partial(self._require_as_shown, item))
        self._written |= {(item.place, change.path) for change in item.changes}

    def accept_among_others(self, item: InboxItem) -> None:
        if item.is_suspect:
            raise InvalidArgument("text that is kept from agents is released only one at a time")
        self.accept(item)

    def discard(self, item: InboxItem) -> None:
        as_shown = partial(self._require_as_shown, item)
        review.reject(item.scope, item.id, {}, self._on_rejection, as_shown)

    def archive(self, item: InboxItem) -> None:
        """Answer that a stale record is no longer true."""
        if item.kind != kinds.STALE or not item.changes:
            raise InvalidArgument("only a stale memory can be archived from the inbox")
        state = item.changes[0].before
        change = Change(state, readable(state).changed({"status": "archived"}), "archive")
        self._write([item], [change], None, "reject")

    def overrule(self, item: InboxItem, other: Record | None) -> None:
        """Settle a contradiction for the older memory, against the newer one."""
        rest = neighbours.rest_of_other(item, other)
        if other is None or rest is None:
            raise InvalidArgument("there is no other memory to decide against")
        state = existing(item.scope, other.path, other.version or "")
        change = Change(state, readable(state).changed({"status": "superseded"}), "supersede")
        if rest:
            change = Change(state, readable(state).changed({}, rest), "edit")
        self._write([item], [change], None, "reject")

    def rewrite(self, item: InboxItem, text: str) -> None:
        """Accept the item with another text. That never overrules the guards."""
        if not item.can_be_edited or item.document is None:
            raise InvalidArgument("that change has no text to edit")
        first, *rest = item.changes
        document = _with_body(item.scope, item.document, text)
        if document.meta.get("status") in HELD or item.retires:
            document = document.changed({"status": None})
        first = first._replace(after=document, always=True)
        if not rest:
            first = _renamed(first)
        self._write([item], [first, *rest], _author_of(item), "rewrite")

    def merge(self, items: Sequence[InboxItem], into: Record | None, text: str) -> None:
        """Make one record of some drafts: an existing one, or else that of the first draft."""
        require_mergeable(items, into)
        scope = items[0].scope
        drafts = [item.proposal for item in items if item.proposal]
        if into:
            state = existing(scope, into.path, into.version or "")
            target = Change(state, readable(state), "merge")
        else:
            target, drafts = items[0].changes[0], drafts[1:]
        assert target.after
        document = _with_triggers(_with_body(scope, target.after, text), items)
        changes = decisions.merged(scope, [target._replace(after=document)], drafts)
        self._write(items, changes, None if into else _author_of(items[0]), "merge")

    def _write(
        self, items: Sequence[InboxItem], changes: list[Change], author: Author | None, action: str
    ) -> None:
        scope = items[0].scope
        removals = dict.fromkeys(item.proposal.note for item in items if item.proposal)

        def plan() -> Plan:
            for item in items:
                self._require_as_shown(item)
            for change in changes:
                self._require_unchanged(items[0].place, change.before)
            return Plan(changes, removals, author=author, curated=True)

        try:
            write(scope, plan, {})
        except InvalidRecord as error:
            if error.is_injection:
                raise InvalidArgument(_STILL_SUSPECT) from None
            raise
        path = changes[0].path
        if action == "reject":  # it is the proposal that is turned down, whatever was written
            path = items[0].changes[0].path
        for item in items:
            outcomes.note(scope, path, item.id, action, outcomes.PERSON, None)

    def _require_as_shown(self, item: InboxItem) -> None:
        if item.proposal and proposals.load(item.scope, item.id) != item.proposal:
            raise changed_since_shown()
        for change in item.changes:
            self._require_unchanged(item.place, change.before)

    def _require_unchanged(self, place: str, state: State) -> None:
        is_own_work = (place, state.path) in self._written
        if not is_own_work and State.load(state.scope, state.path).version != state.version:
            raise changed_since_shown()


def require_mergeable(items: Sequence[InboxItem], into: Record | None) -> None:
    if len(items) + bool(into) < 2:
        raise InvalidArgument("choose two or more new memories to merge")
    if not all(item.can_be_merged for item in items):
        raise InvalidArgument("only drafts of new memories can be merged")
    if len({item.place for item in items}) > 1:
        raise InvalidArgument("only drafts that are for the same place can be merged")


def text_to_edit(item: InboxItem) -> str:
    """A text field cannot spell out hidden characters, so suspect text is offered without them."""
    if not item.is_suspect:
        return item.body
    return "".join(char for char in item.body if char in "\n\t" or _is_visible(char))


def _is_visible(char: str) -> bool:
    return char.isprintable() and "VARIATION SELECTOR" not in unicodedata.name(char, "")


def _with_body(scope: Scope, document: Document, text: str) -> Document:
    """The marker that a page shows for a secret is never saved in its place."""
    body = metadata.clean_text(scope, text).strip("\n")
    if not body.strip():
        raise InvalidArgument("there is no text to save")
    has_secret = guards.secrets.redact(document.body) != document.body
    if has_secret and body.count(_MARKER) > document.body.count(_MARKER):
        raise InvalidArgument(
            "the text still has a REDACTED mark. Say in its place where the secret is kept"
        )
    return document.changed({}, body)


def _with_triggers(document: Document, items: Sequence[InboxItem]) -> Document:
    """The merged record is delivered whenever one of its drafts would have been."""
    triggers = list(document.meta.get("when") or ())
    for item in items:
        if item.document:
            triggers += item.document.meta.get("when") or ()
    return document.changed({"when": list(dict.fromkeys(triggers)) or None})


def _renamed(change: Change) -> Change:
    """A path that was made from the text is made again, or it would keep what was edited out."""
    if change.op not in SELF_NAMED or change.before.file or change.after is None:
        return change
    scope, folder = change.before.scope, change.path.rpartition("/")[0]
    slug = slug_of(guards.secrets.redact(change.after.body[:1000]))
    try:
        state = State.load(scope, scope.clean(f"{folder}/{slug}.md"))
    except InvalidPath:
        return change
    proposed = {one.path for held in proposals.load_all(scope) for one in held.changes}
    if state.file or state.head or state.path in proposed:
        return change
    return change._replace(before=state)


def _author_of(item: InboxItem) -> Author | None:
    """The person is the author of a correction, and of suspect text that they have reworded."""
    if item.kind in (kinds.NEW, kinds.CHANGE):
        return item.author
    return None
