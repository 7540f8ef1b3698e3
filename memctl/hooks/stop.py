"""When the agent has answered: review waiting drafts, and ask once whether to keep anything."""

from __future__ import annotations

import os

from memctl import locate
from memctl.harnesses.base import Reply
from memctl.hooks.call import Call

_QUESTION = (
    "Before you finish: did this conversation teach you a lasting preference, correction or "
    "decision that memory lacks? Usually it did not; then just stop. If it did, save it with "
    "`memctl remember`, and stop."
)


def answer(call: Call) -> Reply:
    if os.environ.get("MEMCTL_REVIEWING") or os.environ.get("MEMCTL_KEEP_INDEX"):
        return Reply()
    root = call.root_to_open
    if root is None or call.is_duplicate:
        return Reply()
    notes: list[str] = []
    try:
        if locate.is_address(root) or _has_proposals(root):
            _review(call, root, notes)
    except Exception as error:  # the drafts wait, and the next start-up context says so
        call.failures.append(error)
        code = getattr(error, "code", "internal_error")
        notes.append(f"warning: drafts were not reviewed ({code})")
    reply = Reply()
    if _may_ask(call) and _is_first(call):
        reply = call.harness.ask_once_more(_QUESTION, call.wiring)
    reply.err = "\n".join(filter(None, [*notes, reply.err]))
    return reply


def after_failure(call: Call, error: Exception) -> Reply:
    return Reply()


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
    for scope, result in store.for_adapters.review_drafts(_transcript(call)):
        notes.append(f"memctl review of {scope}: {result}")


def _transcript(call: Call) -> str | None:
    path = call.payload.get("transcript_path")
    if isinstance(path, str) and os.path.isfile(path):
        return path
    return None


def _may_ask(call: Call) -> bool:
    if "digest" not in call.flags or not call.harness.heeds_stop or not call.payload:
        return False
    is_subagent = "agent_id" in call.payload
    return not (is_subagent or call.payload.get("stop_hook_active"))


def _is_first(call: Call) -> bool:
    """Stop fires after every answer; a marker keeps the question to once a conversation."""
    from memctl.hooks.conversation import make_private_folder
    from memctl.model.revision import digest

    conversation = call.payload.get("session_id")
    if not conversation:
        return True
    marker = os.path.join(locate.user_folder("cache"), "asked", digest(str(conversation)))
    try:
        make_private_folder(os.path.dirname(marker))
        os.close(os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:  # the marker is there, or cannot be made
        return False
    return True
