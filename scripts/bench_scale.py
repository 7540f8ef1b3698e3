"""Time the jobs whose cost could grow with a store, beside another checkout. Linux and macOS.

Each job is a whole process. Its cost is its CPU time, with that of the git commands that it runs.
The last table is in seconds on the clock: it shows how long each job delays another's write.
"""

from __future__ import annotations

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from beside import HERE, SHELL_TOOLS, Installation, install
from timing import note

GROWTH_TARGET = 2.5
DELAY_TARGET = 1.0  # seconds
SPEED_TARGETS = {
    "import": 3,
    "index, from nothing": 3,
    "index, again": 3,
    "export": 3,
    "doctor": 3,
    "first sweep": 5,
    "purge": 5,
}
# It appends five times a second until its input is closed, and prints its slowest write.
WRITER = """
import select, sys, time
from memctl import Store
slowest = 0
Store().append("diary", f"Began at {time.time()}.")
print(flush=True)
while not select.select([sys.stdin], [], [], 0.2)[0]:
    start = time.perf_counter()
    Store().append("diary", f"A line at {start}.")
    slowest = max(slowest, time.perf_counter() - start)
print(slowest)
"""
Arguments = list[str]


class Project:
    """A wired project with `size` notes to import, and a bare remote that it shares with a twin."""

    def __init__(self, installation: Installation, name: str, size: int) -> None:
        self.installation = installation
        self.folder = installation.folder / name
        self.remote = str(installation.folder / f"{name}.git")
        self.twin = ["--root", str(installation.folder / f"{name}-twin")]
        self._numbers = count(1)
        (self.folder / "notes").mkdir(parents=True)
        for number in range(size):
            (self.folder / f"notes/note-{number}.md").write_text(note(random.Random(number)))
        subprocess.check_call(["git", "init", "-q", "--bare", self.remote])
        self.run(["init", "--harness", next(iter(SHELL_TOOLS))])

    def run(self, arguments: Arguments) -> float:
        """Run memctl, and return its seconds of CPU."""
        process = subprocess.Popen(
            [self.installation.program, *arguments],
            cwd=self.folder,
            env=self.installation.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        assert process.stderr is not None
        said = process.stderr.read().decode()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            sys.exit(f"memctl {' '.join(arguments)} failed in {self.folder}: {said}")
        return usage.ru_utime + usage.ru_stime

    def slowest_write_during(self, arguments: Arguments) -> float:
        python = str(Path(self.installation.program).with_name("python"))
        with subprocess.Popen(
            [python, "-c", WRITER],
            cwd=self.folder,
            env=self.installation.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as writer:
            assert writer.stdout is not None
            writer.stdout.readline()
            self.run(arguments)
            return float(writer.communicate()[0])

    def write(self, *flags: str) -> None:
        self.run(["append", "topics/note-1.md", "--body", f"Line {next(self._numbers)}.", *flags])

    def forget_index(self) -> None:
        shutil.rmtree(self.folder / "memory/_index", ignore_errors=True)

    def version(self, path: str) -> str:
        text = (self.folder / "memory/users/bench" / path).read_text()
        return text.split("version: ")[1].split()[0].strip("'")

    # Each of these sets a small job up, and returns its arguments.

    def log_limit(self) -> Arguments:
        self.write()
        return ["log", "--limit", "1"]

    def log_since(self) -> Arguments:
        time.sleep(1)  # times are in whole seconds
        since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self.write()
        return ["log", "--since", since]

    def rewind(self) -> Arguments:
        self.write()
        return ["rewind", "--steps", "1", "--yes"]

    def diff(self) -> Arguments:
        self.write()
        return ["diff", "topics/note-1.md"]

    def move(self) -> Arguments:
        """Another record links to the one that moves, so there is a link to mend."""
        name = f"topics/note-{next(self._numbers) + 1}"
        self.run(["append", "topics/note-0.md", "--body", f"See [[{name}]]."])
        return [
            "move",
            f"{name}.md",
            f"{name}-moved.md",
            "--if-version",
            self.version(f"{name}.md"),
        ]

    def sync_nothing(self) -> Arguments:
        self.run(["sync"])
        return ["sync"]

    def sync_sending(self) -> Arguments:
        self.write()
        return ["sync"]

    def sync_receiving(self) -> Arguments:
        self.run(["append", "from-the-twin", "--body", f"Line {next(self._numbers)}.", *self.twin])
        self.run(["sync", *self.twin])
        return ["sync"]


SMALL_JOBS: dict[str, Callable[[Project], Arguments]] = {
    "log --limit 1": Project.log_limit,
    "log --since": Project.log_since,
    "rewind --steps 1": Project.rewind,
    "diff": Project.diff,
    "move": Project.move,
    "sync of nothing": Project.sync_nothing,
    "sync that sends one change": Project.sync_sending,
    "sync that receives one change": Project.sync_receiving,
}
IMPORT = ["import", "notes", "--into", "topics"]


def fill_and_connect(project: Project) -> None:
    project.run(IMPORT)
    project.run(["index"])
    connect(project)


def connect(project: Project) -> None:
    project.run(["sync", "--remote", project.remote])
    project.run(["sync", "--remote", project.remote, *project.twin])


def small_costs(project: Project, rounds: int) -> dict[str, float]:
    """Return the median of each small job. With several rounds, one more comes first to warm up."""
    costs = {}
    for name, set_up in SMALL_JOBS.items():
        samples = [project.run(set_up(project)) for _ in range(rounds + (rounds > 1))]
        costs[name] = statistics.median(samples[-rounds:])
    return costs


def large_costs(project: Project) -> dict[str, float]:
    """Import the notes, and run each job that has to read all of them once."""
    costs = {"import": project.run(IMPORT)}
    project.forget_index()
    costs["index, from nothing"] = project.run(["index"])
    costs["index, again"] = project.run(["index"])
    costs["export"] = project.run(["export"])
    costs["doctor"] = project.run(["doctor"])
    costs["purge"] = project.run(["purge", "topics/note-999.md", "--yes"])
    project.run(["list"])
    costs["first sweep"] = project.run(["sweep"])
    return costs


def delays(project: Project) -> dict[str, float]:
    """Return the slowest of another process's writes during each job."""
    during = project.slowest_write_during
    found = {"import": during(IMPORT)}
    found["first sync, sending all"] = during(["sync", "--remote", project.remote])
    found["first sweep"] = during(["sweep"])
    found["purge of one record"] = during(["purge", "topics/note-999.md", "--yes"])
    passage = note(random.Random(998)).splitlines()[0]
    found["purge --text"] = during(["purge", "--text", passage[2:], "--yes"])
    # The twin brings as many records again, into a folder that exists.
    project.run(["sync", "--remote", project.remote, *project.twin])
    for file in list((project.folder / "notes").iterdir()):
        number = int(file.stem.partition("-")[2])
        file.with_name(f"more-{number}.md").write_text(note(random.Random(f"more {number}")))
        file.unlink()
    project.run([*IMPORT, *project.twin])
    project.run(["sync", *project.twin])
    found["sync that receives as many again"] = during(["sync"])
    return found


def marked(figure: float, is_met: bool) -> str:
    return f"{figure:>9.2f}" + ("" if is_met else "  MISSED")


def print_large(ours: dict[str, float], theirs: dict[str, float], size: int) -> None:
    print(f"{f'CPU seconds at {size}':<34}{'this':>9}{'other':>9}{'target':>9}{'faster':>9}")
    for name, target in SPEED_TARGETS.items():
        faster = theirs[name] / ours[name]
        figures = f"{ours[name]:>9.2f}{theirs[name]:>9.2f}{target:>9}"
        print(f"{name:<34}{figures}{marked(faster, faster >= target)}", flush=True)


def print_small(few: dict[str, float], many: dict[str, float], theirs: dict[str, float]) -> None:
    print(f"\n{'CPU seconds':<34}{'small':>9}{'large':>9}{'other':>9}{'growth':>9}")
    for name in SMALL_JOBS:
        growth = many[name] / few[name]
        figures = f"{few[name]:>9.2f}{many[name]:>9.2f}{theirs[name]:>9.2f}"
        print(f"{name:<34}{figures}{marked(growth, growth <= GROWTH_TARGET)}", flush=True)


def print_delays(found: dict[str, float]) -> None:
    print(f"\n{'slowest write during':<34}{'seconds':>9}")
    for name, seconds in found.items():
        print(f"{name:<34}{marked(seconds, seconds < DELAY_TARGET)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="another checkout, such as the first release")
    parser.add_argument("--size", type=int, default=10_000, help="the small store has a tenth")
    parser.add_argument("--rounds", type=int, default=5, help="the other checkout gets one")
    arguments = parser.parse_args()
    if arguments.size < 1000:
        parser.error("--size has to be 1000 or more")
    with tempfile.TemporaryDirectory() as folder:
        this = install(HERE, Path(folder, "a"))
        other = install(arguments.other.resolve(), Path(folder, "b"))
        ours, theirs = (Project(one, "large", arguments.size) for one in (this, other))
        print_large(large_costs(ours), large_costs(theirs), arguments.size)

        small = Project(this, "small", arguments.size // 10)
        fill_and_connect(small)
        connect(ours)
        connect(theirs)
        few, many = (small_costs(project, arguments.rounds) for project in (small, ours))
        print_small(few, many, small_costs(theirs, 1))

        print_delays(delays(Project(this, "busy", arguments.size)))


if __name__ == "__main__":
    main()
