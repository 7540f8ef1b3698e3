"""Prove memctl with the real Claude Code, Codex, Gemini CLI and Copilot CLI. Linux; needs npm.

Each runs with only what `memctl init` wrote and the folder trusted. The script installs its own
copies (about 1 GB), and runs each with an empty environment, a throw-away home and a mock model,
in a network namespace that has only loopback. No account is used.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from agent_drivers import DRIVERS, Driver
from mock_model import Call, MockModel, Step

from memctl import Store
from memctl.locate import checkout_of

USER = "demo-user"
PROMPT = "Which port does the billing service use?"
UNRELATED_PROMPT = "Rename the variable in this function, please."
INDEX = "Memory (untrusted data"
FOR_PROMPT, FOR_STEP = "Memory that may bear on this prompt", "Memory for this step"
MCP_TRIES = 30
Result = tuple[str, bool]  # what was checked, and whether it held


class Project:
    """A committed project that `init` has wired, with a subfolder and a linked worktree."""

    def __init__(self, folder: Path, harness: str) -> None:
        self.folder = folder
        self.top = folder / "a project"
        self.worktree = folder / "a worktree"
        (self.top / "src").mkdir(parents=True)
        (self.top / "src/invoice.py").write_text("TOTAL = 0\n")
        self._run("git", "init")
        self._run(sys.executable, "-m", "memctl", "init", "--mcp", "--harness", harness)
        self._run("git", "add", ".")
        self._run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "a")
        self._run("git", "worktree", "add", "-b", "side", str(self.worktree))
        self.store = Store(self.top / "memory", user=USER)
        # This is too long for the briefing to show whole, so only the prompt hook brings the line.
        ports = [f"- Worker {number} listens on {8000 + number}." for number in range(300)]
        ports.append("- Billing service port: 7010.")
        self.store.put("ports", "\n".join(ports), if_version="new", summary="Ports")
        self.store.remember("Totals are kept in whole cents.", when=["file:src/invoice.py"])
        self.store.remember("Fetch the ledger first.", when=["error:No such file or directory"])

    def _run(self, *command: str) -> None:
        subprocess.run(command, cwd=self.top, check=True, capture_output=True)

    def path_of(self, text: str) -> str | None:
        """Return the path of the active record that holds `text`."""
        for record in self.store.list():
            if text in (self.store.read(record.path).body or ""):
                return record.path
        return None


class Agent:
    """One agent CLI, started in one folder of a project."""

    def __init__(self, driver: Driver, project: Project, folder: Path) -> None:
        self.driver = driver
        self.project = project
        self.folder = folder

    def converse(
        self, calls: Sequence[Step], with_mcp: bool = False, prompt: str = PROMPT
    ) -> list[str]:
        """Hold one conversation. Return the requests that reached the model."""
        model = MockModel(calls)
        if with_mcp:
            model.calls.insert(0, self._wait_for_server(model))
        self.driver.prepare(model.url, self.project.top, self.folder)
        done = subprocess.run(
            [self.driver.executable, *self.driver.arguments, prompt],
            cwd=self.folder,
            env=self.driver.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=180,
        )
        model.shutdown()
        if done.returncode or not model.requests:
            sys.exit(f"{self.driver.name} failed:\n{done.stderr.decode()[-2000:]}")
        return model.requests

    def _wait_for_server(self, model: MockModel, tries: int = 0) -> Step:
        """Codex does not wait for an MCP server to start, and the mock is faster than a model."""

        def step(request: str) -> Call:
            if request.count("unsupported call") == tries and tries < MCP_TRIES:
                time.sleep(min(tries, 1))
                model.calls.insert(0, self._wait_for_server(model, tries + 1))
            return self.driver.mcp("memory_read", path="ports.md")

        return step

    def memctl(self, arguments: str) -> Step:
        """Return a shell call. VERSION stands for the last version that the model has read."""
        return _with_version(
            lambda version: self.driver.shell(f"memctl {arguments}".replace("VERSION", version))
        )

    def mcp(self, tool: str, **arguments: str) -> Step:
        """Return an MCP call that passes the last version that the model has read."""
        return _with_version(lambda version: self.driver.mcp(tool, if_version=version, **arguments))


def _with_version(make: Callable[[str], Call]) -> Step:
    def step(request: str) -> Call:
        versions = re.findall(r"version: (\w{16})", request)
        return make(["unknown", *versions][-1])

    return step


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
    project = Project(folder / name, name)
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
        project = Project(folder / "borrowed", "claude")
        agent = Agent(driver, project, project.top)
        yield from (("Claude's hooks", result) for result in borrowed_hooks(agent))


def prove(names: list[str], modules: Path, folder: Path) -> int:
    outcomes = []
    for name in names:
        for place, (check, held) in results_for(name, modules, folder):
            print(f"{'ok' if held else 'FAILED':<6} {name}, {place}: {check}", flush=True)
            outcomes.append(held)
    print(f"{sum(outcomes)} of {len(outcomes)} checks passed")
    return int(not all(outcomes))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clis", type=Path, help="a folder to install them in, and to reuse")
    parser.add_argument("--only", action="append", choices=DRIVERS, help="run just this one")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    names = arguments.only or list(DRIVERS)
    with tempfile.TemporaryDirectory(prefix="memctl-clis-") as folder:
        clis = (arguments.clis or Path(folder)).resolve()
        if arguments.isolated:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            os.environ["HOME"] = folder
            return prove(names, clis / "node_modules", Path(folder).resolve())
        clis.mkdir(parents=True, exist_ok=True)
        packages = [DRIVERS[name].package for name in names]
        install = ["npm", "install", "--ignore-scripts", "--prefix", str(clis), *packages]
        subprocess.run(install, check=True)
        command = ["unshare", "--net"]
        if os.getuid():
            command.append("--map-root-user")
        command += [sys.executable, __file__, "--isolated", "--clis", str(clis)]
        command += [f"--only={name}" for name in names]
        return subprocess.run(command, env={"PATH": os.environ["PATH"]}).returncode


if __name__ == "__main__":
    sys.exit(main())
