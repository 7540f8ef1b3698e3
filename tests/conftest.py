import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memctl import Store

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).parent.parent
INHERITED = dict(os.environ)
REAL_HOME = Path.home()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own home and an empty project as its working folder."""
    for name in list(os.environ):
        if name.startswith(("MEMCTL_", "MEMORY_", "XDG_", "GIT_")) or name in ("VISUAL", "EDITOR"):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    (tmp_path / "project").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MEMCTL_CONFIG_DIR", str(tmp_path / "home" / "memctl"))
    # Models are large, so the tests share the usual download cache.
    monkeypatch.setenv("HF_HOME", INHERITED.get("HF_HOME", str(REAL_HOME / ".cache/huggingface")))
    monkeypatch.setenv("MEMCTL_USER", "ana")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def store(project, warnings):
    from memctl.backend import layout

    layout.create(str(project / "memory"))
    return Store(project / "memory", user="ana", warn=warnings.append)


@pytest.fixture
def scope(store):
    """The folder of ana's records."""
    folder = Path(store.root, "users", "ana")
    folder.mkdir(parents=True, mode=0o700)
    return folder


class Result:
    def __init__(self, process):
        self.status = process.returncode
        self.out = process.stdout.decode()
        self.err = process.stderr.decode()
        assert "Traceback" not in self.err and "internal_error" not in self.err, self.err

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def version(self):
        assert self.status == 0, self.err
        return self.out.split("version=")[1].split()[0]

    def refused(self, code, status=2):
        lines = self.err.splitlines()
        assert self.status == status, (self.out, self.err)
        assert lines[0].startswith(f"error={code} message="), self.err
        assert lines[1].startswith("hint="), self.err
        return self.err


def memctl(*arguments, stdin=b"", env=None, **options):
    """Run the real command in a process of its own."""
    if isinstance(stdin, dict):
        stdin = json.dumps(stdin)
    process = subprocess.run(
        [sys.executable, "-m", "memctl", *map(os.fspath, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=120,
        **options,
    )
    return Result(process)


def git(*arguments, cwd=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "init.defaultBranch=main", *map(os.fspath, arguments)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def snapshot(folder):
    """Every file and folder below `folder`, with the bytes of each file."""
    paths = sorted(Path(folder).rglob("*"))
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() if p.is_file() else None for p in paths
    }


def holders(folder, text):
    """The files below `folder` that have `text` in their name or their bytes."""
    found = snapshot(folder).items()
    return [name for name, data in found if text in name or text.encode() in (data or b"")]
