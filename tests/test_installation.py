"""A wheel and a git URL install into a new environment, and the lab passes there."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import INHERITED, REPOSITORY, git


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_outside_the_checkout_works(project, tmp_path, source, monkeypatch):
    copy = tmp_path / "source"
    shutil.copytree(REPOSITORY / "memctl", copy / "memctl", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, copy)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if source == "wheel":
        subprocess.run(
            [*pip, "wheel", "--no-deps", "-w", tmp_path, copy], check=True, env=INHERITED
        )
        target = next(tmp_path.glob("memctl_store-*.whl"))
    else:
        git("init", cwd=copy)
        git("add", ".", cwd=copy)
        git("commit", "-m", "x", cwd=copy)
        target = f"git+{copy.as_uri()}"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run(
        [*pip, "--python", python, "install", "--no-compile", target], check=True, env=INHERITED
    )
    shutil.rmtree(copy)
    monkeypatch.setenv("PATH", f"{python.parent}{os.pathsep}{os.defpath}")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # so that it compiles only once
    subprocess.run([python, "-m", "memctl", "init"], check=True)
    subprocess.run([python, REPOSITORY / "scripts/lab.py", "--results", project], check=True)
    report = json.loads(next(project.glob("validated-*.json")).read_text())
    assert (report["mode"], report["passed"]) == ("simulated", True)
    assert len(report["checks"]) == 32
    assert str(tmp_path) not in json.dumps(report)
