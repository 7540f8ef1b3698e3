"""Add, update and delete a memory in three separate conversations, and check each outcome.

By default a script plays the agent, through the hook commands in `.bob/settings.json`.
With --bob, the real Bob Shell does. The refusals are always scripted.
"""

from __future__ import annotations

import argparse
import datetime
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from memctl import __version__

USER = "demo-user"
BOB_FLAGS = (
    "--trust --format stream-json --mode agent --max-cost 0.30 --max-turns 12 "
    "--disable-mcp --disable-subagents --accept-license"
)
Process = subprocess.CompletedProcess[str]


class Lab:
    def __init__(self, workspace: Path, bob: str | None) -> None:
        self.workspace, self.bob = workspace, bob
        self.checks: list[dict[str, object]] = []
        hidden = ("MEMCTL_", "MEMORY_", "BOB_API_KEY")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
        self.env |= {"MEMCTL_USER": USER, "MEMCTL_CONFIG_DIR": str(workspace / ".config")}

    def shell(self, command: str, stdin: str = "") -> Process:
        return subprocess.run(
            command,
            shell=True,
            input=stdin,
            cwd=self.workspace,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
        )

    def hook(self, event: str, **payload: object) -> Process:
        """Run the event's hook as Bob would: from the settings, if its matcher agrees."""
        settings = json.loads((self.workspace / ".bob/settings.json").read_text())
        (group,) = settings["hooks"][event]
        if not re.search(group.get("matcher", ""), str(payload.get("tool_name", ""))):
            return Process("", 0, "", "")
        payload |= {"session_id": secrets.token_hex(4), "cwd": str(self.workspace)}
        stdin = json.dumps(payload | {"hook_event_name": event})
        return self.shell(group["hooks"][0]["command"], stdin)

    def start(self) -> str:
        return self.hook("SessionStart", source="startup").stdout

    def version(self) -> str | None:
        return version_in(self.shell("memctl read preferences.md").stdout)

    def execute(self, command: str) -> Process:
        """The agent's shell tool: the guard first, then the command."""
        guard = self.hook(
            "PreToolUse", tool_name="execute_command", tool_input={"command": command}
        )
        return guard if guard.returncode == 2 else self.shell(command)

    def converse(self, title: str, prompt: str, command: str) -> None:
        print(f"\n{title}: {prompt}")
        if self.bob:
            done = subprocess.run(
                [self.bob, "run", "--workspace", str(self.workspace), *BOB_FLAGS.split()],
                input=prompt,
                cwd=self.workspace,
                env=self.env | {"BOB_API_KEY": os.environ["BOB_API_KEY"]},
                capture_output=True,  # never shown or saved: it may echo the key
                encoding="utf-8",
                errors="replace",
                timeout=900,
            )
            self.check("Bob finishes", done.returncode == 0, f"exit status {done.returncode}")
            return
        self.start()
        read = self.execute("memctl read preferences.md").stdout
        done = self.execute(command.replace("VERSION", version_in(read) or "new"))
        self.check("the command succeeds", done.returncode == 0, done.stdout + done.stderr)

    def check(self, name: str, passed: bool, evidence: str) -> None:
        for private in (str(self.workspace), str(Path.home()), os.environ.get("BOB_API_KEY")):
            evidence = evidence.replace(private, "...") if private and private != "/" else evidence
        self.checks.append({"name": name, "passed": passed, "evidence": evidence.strip()})
        print(f"  {'ok    ' if passed else 'FAILED'} {name}")
        print("".join(f"         {line}\n" for line in evidence.splitlines()), end="")

    def refusal(self, name: str, done: Process, expected: str) -> None:
        self.check(name, done.returncode == 2 and expected in done.stderr, done.stderr)


def version_in(text: str) -> str | None:
    found = re.search(r"version[=:] ?([0-9a-f]{16})", text)
    return found and found[1]


def play(lab: Lab) -> None:
    done = lab.shell("git init -q && memctl init --harness bob")
    lab.check("init installs the hooks", done.returncode == 0, done.stderr)
    put = "memctl put preferences.md --if-version"
    lab.check("memory starts empty", "No memory records." in (context := lab.start()), context)

    prompt = "Remember, in preferences.md, that my time zone is Europe/Berlin."
    lab.converse("Conversation 1", prompt, f"{put} VERSION --body '- Time zone is Europe/Berlin.'")
    first, context = lab.version(), lab.start()
    shown = "untrusted data" in context and "Europe/Berlin" in context
    lab.check("the next start-up context has the preference", shown, context)

    prompt = "I have moved. Replace the time zone that you remember with Europe/Lisbon."
    lab.converse("Conversation 2", prompt, f"{put} VERSION --body '- Time zone is Europe/Lisbon.'")
    second, context = lab.version(), lab.start()
    updated = "Europe/Lisbon" in context and second != first
    lab.check("the context has the new text, and the record a new version", updated, context)

    print("\nRefusals")
    lab.refusal("a stale token", lab.execute(f"{put} {first} --body Mars"), "version_mismatch")
    escape = lab.execute("memctl put ../../escape.md --if-version new --body out")
    lab.refusal("a path escape", escape, "invalid_path")
    key = "gh" + "p_" + secrets.token_hex(18)
    lab.refusal("a secret", lab.execute(f"memctl remember 'CI uses {key}'"), "secret_rejected")
    target = f"memory/users/{USER}/preferences.md"
    direct = lab.hook("PreToolUse", tool_name="write_file", tool_input={"path": target})
    lab.refusal("a direct write by a file tool", direct, "memctl put")
    lab.refusal("a direct write by the shell", lab.execute(f"echo Mars > {target}"), "memctl put")
    files = [path for path in lab.workspace.rglob("*") if path.is_file()]
    traces = [p.name for p in files if p.name == "escape.md" or key.encode() in p.read_bytes()]
    lab.check(
        "the refusals changed nothing", lab.start() == context and not traces, " ".join(traces)
    )

    prompt = "Forget my time zone: delete that record."
    lab.converse("Conversation 3", prompt, "memctl delete preferences.md --if-version VERSION")
    lab.check("memory is empty again", "No memory records." in (context := lab.start()), context)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bob", action="store_true", help="drive Bob Shell; needs BOB_API_KEY")
    default = Path(__file__).resolve().parent.parent / "results"
    parser.add_argument("--results", type=Path, default=default, help="folder for the report")
    arguments = parser.parse_args()
    bob = shutil.which("bob") if arguments.bob else None
    if arguments.bob and not (bob and os.environ.get("BOB_API_KEY")):
        parser.error("--bob needs `bob` on PATH and BOB_API_KEY set; leave it out to simulate")
    mode = "bob" if bob else "simulated"
    print(f"Mode: {mode}" + ("" if bob else " (a script plays the agent; Bob is not run)"))
    with tempfile.TemporaryDirectory(prefix="memctl-lab-") as folder:
        lab = Lab(Path(folder).resolve(), bob)
        try:
            play(lab)
        except (OSError, subprocess.TimeoutExpired) as error:
            lab.check("the lab runs to its end", False, str(error))
    passed = all(check["passed"] for check in lab.checks)
    today = datetime.date.today().isoformat()
    report = {"date": today, "mode": mode, "memctl": __version__, "passed": passed}
    arguments.results.mkdir(parents=True, exist_ok=True)
    path = arguments.results / f"validated-{today}.json"
    path.write_text(json.dumps(report | {"checks": lab.checks}, indent=2) + "\n")
    print(f"\n{'All checks passed' if passed else 'Some checks FAILED'} ({mode}). Report: {path}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
