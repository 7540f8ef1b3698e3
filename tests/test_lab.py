"""scripts/lab.py, with a stand-in for Bob."""

import json
import os
import subprocess
import sys

from conftest import REPOSITORY


def test_the_lab_drives_a_bob_program_judges_the_result_and_hides_the_key(project, tmp_path):
    """This stand-in only records its call, so the lab must report failure."""
    (stand_in := tmp_path / "bob").write_text(
        f'#!/bin/sh\necho "$BOB_API_KEY $* $(cat)" | tee -a {tmp_path}/calls'
    )
    stand_in.chmod(0o755)
    env = os.environ | {
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "BOB_API_KEY": "k3y-k3y",
    }
    command = [sys.executable, REPOSITORY / "scripts/lab.py", "--bob", "--results", project]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    report = next(project.glob("validated-*.json")).read_text()
    assert done.returncode == 1
    assert json.loads(report)["mode"] == "bob"
    assert "k3y" not in done.stdout + done.stderr + report
    calls = (tmp_path / "calls").read_text().splitlines()
    assert len(calls) == 3
    assert calls[0].startswith("k3y-k3y run --workspace /")
    assert "--max-cost 0.30 --max-turns 12" in calls[0]
    assert calls[0].endswith("Europe/Berlin.")
