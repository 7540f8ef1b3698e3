"""The stop hook's review of the drafts that wait."""

from __future__ import annotations

import os

from memctl import locate
from memctl.harnesses.base import FIRST_WIRING
from memctl.hooks.call import Call
from memctl.model.happenings import Transcript


def review_waiting_drafts(call: Call, root: str) -> list[str]:
    """Return a line about each review, or about its failure."""
    notes: list[str] = []
    try:
        if locate.is_address(root) or _has_proposals(root):
            _review(call, root, notes)
    except Exception as error:  # the drafts wait, and the next start-up context says so
        call.failures.append(error)
        code = getattr(error, "code", "internal_error")
        notes.append(f"warning: drafts were not reviewed ({code})")
    return notes


def _has_proposals(root: str) -> bool:
    """This runs after every answer, so the store is not even loaded unless there is work.

    In a linked git worktree a store has two folders, and drafts may wait in either.
    """
    for folder in {root, locate.private_root(root)}:
        for group in ("users", "shared"):
            if _any_scope_has_proposals(os.path.join(folder, group)):
                return True
    return False


def _any_scope_has_proposals(group: str) -> bool:
    if not os.path.isdir(group):
        return False
    return any(os.path.isdir(f"{group}/{name}/.proposals") for name in os.listdir(group))


def _review(call: Call, root: str, notes: list[str]) -> None:
    """Review each scope that has drafts, and add a line about it to `notes`."""
    from memctl.api import Store

    store = Store(root, user=call.flags.get("user"), warn=lambda _: None)
    only_if_named = call.wiring > FIRST_WIRING
    reviews = store.for_adapters.review_drafts(_transcript(call), only_if_named=only_if_named)
    for scope, result in reviews:
        notes.append(f"memctl review of {scope}: {result}")


def _transcript(call: Call) -> Transcript:
    path = call.payload.get("transcript_path")
    if reader := call.harness.transcripts():
        path = reader.path_of(call.payload) or path
    if not isinstance(path, str) or not os.path.isfile(path):
        path = None
    return Transcript(call.harness.name, call.conversation or "", path, call.project)
