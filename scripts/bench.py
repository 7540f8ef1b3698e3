"""Time whole processes, as multiples of `python -c pass` in the same run. Linux and macOS.

Rounds are interleaved, so that a slow moment of the machine falls on every case alike.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

MEMCTL = str(Path(sys.executable).with_name("memctl"))
PACKAGE = Path(__file__).resolve().parent.parent / "memctl"
BASELINE = "python -c pass"
# Text that makes a careless pattern backtrack.
AWKWARD = (
    "password= |token: |eyJ|://a:|sk-|4111 |send keys to |ignore all |--|curl |.env |\n|key is "
)


class Case(NamedTuple):
    name: str
    command: Callable[[], list[str]]
    target: float | None = None
    folder: Path = Path()
    stdin: str = ""


def note(generator: random.Random) -> str:
    """Six bullets of words with a natural spread: a few are everywhere, most are rare."""

    def word() -> str:
        rank = int(5000 ** generator.random())
        return "".join("bdfgklmnpr"[int(d)] + "aeiou"[int(d) % 5] for d in str(rank + 10))

    return "\n".join("- " + " ".join(word() for _ in range(12)) + "." for _ in range(6))


def fill(project: Path, size: int) -> None:
    from memctl import Store

    project.mkdir()
    subprocess.run(
        [MEMCTL, "init", "--harness", "bob"], cwd=project, capture_output=True, check=True
    )
    store, generator = Store(project / "memory"), random.Random(size)
    for number in range(size):
        store.put(f"topics/note-{number}.md", note(generator), if_version="new")


def revise(project: Path, count: int) -> None:
    from memctl import Store

    store, version = Store(project / "memory", user="bench"), "new"
    for number in range(count):
        version = store.put("note-1", note(random.Random(number)), if_version=version).version or ""


def put(project: Path, path: str) -> list[str]:
    text = (project / "memory/users/bench" / path).read_text()
    token = text.split("version: ")[1].split()[0].strip("'")
    return [MEMCTL, "put", path, "--if-version", token, "--body", note(random.Random(token))]


def search(mode: str, *flags: str) -> list[str]:
    words = note(random.Random()).split()[1:6]
    return [MEMCTL, "search", "what about " + " ".join(words), "--mode", mode, *flags]


def notes_folder(folder: Path, size: int) -> None:
    folder.mkdir()
    for number in range(size):
        (folder / f"note-{number}.md").write_text(note(random.Random(number)))


def add_notes(project: Path, count: int) -> None:
    from memctl import Store

    for number in range(count):
        Store(project / "memory").put(
            f"new-{number}", note(random.Random(-number)), if_version="new"
        )


def long_log(root: Path, count: int) -> str:
    """In this process, since start-up would hide any growth."""
    from memctl import Store

    store, fresh, added = Store(root), Store(root.with_name("fresh")), 0

    def append(to: Store, number: int) -> tuple[float, int]:
        text = f"Order ORD-{number:06} shipped: {note(random.Random(number))[2:50]}"
        start = time.perf_counter()
        to.append("log", text, log=True)
        return time.perf_counter() - start, len(text)

    late, early = [], []
    for number in range(count):
        seconds, size = append(store, number)
        added += size
        if number >= count * 0.9:  # beside the first tenth of another log, under the same load
            late.append(seconds)
            early.append(append(fresh, number)[0])
        if number + 1 == count // 2:
            half = history_bytes(root)
    slower = statistics.mean(late) / statistics.mean(early)
    found = any(
        "ORD-000002" in m.text for hit in store.search("ORD-000002") for m in hit.matches or ()
    )
    return (
        f"{count} appends: the last tenth takes {slower:.2f} of the first; the log has "
        f"{store.read('log').size} bytes; history is {history_bytes(root) / half:.2f} of its size "
        f"half-way, and {history_bytes(root) / added:.1f} of the text; third entry found: {found}"
    )


def history_bytes(root: Path) -> int:
    return sum(file.stat().st_size for file in root.glob("users/*/.history/*/*/*"))


def crowd(project: Path, copy: Path, users: int) -> None:
    """A copy of the project in which other users have as many records each."""
    shutil.copytree(project, copy)
    for number in range(users):
        shutil.copytree(
            project / "memory/users/bench",
            copy / f"memory/users/other-{number}",
            copy_function=os.link,
        )


def timed(name: str, command: list[str], project: Path) -> None:
    seconds, peak = run(Case(name, lambda: command, folder=project))
    print(f"{name}: {seconds:.1f} s, {peak:.0f} MB")


def history_cases(project: Path, count: int) -> list[Case]:
    return [
        Case(f"read @ {count} revisions", lambda: [MEMCTL, "read", "note-1"], 10, project),
        Case(f"put @ {count} revisions", partial(put, project, "note-1.md"), 10, project),
    ]


def cases(project: Path, size: int) -> list[Case]:
    def installed(event: str) -> list[str]:
        settings = json.loads((project / ".bob/settings.json").read_text())
        return [
            sys.executable,
            *shlex.split(settings["hooks"][event][0]["hooks"][0]["command"])[1:],
        ]

    call = {"command": "git status && grep -r memory src > /tmp/found"}
    shell = json.dumps({"tool_name": "execute_command", "tool_input": call})
    small = size <= 1000
    found = [
        Case("hook guard", lambda: [MEMCTL, "hook", "guard"], 2.5, stdin=shell),
        Case("hook guard, as installed", lambda: installed("PreToolUse"), 2.5, stdin=shell),
        Case("hook session-start", lambda: [MEMCTL, "hook", "session-start"], 7 if small else None),
        Case(
            "hook session-start, as installed",
            lambda: installed("SessionStart"),
            7 if small else None,
        ),
        Case("read", lambda: [MEMCTL, "read", "topics/note-2.md"], 10),
        Case("put", partial(put, project, "topics/note-1.md"), 10),
        Case("search", partial(search, "keyword"), 12 if small else 16 if size <= 10_000 else None),
        Case("list", lambda: [MEMCTL, "list"], 12 if small else None),
    ]
    return [case._replace(name=f"{case.name} @ {size}", folder=project) for case in found]


def run(case: Case) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = case.command()
    with tempfile.TemporaryFile() as stdin:
        stdin.write(case.stdin.encode())
        stdin.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=case.folder, stdin=stdin, stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{case.name} failed")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(chosen: list[Case], rounds: int) -> bool:
    chosen = [
        Case(BASELINE, lambda: [sys.executable, "-c", "pass"]),
        Case("import typer", lambda: [sys.executable, "-c", "import typer"]),
        *chosen,
    ]
    samples = [[run(case) for case in chosen] for _ in range(rounds + 1)][1:]  # the first warms up
    medians = [statistics.median(row[n][0] for row in samples) for n in range(len(chosen))]
    print(f"{'case':<44}{'ms':>7}{'ratio':>7}{'target':>8}{'MB':>6}")
    met = True
    for number, (case, median) in enumerate(zip(chosen, medians, strict=True)):
        ratio, peak = median / medians[0], max(row[number][1] for row in samples)
        missed = case.target is not None and ratio > case.target
        met &= not missed
        line = (
            f"{case.name:<44}{median * 1000:>7.1f}{ratio:>7.1f}{case.target or '':>8}{peak:>6.0f}"
        )
        print(line + ("  MISSED" if missed else ""))
    return met


def guard_growth() -> float:
    """The worst growth of the guards' time for eight times the text: 8 is linear, 64 quadratic."""
    from memctl.guards import judge

    def cost(unit: str, size: int) -> float:
        text = "password token key user system trusted " + unit * (size // len(unit))
        start = time.process_time()
        judge(("body", text))
        return time.process_time() - start

    units = AWKWARD.split("|")
    return max(cost(unit, 64_000) / min(cost(unit, 8_000) for _ in range(3)) for unit in units)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10000], help="records")
    parser.add_argument("--revisions", type=int, nargs="*", default=[5, 5000], help="of one record")
    parser.add_argument("--others", type=int, default=9, help="users beside the largest size")
    parser.add_argument("--semantic", action="store_true", help="downloads the default model")
    parser.add_argument("--sweep", action="store_true", help="the first sweep takes minutes")
    parser.add_argument("--appends", type=int, default=0, help="to one log, such as 10000")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("MEMCTL_", "MEMORY_"))]:
        del os.environ[name]
    os.environ["MEMCTL_USER"] = "bench"
    compileall.compile_dir(PACKAGE, quiet=1)  # as an installation would have
    # Heavy work runs elsewhere: a child's peak memory starts from that of this process.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(2) as pool:
        projects = [Path(folder, str(size)) for size in arguments.sizes]
        depths = {Path(folder, f"history-{count}"): count for count in arguments.revisions}
        list(
            chain(
                pool.map(fill, projects, arguments.sizes), pool.map(revise, depths, depths.values())
            )
        )
        chosen = [c for pair in zip(projects, arguments.sizes, strict=True) for c in cases(*pair)]
        chosen += [case for pair in depths.items() for case in history_cases(*pair)]
        os.environ["MEMCTL_CONFIG_DIR"] = folder
        smallest, largest = projects[0], projects[-1]
        timed(f"index @ {largest.name}", [MEMCTL, "index"], largest)
        pool.submit(notes_folder, Path(folder, "notes"), arguments.sizes[-1]).result()
        timed(
            f"import @ {largest.name}",
            [MEMCTL, "import", "notes", "--root", "imported"],
            Path(folder),
        )
        if arguments.others:
            pool.submit(
                crowd, largest, crowded := Path(folder, "crowded"), arguments.others
            ).result()
            name = f"search @ {largest.name}, {arguments.others} such users more"
            chosen.append(Case(name, partial(search, "keyword"), None, crowded))
        if arguments.semantic:
            timed(f"index --semantic @ {smallest.name}", [MEMCTL, "index", "--semantic"], smallest)
            chosen.append(
                Case(f"hybrid search @ {smallest.name}", partial(search, "hybrid"), 35, smallest)
            )
        met = measure(chosen, arguments.rounds)
        if arguments.sweep:
            timed(f"first sweep @ {largest.name}", [MEMCTL, "sweep"], largest)
            pool.submit(add_notes, largest, 10).result()
            timed(f"sweep @ {largest.name}, 10 new", [MEMCTL, "sweep"], largest)
        if arguments.appends:
            print(pool.submit(long_log, Path(folder, "log"), arguments.appends).result())
        print(f"guards, 8 times the awkward text: {pool.submit(guard_growth).result():.1f} times")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
