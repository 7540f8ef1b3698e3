"""The one write path: access, path, size, secrets, policy, status, commit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, TypeVar

from memctl import guards
from memctl.core import approvals, hand_edits, metadata
from memctl.core.hand_edits import capture
from memctl.core.past import is_restorable
from memctl.core.proposals import Author, Proposal, Proposed
from memctl.core.scope import Scope
from memctl.core.state import State, describe
from memctl.model import names, times
from memctl.model.document import Document
from memctl.model.errors import (
    InvalidArgument,
    InvalidRecord,
    MemctlError,
    SecretRejected,
    StorageError,
    TooLarge,
)
from memctl.model.hints import Command, Flag, Help, IfOffered, Message, see_help
from memctl.model.options import Audit
from memctl.model.record import Record, default_kind
from memctl.model.revision import OUTSIDE, Revision, digest, fresh_version
from memctl.storage import Clock, Commit, Conflict, Overtaken, twin_error

T = TypeVar("T")
Notes = dict[str, str | bytes | None]

_ATTEMPTS = 10
_REASON_CHARS = 1000
_OVERLAP = 2000  # characters before an append, in which a match that it completes can begin


class Change(NamedTuple):
    before: State
    after: Document | None  # None removes the record
    op: str
    moved: str | None = None
    record: str | None = None  # the identity to carry on, where it is not that of `before`
    inputs: tuple[str, ...] | None = None
    always: bool = False  # make a revision even if the text says the same
    restores: str | None = None
    imported: tuple[datetime, str, str] | None = None  # its own time, source and origin
    version: str | None = None  # a fresh one, where another change has to name it
    author: Author | None = None  # where it is not that of the plan

    @property
    def is_void(self) -> bool:
        if self.after is None:
            return self.before.file is None
        old = self.before.document if self.before.is_live else None
        return not self.always and old is not None and old.content == self.after.content


class Plan(NamedTuple):
    changes: Sequence[Change]
    notes: Mapping[str, str | bytes | None] = {}
    author: Author | None = None  # where that is not the caller
    reviewed: bool = False  # a person has just approved it
    curated: bool = False  # a reviewer has: it is not held again, and may release nothing suspect
    hold: str | None = None  # why it is to wait for review in any scope


def write(scope: Scope, plan: Callable[[], Plan], options: Audit) -> list[Record]:
    """Run `plan` under the scope's lock, guard its changes, and commit or hold them."""
    is_new = scope.caller.space and not (scope.storage.clock().step or scope.settings.grants)
    written = transact(scope, lambda: _prepare(scope, plan(), options))
    if is_new:
        scope.caller.warn(
            Message(f"{scope.name} is new and open to every user; see ", Help("space"))
        )
    return written


def transact(
    scope: Scope, prepare: Callable[[], tuple[Commit | None, T]], access: str | None = "write"
) -> T:
    if access:
        scope.require(access)
    for _ in range(_ATTEMPTS):
        with scope.storage.lock():
            commit, result = prepare()
            try:
                if commit:
                    scope.storage.commit(commit)
            except Conflict:
                continue
            except Overtaken as overtaken:
                assert commit
                _merge_late_hand_edits(scope, commit, overtaken.before)
            return result
    hint = "close the program that keeps saving it, then run the command again"
    raise StorageError("a file changed during each attempt to write it", hint)


def _merge_late_hand_edits(scope: Scope, commit: Commit, before: Mapping[str, str | None]) -> None:
    """Bring a commit's texts into the files that a person saved while it was under way."""
    for path, base in before.items():
        for _ in range(_ATTEMPTS):
            with suppress(Conflict, Overtaken):
                scope.storage.commit(hand_edits.merged_into(State.load(scope, path), base, commit))
                break
        else:
            message = f"{path} kept changing, so this change is in its history but not in the file"
            raise StorageError(
                message, Message("close the editor, then see ", Command("log", path))
            )


def _prepare(scope: Scope, plan: Plan, options: Audit) -> tuple[Commit | None, list[Record]]:
    clock = scope.storage.clock()
    author = plan.author or author_of(scope, options, clock)
    notes = dict(plan.notes)
    changes, suspicions = [], []
    for change in plan.changes:
        if change.after and options.get("redact"):
            text = guards.redact_record(change.after.text, scope.limits)
            change = change._replace(after=Document(text, scope.limits))
        if change.after:
            _check_path(scope, change.before)
            suspicions.append(_check_text(scope, change, options, plan.reviewed, notes))
        if change.after and scope.caller.config.policy and not change.is_void:
            from memctl.core.policy import enforced

            change = change._replace(
                after=enforced(scope, change.before.path, change.after, change.op)
            )
        changes.append(change)
    if said := guards.judge(("reason", author.reason), ("source", author.source)):
        if said.kind == guards.SECRET and not options.get("false_alarm"):
            raise secret_error(said.reason)
        suspicions.append(said.reason if said.kind == guards.INJECTION else None)
    real = [change for change in changes if not change.is_void]
    suspicion = next(filter(None, suspicions), None)
    if suspicion and plan.curated:
        raise InvalidRecord(suspicion, Message("a person decides with ", Command("review")))
    why = plan.hold or ("the scope is under review" if scope.settings.review else None)
    if real and not (plan.reviewed or plan.curated) and (suspicion or why):
        status = ("quarantined", suspicion) if suspicion else ("draft", why or "")
        return _hold(scope, real, author, status, notes, clock)
    results = {c.before.path: c.before.record._replace(changed=False) for c in changes if c.is_void}
    commit = Commit(notes=notes) if notes else None
    if author.turn is not None and author.turn > (clock.turn or 0):
        commit = Commit(notes=notes, clock=clock._replace(turn=author.turn))
    if real:
        commit, written = _revise(scope, real, author, notes, clock)
        results |= {record.path: record for record in written}
    return commit, [results[change.before.path] for change in changes]


