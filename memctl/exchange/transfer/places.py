"""Where other tools keep memory and rules in a project. To add a place, add a row to `PLACES`."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from memctl.harnesses import everyday


class KnownLocation(NamedTuple):
    path: str  # of a file or a folder, from the project's top
    what: str  # for people
    folder: str  # where its records go
    is_loaded: bool = False  # an agent tool reads it by itself, so a copy would come twice


COPILOT_INSTRUCTIONS = ".github/copilot-instructions.md"
PLACES = (
    KnownLocation(".cursor/rules", "Cursor's rules", "cursor"),
    KnownLocation(".clinerules", "Cline's rules", "cline"),
    KnownLocation(".roo/rules", "Roo Code's rules", "roo"),
    KnownLocation(".windsurf/rules", "Windsurf's rules", "windsurf"),
    KnownLocation(".serena/memories", "Serena's memories", "serena"),
    KnownLocation(".kiro/steering", "Kiro's steering files", "kiro"),
    KnownLocation(".github/instructions", "Copilot's instructions", "copilot"),
    KnownLocation(COPILOT_INSTRUCTIONS, "Copilot's instructions", "copilot"),
    KnownLocation("memory-bank", "a memory bank", "memory-bank"),
    KnownLocation(".memory-bank", "a memory bank", "memory-bank"),
    KnownLocation("cline_docs", "a memory bank", "memory-bank"),
    KnownLocation(".kilocode/rules/memory-bank", "a memory bank", "memory-bank"),
    KnownLocation("docs/solutions", "solved problems", "solutions"),
    KnownLocation("AGENTS.md", "instructions for agents", "instructions", is_loaded=True),
    KnownLocation("CLAUDE.md", "Claude Code's instructions", "instructions", is_loaded=True),
    KnownLocation("CLAUDE.local.md", "Claude Code's instructions", "instructions", is_loaded=True),
    KnownLocation(
        ".claude/CLAUDE.md", "Claude Code's instructions", "instructions", is_loaded=True
    ),
    KnownLocation(".claude/rules", "Claude Code's rules", "claude-rules", is_loaded=True),
    KnownLocation("GEMINI.md", "Gemini's instructions", "instructions", is_loaded=True),
    KnownLocation(".cursorrules", "Cursor's instructions", "instructions", is_loaded=True),
)
HIDDEN = tuple(place for place in PLACES if place.path.startswith("."))


def hidden_place_at(path: Path) -> KnownLocation | None:
    """Return the place that a path is, if that is a hidden one."""
    for place in HIDDEN:
        if path.as_posix().endswith(f"/{place.path}"):
            return place
    return None


def leads_to_a_hidden_place(folder: Path) -> bool:
    """Tell whether a folder is one such as `.cursor`, which may have a place below it."""
    for place in HIDDEN:
        for above in Path(place.path).parents[:-1]:
            if folder.as_posix().endswith(f"/{above.as_posix()}"):
                return True
    return False


def is_own_skill(folder: Path) -> bool:
    """Tell whether a folder is the skill that `init` installs."""
    if (folder.parent.name, folder.name) != ("skills", everyday.SKILL):
        return False
    try:
        return b"memctl" in (folder / "SKILL.md").read_bytes()
    except OSError:
        return False
