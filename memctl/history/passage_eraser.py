"""Work out the commit that takes one passage out of a scope.

Each revision keeps its version and gets a new text. All of that follows from the passage alone,
so two machines that erase it from the same revisions end with the same ones.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress

from memctl import guards
from memctl.core import proposals
from memctl.core.past import Past, Pasts
from memctl.core.proposals import Proposal
from memctl.core.scope import Scope
from memctl.history.erasing import Purge
from memctl.history.passages import MARKER, PurgedPassage, PurgeNotice
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.names import nearest_path, slug_of
from memctl.model.record import OFFLOADS, default_kind
from memctl.model.revision import DAMAGED, OUTSIDE, Revision, digest, path_key, splice_of
from memctl.storage import Commit

PURGE_TEXT = "purge-text"


class Eraser:
    """Works out the commit that takes a passage out of one scope."""

    def __init__(
        self,
        scope: Scope,
        passage: PurgedPassage,
        notice: PurgeNotice,
        outdated: Container[str] = (),
        *,
        pasts: Pasts | None = None,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        """`outdated` has versions whose successor a sync is about to bring.

        With `pasts`, only those paths are looked at. `renamed` has the new paths of the others.
        """
        self._scope, self._passage, self._notice, self._outdated = scope, passage, notice, outdated
        self._pasts = pasts or Pasts.whole(scope)
        self._proposals = proposals.load_all(scope)
        self.new_paths = {**(renamed or {}), **self._renames()}
        self._clock = scope.storage.clock()
        self._added: list[tuple[Revision, str]] = []
        self._rewritten: list[tuple[Revision, str]] = []
        self._erased: list[Revision] = []
        self._records: dict[str, str | None] = {}
        self._expected: dict[str, str | None] = {}
        self.old_paths: list[str] = []  # of the records that change

    def plan(self) -> tuple[Commit, Purge]:
        """The commit is empty if there is nothing to erase."""
        self._erase_from_records()
        held = dict(self._clean_proposals())
        notes: dict[str, str | bytes | None] = {**held, **dict(self._clean_offloads())}
        paths = sorted(self._path(path) for path in self.old_paths)
        renamed = [path for path in paths if path in self.new_paths.values()]
        revisions = len(self._rewritten) + len(self._erased)
        report = Purge(paths, [], revisions, len(held), [], [], renamed=renamed)
        if not (paths or revisions or notes):
            return Commit(), report
        notes[self._notice.note] = self._notice.serialise()
        clock = self._clock.including([revision for revision, _ in self._added])
        commit = Commit(
            self._expected, self._added, self._records, notes, self._erased, clock, self._rewritten
        )
        return commit, report

    def _erase_from_records(self) -> None:
        for past in self._pasts.loaded.values():
            had_revisions = self._erase_from_history(past)
            had_file = self._erase_from_file(past)
            if had_revisions or had_file:
                self.old_paths.append(past.path)
        for tombstone in self._pasts.nameless:
            self._replace_revision(
                tombstone, self._with_clean_fields(tombstone), "", has_new_text=False
            )

    def _renames(self) -> dict[str, str]:
        """A new path for each one that spells out the passage, or was made from a text with it."""
        first_texts: dict[str, str | None] = {}
        for proposal in self._proposals:
            first_texts |= {change.path: change.text for change in proposal.changes}
        for past in self._pasts.loaded.values():
            written = [revision for revision in past.revisions if revision.digest]
            first_texts[past.path] = past.text(written[-1]) if written else None
        new_paths = {path: self._new_path(path, text) for path, text in first_texts.items()}
        return {old: new for old, new in new_paths.items() if new != old}

    def _new_path(self, path: str, first_text: str | None) -> str:
        """Return the path with a new name for each of its steps that gives the passage away."""
        *folders, name = path[:-3].split("/")
        steps = [self._new_name(folder, folder) for folder in folders]
        steps.append(self._new_name(name, self._name_from_clean_text(name, first_text)))
        if steps == [*folders, name]:
            return path
        return nearest_path("/".join(steps), self._scope.limits)

    def _name_from_clean_text(self, name: str, first_text: str | None) -> str:
        """If the name was made from the record's first words, make it again without the passage."""
        with suppress(MemctlError):
            body = Document(first_text or "", self._scope.limits).body
            new_name = slug_of(self._passage.erased_from(body))
            if name.startswith(slug_of(body)) and new_name != slug_of(body):
                return new_name
        return name

    def _new_name(self, old: str, wished: str) -> str:
        """The ending keeps a new name apart from every other one, on every machine."""
        new = self._passage.erased_from_name(wished)
        if new == old:
            return old
        return f"{new}-{path_key(old)[:6]}"

    def _path(self, path: str) -> str:
        return self.new_paths.get(path, path)

    def _relinked(self, text: str) -> str:
        """Return the text with the new path wherever it names a record that is renamed."""
        for old, new in self.new_paths.items():
            text = _with_new_name(text, old, new)
            if _file_name(old) != _file_name(new):  # a link may leave out the folder
                text = _with_new_name(text, _file_name(old), _file_name(new))
        return text

    def _clean_record(self, text: str) -> str:
        text = self._with_new_kind(self._relinked(text))
        return self._passage.erased_from_record(text, self._scope.limits)

    def _with_new_kind(self, text: str) -> str:
        """A record's default kind is taken from its path, so it may spell the passage too."""
        for old, new in self.new_paths.items():
            text = text.replace(f"\nkind: {default_kind(old)}\n", f"\nkind: {default_kind(new)}\n")
        return text

    def _clean_remark(self, text: str | None) -> str | None:
        return text and self._passage.erased_from(self._relinked(text))

    def _with_clean_fields(self, revision: Revision) -> Revision:
        return revision._replace(
            path=self._path(revision.path),
            moved=revision.moved and self._path(revision.moved),
            agent=self._clean_remark(revision.agent),
            run=self._clean_remark(revision.run),
            reason=self._clean_remark(revision.reason),
            source=self._clean_remark(revision.source),
            parent_text=revision.parent_text and self._clean_record(revision.parent_text),
        )

    def _erase_from_history(self, past: Past) -> bool:
        """Returns whether any revision changes."""
        changed: set[str | None] = set()
        previous: tuple[str | None, str] = (None, "")  # the last version, and its clean text
        for revision in sorted(past.saved, key=lambda one: one.number):
            if revision.op == DAMAGED:
                continue
            clean = self._with_clean_fields(revision)
            part = self._scope.storage.text(revision) or ""
            text = past.saved_text(revision)
            if text is None:  # a deletion, or a part of a text that history has lost
                new_part = self._clean_record(part)
            else:
                clean_text = self._clean_record(text)
                new_part = part
                if clean_text != text or (revision.splice and revision.parent in changed):
                    clean, new_part = self._with_text(clean, clean_text, previous)
                previous = revision.version, clean_text
            if self._replace_revision(revision, clean, new_part, has_new_text=new_part != part):
                changed.add(revision.version)
        return bool(changed)

    def _with_text(
        self, revision: Revision, text: str, previous: tuple[str | None, str]
    ) -> tuple[Revision, str]:
        """The revision for a new text, and what it stores. An append still leaves out the rest."""
        previous_version, previous_text = previous
        was_append = revision.splice is not None
        revision = revision._replace(digest=digest(text), splice=None).keeping(text)
        if not was_append or previous_version != revision.parent:
            return revision, text
        with suppress(MemctlError):
            old, new = (Document(one, self._scope.limits) for one in (previous_text, text))
            if new.body.startswith(old.body):
                revision = revision._replace(splice=splice_of(old, new))
                return revision, revision.saved_part(text)
        return revision, text

    def _replace_revision(
        self, old: Revision, new: Revision, part: str, has_new_text: bool
    ) -> bool:
        """Put `new` in the place of `old`. Returns whether that changes anything."""
        if new.place != old.place:
            self._erased.append(old)
            self._added.append((new, part))
        elif new != old or has_new_text:
            self._rewritten.append((new, part))
        else:
            return False
        return True

    def _erase_from_file(self, past: Past) -> bool:
        """Returns whether the file changes."""
        now, path = past.now, self._path(past.path)
        if now.file is None or now.file.fault:
            return False
        text: str | None = self._clean_record(now.file.text)
        assert text is not None
        if text == now.file.text and path == past.path:
            return False
        # A hand edit gets a new version by itself, as that is a hash of its text.
        if text != now.file.text and now.head and not now.edited:
            text = self._add_revision(past, now.head, text)
        self._expected[past.path] = now.digest
        if path != past.path:
            self._records[past.path] = None
        if text is not None or path == past.path:
            self._expected.setdefault(path, None)
            self._records[path] = text
        return True

    def _add_revision(self, past: Past, head: Revision, text: str) -> str | None:
        """Give the record a new version, so that a write from the old text is refused.

        Returns the record's text. One of which nothing is left is deleted.
        """
        if head.version in self._outdated:
            return text
        notice, document = self._notice, None
        with suppress(MemctlError):
            document = Document(text, self._scope.limits)
        revision = Revision(
            self._path(past.path),
            digest(PURGE_TEXT, notice.id, head.version)[:16],
            head.number + 1,
            head.version,
            head.record,
            max(self._clock.step, head.step) + 1,
            PURGE_TEXT,
            notice.time,
            notice.user,
            notice.agent,
            reason=notice.reason,
            turn=head.turn,
        )
        if document and _is_only_markers(document.body):
            self._added.append((revision, ""))
            return None
        if past.now.is_unreviewed:
            revision = revision._replace(op=OUTSIDE)  # so that it is still held
        if document and "ttl" in document.meta:
            revision = revision._replace(time=head.time)  # so that its lifetime does not restart
        if document and "version" in document.meta:
            text = document.changed({"version": revision.version}).text
        saved = guards.redact_record(text, self._scope.limits) if head.op == OUTSIDE else text
        self._added.append((revision._replace(digest=digest(text)).keeping(saved), saved))
        return text

    def _clean_proposals(self) -> Iterator[tuple[str, str]]:
        for proposal in self._proposals:
            if not proposal.changes:  # damaged, so it is named as a copy if it has the text
                continue
            clean = self._clean_proposal(proposal)
            if clean != proposal:
                yield proposal.note, clean.serialise()

    def _clean_proposal(self, proposal: Proposal) -> Proposal:
        changes = tuple(
            change._replace(
                path=self._path(change.path),
                moved=change.moved and self._path(change.moved),
                text=change.text and self._clean_record(change.text),
            )
            for change in proposal.changes
        )
        author = proposal.author._replace(
            agent=self._clean_remark(proposal.author.agent),
            run=self._clean_remark(proposal.author.run),
            reason=self._clean_remark(proposal.author.reason),
            source=self._clean_remark(proposal.author.source),
        )
        problem = self._clean_remark(proposal.problem) or ""
        return proposal._replace(changes=changes, author=author, problem=problem)

    def _clean_offloads(self) -> Iterator[tuple[str, bytes]]:
        for name in self._scope.storage.notes(OFFLOADS):
            note = f"{OFFLOADS}/{name}"
            data = self._scope.storage.blob(note, 2 * self._scope.limits.offload_bytes) or b""
            text = data.decode(errors="surrogateescape")
            if self._passage.is_in(text):
                yield note, self._passage.erased_from(text).encode(errors="surrogateescape")


def _with_new_name(text: str, old: str, new: str) -> str:
    """Replace a path where it stands with its ending or in a wiki link, and in no other folder."""
    before, after = re.escape(old[:-3]), new[:-3].replace("\\", r"\\")
    text = re.sub(rf"(?<![\w-])(?<![\w-]/){before}(?=\.md\b)", after, text)
    return re.sub(rf"(?<=\[\[){before}(?=[\]|#])", after, text)


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _is_only_markers(body: str) -> bool:
    return MARKER in body and not re.search(r"\w", body.replace(MARKER, ""))
