"""When the agent has answered: review waiting drafts, and ask once whether to keep anything."""

from __future__ import annotations

import os

from memctl import locate
from memctl.harnesses.base import Reply
from memctl.harnesses.questions import DIGEST_QUESTION
from memctl.hooks import upkeep
from memctl.hooks.call import Call
from memctl.hooks.reviewing import review_waiting_drafts


def answer(call: Call) -> Reply:
    if locate.is_trial_run():
        return Reply()
    root = call.root_to_open
    if root is None or call.is_duplicate:
        return Reply()
    if call.learns:
        call.attempt(lambda: _take_notes(call))
    if call.keeps_house:
        call.attempt(lambda: upkeep.count_answer(call, root))
    notes = review_waiting_drafts(call, root)
    reply = Reply()
    if _may_ask(call) and _is_first(call):
        reply = call.harness.ask_once_more(DIGEST_QUESTION, call.wiring)
    reply.err = "\n".join(filter(None, [*notes, reply.err]))
    return reply


def after_failure(call: Call, error: Exception) -> Reply:
    return Reply()


def _take_notes(call: Call) -> None:
    from memctl.hooks import noting

    noting.at_stop(call, call.quiet_store())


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
