"""What the benchmarks share: made-up notes, and the timing of whole processes. Linux and macOS."""

from __future__ import annotations

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MEMCTL = str(Path(sys.executable).with_name("memctl"))
PYTHON, TYPER = "python -c pass", "empty typer app"
_EMPTY_APP = """import typer
app = typer.Typer()
@app.command()
def one(): pass
@app.command()
def two(): pass
app(["one"])"""


class Case(NamedTuple):
    name: str
    command: Callable[[], list[str]]
    target: tuple[float, str] | None = None  # a multiple of PYTHON or of TYPER
    folder: Path = Path()
    stdin: str = ""
    environment: dict[str, str] | None = None  # by default, that of this process
    then: Case | None = None  # a second process, whose time is added


def note(generator: random.Random) -> str:
    """Six bullets of words with a natural spread: a few are everywhere, most are rare."""

    def word() -> str:
        rank = int(5000 ** generator.random())
        return "".join("bdfgklmnpr"[int(d)] + "aeiou"[int(d) % 5] for d in str(rank + 10))

    return "\n".join("- " + " ".join(word() for _ in range(12)) + "." for _ in range(6))


def put_arguments(project: Path, path: str) -> list[str]:
    """The arguments that replace a record's text, with the version that it has now."""
    text = (project / "memory/users/bench" / path).read_text()
    token = text.split("version: ")[1].split()[0].strip("'")
    return ["put", path, "--if-version", token, "--body", note(random.Random(token))]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak


def run(case: Case) -> Cost:
    """Run the case once. The script ends if it fails."""
    command = case.command()
    with tempfile.TemporaryFile() as stdin:
        stdin.write(case.stdin.encode())
        stdin.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=case.folder, env=case.environment, stdin=stdin, stdout=subprocess.DEVNULL
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{case.name} failed")
    if case.then:
        seconds += run(case.then).seconds
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def measure(chosen: list[Case], rounds: int) -> bool:
    """Rounds are interleaved, so that a slow moment of the machine falls on every case alike."""
    chosen = [
        Case(PYTHON, lambda: [sys.executable, "-c", "pass"]),
        Case(TYPER, lambda: [sys.executable, "-c", _EMPTY_APP]),
        *chosen,
    ]
    samples: dict[str, list[Cost]] = {case.name: [] for case in chosen}
    for _ in range(rounds + 1):  # the first warms up
        for case in chosen:
            samples[case.name].append(run(case))
    medians = {
        name: statistics.median(one.seconds for one in found[1:]) for name, found in samples.items()
    }
    print(f"{'case':<44}{'ms':>8}{'python':>8}{'typer':>7}{'MB':>6}  target")
    met = True
    for name, _, target, *_ in chosen:
        ratios = {base: medians[name] / medians[base] for base in (PYTHON, TYPER)}
        peak = max(megabytes for _, megabytes in samples[name][1:])
        line = f"{name:<44}{medians[name] * 1000:>8.1f}{ratios[PYTHON]:>8.1f}{ratios[TYPER]:>7.2f}"
        line += f"{peak:>6.0f}"
        if target:
            multiple, base = target
            line += f"  {multiple} of {base}"
            if ratios[base] > multiple:
                line += ": MISSED"
                met = False
        print(line, flush=True)
    return met
