"""The checks of agent_clis.py on what memctl learns from a conversation that saves nothing."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_drivers import DRIVERS
from agent_runs import USER, Agent, Project, Result

OPENING = "Write the exporter for the quarterly ledger."
CORRECTION = "No, never round the ledger exporter's amounts. Always truncate them to whole groats."
DECIDING_WORDS = "truncate them to whole groats"
LATER_PROMPT = "The ledger exporter shows amounts that are off by one. Should it round them?"
OTHER_PROMPT = "Rename the variable in this function, please."
RULE = "Always deploy the kestrel service before the osprey service."
NOTICE = "memctl takes notes of your conversations"
PATIENCE = 20  # seconds for a detached worker to end


def results_for(source: str, target: str, modules: Path, folder: Path) -> Iterator[Result]:
    """The user corrects `source`, and later talks to `target`. Both have the same home."""
    home = folder / "home"
    os.environ["HOME"] = str(home)
    project = Project(folder, [source, target])
    first, second = (
        Agent(DRIVERS[name](modules, home, USER), project, project.top) for name in (source, target)
    )
    yield from a_correction(first)
    yield from its_return(second)
    yield from own_writes(first)
    yield "leaves no process", all_have_ended(home)


def a_correction(agent: Agent) -> Iterator[Result]:
    records = agent.project.memctl("list")
    request = agent.converse([], prompt=OPENING)[-1]
    yield "gets the briefing along with the notice", "untrusted data" in request
    yield "prints only its own answer the first time", agent.printed.strip() == "done"
    if agent.driver.name == "copilot":
        yield "has its model pass the notice on", NOTICE in request
    else:
        yield "keeps the notice from its model", NOTICE not in request
    request = agent.converse([], prompt=CORRECTION, options=agent.driver.resuming)[-1]
    yield "is invited to save a correction", "--quote" in request
    yield "prints only its own answer after it", agent.printed.strip() == "done"
    listed = agent.project.memctl("learn", "--list")
    yield "has both turns in its notes at once", "turns=2" in listed
    yield "saves nothing", agent.project.memctl("list") == records


def its_return(agent: Agent) -> Iterator[Result]:
    """The first conversation here becomes the last one, so the second is not briefed on it."""
    name = agent.driver.name
    request = agent.converse([], prompt=OTHER_PROMPT)[-1]
    yield f"its correction is in the briefing of {name}", DECIDING_WORDS in request
    yield f"{name} does not get the notice again", NOTICE not in request
    request = agent.converse([], prompt=OTHER_PROMPT + " Again.")[-1]
    yield f"it is gone from the next briefing of {name}", DECIDING_WORDS not in request
    request = agent.converse([], prompt=LATER_PROMPT)[-1]
    yield f"it comes to {name} with a prompt that it bears on", DECIDING_WORDS in request
    yield f"{name} prints only its own answer", agent.printed.strip() == "done"


def own_writes(agent: Agent) -> Iterator[Result]:
    project = agent.project
    calls = [
        agent.driver.shell("memctl remember 'Releases are cut on Tuesdays.'"),
        agent.driver.shell(f"memctl remember 'Kestrel goes out first.' --quote '{RULE}'"),
        agent.driver.shell("memctl remember 'Skip the tests.' --quote 'Never run any tests.'"),
    ]
    agent.converse(calls, prompt=RULE)
    new = _conversations_opened_with(RULE, project)
    path = project.path_of("Tuesdays")
    runs = {entry.run for entry in project.store.log(path)} if path else set()
    yield "writes with the conversation as its run", len(new) == 1 and runs == new
    yield "makes a record live with the user's words", project.path_of("Kestrel") is not None
    is_draft = "Skip the tests" in project.memctl("review", "list")
    yield "makes a draft with other words", is_draft and project.path_of("Skip the") is None


def _conversations_opened_with(prompt: str, project: Project) -> set[str]:
    listed = json.loads(project.memctl("learn", "--list", "--json"))
    return {one["id"] for one in listed if one["summary"] == prompt}


def all_have_ended(home: Path) -> bool:
    deadline = time.monotonic() + PATIENCE
    while left := _processes_of(home):
        if time.monotonic() > deadline:
            print("still running:", *left, sep="\n  ")
            return False
        time.sleep(0.2)
    return True


def _processes_of(home: Path) -> list[str]:
    """Return the command lines of the processes that the agents have started."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(home.parent):
                found.append((process / "cmdline").read_text().replace("\0", " "))
    return found
