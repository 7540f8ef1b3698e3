"""Hand the model its memory, at the start or with a prompt. Trouble never stops the agent."""

from __future__ import annotations

from collections.abc import Callable

from memctl.harnesses.base import Reply
from memctl.hooks.call import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.api import Store


def answer(call: Call) -> Reply:
    if call.hook not in call.harness.events or call.is_duplicate:
        return Reply()
    budget = None
    if "budget" in call.flags:
        budget = int(call.flags["budget"])
    if call.hook == "prompt":
        return _reminder(call, budget)
    return _start_context(call, budget)


def after_failure(call: Call, error: Exception) -> Reply:
    """The message may quote a file from a clone, so the model gets only the code."""
    if call.hook == "prompt":
        return Reply()
    code = getattr(error, "code", "internal_error")
    advice = "memctl doctor"
    if code == "no_store":
        advice = "memctl init"
    text = f"Memory is unavailable ({code}). Run `{advice}` to mend it."
    return call.harness.add_context(call.hook, text)


def _start_context(call: Call, budget: int | None) -> Reply:
    warnings: list[str] = []
    text = _open_store(call, warnings.append).context(budget=budget)
    reply = _adding(call, text)
    if warnings:
        from memctl.render.wording import Wording

        reply.err = "\n".join(map(Wording().warning, warnings))
    return reply


def _reminder(call: Call, budget: int | None) -> Reply:
    store = _open_store(call, warn=lambda _: None)
    prompt = call.harness.user_prompt(call.payload)
    return _adding(call, store.for_adapters.recall_for_prompt(prompt, budget))


def _adding(call: Call, text: str) -> Reply:
    if not text:
        return Reply()
    return call.harness.add_context(call.hook, text)


def _open_store(call: Call, warn: Callable[[str], None]) -> Store:
    from memctl.api import Store

    personal = "personal" in call.flags
    root = call.flags.get("root")
    if not personal:
        root = call.root_to_open
    who = {name: call.flags.get(name) for name in ("user", "space", "agent")}
    return Store(root, **who, run=None, personal=personal, warn=warn)
