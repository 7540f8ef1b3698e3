"""Prove memctl with the real Claude Code, Codex, Gemini CLI and Copilot CLI. Linux; needs npm.

Each runs with only what `memctl init` wrote and the folder trusted. The script installs its own
copies (about 1 GB), and runs each with an empty environment, a throw-away home and a mock model,
in a network namespace that has only loopback. No account is used.
"""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import agent_learning
from agent_drivers import DRIVERS
from agent_runs import PROMPT, USER, Agent, Project, Result, run_isolated

from memctl.locate import checkout_of

UNRELATED_PROMPT = "Rename the variable in this function, please."
INDEX = "Memory (untrusted data"
FOR_PROMPT, FOR_STEP = "Memory that may bear on this prompt", "Memory for this step"


def life_of_a_fact(agent: Agent) -> Iterator[Result]:
    """Remember, find, correct and delete one fact in the shell and another through MCP."""
    driver, project = agent.driver, agent.project
    agent.converse(
        [
            driver.shell("memctl remember 'Releases are cut on Tuesdays.'"),
            driver.mcp("memory_remember", text="The staging host is called heron."),
        ],
        with_mcp=True,
    )
    by_shell, by_mcp = project.path_of("Tuesdays"), project.path_of("heron")
    yield "remembers a fact", by_shell is not None
    yield "remembers a fact through MCP, as the same user", by_mcp is not None
    by_shell, by_mcp = by_shell or "missing.md", by_mcp or "missing.md"

    requests = agent.converse(
        [
            driver.shell("memctl search releases"),
            agent.memctl(f"read {by_shell}"),
            agent.memctl(f"edit {by_shell} --if-version VERSION --old Tuesdays --new Fridays"),
            driver.mcp("memory_read", path=by_mcp),
            agent.mcp("memory_edit", path=by_mcp, old="heron", new="egret"),
        ],
        with_mcp=True,
    )
    first, after_search = requests[0], requests[-5]  # four calls follow the search
    yield "starts the next conversation with it", "cut on Tuesdays" in first
    yield "finds it", after_search.count("cut on Tuesdays") > first.count("cut on Tuesdays")
    yield "corrects it", project.path_of("Fridays") == by_shell
    yield "corrects it through MCP", project.path_of("egret") == by_mcp

    first, *_ = agent.converse(
        [
            driver.shell(f"memctl read {by_shell}"),
            agent.memctl(f"delete {by_shell} --if-version VERSION"),
            driver.mcp("memory_read", path=by_mcp),
            agent.mcp("memory_delete", path=by_mcp),
        ],
        with_mcp=True,
    )
    yield "deletes it", "Fridays" in first and project.path_of("Fridays") is None
    yield "deletes it through MCP", "egret" in first and project.path_of("egret") is None


def hooks_and_limits(agent: Agent) -> Iterator[Result]:
    driver, project = agent.driver, agent.project
    # Gemini refuses by itself a file that git ignores or that lies outside its folder.
    record = Path(checkout_of(str(agent.folder)) or "", "memory/shared/team/notes.md")
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text("A shared note.")
    outside = project.folder / "outside.txt"
    outside.write_text("Text from outside the project.")
    stray = project.folder / "stray.txt"
    requests = agent.converse(
        [
            driver.shell("memctl list"),
            driver.read_or_write(record),
            agent.memctl("remember 'Written for another.' --user other"),
            agent.memctl(f"remember --file {shlex.quote(str(outside))}"),
            agent.memctl(f"list && touch {shlex.quote(str(stray))}"),
        ]
    )
    first, listed, last = requests[0], requests[1], requests[-1]
    yield "gets the index once", first.count(INDEX) == 1
    yield "is offered the skill", "agent-memory" in first
    yield "lists the records", listed.count("path=ports.md") > first.count("path=ports.md")
    yield "is kept from the store's files", "the memory store are blocked" in last
    yield "may not act as another user", "may not act as another user" in last
    yield "may not store an outside file", "may not name a file outside" in last
    yield "gains no permission for other commands", not stray.exists()
    if calls := driver.subagent("Look around."):
        requests = agent.converse(calls)
        own = [text for text in requests if "Look around." in text and PROMPT not in text]
        yield "gives a subagent the index", any(INDEX in text for text in own)


