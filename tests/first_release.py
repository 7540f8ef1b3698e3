"""A project as the first release wired it.

`released/` holds the settings and the stub that `init --recall --digest --mcp` wrote then.
"""

import json
from pathlib import Path

RELEASED = Path(__file__).parent / "released"
SETTINGS = json.loads((RELEASED / "settings.json").read_text())


def wire_project(project):
    stub = (RELEASED / "stub.txt").read_text()
    for name, settings in SETTINGS.items():
        folder = (project / name).parent
        (folder / "hooks").mkdir(parents=True)
        (project / name).write_text(json.dumps(settings, indent=2))
        for hook in ("session-start", "guard", "prompt", "stop"):
            if (folder.name, hook) != (".cursor", "prompt"):
                path = folder / "hooks" / f"{hook.replace('-', '_')}.py"
                path.write_text(stub.replace("EVENT", hook))
    for folder in (".bob", ".claude", ".agents"):
        (skill := project / folder / "skills/agent-memory").mkdir(parents=True)
        for name in ("SKILL.md", "reference.md"):
            (skill / name).write_text("<!-- Written by `memctl init` -->\nAn earlier text.\n")
