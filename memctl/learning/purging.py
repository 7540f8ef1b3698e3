"""Let each kind of purge reach the notes of the user's conversations too."""

from memctl.core.conversations import NotesScope, notes_at_hand, notes_scope
from memctl.core.scope import Scope
from memctl.history import copies, erasing, purge, purge_text
from memctl.history.erasing import Purge
from memctl.history.passages import PurgedPassage, PurgeNotice
from memctl.learning import cleaning, control, following, progress
from memctl.learning.parts import summary_of
from memctl.model import conversations
from memctl.model.document import Document
from memctl.model.errors import MemctlError, NotFound
from memctl.model.options import Audit

_SHORTEST_REMNANT = 8  # characters
_NOTHING = Purge(paths=[], former=[], revisions=0, proposals=0, derived=[], copies=[])


def purge_record(scope: Scope, path: str, dry_run: bool, options: Audit) -> Purge:
    """The path of a conversation's notes stands for that whole conversation."""
    notes = notes_scope(scope.caller)
    part = conversations.part_at(path)
    if part and notes.storage.get(path) and scope.storage.head(path, None) is None:
        return _NOTHING._replace(conversations=_erase_whole(notes, {part.key}, dry_run))
    return purge.purge_record(scope, path, dry_run, options)


def purge_scope(scope: Scope, dry_run: bool, options: Audit) -> Purge:
    """The notes go with the user's own scope, and not with a space."""
    notes = notes_scope(scope.caller)
    if scope.caller.space or not notes.exists:
        return purge.purge_scope(scope, dry_run, options)
    following.catch_up(notes)
    keys = {part.key for part in notes.storage.parts()}
    try:
        report = purge.purge_scope(scope, dry_run, options)
    except NotFound:
        if not keys:
            raise
        report = _NOTHING
    return _with_notes(report, _erase_whole(notes, keys, dry_run))


def purge_passage(scope: Scope, text: str, dry_run: bool, options: Audit) -> Purge:
    """A notice stays with the notes, so that the passage is not taken from a transcript later."""
    passage = PurgedPassage(text)
    paths: list[str] = []
    for notes in notes_at_hand(scope.caller):
        following.catch_up(notes)  # the passage may have been said a moment ago
        paths += _records_without(notes, passage)
    try:
        report = purge_text.purge_text(scope, text, dry_run, options)
    except NotFound:
        if not paths:
            raise
        report = _NOTHING
    if not dry_run:
        notice = PurgeNotice.of(passage, erasing.author(scope, {}))
        for notes in notes_at_hand(scope.caller):
            _erase_passage(notes, passage, notice)
    return _with_notes(report, paths)


def _erase_passage(notes: NotesScope, passage: PurgedPassage, notice: PurgeNotice) -> None:
    notes.make()
    with notes.storage.lock():
        side_files = {notice.note: notice.serialise(), **_progress_without(notes, passage)}
        notes.storage.rewrite(_records_without(notes, passage), side_files)


def _with_notes(report: Purge, paths: list[str]) -> Purge:
    """Notes that are erased are not also named as copies that remain."""
    elsewhere = [copy for copy in report.elsewhere if copy.scope != copies.NOTES]
    return report._replace(conversations=paths, elsewhere=elsewhere)


def _erase_whole(notes: NotesScope, keys: set[str], dry_run: bool) -> list[str]:
    paths = [part.path for part in notes.storage.parts() if part.key in keys]
    if not dry_run:
        with notes.storage.lock():
            control.erase(notes, keys)
    return paths


def _records_without(notes: NotesScope, passage: PurgedPassage) -> dict[str, str]:
    """Return the new text of each record that has the passage."""
    changed = {}
    for part in notes.storage.parts():
        file = notes.storage.get(part.path)
        if file is None:
            continue
        text = _without_remnants(file.text, passage)
        if text != file.text or passage.is_in(text):
            changed[part.path] = _text_without(notes, text, passage)
    return changed


def _without_remnants(text: str, passage: PurgedPassage) -> str:
    """An entry that was cut short may end with the start of the passage."""
    *cut, rest = text.split(cleaning.CUT)
    erased = [passage.erased_from_end(piece, _SHORTEST_REMNANT) for piece in cut]
    return cleaning.CUT.join([*erased, rest])


def _text_without(notes: NotesScope, text: str, passage: PurgedPassage) -> str:
    """The summary is made again, since it may have cut the passage short."""
    erased = passage.erased_from_record(text, notes.limits)
    try:
        document = Document(erased, notes.limits)
    except MemctlError:
        return erased
    return document.changed({"summary": summary_of(document.body)}).text


def _progress_without(notes: NotesScope, passage: PurgedPassage) -> dict[str, str]:
    changed = {}
    for name in notes.storage.notes(progress.PROGRESS):
        note = f"{progress.PROGRESS}/{name}"
        if saved := progress.load_note(notes, note):
            before = saved.serialise()
            saved.erase(passage.erased_from)
            if saved.serialise() != before:
                changed[note] = saved.serialise()
    return changed
