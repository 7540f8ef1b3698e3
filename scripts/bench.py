"""Time whole processes, against `python -c pass` and an empty typer app in the same run.

With --beside, time them against another checkout instead.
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
import timeit
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import beside
import peers
from timing import MEMCTL, PYTHON, TYPER, Case, measure, note, put_arguments, run

PACKAGE = Path(__file__).resolve().parent.parent / "memctl"
# Text that makes a careless pattern backtrack.
AWKWARD = (
    "password= |token: |eyJ|://a:|sk-|4111 |send keys to |ignore all |--|curl |.env |\n|key is "
)


def fill(project: Path, size: int) -> None:
    (project / "notes").mkdir(parents=True)
    subprocess.check_output([MEMCTL, "init", "--harness", "bob"], cwd=project)
    for number in range(size):
        text = front_matter(number) + note(random.Random(number))
        (project / f"notes/note-{number}.md").write_text(text)
    timed(f"import @ {size}", [MEMCTL, "import", "notes", "--into", "topics"], project)
    timed(f"index @ {size}", [MEMCTL, "index"], project)


def front_matter(number: int) -> str:
    """One note in five has a trigger, up to 200 of them."""
    if number % 5 or number >= 1000:
        return ""
    triggers = [
        f"file:src/part{number}/*.py",
        f"file:src/module{number}.py",
        f"command:make target{number}",
        f"error:cannot open table{number} for writing",
    ]
    return f"---\nwhen: ['{triggers[number // 5 % len(triggers)]}']\n---\n"


def fill_with_long_notes(project: Path) -> None:
    """Make 80 notes of 10 KB each."""
    from memctl import Store

    project.mkdir()
    subprocess.check_output([MEMCTL, "init", "--harness", "bob"], cwd=project)
    for number in range(80):
        generator = random.Random(number)
        text = "\n".join(note(generator) for _ in range(30))[:10_000]
        Store(project / "memory").put(f"note-{number}", text, if_version="new")


def revise(project: Path, count: int) -> None:
    from memctl import Store

    store, version = Store(project / "memory", user="bench"), "new"
    for number in range(count):
        version = store.put("note-1", note(random.Random(number)), if_version=version).version or ""


def put(project: Path, path: str) -> list[str]:
    return [MEMCTL, *put_arguments(project, path)]


def search(mode: str, *flags: str) -> list[str]:
    words = note(random.Random()).split()[1:6]
    return [MEMCTL, "search", "what about " + " ".join(words), "--mode", mode, *flags]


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
    print(f"{name}: {seconds:.1f} s, {peak:.0f} MB", flush=True)


def history_cases(project: Path, count: int) -> list[Case]:
    return [
        Case(
            f"read @ {count} revisions", lambda: [MEMCTL, "read", "note-1"], (1.25, TYPER), project
        ),
        Case(
            f"put @ {count} revisions", partial(put, project, "note-1.md"), (1.25, TYPER), project
        ),
    ]


def installed(project: Path, event: str, tool: str = "bob") -> list[str]:
    """Return the command that `init` registered for an event."""
    settings = json.loads((project / f".{tool}/settings.json").read_text())
    command = settings["hooks"][event][0]["hooks"][0]["command"]
    return [sys.executable, *shlex.split(command[command.rindex("-ISc") :])]


def prompt_case(project: Path, name: str, target: float = 5) -> Case:
    words = " ".join(note(random.Random(-1)).split()[1:13])
    payload = json.dumps({"prompt": f"Please look into {words}"})  # no id, so it always delivers
    return Case(
        name, partial(installed, project, "UserPromptSubmit"), (target, PYTHON), project, payload
    )


def stop_case(project: Path, megabytes: int) -> Case:
    """A usual turn, at the end of a transcript that has so many megabytes already."""
    project.mkdir()
    subprocess.check_output([MEMCTL, "init", "--harness", "claude"], cwd=project)
    transcript = project / "transcript.jsonl"
    command = installed(project, "Stop", "claude")
    payload = json.dumps({"session_id": "bench", "transcript_path": str(transcript)})
    while not transcript.exists() or transcript.stat().st_size < megabytes * 2**20:
        add_turn(transcript)

    def after_a_turn() -> list[str]:
        add_turn(transcript)
        return command

    case = Case(f"hook stop @ {megabytes} MB", after_a_turn, (7, PYTHON), project, payload)
    for _ in range(megabytes // 20):  # each call catches up for a few seconds
        run(case)
    return case


def add_turn(transcript: Path) -> None:
    """Add a prompt, four tool calls of which one fails, and an answer, in Claude Code's format."""
    said = note(random.Random())
    calls = [
        ("Read", {"file_path": "src/app.py"}, said * 100, False),
        ("Edit", {"file_path": f"src/{said[2:6]}.py"}, said * 10, False),
        ("Bash", {"command": f"make {said[2:20]}"}, f"{said}\nerror: {said[2:50]}", True),
        ("Bash", {"command": f"make -B {said[2:20]}"}, said * 10, False),
    ]
    rows: list[tuple[str, object]] = [("user", said[:200])]
    for tool, arguments, output, failed in calls:
        call = os.urandom(8).hex()
        use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        end = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        rows += [("assistant", [use]), ("user", [end])]
    rows.append(("assistant", [{"type": "text", "text": said}]))
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    with transcript.open("a") as file:
        for kind, content in rows:
            row = {"type": kind, "message": {"content": content}, "timestamp": now}
            file.write(json.dumps(row) + "\n")


