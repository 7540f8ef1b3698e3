"""Play conversations through the real hooks in a temporary workspace, and check each outcome.

The scenario `records` adds, updates and deletes a memory. The scenario `loop` shows a correction
that is learnt without being saved, recalled on a file, and undone.

By default a script plays the agent, through the hook commands in `.bob/settings.json`.
With --bob, the real Bob Shell holds the three conversations of `records`. The refusals and the
loop are always scripted.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import lab_loop
import lab_records
from lab_report import Report
from lab_workspace import Workspace

SCENARIOS = ("records", "loop")


def main() -> int:
    arguments = read_arguments()
    if arguments.bob:
        mode, bob = "bob", shutil.which("bob")
        print("Mode: bob")
    else:
        mode, bob = "simulated", None
        print("Mode: simulated (a script plays the agent; Bob is not run)")

    report = Report()
    for scenario in arguments.scenario or SCENARIOS:
        play(scenario, report, bob)

    path = report.save(arguments.results, mode)
    if not report.passed:
        print(f"\nSome checks FAILED ({mode}). Report: {path}")
        return 1
    print(f"\nAll checks passed ({mode}). Report: {path}")
    return 0


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bob", action="store_true", help="drive Bob Shell; needs BOB_API_KEY")
    default = Path(__file__).resolve().parent.parent / "results"
    parser.add_argument("--results", type=Path, default=default, help="folder for the report")
    parser.add_argument(
        "--scenario", action="append", choices=SCENARIOS, help="play only this one; default: both"
    )
    arguments = parser.parse_args()
    if arguments.bob and not (shutil.which("bob") and os.environ.get("BOB_API_KEY")):
        parser.error("--bob needs `bob` on PATH and BOB_API_KEY set; leave it out to simulate")
    return arguments


def play(scenario: str, report: Report, bob: str | None) -> None:
    """Play one scenario in a workspace of its own, and remove that afterwards."""
    with tempfile.TemporaryDirectory(prefix="memctl-lab-") as folder:
        workspace = Workspace(Path(folder).resolve())
        report.hide(str(workspace.project), str(workspace.folder))
        try:
            if scenario == "records":
                lab_records.play(workspace, report, bob)
            else:
                lab_loop.play(workspace, report)
        except (OSError, subprocess.TimeoutExpired) as error:
            report.check("the lab runs to its end", False, str(error))


if __name__ == "__main__":
    sys.exit(main())
