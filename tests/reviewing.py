"""A stand-in for a reviewer command."""

import json
from pathlib import Path


def answering(**answer):
    """A shell command that saves its request as request.json, and prints the given answer."""
    Path("answer.json").write_text(f"Here you are:\n```json\n{json.dumps(answer)}\n```")
    return "cat > request.json; cat answer.json"