def author_of(scope: Scope, options: Audit, clock: Clock) -> Author:
    turn = options.get("turn")
    if turn is not None and (type(turn) is not int or not 0 <= turn < 10**15):
        raise InvalidArgument("the turn must be a whole number, zero or more", see_help("put"))
    if turn is not None and turn < (clock.turn or 0):
        message = f"turn {turn} is lower than turn {clock.turn}, which this scope has reached"
        raise InvalidArgument(
            message,
            Message("run the command again with ", Flag("turn"), f" {clock.turn} or higher"),
        )
    said = []
    for what, text in (("reason", options.get("reason")), ("source", options.get("source"))):
        text = metadata.clean_text(scope, text or "", what)
        if len(text) > _REASON_CHARS:
            raise TooLarge(f"the {what} is over {_REASON_CHARS} characters", "shorten it")
        said.append(guards.secrets.redact(text) if options.get("redact") else text)
    caller = scope.caller
    return Author(caller.user, caller.agent, caller.run, said[0] or None, said[1] or None, turn)


def _check_path(scope: Scope, state: State) -> None:
    if state.file is None:
        names.require_portable(state.path)
    head = state.head
    if head and head.digest and head.path != state.path and scope.storage.get(head.path):
        raise twin_error(head.path)


def _check_text(
    scope: Scope, change: Change, options: Audit, reviewed: bool, notes: Notes
) -> str | None:
    """Refuse what must not be stored. Returns the reason to quarantine, if there is one."""
    assert change.after
    verdict = guards.judge_record(change.before.path, change.after, _judged(change))
    if not verdict and scope.storage.notes(approvals.FOLDER):  # an approval may have to carry over
        verdict = guards.judge_record(change.before.path, change.after)
    if verdict and approvals.is_approved(scope, verdict.digest, notes):
        verdict = None
    old = change.before.objection if verdict and not change.before.verdict else None
    if verdict and old and verdict.lines and verdict.lines <= old.lines:
        # A person has approved these very lines, and this change leaves them alone.
        notes |= approvals.approval(scope, verdict.digest)
        verdict = None
    if verdict:
        if verdict.kind == guards.SIZE:
            raise metadata.too_large(verdict.reason)
        if verdict.kind == guards.SECRET and not options.get("false_alarm"):
            raise secret_error(verdict.reason)
        if verdict.kind == guards.SECRET or reviewed:
            notes |= approvals.approval(scope, verdict.digest)
    if faults := change.after.faults:
        hint = Message(
            "correct that line in an editor, or replace the record with ", Command("put")
        )
        raise InvalidRecord(f"{change.before.path} {'; '.join(faults.values())}", hint)
    return verdict.reason if verdict and verdict.kind == guards.INJECTION else None


def _judged(change: Change) -> int:
    """How much of the body was judged when it was written, which an append need not repeat."""
    old = _extended(change, change.after)
    return max(len(old.body) - _OVERLAP, 0) if old else 0


def _extended(change: Change, after: Document | None) -> Document | None:
    """The document that an append adds to, if memctl wrote it."""
    before, old = change.before, change.before.document
    by_hand = before.edited or not before.head or before.head.op == OUTSIDE
    grows = change.op in ("append", "log") and old and after and after.body.startswith(old.body)
    return old if grows and not by_hand else None


def secret_error(reason: str) -> SecretRejected:
    hint = Message(
        "say where the secret is kept instead of its value",
        IfOffered(", or run the command again with ", Flag("redact")),
    )
    return SecretRejected(reason, hint)


