"""Hand a new conversation its memory. Whatever goes wrong, the agent carries on."""

from __future__ import annotations

import os
from contextlib import suppress

from memctl.hooks import read_payload, say, working_folder


def run(flags: dict[str, str]) -> int:
    try:
        say(1, _context(flags))
    except Exception as error:
        # The message may quote a file from a clone, so the model gets only the code.
        code = getattr(error, "code", "internal_error")
        advice = "memctl init" if code == "no_store" else "memctl doctor"
        say(1, f"Memory is unavailable ({code}). Run `{advice}` to mend it.")
    return 0


def _context(flags: dict[str, str]) -> str:
    from memctl.store import Store

    with suppress(ValueError, OSError):  # the payload only says where the project is
        os.chdir(working_folder(read_payload(patience=0.5)))
    store = Store(
        flags.get("root"),
        user=flags.get("user"),
        space=flags.get("space"),
        agent=flags.get("agent"),
        warn=_warn,
    )
    return store.context(budget=int(flags["budget"]) if "budget" in flags else None)


def _warn(message: str) -> None:
    from memctl.guards.secrets import redact
    from memctl.model.lines import one_line

    say(2, f"warning: {one_line(redact(message))}")
