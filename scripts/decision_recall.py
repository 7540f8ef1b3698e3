"""Measure how earlier conversations come back. bench_recall.py runs this for a file of decisions.

The file is a JSON object. Each of `decisions` has `turns` and a `bug_report` that needs them. Each
of `amended` has two `conversations` in the place of `turns`. `decoys` are lists of turns that no
report needs. A turn has a `role` and a `text`.

The conversations are played through the installed hooks of Claude Code, under a home of their
own. The agent saves nothing.
"""

from __future__ import annotations

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import uuid
from datetime import timedelta
from pathlib import Path
from typing import Any

import timing
from prompt_recall import share

from memctl import Store
from memctl.core.conversations import notes_scope
from memctl.model import conversations, deciding, times
from memctl.model.document import Document
from memctl.recall.conversations.opening import index_ahead

Turns = list[dict[str, str]]
_ROUNDS = 15


def has_decisions(file: Path) -> bool:
    data = json.loads(file.read_text(encoding="utf-8"))
    return isinstance(data, dict) and "decisions" in data


class Project:
    """A project that `init` has wired, with one record so that the store is not empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()
        for arguments in (
            ["init", "--harness", "claude"],
            ["remember", "The office opens at nine."],
        ):
            command = [timing.MEMCTL, *arguments]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self._hooks = json.loads((folder / ".claude/settings.json").read_text())["hooks"]

    def command(self, event: str) -> list[str]:
        return ["sh", "-c", self._hooks[event][0]["hooks"][0]["command"]]

    def payload(self, conversation: str, **fields: object) -> str:
        transcript = self.transcript(conversation)
        common = {"session_id": conversation, "transcript_path": str(transcript)}
        return json.dumps(common | {"cwd": str(self.folder)} | fields)

    def transcript(self, conversation: str) -> Path:
        return Path.home() / ".claude/projects" / self.folder.name / f"{conversation}.jsonl"

    def fire(self, event: str, conversation: str, **fields: object) -> str:
        payload = self.payload(conversation, **fields)
        done = subprocess.run(
            self.command(event), input=payload, cwd=self.folder, text=True, capture_output=True
        )
        reply = json.loads(done.stdout or "{}")
        return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def play(self, conversation: str, turns: Turns) -> None:
        """Add the turns to the transcript. One stop at the end takes in all of them."""
        transcript = self.transcript(conversation)
        transcript.parent.mkdir(parents=True, exist_ok=True)
        with transcript.open("a") as file:
            for turn in turns:
                content = [{"type": "text", "text": turn["text"]}]
                row = {
                    "type": turn["role"],
                    "message": {"role": turn["role"], "content": content},
                    "uuid": str(uuid.uuid4()),
                    "timestamp": times.iso(times.now(), exact=True),
                    "sessionId": conversation,
                    "cwd": str(self.folder),
                }
                file.write(json.dumps(row) + "\n")
        self.fire("Stop", conversation)

    def ask(self, prompt: str, conversation: str | None = None) -> str:
        """Return what a prompt brings back, by default in a new conversation."""
        return self.fire("UserPromptSubmit", conversation or str(uuid.uuid4()), prompt=prompt)


def report(file: Path, quiet_files: list[Path], *, cost: bool) -> None:
    data = json.loads(file.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        _isolate(Path(folder))
        if cost:
            _report_cost(Path(folder), data)
            return
        project = Project(Path(folder, "project"))
        for number, turns in enumerate(data["decoys"]):
            project.play(f"decoy{number}", turns)
        _report_amended(project, data["amended"])
        _report_decisions(project, data["decisions"])
        _report_silence(project, data, quiet_files)
    _report_invitations(data)


def _isolate(folder: Path) -> None:
    """The hooks write notes and caches, and none of those may land in the user's own folders."""
    for name in list(os.environ):
        if name.startswith(("MEMCTL_", "XDG_", "CLAUDE", "CODEX", "GEMINI", "COPILOT")):
            del os.environ[name]
    (folder / "home").mkdir()
    os.environ.update(HOME=str(folder / "home"), MEMCTL_USER="bench")


