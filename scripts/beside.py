"""Time this checkout's hooks and commands beside those of another checkout. Linux and macOS.

Each checkout gets an environment with the same Python and the same libraries. Each has its own
projects, which its own `init` has wired, and its hooks run as the shell commands that it wrote.
"""

from __future__ import annotations

import compileall
import json
import os
import random
import site
import statistics
import subprocess
import sys
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from timing import Case, note, put_arguments, run

HERE = Path(__file__).resolve().parent.parent
PROGRAM = "from memctl.__main__ import main\nmain()\n"
# The agent tools whose hooks are timed, each with its name for the tool that runs a command.
SHELL_TOOLS = {"claude": "Bash", "bob": "execute_command"}
EVENTS = {
    "PreToolUse": "guard",
    "SessionStart": "session-start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
}
QUERY = "what about " + " ".join(note(random.Random(2)).split()[1:6])
COMMANDS = {
    "read": ["read", "topics/note-2.md"],
    "search": ["search", QUERY],
    "list": ["list"],
    "context": ["context"],
    "log": ["log", "topics/note-2.md"],
    "append": ["append", "diary", "--body", "One more line."],
}


class Installation(NamedTuple):
    folder: Path
    program: str
    environment: dict[str, str]


def install(checkout: Path, folder: Path) -> Installation:
    """Make an environment that has the checkout's memctl and this environment's libraries."""
    if not (checkout / "memctl/__main__.py").is_file():
        sys.exit(f"{checkout} is not a checkout of memctl")
    compileall.compile_dir(checkout / "memctl", quiet=1)  # as an installation would have
    venv.create(folder / "env", symlinks=True)
    (packages,) = (folder / "env/lib").glob("*/site-packages")
    (packages / "checkout.pth").write_text("\n".join([str(checkout), *site.getsitepackages()]))
    program = folder / "env/bin/memctl"
    program.write_text(f"#!{program.with_name('python')}\n{PROGRAM}")
    program.chmod(0o755)
    environment = {
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        "MEMCTL_USER": "bench",
    }
    return Installation(folder, str(program), environment)


def make_project(installation: Installation, size: int) -> Path:
    """Make a wired project whose store has `size` records."""
    project = installation.folder / str(size)
    (project / "notes").mkdir(parents=True)
    for number in range(size):
        (project / f"notes/note-{number}.md").write_text(note(random.Random(number)))
    steps = [["init", "--harness", harness, "--recall"] for harness in SHELL_TOOLS]
    steps += [["import", "notes", "--into", "topics"], ["index"]]
    for arguments in steps:
        command = [installation.program, *arguments]
        subprocess.check_output(command, cwd=project, env=installation.environment)
    return project


def fixed(*words: str) -> Callable[[], list[str]]:
    return lambda: list(words)


def hook_cases(project: Path, harness: str) -> list[Case]:
    """The hooks as the agent tool runs them: each is a shell command with a payload."""
    hooks = json.loads((project / f".{harness}/settings.json").read_text())["hooks"]
    payload = {
        "cwd": str(project),
        "prompt": QUERY,
        "tool_name": SHELL_TOOLS[harness],
        "tool_input": {"command": "git status && grep -r memory src > found"},
    }
    found = []
    for event, name in EVENTS.items():
        command = fixed("sh", "-c", hooks[event][0]["hooks"][0]["command"])
        stdin = json.dumps(payload | {"hook_event_name": event})
        found.append(Case(f"{harness} hook {name}", command, stdin=stdin))
    return found


def put_command(program: str, project: Path) -> list[str]:
    return [program, *put_arguments(project, "topics/note-1.md")]


def cases(installation: Installation, size: int) -> list[Case]:
    project = make_project(installation, size)
    found = []
    for harness in SHELL_TOOLS:
        found += hook_cases(project, harness)
    for name, arguments in COMMANDS.items():
        found.append(Case(name, fixed(installation.program, *arguments)))
    found.append(Case("put", partial(put_command, installation.program, project)))
    placed = []
    for case in found:
        case = case._replace(folder=project, environment=installation.environment)
        if case.name.endswith("session-start"):
            require_context(case)
        placed.append(case._replace(name=f"{case.name} @ {size}"))
    return placed


def require_context(case: Case) -> None:
    """A hook that cannot find memctl succeeds at once, which would pass for speed."""
    printed = subprocess.check_output(
        case.command(), cwd=case.folder, env=case.environment, input=case.stdin, text=True
    )
    if "topics/" not in printed:
        sys.exit(f"{case.name} gave no context in {case.folder}: {printed}")


def time_pair(ours: Case, theirs: Case, round_number: int) -> tuple[float, float]:
    """Run the two one after the other. They take turns to go first."""
    if round_number % 2:
        our_seconds = run(ours).seconds
        their_seconds = run(theirs).seconds
    else:
        their_seconds = run(theirs).seconds
        our_seconds = run(ours).seconds
    return our_seconds, their_seconds


def report(name: str, samples: list[tuple[float, float]]) -> str:
    """The median of each side, and the median and quartiles of the ratios within a round."""
    ours = statistics.median(seconds for seconds, _ in samples)
    theirs = statistics.median(seconds for _, seconds in samples)
    low, middle, high = statistics.quantiles([one / other for one, other in samples], n=4)
    times = f"{ours * 1000:>9.1f}{theirs * 1000:>10.1f}"
    return f"{name:<36}{times}{middle:>7.2f}  {low:.2f} to {high:.2f}"


def compare(other: Path, folder: Path, sizes: list[int], rounds: int) -> None:
    """Print a line for each hook and command. A ratio above 1 means that this one is slower."""
    ours = install(HERE, folder / "a")
    theirs = install(other.resolve(), folder / "b")
    pairs: list[tuple[Case, Case]] = []
    for size in sizes:
        pairs += zip(cases(ours, size), cases(theirs, size), strict=True)
    samples: dict[str, list[tuple[float, float]]] = {case.name: [] for case, _ in pairs}
    for number in range(rounds + 1):
        for our_case, their_case in pairs:
            samples[our_case.name].append(time_pair(our_case, their_case, number))
    print(f"{'case':<36}{'this ms':>9}{'other ms':>10}{'ratio':>7}  quartiles")
    for name, found in samples.items():
        print(report(name, found[1:]))  # the first round warms up
