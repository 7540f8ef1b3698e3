"""The hooks that only note a prompt or an answer. Whatever happens, the conversation goes on."""

from __future__ import annotations

from memctl.harnesses.base import Reply
from memctl.hooks import noting
from memctl.hooks.call import Call


def answer(call: Call) -> Reply:
    if call.hook in call.harness.events and call.root is not None:
        noting.at_message(call)
    return call.harness.go_on(call.hook)


def after_failure(call: Call, error: Exception) -> Reply:
    return call.harness.go_on(call.hook)
