"""`learn --with`: have a model turn notes into records, and show what came of it."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from typer import Exit

from memctl.cli.opening import Opened
from memctl.model import lines
from memctl.model.hints import Command, Message

if TYPE_CHECKING:
    from memctl.api import Distilled

_VERBS = {"active": "stored"}


def learn_with(opened: Opened, tool: str, dry_run: bool) -> None:
    store, screen = opened
    with screen.progress("Distilling conversations") as bar:
        result = store.learn_with(tool, dry_run=dry_run, progress=bar)
    counts = _counts(result)
    data: dict[str, Any] = counts | {
        "tool": tool,
        "dry_run": dry_run,
        "keeps_tools": result.keeps_tools,
        "problem": result.problem,
        "requests": [call._asdict() for call in result.calls],
        "records": [outcome._asdict() for outcome in result.records],
        "transcripts": [one._asdict() for one in result.transcripts],
    }
    text = [*_call_lines(result, dry_run), *_record_lines(result), lines.fields(**counts)]
    screen.show(data, *text)
    _warn_of_limits(opened, result, tool)
    if counts["drafts"]:
        screen.warn(Message("drafts are not in memory yet; see ", Command("review")))
    if _warn_of_failures(opened, result, tool):
        screen.flush_warnings()
        raise Exit(1)


def _counts(result: "Distilled") -> dict[str, int]:
    statuses = Counter(outcome.status for outcome in result.records)
    return {
        "conversations": result.conversations,
        "calls": len(result.calls),
        "bytes": sum(call.bytes for call in result.calls),
        "live": statuses["active"],
        "drafts": statuses["draft"] + statuses["quarantined"],
        "skipped": statuses["skipped"],
        "refused": statuses["refused"],
        "left_over": result.left_over,
        "under_way": result.under_way,
    }


def _call_lines(result: "Distilled", dry_run: bool) -> list[str]:
    verb = "sent"
    if dry_run:
        verb = "would-send"
    text = []
    for call in result.calls:
        ids = ",".join(call.conversations)
        fields = lines.fields(conversations=ids, similar=len(call.similar), bytes=call.bytes)
        text.append(lines.confined(f"{verb} {fields}"))
    return text


def _record_lines(result: "Distilled") -> list[str]:
    text = []
    for one in result.records:
        conversation = one.conversation or None
        fields = lines.fields(
            path=one.path, id=one.id, conversation=conversation, reason=one.reason
        )
        text.append(lines.confined(f"{_VERBS.get(one.status, one.status)} {fields}"))
    return text


def _warn_of_limits(opened: Opened, result: "Distilled", tool: str) -> None:
    if result.keeps_tools:
        opened.screen.warn(f"{tool} cannot be run without its tools, so its records are drafts")
    if result.left_over and not result.problem:
        opened.screen.warn(
            f"today's budget for models leaves {result.left_over} conversations for tomorrow; "
            "daily_model_calls and daily_model_bytes in your own config set it"
        )


def _warn_of_failures(opened: Opened, result: "Distilled", tool: str) -> bool:
    unread = [one for one in result.transcripts if one.problem]
    for one in unread:
        opened.screen.warn(f"the {one.tool} conversation {one.id} was not read: {one.problem}")
    if result.problem:
        again = Command("learn", **{"with": tool})
        opened.screen.warn(Message(f"{tool} failed: {result.problem}; to go on, run ", again))
    return bool(unread or result.problem)