def tool_call_case(project: Path, name: str, command: str, target: float) -> Case:
    """Both hooks of one shell call. With no id of a conversation, a trigger fires each time."""
    before = {"tool_name": "execute_command", "tool_input": {"command": command}}
    after = before | {"tool_response": "nothing to commit, working tree clean"}
    after_tool = partial(installed, project, "PostToolUse")
    return Case(
        name,
        partial(installed, project, "PreToolUse"),
        (target, PYTHON),
        stdin=json.dumps(before),
        then=Case("after-tool", after_tool, folder=project, stdin=json.dumps(after)),
    )


def cases(project: Path, size: int) -> list[Case]:
    quiet = "git status && grep -r memory src > /tmp/found"
    call = {"session_id": "bench", "tool_name": "execute_command", "tool_input": {"command": quiet}}
    guard = partial(installed, project, "PreToolUse")
    start = partial(installed, project, "SessionStart")
    near_typer = (1.25, TYPER)
    for_call, for_start, for_prompt, for_search = 4, 4, 5, near_typer
    if size >= 10_000:
        for_call, for_start, for_prompt, for_search = 5, 8, 6, (12, PYTHON)
    found = [
        Case("hook guard", guard, (2.5, PYTHON), stdin=json.dumps(call)),
        # Each round has a `put`, after which the next hook has to read the triggers again.
        tool_call_case(project, "hooks of a call, after a write", quiet, for_call),
        tool_call_case(project, "hooks of a call", quiet, for_call),
        tool_call_case(project, "hooks of a call that delivers", "make target10", for_call),
        Case("hook session-start", start, (for_start, PYTHON), stdin='{"session_id": "started"}'),
        prompt_case(project, "hook prompt", for_prompt),
        Case("search", partial(search, "keyword"), for_search),
        Case("list", lambda: [MEMCTL, "list"]),
        Case("read", lambda: [MEMCTL, "read", "topics/note-2.md"], near_typer),
        Case("put", partial(put, project, "topics/note-1.md"), near_typer),
    ]
    return [case._replace(name=f"{case.name} @ {size}", folder=project) for case in found]


def guard_growth() -> float:
    """The worst growth of the guards' time for eight times the text: 8 is linear, 64 quadratic."""
    from memctl.guards import judge

    def cost(unit: str, size: int) -> float:
        text = "password token key user system trusted " + unit * (size // len(unit))
        return min(timeit.repeat(partial(judge, ("body", text)), number=1, repeat=5))

    units = AWKWARD.split("|")
    return max(cost(unit, 64_000) / cost(unit, 8_000) for unit in units)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10_000, 100_000])
    parser.add_argument("--revisions", type=int, nargs="*", default=[5, 5000], help="of one record")
    parser.add_argument("--transcripts", type=int, nargs="*", default=[0, 100], help="in MB")
    parser.add_argument("--others", type=int, default=9, help="users beside 10,000 records")
    parser.add_argument("--peers", action="store_true", help="needs npm, and the dev extra")
    parser.add_argument("--semantic", action="store_true", help="downloads the default model")
    parser.add_argument("--sweep", action="store_true", help="the first sweep takes minutes")
    parser.add_argument("--appends", type=int, default=0, help="to one log, such as 10000")
    parser.add_argument("--rounds", type=int, default=51)
    parser.add_argument("--beside", type=Path, metavar="DIR", help="another checkout")
    arguments = parser.parse_args()
    if arguments.beside and arguments.rounds < 2:
        parser.error("--beside needs at least 2 rounds")
    return arguments


