"""Time the server's answer for each view of `memctl ui`, also just after an agent's write."""

from __future__ import annotations

import argparse
import http.cookiejar
import os
import random
import statistics
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

import bench
from screenshots import served
from timing import PYTHON, Case, note, run

from memctl import Store

TARGET_MS = 150
_WORDS = "+".join(note(random.Random(-1)).split()[1:5])
VIEWS = {
    "Home": "",
    "Inbox": "inbox",
    "Memories": "memories",
    "Memories, last page": "memories?page=99999",
    "Memories, a search": f"memories?q={_WORDS}",
    "Memories, stale ones": "memories?stale=yes",
    "A record": "record?place=own&path=topics/note-1.md",
    "Its editor": "record/edit?place=own&path=topics/note-1.md",
    "What the agent sees": "agent",
    "The same, for a prompt": f"agent?prompt={_WORDS}",
    "Conversations": "conversations",
    "A conversation": "conversations/one?id=bench",
    "Spaces": "spaces",
    "Labels": "labels",
    "Activity": "activity",
}


def fill(project: Path, size: int) -> Store:
    """Besides the records there are a space, twenty drafts and a conversation's write."""
    bench.fill(project, size)
    os.chdir(project)
    store = Store(run="bench")
    store.space_create("team", review=True)
    for number in range(20):
        Store(space="team").remember(note(random.Random(-number)))
    store.append("topics/note-1", "- See [[topics/note-2]].", labels={"area": "bench"})
    return store


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def measure(store: Store, link: str, rounds: int) -> dict[tuple[str, bool], float]:
    """Return the median for each view, without and with a write just before it."""
    cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
    home = client.open(link).url
    python = Case(PYTHON, lambda: [sys.executable, "-c", "pass"])
    samples: dict[tuple[str, bool], list[float]] = {(PYTHON, False): []}
    for number in range(rounds + 1):  # the first warms up
        for name, view in VIEWS.items():
            samples[PYTHON, False].append(run(python).seconds * 1000)
            store.append("topics/note-3", f"- Line {number} for {name}.")
            for is_after_write in (True, False):
                took = milliseconds(lambda: client.open(home + view).read())  # noqa: B023
                samples.setdefault((name, is_after_write), []).append(took)
    return {key: statistics.median(found[1:]) for key, found in samples.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="the number of records")
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()
    for name in list(os.environ):
        if name.startswith(("MEMCTL_", "MEMORY_", "XDG_")):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, MEMCTL_USER="bench")
        store = fill(Path(folder, "project"), arguments.size)
        with served() as link:
            medians = measure(store, link, arguments.rounds)
    python = medians.pop((PYTHON, False))
    print(f"{PYTHON}: {python:.1f} ms\n{'view':<26}{'ms':>6}{'python':>8}{'after a write':>15}")
    for name in VIEWS:
        usual, after_write = medians[name, False], medians[name, True]
        line = f"{name:<26}{usual:>6.0f}{usual / python:>8.1f}{after_write:>15.0f}"
        if max(usual, after_write) > TARGET_MS:
            line += f"  over {TARGET_MS} ms: MISSED"
        print(line)
    return int(max(medians.values()) > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
