"""Record tests/fixtures/transcripts with the real agent CLIs, as agent_clis.py runs them.

Each holds one conversation of two turns with a mock model, in a project that has memctl's hooks.
The vendors' prompts and tool schemas, and the paths of the machine, are taken out.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path
from urllib.parse import quote

from agent_drivers import DRIVERS, Driver
from agent_runs import USER, Agent, Project, run_isolated

FIXTURES = Path(__file__).parent.parent / "tests/fixtures/transcripts"
OPENING = "Which port does the billing service use? Put it beside @src/invoice.py please."
CORRECTION = "No, never hard-code the port. Always read it from BILLING_PORT."
VENDORS_ROWS = {
    *("prompt_snapshot", "skill_listing", "agent_listing_delta", "deferred_tools_delta"),
    *("api-request", "api-request-shape", "api-request-blob", "system.message", "world_state"),
    *("environment", "session_context", "remote_session_change", "silent_turn_reminder"),
    *("session.usage_record", "session.shutdown", "token_usage_record", "turn_context"),
}
VENDORS_KEYS = ("base_instructions", "description", "rendered", "hookInfos", "thread_settings")
REMOVED = "[removed]"
LONG = 350  # characters; a longer text is the vendor's, unless it has memctl's words or the user's
MEMCTL_TEXT = re.compile(r"untrusted data|billing service use|BILLING_PORT|src/ports\.py")


def converse(driver: Driver, project: Project) -> None:
    agent = Agent(driver, project, project.top)
    calls = [
        driver.create(project.top / "src/port.py"),
        driver.shell("python3 invoice.py --check"),
        driver.shell("python3 src/invoice.py --check"),
        driver.shell(f"cat memory/users/{USER}/ports.md"),  # the guard refuses this
        *driver.subagent("Look around."),
    ]
    agent.converse(calls, prompt=OPENING, options=driver.unasked)
    unallowed = driver.shell("touch /unallowed")
    agent.converse([unallowed], prompt=CORRECTION, options=driver.resuming)


def record(arguments: argparse.Namespace, modules: Path, folder: Path) -> int:
    for name in arguments.only or DRIVERS:
        home = folder / name / "home"
        project = Project(folder / name, [name], "--digest")
        driver = DRIVERS[name](modules, home, USER)
        converse(driver, project)
        # Codex keeps its subagent's transcript beside the first one, under a later name.
        for suffix, path in zip(
            ("", "-subagent"), sorted(home.glob(driver.transcripts)), strict=False
        ):
            lines = map(_cleaned, path.read_text().splitlines())
            text = _without_paths("\n".join(filter(None, lines)), project, home)
            FIXTURES.mkdir(exist_ok=True)
            (FIXTURES / f"{name}{suffix}.jsonl").write_text(text + "\n")
    return 0


def _cleaned(line: str) -> str:
    """Return a row without the vendor's own prose, or nothing if it has little else."""
    row = json.loads(line)
    kinds = {row.get("type"), row.get("attachment", {}).get("type")}
    if kinds & VENDORS_ROWS:
        return ""
    return json.dumps(_shortened(row), ensure_ascii=False, separators=(",", ":"))


def _shortened(value: object, key: str = "") -> object:
    if key in VENDORS_KEYS:
        return REMOVED
    if isinstance(value, dict):
        return {name: _shortened(entry, name) for name, entry in value.items()}
    if isinstance(value, list):
        return [_shortened(entry) for entry in value]
    if not isinstance(value, str) or len(value) < LONG or MEMCTL_TEXT.search(value):
        return value
    if tag := re.match(r"<(\w+)>", value):
        return f"{tag[0]}{REMOVED}</{tag[1]}>"
    return REMOVED


def _without_paths(text: str, project: Project, home: Path) -> str:
    places = {project.top: "/project", home: "/home/user", project.folder.parent: "/elsewhere"}
    places[Path(sys.prefix)] = "/python"
    for path, name in places.items():
        text = text.replace(str(path), name).replace(quote(str(path)), name)
        text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", str(path)), name.replace("/", "-"))
    return text


if __name__ == "__main__":
    sys.exit(run_isolated(record, argparse.ArgumentParser(description=__doc__)))
