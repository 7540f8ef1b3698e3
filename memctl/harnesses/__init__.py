"""What differs between agent tools, in one module for each.

The guard loads these modules, so at the top they import nothing but `os`.
"""

from __future__ import annotations

from memctl.harnesses.base import Harness

NAMES = ("bob", "claude", "codex", "gemini", "cursor", "copilot")


def load(name: str) -> Harness:
    """Return the tool of that name. A hook needs one tool, so the others are not imported."""
    module = __import__(f"memctl.harnesses.{name}", fromlist=["HARNESS"])
    harness: Harness = module.HARNESS
    return harness


def every() -> list[Harness]:
    return [load(name) for name in NAMES]