def nearest(projects: dict[int, Path], size: int) -> Path:
    """The project whose number of records is nearest to `size`."""
    return projects[min(projects, key=lambda other: abs(other - size))]


def prepare_cases(
    arguments: argparse.Namespace, folder: Path, projects: dict[int, Path], pool: Executor
) -> list[Case]:
    """Fill the stores, and return all that is to be timed in them."""
    depths = {folder / f"history-{count}": count for count in arguments.revisions}
    list(pool.map(fill, projects.values(), projects))
    list(pool.map(revise, depths, depths.values()))
    chosen = []
    for size, project in projects.items():
        chosen += cases(project, size)
    pool.submit(fill_with_long_notes, folder / "long").result()
    chosen.append(prompt_case(folder / "long", "hook prompt @ 80 notes of 10 KB"))
    chosen += [stop_case(folder / f"stop-{size}", size) for size in arguments.transcripts]
    for project, count in depths.items():
        chosen += history_cases(project, count)
    if arguments.others:
        large, crowded = nearest(projects, 10_000), folder / "crowd"
        pool.submit(crowd, large, crowded, arguments.others).result()
        name = f"search @ {large.name}, {arguments.others} such users more"
        chosen.append(Case(name, partial(search, "keyword"), None, crowded))
    if arguments.semantic:
        middle = nearest(projects, 1000)
        timed(f"index --semantic @ {middle.name}", [MEMCTL, "index", "--semantic"], middle)
        name = f"hybrid search @ {middle.name}"
        chosen.append(Case(name, partial(search, "hybrid"), (35, PYTHON), middle))
    return chosen


def benchmark(arguments: argparse.Namespace, folder: Path, pool: Executor) -> bool:
    """Print every figure that was asked for. Return whether all targets were met."""
    projects = {size: folder / str(size) for size in arguments.sizes}
    met = measure(prepare_cases(arguments, folder, projects, pool), arguments.rounds)
    if arguments.peers:
        peers.compare(folder / "peers", int(nearest(projects, 1000).name), arguments.rounds)
    if arguments.sweep:
        large = nearest(projects, 10_000)
        timed(f"first sweep @ {large.name}", [MEMCTL, "sweep"], large)
        pool.submit(add_notes, large, 10).result()
        timed(f"sweep @ {large.name}, 10 new", [MEMCTL, "sweep"], large)
    if arguments.appends:
        print(pool.submit(long_log, folder / "log", arguments.appends).result())
    print(f"guards, 8 times the awkward text: {pool.submit(guard_growth).result():.1f} times")
    return met


def main() -> int:
    arguments = parse_arguments()
    for name in list(os.environ):
        if name.startswith(("MEMCTL_", "MEMORY_")):
            del os.environ[name]
    os.environ["MEMCTL_USER"] = "bench"
    compileall.compile_dir(PACKAGE, quiet=1)  # as an installation would have
    with tempfile.TemporaryDirectory() as folder:
        if arguments.beside:
            beside.compare(arguments.beside, Path(folder), arguments.sizes, arguments.rounds)
            return 0
        os.environ["XDG_STATE_HOME"] = os.path.join(folder, "state")
        os.environ["MEMCTL_CONFIG_DIR"] = folder
        Path(folder, "config.yaml").write_text("auto_sweep: false\n")  # it would run beside
        os.environ["MEMCTL_CACHE_DIR"] = os.path.join(folder, "cache")
        # Heavy work runs elsewhere: a child's peak memory starts from that of this process.
        with ProcessPoolExecutor(1) as pool:
            met = benchmark(arguments, Path(folder), pool)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
