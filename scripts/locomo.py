"""Read a LoCoMo file (github.com/snap-research/LoCoMo) as records and questions."""

from __future__ import annotations

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple


class Text(NamedTuple):
    path: str
    time: datetime
    body: str
    turns: list[set[str]]  # the dialogue turns that each line of the body stands for


class Question(NamedTuple):
    text: str
    category: int
    evidence: set[str]


class Conversation(NamedTuple):
    notes: list[Text]  # one record a session, one line a turn
    facts: list[Text]  # one record an observation
    questions: list[Question]


def load(path: Path) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(path.read_bytes())]


def _conversation(sample: dict[str, Any]) -> Conversation:
    notes, facts = list[Text](), list[Text]()
    for name, turns in sample["conversation"].items():
        if not re.fullmatch(r"session_\d+", name):
            continue
        date = sample["conversation"][f"{name}_date_time"]
        time = datetime.strptime(date, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        notes.append(_session_note(f"notes/{len(notes):04}.md", time, turns))
        for observations in sample["observation"].get(f"{name}_observation", {}).values():
            for sentence, source in observations:
                facts.append(Text(f"facts/{len(facts):04}.md", time, sentence, [_ids(source)]))
    known = {turn for note in notes for line in note.turns for turn in line}
    questions = [
        Question(str(qa["question"]), qa["category"], _ids(qa["evidence"]) & known)
        for qa in sample["qa"]
    ]
    return Conversation(notes, facts, [question for question in questions if question.evidence])


def _session_note(path: str, time: datetime, turns: list[dict[str, Any]]) -> Text:
    """A record with the date as its heading, and a line for each turn."""
    lines = [f"# {time.day} {time:%B %Y}"]
    ids: list[set[str]] = [set()]
    for turn in turns:
        line = f"{turn['speaker']}: {turn['text']}"
        if turn.get("blip_caption"):
            line += f" [image: {turn['blip_caption']}]"
        lines.append(" ".join(line.split()))
        ids.append({turn["dia_id"]})
    return Text(path, time, "\n".join(lines), ids)


def _ids(source: object) -> set[str]:
    return set(re.findall(r"D\d+:\d+", str(source)))
