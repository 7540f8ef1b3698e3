"""A wired project, and an agent CLI that converses in it with a mock model and no network."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from agent_drivers import DRIVERS, Driver
from mock_model import Call, MockModel, Step

from memctl import Store

USER = "demo-user"
PROMPT = "Which port does the billing service use?"
MCP_TRIES = 30
Result = tuple[str, bool]  # what was checked, and whether it held


class Project:
    """A committed project that `init` has wired, with a subfolder and a linked worktree."""

    def __init__(self, folder: Path, harnesses: Sequence[str], *flags: str) -> None:
        self.folder = folder
        self.top = folder / "a project"
        self.worktree = folder / "a worktree"
        (self.top / "src").mkdir(parents=True)
        (self.top / "src/invoice.py").write_text("TOTAL = 0\n")
        self._run("git", "init")
        tools = [f"--harness={name}" for name in harnesses]
        self.memctl("init", *tools, *flags)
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

    def _run(self, *command: str) -> str:
        env = os.environ | {"MEMCTL_USER": USER}
        return subprocess.check_output(
            command, cwd=self.top, env=env, text=True, stderr=subprocess.PIPE
        )

    def memctl(self, *arguments: str) -> str:
        """Run a command as the user would, and return what it prints."""
        return self._run(sys.executable, "-m", "memctl", *arguments)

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
        self.printed = ""  # on stdout, in the last conversation

    def converse(
        self,
        calls: Sequence[Step],
        with_mcp: bool = False,
        prompt: str = PROMPT,
        options: Sequence[str] = (),
    ) -> list[str]:
        """Hold one conversation. Return the requests that reached the model."""
        model = MockModel(calls)
        if with_mcp:
            model.calls.insert(0, self._wait_for_server(model))
        self.driver.prepare(model.url, self.project.top, self.folder)
        done = subprocess.run(
            self.driver.command(prompt, options),
            cwd=self.folder,
            env=self.driver.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=180,
        )
        model.shutdown()
        if done.returncode or not model.requests:
            sys.exit(f"{self.driver.name} failed:\n{done.stderr.decode()[-2000:]}")
        self.printed = done.stdout.decode()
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


def run_isolated(
    work: Callable[[argparse.Namespace, Path, Path], int], parser: argparse.ArgumentParser
) -> int:
    """Install the CLIs, and start the script again in a network namespace, where it does `work`.

    `work` gets the arguments, the CLIs' `node_modules`, and a throw-away folder.
    """
    parser.add_argument("--clis", type=Path, help="a folder to install them in, and to reuse")
    parser.add_argument("--only", action="append", choices=DRIVERS, help="run just this one")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="memctl-clis-") as folder:
        clis = (arguments.clis or Path(folder)).resolve()
        if arguments.isolated:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            os.environ["HOME"] = folder
            return work(arguments, clis / "node_modules", Path(folder).resolve())
        clis.mkdir(parents=True, exist_ok=True)
        packages = [driver.package for driver in DRIVERS.values()]
        install = ["npm", "install", "--ignore-scripts", "--prefix", str(clis), *packages]
        subprocess.run(install, check=True)
        command = ["unshare", "--net"]
        if os.getuid():
            command.append("--map-root-user")
        command += [sys.executable, *sys.argv, "--isolated", "--clis", str(clis)]
        return subprocess.run(command, env={"PATH": os.environ["PATH"]}).returncode
