"""The transcripts of Claude Code."""

from memctl.harnesses.transcripts import Reader, Row
from memctl.model.happenings import (
    ANSWERED,
    EDITING,
    FAILED,
    RUNNING,
    SAID,
    SUCCEEDED,
    Happening,
)


class ClaudeReader(Reader):
    def happenings_in(self, row: Row) -> list[Happening]:
        kind = {"user": SAID, "assistant": ANSWERED}.get(row.get("type", ""))
        if kind is None or row.get("isMeta"):
            return []
        blocks, time = row["message"]["content"], row.get("timestamp", "")
        if isinstance(blocks, str):
            blocks = [{"type": "text", "text": blocks}]
        found = []
        for block in blocks:
            if block["type"] == "text":
                found.append(Happening(kind, block["text"], time, row.get("uuid", "")))
            elif block["type"] == "tool_use" and block["name"] == "Bash":
                found.append(Happening(RUNNING, block["input"]["command"], time, block["id"]))
            elif block["type"] == "tool_use" and block["name"] in ("Edit", "Write"):
                found.append(Happening(EDITING, block["input"]["file_path"], time, block["id"]))
            elif block["type"] == "tool_result" and block.get("is_error"):
                found.append(Happening(FAILED, block["content"], time, block["tool_use_id"]))
            elif block["type"] == "tool_result":
                found.append(Happening(SUCCEEDED, "", time, block["tool_use_id"]))
        return found
