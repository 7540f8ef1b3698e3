"""The lines of `activity` on conversations, decisions and calls to models."""

import math
from typing import Any

from memctl.model import lines

_ROWS_SHOWN = 20
_BAR_WIDTH = 20


def learning_lines(found: dict[str, Any], rich: bool) -> list[str]:
    """A section that would be empty is left out."""
    return [
        *_conversations(found.get("conversations"), "█" if rich else "#"),
        *_decisions(found["decisions"]),
        *_sent(found["sent"], found["budget"]),
    ]


def _conversations(found: dict[str, Any] | None, block: str) -> list[str]:
    if not found or not found["count"]:
        return []
    most = max(1, *(day["count"] for day in found["days"]))
    text = [
        f"Conversations: {found['count']}, of which {found['taught']} taught something "
        f"({found['share']:.0%})"
    ]
    if sum(day["count"] for day in found["days"]) > found["count"]:
        text[0] += "; one that went on for several days counts on each of them below"
    for day in found["days"]:
        if day["count"]:
            tools = ",".join(f"{tool}:{count}" for tool, count in day["tools"].items())
            facts = lines.fields(date=day["date"], count=day["count"], taught=day["taught"])
            bar = block * math.ceil(day["count"] * _BAR_WIDTH / most)
            text.append(f"- {facts} {lines.fields(tools=tools)} {bar}")
    return text


def _decisions(rows: list[dict[str, Any]]) -> list[str]:
    text = []
    for row in rows[:_ROWS_SHOWN]:
        line = f"- {lines.fields(**row | {'reason': None})}"
        if row["reason"]:
            line += f" reason={lines.one_line(row['reason'])}"
        text.append(line)
    return _section(f"Decisions ({lines.NOTICE})", text, len(rows))


def _sent(rows: list[dict[str, Any]], budget: dict[str, int]) -> list[str]:
    text = []
    for row in rows[:_ROWS_SHOWN]:
        ids = {key: ",".join(row[key]) or None for key in ("conversations", "drafts")}
        text.append(f"- {lines.fields(**row | ids)}")
    title = (
        f"Sent to a model (today {budget['calls']} of {budget['daily_calls']} calls, "
        f"{budget['bytes']} of {budget['daily_bytes']} bytes)"
    )
    return _section(title, text, len(rows))


def _section(title: str, shown: list[str], total: int) -> list[str]:
    if not shown:
        return []
    if total > len(shown):
        shown = [*shown, f"- and {total - len(shown)} earlier, which --json has"]
    return [f"{title}:", *shown]
