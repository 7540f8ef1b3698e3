"""A project with wiring 2, its store and its notes, as `fixtures/wiring-2.json` has kept them.

In the fixture, <TOP> stands for the folder that has `project/` and `home/`, and <HOOK> for the name
of a hook. The store's format is still 1.
"""

import json
import re
from pathlib import Path

from conftest import git

WIRING_2 = json.loads((Path(__file__).parent / "fixtures/wiring-2.json").read_text("utf-8"))
NOTES = "conversations/2026-12-20-d618fb157a.md"
RULE = "topics/round-invoice-totals-down.md"


def unpack(top):
    git("init", top / "project")
    for name, text in WIRING_2["files"].items():
        _write(top / name, text.replace("<TOP>", top.as_posix()))
        if name.endswith("settings.json"):
            for stub in set(re.findall(r"\.\w+/hooks/\w+\.py", text)):
                hook = Path(stub).stem.replace("_", "-")
                _write(top / "project" / stub, WIRING_2["stub"].replace("<HOOK>", hook))


def _write(path, text):
    for folder in reversed(path.parents):
        folder.mkdir(mode=0o700, exist_ok=True)
    path.write_bytes(text.encode())
