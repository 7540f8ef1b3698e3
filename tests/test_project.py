"""The repository as a whole: layers, packaging, the example store and the lab."""

import ast
import graphlib
import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import INHERITED, REPOSITORY, git, memctl

import memctl as package
from memctl.setup import wiring

# A module may import from its own package and from those before it.
LAYERS = """__version__ locate model harnesses guards storage core index history recall records
    tasks curation exchange checks api render hooks setup mcp anthropic cli __main__"""
SOURCES = {
    ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (REPOSITORY / "memctl").rglob("*.py")
    if "assets" not in path.parts
}


def imports(module):
    """Also those inside functions, and those for the type checker."""
    for node in ast.walk(ast.parse(SOURCES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_one_way():
    rank, graph = LAYERS.split().index, {}
    for module in SOURCES.keys() - {"memctl"}:
        own = module.split(".")[1]
        for name in imports(module):
            top, second, *_ = [*name.split("."), "__version__"]
            assert own == "cli" or top not in ("typer", "rich"), (module, name)
            assert top != "psycopg" or module.startswith("memctl.storage.postgres"), module
            assert top != "memctl" or rank(second) <= rank(own), (module, name)
            graph.setdefault(module, set()).add(
                name if name in SOURCES else name.rpartition(".")[0]
            )
    graphlib.TopologicalSorter(graph).prepare()  # raises on a cycle


def test_every_write_takes_the_one_path():
    def users(call):
        return {name for name, path in SOURCES.items() if call in path.read_text("utf-8")}

    assert users(".commit(") == {"memctl.core.write"}
    assert users("journal.run(") == {"memctl.storage.files.scope"}


@pytest.mark.parametrize(
    ("command", "absent"),
    [
        ("hook guard", {"typer", "yaml", "sqlite3", "memctl.api", "json"}),
        ("hook session-start", {"typer", "rich", "yaml"}),
        ("read a", {"rich", "yaml", "sqlite3", "socket"}),
        ("search x", {"rich", "yaml", "numpy", "socket"}),
        ("append a --body x", {"rich", "yaml", "sqlite3", "socket"}),
    ],
)
def test_a_command_loads_only_what_it_needs(store, command, absent):
    store.put("a", "x", if_version="new", labels={"k": "v"})
    err = memctl(*command.split(), stdin={"tool": "x"}, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    loaded = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "memctl" in loaded and not loaded & absent


def test_every_public_name_resolves():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__


def test_the_repositorys_own_bob_files_are_the_packaged_ones():
    bob = wiring.named("bob")
    for path, text in wiring.files(bob, wiring.InstallOptions()).items():
        assert (REPOSITORY / path).read_text("utf-8") == text, "run `memctl init`"
    hooks = json.loads((REPOSITORY / bob.settings).read_text())["hooks"]
    assert hooks == {
        event: [group] for event, group in wiring.hook_groups(bob, wiring.InstallOptions()).items()
    }


def test_the_example_store_works(project, monkeypatch):
    shutil.copytree(REPOSITORY / "memory", project / "memory")
    monkeypatch.delenv("MEMCTL_USER")
    listed = memctl("list")
    assert listed.err == "" and "- user=demo-user path=preferences.md" in listed.out
    assert memctl("doctor").status == 0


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
        git("init", cwd=copy), git("add", ".", cwd=copy), git("commit", "-m", "x", cwd=copy)
        target = f"git+{copy.as_uri()}"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run(
        [*pip, "--python", python, "install", "--no-compile", target], check=True, env=INHERITED
    )
    shutil.rmtree(copy)
    monkeypatch.setenv("PATH", f"{python.parent}{os.pathsep}{os.defpath}")
    subprocess.run([python, "-m", "memctl", "init"], check=True)
    subprocess.run([python, REPOSITORY / "scripts/lab.py", "--results", project], check=True)
    report = json.loads(next(project.glob("validated-*.json")).read_text())
    assert (report["mode"], report["passed"]) == ("simulated", True)
    assert len(report["checks"]) == 14 and str(tmp_path) not in json.dumps(report)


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
    assert done.returncode == 1 and json.loads(report)["mode"] == "bob"
    assert "k3y" not in done.stdout + done.stderr + report
    calls = (tmp_path / "calls").read_text().splitlines()
    assert len(calls) == 3 and calls[0].startswith("k3y-k3y run --workspace /")
    assert "--max-cost 0.30 --max-turns 12" in calls[0] and calls[0].endswith("Europe/Berlin.")