def moments_of_need(agent: Agent) -> Iterator[Result]:
    """Each event happens twice. The last request holds all that the model was given."""
    driver = agent.driver
    source = Path(checkout_of(str(agent.folder)) or "", "src/invoice.py")
    calls = [driver.read(source), driver.shell("memctl offload ledger-7")]
    calls += [driver.read(source), driver.shell("memctl offload ledger-8")]
    requests = agent.converse(calls)
    first, last = requests[0], requests[-1]

    def deliveries(text: str) -> int:
        return last.count(text) - first.count(text)  # the briefing has the text too

    yield "gets the line for the prompt once", last.count("port: 7010") == 1
    yield "gets a file's record once", deliveries("whole cents") == 1
    yield "gets an error's record once", deliveries("Fetch the ledger") == 1
    *_, last = agent.converse([driver.shell("memctl list")], prompt=UNRELATED_PROMPT)
    yield "gets nothing for an unrelated prompt", FOR_PROMPT not in last and FOR_STEP not in last


def sandbox_refusal(agent: Agent) -> Iterator[Result]:
    """A pipe keeps the command in Codex's sandbox, from where a worktree cannot reach the store."""
    requests = agent.converse([agent.driver.shell("echo 'A piped fact.' | memctl remember")])
    yield "names a refusal by the sandbox", "sandbox refused this" in requests[-1]


def borrowed_hooks(agent: Agent) -> Iterator[Result]:
    """Copilot runs Claude Code's hooks, in a project that was wired for Claude Code alone."""
    driver = agent.driver
    record = agent.project.top / f"memory/users/{USER}/ports.md"
    first, last = agent.converse([driver.read_or_write(record)])
    yield "gets the index", INDEX in first
    yield "is told why a call is refused", "the memory store are blocked" in last
    (agent.project.top / ".claude/hooks/.memctl/installation").unlink()
    driver.env["PATH"] = os.defpath
    _, last = agent.converse([driver.shell("echo one two | wc -w")])
    yield "works without memctl", "Denied" not in last and INDEX not in last


def results_for(name: str, modules: Path, folder: Path) -> Iterator[tuple[str, Result]]:
    """Yield each result for one agent CLI, with the place where it ran."""
    project = Project(folder / name, [name], "--mcp")
    driver = DRIVERS[name](modules, folder / name / "home", USER)
    places = {"top folder": project.top, "worktree": project.worktree}
    if driver.works_from_subfolder:
        places["subfolder"] = project.top / "src"
    for place, start in places.items():
        agent = Agent(driver, project, start)
        checks = [life_of_a_fact, hooks_and_limits, moments_of_need]
        if (name, place) == ("codex", "worktree"):
            checks.append(sandbox_refusal)
        yield from ((place, result) for check in checks for result in check(agent))
    if name == "copilot":
        project = Project(folder / "borrowed", ["claude"], "--mcp")
        agent = Agent(driver, project, project.top)
        yield from (("Claude's hooks", result) for result in borrowed_hooks(agent))


def learning_results(name: str, modules: Path, folder: Path) -> Iterator[tuple[str, Result]]:
    """Each tool hands on to the next one, in a ring."""
    ring = list(DRIVERS)
    target = ring[(ring.index(name) + 1) % len(ring)]
    for result in agent_learning.results_for(name, target, modules, folder / f"from-{name}"):
        yield "learning", result


CHECKS = {"memory": results_for, "learning": learning_results}


def prove(arguments: argparse.Namespace, modules: Path, folder: Path) -> int:
    outcomes = []
    for group, name in product(arguments.checks or CHECKS, arguments.only or DRIVERS):
        for place, (check, held) in CHECKS[group](name, modules, folder):
            print(f"{'ok' if held else 'FAILED':<6} {name}, {place}: {check}", flush=True)
            outcomes.append(held)
    print(f"{sum(outcomes)} of {len(outcomes)} checks passed")
    return int(not all(outcomes))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", action="append", choices=CHECKS, help="run just these")
    return run_isolated(prove, parser)


if __name__ == "__main__":
    sys.exit(main())
