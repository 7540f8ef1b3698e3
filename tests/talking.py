"""A conversation with Claude Code, played through the installed hooks."""

import json
import uuid
from datetime import timedelta
from pathlib import Path

from test_harnesses import context_in, fire

from memctl.model import times


class Talk:
    """Writes the rows that Claude Code would, and fires its hooks. `init` must have run."""

    def __init__(self, project, id="one"):
        self.project, self.id = Path(project), id
        slug = "".join(char if char.isalnum() else "-" for char in str(project))
        self.path = Path.home() / ".claude/projects" / slug / f"{id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def fire(self, event, **payload):
        common = {"session_id": self.id, "transcript_path": str(self.path)}
        return fire(self.project, "claude", event, common | payload)

    def hook(self, event, **payload):
        """Fire a hook, and return the text that it hands to the model."""
        return context_in("claude", event, self.fire(event, **payload))

    def start(self):
        return self.hook("SessionStart", source="startup")

    def stop(self, **payload):
        return self.fire("Stop", **payload)

    def row(self, kind, content, days_ago=0, **fields):
        row = {
            "type": kind,
            "message": {"role": kind, "content": content},
            "uuid": str(uuid.uuid4()),
            "timestamp": times.iso(times.now() - timedelta(days_ago), exact=True),
            "sessionId": self.id,
            "cwd": str(self.project),
        }
        with self.path.open("a") as file:
            file.write(json.dumps(row | fields) + "\n")

    def user(self, text, **fields):
        self.row("user", text, **fields)

    def agent(self, text, **fields):
        self.row("assistant", [{"type": "text", "text": text}], **fields)

    def call(self, tool, arguments, error=None):
        id = f"toolu_{uuid.uuid4().hex}"
        self.row("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": id, "content": error or "tool output"}
        self.row("user", [result | {"is_error": error is not None}])

    def runs(self, command, error=None):
        if error and not error.startswith("Exit code"):
            error = f"Exit code 1\n{error}"
        self.call("Bash", {"command": command}, error)

    def edits(self, file, error=None):
        self.call("Edit", {"file_path": str(self.project / file)}, error)

    def prompt(self, text):
        """The user sends a prompt. Return what the hook adds to it."""
        added = self.hook("UserPromptSubmit", prompt=text)
        self.user(text)
        return added

    def turn(self, text, answer="Done."):
        """A whole turn, without the prompt hook, which most tests do not need."""
        self.user(text)
        self.agent(answer)
        return self.stop(last_assistant_message=answer)


def notes_folder():
    return Path.home() / ".local/state/memctl/conversations"


def noted():
    """The lines of all notes, oldest part first."""
    files = sorted(notes_folder().glob("*/*/conversations/*.md"), key=lambda file: file.stem)
    return [line for file in files for line in file.read_text().split("---\n")[2].splitlines()]
