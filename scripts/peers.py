"""memctl beside the reference MCP memory server and the Anthropic SDK's file backend.

Each holds the same notes. A cold call starts its process; a warm one finds it running.
"""

from __future__ import annotations

import json
import os
import random
import statistics
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from timing import MEMCTL, note

SERVER = "@modelcontextprotocol/server-memory@2026.8.31"
WRITERS, EACH = 8, 25


class Subject(ABC):
    """One client of one store. `add` puts a line into a note."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def fill(self, notes: dict[str, str]) -> None:
        from memctl import Store

        for name, text in notes.items():
            Store(self.folder / type(self).__name__).put(name, text, if_version="new")

    @abstractmethod
    def read(self, name: str) -> str: ...

    @abstractmethod
    def add(self, name: str, line: str) -> object: ...

    def cold_read(self, name: str) -> object:
        return type(self)(self.folder).read(name)


class MemctlCommand(Subject):
    def read(self, name: str) -> str:
        return self._run("read", name)

    def add(self, name: str, line: str) -> object:
        return self._run("append", name, "--body", line)

    def _run(self, *words: str) -> str:
        root = str(self.folder / "MemctlCommand")
        return subprocess.check_output([MEMCTL, *words, "--root", root], text=True)


class _OverMcp(Subject):
    process: subprocess.Popen[str] | None = None

    @abstractmethod
    def command(self) -> list[str]: ...

    def call(self, tool: str, **given: object) -> str:
        if self.process is None:
            env = os.environ | {"MEMORY_FILE_PATH": str(self.folder / "graph.jsonl")}
            pipes: dict[str, Any] = {"stdin": -1, "stdout": -1, "stderr": subprocess.DEVNULL}
            self.process = subprocess.Popen(self.command(), env=env, text=True, **pipes)
            client = {"name": "bench", "version": "0"}
            self._ask(
                "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
            )
            self._ask("notifications/initialized")
        result = self._ask("tools/call", name=tool, arguments=given)
        if result.get("isError"):
            raise OSError(result)
        return str(result["content"][0]["text"])

    def _ask(self, method: str, **params: object) -> dict[str, Any]:
        assert self.process and self.process.stdin and self.process.stdout
        asking = {} if method.startswith("notif") else {"id": time.monotonic_ns() % 10**12}
        request = {"jsonrpc": "2.0", **asking, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return dict(json.loads(self.process.stdout.readline())["result"]) if asking else {}

    def __del__(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()


class MemctlMcp(_OverMcp):
    def command(self) -> list[str]:
        return [MEMCTL, "mcp", "--root", str(self.folder / "MemctlMcp")]

    def read(self, name: str) -> str:
        return self.call("memory_read", path=name)

    def add(self, name: str, line: str) -> object:
        return self.call("memory_append", path=name, body=line)


class ReferenceMcp(_OverMcp):
    def command(self) -> list[str]:
        return ["node", str(self.folder / "node_modules/.bin/mcp-server-memory")]

    def fill(self, notes: dict[str, str]) -> None:
        subprocess.run(["npm", "install", "--silent", "--prefix", self.folder, SERVER], check=True)
        entities = [
            {"name": name, "entityType": "note", "observations": text.split("\n")}
            for name, text in notes.items()
        ]
        self.call("create_entities", entities=entities)

    def read(self, name: str) -> str:
        return self.call("open_nodes", names=[name])

    def add(self, name: str, line: str) -> object:
        return self.call(
            "add_observations", observations=[{"entityName": name, "contents": [line]}]
        )


class SdkFiles(Subject):
    @cached_property
    def tool(self) -> Any:
        from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

        return BetaLocalFilesystemMemoryTool(str(self.folder / "SdkFiles"))

    def call(self, command: str, name: str, **given: object) -> str:
        return str(self.tool.call({"command": command, "path": f"/memories/{name}.md", **given}))

    def fill(self, notes: dict[str, str]) -> None:
        for name, text in notes.items():
            self.call("create", name, file_text=text)

    def read(self, name: str) -> str:
        return self.call("view", name)

    def add(self, name: str, line: str) -> object:
        return self.call("insert", name, insert_line=0, insert_text=line)

    def cold_read(self, name: str) -> object:
        made = f"{type(self).__name__}(Path({str(self.folder)!r}))"
        code = f"from peers import *; {made}.read({name!r})"
        return subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)


class MemctlTool(SdkFiles):
    @cached_property
    def tool(self) -> Any:
        from memctl import Store
        from memctl.anthropic import MemoryTool

        return MemoryTool(Store(self.folder / "MemctlTool"))


SUBJECTS = (MemctlCommand, MemctlMcp, ReferenceMcp, MemctlTool, SdkFiles)


def race(kind: type[Subject], folder: Path, writer: int, start: float) -> list[str]:
    """The lines whose addition was acknowledged."""
    (subject := kind(folder)).read("note-0")
    time.sleep(max(start - time.time(), 0))
    acknowledged = []
    for line in (f"w{writer}n{number}x" for number in range(EACH)):
        try:
            subject.add("note-0", line)
        except Exception:  # a refusal is honest, whatever its class
            continue
        acknowledged.append(line)
    return acknowledged


CALLS: dict[str, Callable[[Subject, int], object]] = {
    "cold read": lambda subject, _: subject.cold_read("note-1"),
    "warm read": lambda subject, _: subject.read("note-1"),
    "warm write": lambda subject, number: subject.add("note-2", f"line {number}"),
}


def time_calls(subjects: list[Subject], rounds: int) -> dict[tuple[Subject, str], float]:
    """The median milliseconds of each call to each subject. The first round warms up."""
    samples: dict[tuple[Subject, str], list[float]] = {}
    for number in range(rounds + 1):
        for subject in subjects:
            for name, call in CALLS.items():
                start = time.perf_counter()
                call(subject, number)
                samples.setdefault((subject, name), []).append(time.perf_counter() - start)
    return {key: 1000 * statistics.median(found[1:]) for key, found in samples.items()}


def lost_in_race(subject: Subject, folder: Path) -> str:
    """Let several writers race, and say how many acknowledged lines are missing afterwards."""
    with ProcessPoolExecutor(WRITERS, get_context("spawn")) as pool:
        start = time.time() + 15  # all have started by then
        jobs = [pool.submit(race, type(subject), folder, n, start) for n in range(WRITERS)]
        lines = [line for job in jobs for line in job.result()]
    try:
        kept = subject.read("note-0")
    except OSError:
        kept = ""  # the race has corrupted the store
    lost = f"{sum(line not in kept for line in lines)} of {len(lines)}"
    if not kept:
        lost += "; the store is unreadable"
    return lost


def compare(folder: Path, size: int, rounds: int) -> None:
    folder.mkdir()
    subjects: list[Subject] = [kind(folder) for kind in SUBJECTS]
    for subject in subjects:
        subject.fill({f"note-{n}": note(random.Random(n)) for n in range(size)})
    medians = time_calls(subjects, rounds)
    headings = "".join(f"{name:>12}" for name in CALLS)
    print(f"{f'ms @ {size}':<16}{headings}  lost of acknowledged")
    for subject in subjects:
        times = "".join(f"{medians[subject, name]:>12.1f}" for name in CALLS)
        print(f"{type(subject).__name__:<16}{times}  {lost_in_race(subject, folder)}")