def _hold(
    scope: Scope,
    changes: list[Change],
    author: Author,
    status: tuple[str, str],  # and the reason for it
    notes: Notes,
    clock: Clock,
) -> tuple[Commit, list[Record]]:
    proposed, said = [], []
    for before, after, op, moved, record, inputs, *_ in changes:
        base = before.version if before.is_live else None
        text, made_from = after.text if after else None, " ".join(inputs or ()) or None
        proposed.append(Proposed(before.path, base, text, op, moved, record, made_from))
        said += [before.path, base or "", after.content if after else ""]
    proposal = Proposal(
        digest(*said)[:12],  # so that asking twice holds one change
        *status,
        times.iso(times.now(), exact=True),
        author,
        tuple(proposed),
    )
    if scope.storage.note(proposal.note) is None:
        notes[proposal.note] = proposal.serialise()
    # The proposal may have to merge from these states later, so history must have them.
    commit = capture([change.before for change in changes], clock)._replace(notes=notes)
    held = proposal.record(scope)._replace(changed=False)
    if first := changes[0].after:
        held = describe(held, first)._replace(status=proposal.status, summary="", body=None)
    return commit, [held]


def save_hand_edits(scope: Scope, states: Sequence[State]) -> None:
    """Save hand edits that a caller is being shown, so that history can say what it saw.

    Not in a space, where a read would leave changes for git; and never at the cost of the read.
    """
    # A path that differs from a record's only in case shares its history, and must not end it.
    paths = [s.path for s in states if s.edited and (s.head is None or s.head.path in (s.path, ""))]

    def prepare() -> tuple[Commit, None]:
        return capture([State.load(scope, path) for path in paths], scope.storage.clock()), None

    if paths and scope.name.startswith("users/"):
        impatient = scope.caller._replace(limits=scope.limits._replace(lock_seconds=1))
        with suppress(MemctlError, OSError):
            transact(Scope(impatient, scope.name), prepare)


def _revise(
    scope: Scope, changes: list[Change], author: Author, notes: Notes, clock: Clock
) -> tuple[Commit, list[Record]]:
    now = times.now()
    captured = capture([change.before for change in changes], clock)
    heads = {change.before.path: change.before.head for change in changes}
    heads |= {revision.path: revision for revision, _ in captured.revisions}
    step = max(clock.step, *(head.step if head else 0 for head in heads.values())) + 1
    turn = max((n for n in (author.turn, clock.turn) if n is not None), default=None)
    revisions, records, results = list(captured.revisions), {}, []
    for change in changes:
        path, head, version = (
            change.before.path,
            heads[change.before.path],
            change.version or fresh_version(),
        )
        by = change.author or author
        time, source, origin = change.imported or (now, by.source, None)
        after = _stamped(change, version, time, turn, named=author.turn is not None)
        text = records[path] = after.text if after else None
        part, splice = _spliced(change, after)
        revision = Revision(
            path,
            version,
            head.number + 1 if head else 1,
            head.version if head else None,
            change.record or change.before.identity,
            step,
            change.op,
            times.iso(time, exact=True),
            *by._replace(
                turn=turn, source=source and guards.secrets.redact(source) if origin else source
            ),
            digest=None if text is None else digest(text),
            moved=change.moved,
            inputs=change.inputs,
            restores=change.restores,
            origin=origin,
            splice=splice,
        )
        revisions.append((revision.keeping(text or ""), part))
        state = State.of(scope, revision, text)
        state.parsed, state.verdict = after, None  # both were settled on the way in
        results.append(state.record._replace(changed=True))
    expected = {change.before.path: change.before.digest for change in changes}
    mended = _mend_replaced(changes)
    return Commit(expected, revisions, records, notes, (), Clock(step, turn), mended), results


def _mend_replaced(changes: list[Change]) -> list[tuple[Revision, str]]:
    """Save again each text that is about to be replaced, if history's copy of it is damaged."""
    mended = []
    for change in changes:
        before = change.before
        if before.edited or before.head is None or before.file is None:
            continue
        # To check a run of appends is slow. One more keeps all of its text in the record anyway.
        if before.head.splice and _extended(change, change.after):
            continue
        if is_restorable(before.scope, before.head):
            continue
        text = hand_edits.text_for_history(before)
        mended.append((before.head._replace(splice=None).keeping(text), text))
    return mended


def _stamped(
    change: Change, version: str, now: datetime, turn: int | None, *, named: bool
) -> Document | None:
    if change.after is None:
        return None
    meta = change.after.meta
    fields = {
        "version": version,
        "kind": meta.get("kind") or default_kind(change.before.path),
        "provenance": meta.get("provenance", "stated"),
        "updated": times.iso(now),
    }
    counted = named or "turn" in meta or meta.get("ttl", "").endswith(("turn", "turns"))
    return change.after.changed(fields | ({"turn": turn or 0} if counted else {}))


def _spliced(change: Change, after: Document | None) -> tuple[str, tuple[int, int, int] | None]:
    """The text for history. An append leaves out the body that its parent holds."""
    if after is None or not (old := _extended(change, after)):
        return after.text if after else "", None
    at, start = after.body_offset, old.body_offset
    return after.text[:at] + after.text[at + len(old.body) :], (at, start, start + len(old.body))