def _place_of(conversation: str, text: str) -> int:
    return text.find(conversations.key_of(conversation))


def _report_amended(project: Project, cases: list[dict[str, Any]]) -> None:
    """These tell the stories of some decisions in another way, so they are forgotten afterwards."""
    leading = 0
    for case in cases:
        for name, turns in zip(("first", "later"), case["conversations"], strict=True):
            project.play(f"{name}-{case['function']}", turns)
    for case in cases:
        text = project.ask(case["bug_report"])
        first, later = (
            _place_of(f"{name}-{case['function']}", text) for name in ("first", "later")
        )
        leading += later >= 0 and (first < 0 or later < first)
    for case in cases:
        for name in ("first", "later"):
            forget = [timing.MEMCTL, "learn", "--forget", f"{name}-{case['function']}"]
            subprocess.run(forget, cwd=project.folder, check=True, capture_output=True)
    print(f"amended rules where the later conversation leads: {share(leading, len(cases))}")


def _report_decisions(project: Project, cases: list[dict[str, Any]]) -> None:
    for number, case in enumerate(cases):
        project.play(f"decision{number}", case["turns"])
    right = strays = shown = said = 0
    for number, case in enumerate(cases):
        text = project.ask(case["bug_report"])
        is_right = _place_of(f"decision{number}", text) >= 0
        right += is_right
        strays += text.count("- Conversation of") > is_right
        later_turns = [" ".join(one.split()) for one in _user_turns(case["turns"])[1:]]
        said += len(later_turns)
        shown += sum(turn in text for turn in later_turns)
    print(f"reports that bring back their conversation: {share(right, len(cases))}")
    print(f"reports that bring back another one: {share(strays, len(cases))}")
    print(f"the user's turns after the opening that are shown whole: {share(shown, said)}")


def _report_silence(project: Project, data: dict[str, Any], quiet_files: list[Path]) -> None:
    decisions = [f"decision{number}" for number in range(len(data["decisions"]))]
    texts = [project.ask(turns[0]["text"]) for turns in data["decoys"]]
    decided = sum(any(_place_of(one, text) >= 0 for one in decisions) for text in texts)
    spoke = sum("- Conversation of" in text for text in texts)
    print(f"decoys' openings that bring back a decision: {share(decided, len(texts))}")
    print(f"decoys' openings that bring back any conversation: {share(spoke, len(texts))}")
    for file in quiet_files:
        prompts = json.loads(file.read_text(encoding="utf-8"))["prompts"]
        spoke = sum("- Conversation of" in project.ask(one["text"]) for one in prompts)
        print(f"prompts of {file.stem} that bring back any: {share(spoke, len(prompts))}")


def _report_invitations(data: dict[str, Any]) -> None:
    deciding_ones = [case["turns"] for case in data["decisions"]]
    groups = {
        "decisions' turns after the opening": [_user_turns(one)[1:] for one in deciding_ones],
        "openings and reports": [
            [case["turns"][0]["text"], case["bug_report"]] for case in data["decisions"]
        ],
        "decoys' turns": list(map(_user_turns, data["decoys"])),
    }
    for name, group in groups.items():
        invited = [list(map(deciding.is_worth_saving, turns)) for turns in group]
        turns = share(sum(map(sum, invited)), sum(map(len, invited)))
        whole = share(sum(map(any, invited)), len(invited))
        print(f"invitations on {name}: {turns}, in conversations: {whole}")


def _user_turns(turns: Turns) -> list[str]:
    return [turn["text"] for turn in turns if turn["role"] == "user"]


