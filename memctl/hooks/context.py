"""Hand the model its memory, at the start or with a prompt. Trouble never stops the agent."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress

from memctl.harnesses import Harness
from memctl.hooks.wire import answering, read_payload, say, working_folder


def run(hook: str, harness: Harness, flags: dict[str, str]) -> int:
    payload: dict[str, object] = {}
    with suppress(ValueError, OSError):
        payload = read_payload(patience=0.5)
        os.chdir(working_folder(payload))
    reader = answering(harness, payload)
    if hook not in reader.events or (
        reader is not harness and os.path.exists(f".{reader.name}/hooks/session_start.py")
    ):
        return 0  # Cursor runs Claude Code's hooks beside its own
    try:
        text = _context(hook, payload, flags)
    except Exception as error:
        # The message may quote a file from a clone, so the model gets only the code.
        code = getattr(error, "code", "internal_error")
        advice = "memctl init" if code == "no_store" else "memctl doctor"
        text = (
            f"Memory is unavailable ({code}). Run `{advice}` to mend it."
            if hook != "prompt"
            else ""
        )
    if text:
        wrapped = {
            "hookSpecificOutput": {"hookEventName": reader.events[hook], "additionalContext": text}
        }
        answer = {"additional_context": text} if reader.answers == "cursor" else wrapped
        say(1, text if reader.answers == "plain" else json.dumps(answer))
    return 0


def _context(hook: str, payload: dict[str, object], flags: dict[str, str]) -> str:
    from memctl.store import Store

    who = {name: flags.get(name) for name in ("user", "space", "agent")}
    warn = _warn if hook != "prompt" else lambda _: None
    store = Store(flags.get("root"), **who, run=None, personal="personal" in flags, warn=warn)
    budget = int(flags["budget"]) if "budget" in flags else None
    if hook != "prompt":
        return store.context(budget=budget)
    from memctl.recall.prompt import reminder

    # Gemini puts the start-up context in front of the first prompt.
    prompt = re.sub(
        r"(?s)\A\s*<hook_context>.*</hook_context>", "", str(payload.get("prompt") or "")
    )
    return reminder(store._caller, prompt, budget)


def _warn(message: str) -> None:
    from memctl.guards import safe_line

    say(2, f"warning: {safe_line(message)}")
