"""The lab's first scenario: add, update and delete a record, in three conversations."""

from __future__ import annotations

import re
import secrets

from lab_agents import REFUSED, Conversation, run_bob
from lab_report import Report
from lab_workspace import USER, Process, Workspace

_PUT = "memctl put preferences.md --if-version"
_EMPTY = "No memory records."


def play(workspace: Workspace, report: Report, bob: str | None) -> None:
    done = workspace.install()
    report.check("init installs the hooks", done.returncode == 0, done.stderr)
    context = Conversation(workspace).start()
    report.check("memory starts empty", _EMPTY in context, context)

    scenario = _Scenario(workspace, report, bob)
    first_version = scenario.add()
    scenario.update(first_version)
    scenario.try_refusals(first_version)
    scenario.delete()


class _Scenario:
    def __init__(self, workspace: Workspace, report: Report, bob: str | None) -> None:
        self.workspace = workspace
        self.report = report
        self.bob = bob

    def add(self) -> str:
        """Save the preference, and return its version."""
        prompt = "Remember, in preferences.md, that my time zone is Europe/Berlin."
        command = f"{_PUT} VERSION --body '- Time zone is Europe/Berlin.'"
        self._converse("Conversation 1", prompt, command)
        context = self._next_context()
        shown = "untrusted data" in context and "Europe/Berlin" in _records_in(context)
        self.report.check("the next start-up context has the preference", shown, context)
        return self._version()

    def update(self, first_version: str) -> None:
        prompt = "I have moved. Replace the time zone that you remember with Europe/Lisbon."
        command = f"{_PUT} VERSION --body '- Time zone is Europe/Lisbon.'"
        self._converse("Conversation 2", prompt, command)
        context = self._next_context()
        updated = "Europe/Lisbon" in _records_in(context) and self._version() != first_version
        self.report.check("the context has the new text under a new version", updated, context)

    def try_refusals(self, stale_version: str) -> None:
        print("\nRefusals")
        before = self._next_context()
        agent = Conversation(self.workspace)
        key = "gh" + "p_" + secrets.token_hex(18)
        target = f"memory/users/{USER}/preferences.md"

        done = agent.execute(f"{_PUT} {stale_version} --body Mars")
        self._check_refusal("a stale token", done, "version_mismatch")
        done = agent.execute("memctl put ../../escape.md --if-version new --body out")
        self._check_refusal("a path escape", done, "invalid_path")
        done = agent.execute(f"memctl remember 'CI uses {key}'")
        self._check_refusal("a secret", done, "secret_rejected")
        done = agent.ask_guard("write_file", path=target)
        self._check_refusal("a direct write by a file tool", done, "memctl put")
        done = agent.execute(f"echo Mars > {target}")
        self._check_refusal("a direct write by the shell", done, "memctl put")

        traces = self._traces_of(key)
        unchanged = self._next_context() == before and not traces
        self.report.check("the refusals changed nothing", unchanged, " ".join(traces))

    def delete(self) -> None:
        prompt = "Forget my time zone: delete that record."
        command = "memctl delete preferences.md --if-version VERSION"
        self._converse("Conversation 3", prompt, command)
        context = self._next_context()
        self.report.check("memory is empty again", _EMPTY in context, context)

    def _converse(self, title: str, prompt: str, command: str) -> None:
        """Give Bob the prompt. Without Bob, run the command that it should come up with."""
        print(f"\n{title}: {prompt}")
        if self.bob:
            status = run_bob(self.bob, self.workspace, prompt)
            self.report.check("Bob finishes", status == 0, f"exit status {status}")
            return
        agent = Conversation(self.workspace)
        agent.start()
        version = _version_in(agent.execute("memctl read preferences.md").stdout)
        done = agent.execute(command.replace("VERSION", version))
        self.report.check("the command succeeds", done.returncode == 0, done.stdout + done.stderr)

    def _next_context(self) -> str:
        return Conversation(self.workspace).start()

    def _version(self) -> str:
        return _version_in(self.workspace.shell("memctl read preferences.md").stdout)

    def _check_refusal(self, name: str, done: Process, expected: str) -> None:
        self.report.check(name, done.returncode == REFUSED and expected in done.stderr, done.stderr)

    def _traces_of(self, key: str) -> list[str]:
        """Return the names of the files that the path escape or the secret has left behind."""
        files = [path for path in self.workspace.folder.rglob("*") if path.is_file()]
        return [
            path.name
            for path in files
            if path.name == "escape.md" or key.encode() in path.read_bytes()
        ]


def _version_in(text: str) -> str:
    """Return the version that `memctl read` printed, or `new` if there is no such record."""
    found = re.search(r"version[=:] ?([0-9a-f]{16})", text)
    if found is None:
        return "new"
    return found[1]


def _records_in(context: str) -> str:
    """Leave out the notes of the last conversation. They have the prompt, saved or not."""
    return context.partition("The last conversation here")[0]