def _report_cost(folder: Path, data: dict[str, Any]) -> None:
    """Each prompt follows a turn, so the notes of the current conversation have just changed."""
    projects = {count: Project(folder / f"with{count}") for count in (0, 200, 2000)}
    for count, project in projects.items():
        _fill(project, data, count)
    report = data["decisions"][0]["bug_report"]
    quiet = "Rename the helper that parses the upload header, and update its callers and tests."
    read = {"tool_name": "Read", "tool_input": {"file_path": "docs/unknown.md"}}
    seconds: dict[tuple[str, int], list[float]] = {}
    python = []
    for turn in range(_ROUNDS):
        python.append(_cpu([sys.executable, "-c", "pass"], "", folder))
        for count, project in projects.items():
            project.play("current", [{"role": "user", "text": f"Go on with step {turn}."}])
            for name, event, payload in (
                ("quiet prompt", "UserPromptSubmit", project.payload("current", prompt=quiet)),
                ("a turn's first tool call", "PostToolUse", project.payload("current", **read)),
                ("further tool call", "PostToolUse", project.payload("current", **read)),
                (
                    "prompt that matches",
                    "UserPromptSubmit",
                    project.payload(f"n{turn}", prompt=report),
                ),
                ("start", "SessionStart", project.payload(f"s{turn}", source="startup")),
            ):
                spent = _cpu(project.command(event), payload, project.folder)
                seconds.setdefault((name, count), []).append(spent)
    unit = _median(python)
    print(f"CPU time of a hook, in multiples of python -c pass ({unit * 1000:.0f} ms)")
    print(f"{'conversations':<28}" + "".join(f"{count:>7}" for count in projects))
    for name in dict.fromkeys(name for name, _ in seconds):
        cells = "".join(f"{_median(seconds[name, count]) / unit:>7.1f}" for count in projects)
        print(f"{name:<28}{cells}")
    _report_first_prompt(projects[2000], quiet)


def _report_first_prompt(project: Project, prompt: str) -> None:
    scope = notes_scope(Store(project.folder / "memory")._caller)
    shutil.rmtree(scope.folder.path(".local/index"))
    payload = project.payload("current", prompt=prompt)
    spent = _cpu(project.command("UserPromptSubmit"), payload, project.folder)
    print(f"a prompt that finds none of 2000 in the index: {spent:.2f} s")
    shutil.rmtree(scope.folder.path(".local/index"))
    before = os.times().user + os.times().system
    index_ahead(scope)
    print(f"indexing all ahead: {os.times().user + os.times().system - before:.2f} s")


def _fill(project: Project, data: dict[str, Any], count: int) -> None:
    """Write notes of 5 to 10 turns, drawn from the file's. The first ones are its decisions."""
    scope = notes_scope(Store(project.folder / "memory")._caller)
    scope.make()
    scope.folder.make(conversations.FOLDER)
    every = [case["turns"] for case in data["decisions"]] + data["decoys"]
    pairs = [turns[at : at + 2] for turns in every[1:] for at in range(0, len(turns) - 1, 2)]
    generator = random.Random(count)
    for number in range(count):
        turns = every[0]
        if number:
            turns = [
                one for pair in generator.sample(pairs, generator.randint(5, 10)) for one in pair
            ]
        lines = [_line_of(turn) for turn in turns]
        lines.append(f"- Changed: src/part{generator.randrange(500)}.py")
        updated = times.iso(times.now() - timedelta(days=number % 80))
        fields = {"kind": conversations.KIND, "updated": updated, "labels": {"tool": "claude"}}
        text = Document("", scope.limits).changed(fields, "\n".join(lines)).text
        part = conversations.NotesPart(updated[:10], conversations.key_of(str(number)))
        scope.folder.write(part.path, text.encode(), durable=False)
    index_ahead(scope)


def _line_of(turn: dict[str, str]) -> str:
    text = " ".join(turn["text"].split())
    if turn["role"] == "user":
        return conversations.Entry(conversations.USER, text).line
    return conversations.Entry(conversations.AGENT, text[:300]).line


def _cpu(command: list[str], stdin: str, folder: Path) -> float:
    import resource

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=stdin, text=True, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _median(samples: list[float]) -> float:
    return sorted(samples)[len(samples) // 2]
