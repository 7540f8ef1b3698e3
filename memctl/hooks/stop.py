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
    root = call.root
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
    """This runs after every answer, so the store is not even loaded unless there is work."""
    groups = (
        f"{root}/{group}" for group in ("users", "shared") if os.path.isdir(f"{root}/{group}")
    )
    return any(
        os.path.isdir(f"{top}/{name}/.proposals") for top in groups for name in os.listdir(top)
    )


def _review(call: Call, root: str, notes: list[str]) -> None:
    """Review each scope that has drafts, and add a line about it to `notes`."""
    from memctl.api import Store
    from memctl.core import proposals
    from memctl.core.scope import home, spaces_of

    store = Store(root, user=call.flags.get("user"), warn=lambda _: None)
    caller = store._caller._replace(agent=None, space=None)
    for scope in [home(caller), *spaces_of(caller)]:
        if scope.settings.review and scope.access == "write" and proposals.ids(scope):
            from memctl.curation.run import run_configured

            result = run_configured(scope, None, None, _transcript(call))
            notes.append(f"memctl review of {scope.name}: {result}")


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
    from memctl.model.errors import MemctlError
    from memctl.model.revision import digest
    from memctl.storage.disk import Folder

    session = call.payload.get("session_id")
    if not session:
        return True
    try:
        folder = Folder(locate.user_folder("cache"), "asked")
        folder.make()
        folder.write(digest(str(session)), b"", durable=False)
    except (OSError, MemctlError):
        return False
    return True
