"""When the agent has answered: review waiting drafts, and ask once whether to keep anything."""

from __future__ import annotations

import os
from contextlib import suppress

from memctl import locate
from memctl.harnesses import Harness
from memctl.hooks.wire import answering, read_payload, say, working_folder

_QUESTION = (
    "Before you finish: did this conversation teach you a lasting preference, correction or "
    "decision that memory lacks? Usually it did not; then just stop. If it did, save it with "
    "`memctl remember`, and stop."
)


def run(harness: Harness, flags: dict[str, str]) -> int:
    payload: dict[str, object] = {}
    with suppress(ValueError, OSError):
        payload = read_payload(patience=0.5)
        os.chdir(working_folder(payload))
    found = None if os.environ.get("MEMCTL_REVIEWING") else locate.find_root(flags.get("root"))
    if found is None or os.environ.get("MEMCTL_KEEP_INDEX"):
        return 0
    try:
        if locate.is_address(found[0]) or _has_proposals(found[0]):
            _review(flags, payload)
    except Exception as error:  # the drafts wait, and the next start-up context says so
        say(2, f"warning: drafts were not reviewed ({getattr(error, 'code', 'internal_error')})")
    asking = "digest" in flags and answering(harness, payload).heeds_stop
    if asking and payload and not payload.get("stop_hook_active") and _is_first(payload):
        say(2, _QUESTION)
        return 2
    return 0


def _has_proposals(root: str) -> bool:
    """This runs after every answer, so the store is not even loaded unless there is work."""
    groups = (
        f"{root}/{group}" for group in ("users", "shared") if os.path.isdir(f"{root}/{group}")
    )
    return any(
        os.path.isdir(f"{top}/{name}/.proposals") for top in groups for name in os.listdir(top)
    )


def _review(flags: dict[str, str], payload: dict[str, object]) -> None:
    from memctl.core import proposals
    from memctl.core.scope import home, spaces_of
    from memctl.store import Store

    store = Store(flags.get("root"), user=flags.get("user"), warn=lambda _: None)
    caller, path = store._caller._replace(agent=None, space=None), payload.get("transcript_path")
    transcript = path if isinstance(path, str) and os.path.isfile(path) else None
    for scope in [home(caller), *spaces_of(caller)]:
        if scope.settings.review and scope.access == "write" and proposals.ids(scope):
            from memctl.curation.run import run_configured

            say(
                2, f"memctl review of {scope.name}: {run_configured(scope, None, None, transcript)}"
            )


def _is_first(payload: dict[str, object]) -> bool:
    """Stop fires after every answer; a marker keeps the question to once a conversation."""
    from memctl.backend.disk import Folder
    from memctl.errors import MemctlError
    from memctl.model.revision import digest

    if not (session := payload.get("session_id")):
        return True
    try:
        (folder := Folder(locate.user_folder("cache"), "asked")).make()
        folder.write(digest(str(session)), b"", durable=False)
    except (OSError, MemctlError):
        return False
    return True
