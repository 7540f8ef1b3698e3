"""How to ask each agent tool one question, in its strictest mode.

The request comes on the standard input, and the answer is the standard output.
`scripts/headless_clis.py` checks these commands against the real programs.
"""

from typing import NamedTuple


class Headless(NamedTuple):
    arguments: tuple[str, ...]  # the first is the program's name
    drops_tools: bool  # whether the model is offered no tool at all


HEADLESS = {
    "claude": Headless(
        ("claude", "-p", "--safe-mode", "--no-session-persistence", "--tools", ""),
        drops_tools=True,
    ),
    "codex": Headless(
        ("codex", "exec", "--ephemeral", "--skip-git-repo-check", "--disable", "hooks")
        + ("-s", "read-only", "-"),
        drops_tools=False,
    ),
    "gemini": Headless(("gemini", "--skip-trust", "-p", ""), drops_tools=False),
    "copilot": Headless(("copilot", "-s", "--no-custom-instructions"), drops_tools=False),
}
