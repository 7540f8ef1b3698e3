"""Hand the model its memory, at the start or with a prompt. Trouble never stops the agent."""

from __future__ import annotations

from memctl.harnesses.base import FIRST_WIRING, Reply
from memctl.hooks import noting, syncing, untold
from memctl.hooks.call import Call
from memctl.hooks.conversation import ConversationState, forget_old_conversations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.api import Store

INVITATION = (
    "If this prompt corrects you or sets a rule that will outlast the task, save it as you go on: "
    '`memctl remember TEXT --quote "the user\'s words"`, with those words copied exactly.'
)


def answer(call: Call) -> Reply:
    if call.hook not in call.harness.events or call.is_duplicate:
        return Reply()
    if call.hook == "compaction":
        ConversationState(call).forget()
        return Reply()
    budget = None
    if "budget" in call.flags:
        budget = int(call.flags["budget"])
    if call.hook == "prompt":
        return _reminder(call, budget)
    return _start_context(call, budget)


def after_failure(call: Call, error: Exception) -> Reply:
    """The message may quote a file from a clone, so the model gets only the code."""
    if call.hook in ("prompt", "compaction"):
        return Reply()
    code = getattr(error, "code", "internal_error")
    advice = "memctl doctor"
    if code == "no_store":
        advice = "memctl init"
    text = f"Memory is unavailable ({code}). Run `{advice}` to mend it."
    return call.harness.add_context(call.hook, text)


def _start_context(call: Call, budget: int | None) -> Reply:
    warnings: list[str] = []
    store = call.open_store(warnings.append)
    if call.wiring == FIRST_WIRING:
        reply = _adding(call, store.context(budget=budget))
    else:
        reply = _with_briefing(call, store, budget, warnings)
    if warnings:
        from memctl.render.wording import Wording

        reply.err = "\n".join(map(Wording().warning, warnings))
    return reply


def _with_briefing(call: Call, store: Store, budget: int | None, warnings: list[str]) -> Reply:
    if call.hook != "session-start":
        reply = _adding(call, _briefing(call, store, budget))
        for warning in warnings:
            call.keep_for_user(warning)
        return reply
    noting.at_start(call, store)
    notices = [syncing.at_start(call)]
    briefing = _briefing(call, store, budget)
    if noting.is_notice_due(call, store):
        notices.append(noting.NOTICE)
    return _adding(call, briefing, *_for_user(call, warnings), *notices)


def _for_user(call: Call, warnings: list[str]) -> list[str]:
    """Return the warnings that the user has to see. An agent tool does not show a hook's stderr."""
    from memctl.model.hints import ForUser

    due = [str(warning) for warning in warnings if isinstance(warning, ForUser)]
    if call.keeps_house:
        due = untold.take(call.root_to_open) + due
    return [f"memctl: {warning}." for warning in due]


def _briefing(call: Call, store: Store, budget: int | None) -> str:
    source = call.payload.get("source")
    conversation = ConversationState(call)
    briefing = store.for_adapters.briefing(
        budget,
        call.conversation,
        after_compaction=source == "compact",
        with_notes=call.learns and call.hook == "session-start",
    )
    # This is skipped for a subagent. It gets no prompts, and it may carry its parent's id, so that
    # `forget` would erase the parent's marks.
    if call.hook == "session-start":
        forget_old_conversations()
        if source != "resume":  # a resumed conversation still has what it was given
            conversation.forget()
        conversation.note_briefed(briefing.whole)
    store.for_adapters.note_briefing(briefing.whole, conversation.id)
    return briefing


def _reminder(call: Call, budget: int | None) -> Reply:
    warnings: list[str] = []
    opened = call.open_store(warnings.append)
    store = opened.for_adapters
    prompt = call.harness.user_prompt(call.payload)
    if call.wiring == FIRST_WIRING:
        return _adding(call, store.recall_for_prompt(prompt, budget))
    conversation = ConversationState(call)
    is_worth_saving = _is_worth_saving(call, opened, prompt)
    noting.at_prompt(call, opened, at_once=is_worth_saving)
    claim = conversation.claim_unless_briefed
    text: str = store.deliver_for_prompt(
        prompt, budget, claim, conversation.id, with_notes=call.learns
    )
    if call.learns and conversation.id:
        conversation.note_key_of_notes(store.key_of_notes(conversation.id))
    if is_worth_saving and conversation.claim_invitation():
        text += INVITATION + "\n"
    return _adding(call, text, *_for_user(call, warnings), syncing.at_prompt(call))


def _is_worth_saving(call: Call, store: Store, prompt: str) -> bool:
    """A quotation is checked against the notes, so without those nothing is asked for."""
    if not call.learns or "agent_id" in call.payload:
        return False
    from memctl.model.deciding import is_worth_saving

    if not is_worth_saving(prompt):
        return False
    try:
        return not store.for_adapters.notes.is_paused
    except Exception as error:
        call.failures.append(error)
        return False


def _adding(call: Call, text: str, *notices: str) -> Reply:
    if notice := " ".join(filter(None, notices)):
        return call.harness.add_context_and_tell(call.hook, text, notice)
    if not text:
        return Reply()
    return call.harness.add_context(call.hook, text)
