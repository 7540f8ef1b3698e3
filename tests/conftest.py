"""The fixtures and helpers that most tests use."""

import compileall
import gc
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from isolation import is_isolated, isolated_temporary_folder
from launcher import TIMEOUT, Launcher, interpreter_settings
from pg_server import Server
from quick import is_quick

from memctl import Store
from memctl.model import errors
from memctl.storage.address import storage_at

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

pytest_plugins = ["browsing", "teams"]

REPOSITORY = Path(__file__).parent.parent
INHERITED = dict(os.environ)
REAL_HOME = Path.home()
SERVERS = []
LAUNCHERS = []
# The variables of the person who runs the tests that would change what memctl or git does.
UNWANTED = ("MEMCTL_", "MEMORY_", "XDG_", "GIT_", "PG", "PYTHONUNBUF", "VISUAL", "EDITOR")
# These would lead `learn` to that person's own transcripts.
UNWANTED += ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    tempfile.tempdir = isolated_temporary_folder()
    os.environ["TMPDIR"] = tempfile.tempdir
    if config.option.basetemp and not is_isolated(config.option.basetemp):
        config.option.basetemp = None
    # Where PYTHONDONTWRITEBYTECODE is set, each process would otherwise compile memctl again.
    compileall.compile_dir(REPOSITORY / "memctl", quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(is_quick, items):
        item.add_marker(pytest.mark.quick)


def pytest_collection_finish():
    gc.freeze()  # the SDKs that the tests import would make every collection of garbage slow


def pytest_sessionfinish():
    for launcher in LAUNCHERS:
        launcher.close()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own home and an empty project as its working folder."""
    for name in list(os.environ):
        if name.startswith(UNWANTED):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    (tmp_path / "project").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("MEMCTL_CACHE_DIR", str(tmp_path / "home/.cache/memctl"))
    monkeypatch.setenv("MEMCTL_CONFIG_DIR", str(tmp_path / "home" / "memctl"))
    # A sweep in the background would change a test's store at a moment of its own choosing.
    (tmp_path / "home/memctl").mkdir()
    (tmp_path / "home/memctl/config.yaml").write_text("auto_sweep: false\n")
    # Models are large, so the tests share the usual download cache.
    monkeypatch.setenv("HF_HOME", INHERITED.get("HF_HOME", str(REAL_HOME / ".cache/huggingface")))
    monkeypatch.setenv("MEMCTL_USER", "ana")
    monkeypatch.setenv("TZ", "UTC")  # a bare date is a local day
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if not LAUNCHERS and sys.platform == "linux" and "FRESH_PROCESSES" not in INHERITED:
        LAUNCHERS.append(Launcher())
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def warnings():
    return []


def pytest_generate_tests(metafunc):
    """Run each contract test on files and on PostgreSQL."""
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    names = metafunc.fixturenames
    if (
        "contract" in marks
        and "files_only" not in marks
        and "store" in names
        and "scope" not in names
    ):
        metafunc.parametrize("root", ["files", "postgres"], indirect=True)


@pytest.fixture(scope="session")
def server():
    """The role `fleet` is no owner, so that row-level security applies to all that it does."""
    running = Server(fsync="off")
    users = ["ana", "ben", "cy", "kim", "lou", "ana@example.com"]
    running.add_roles("fleet", *users)
    running.sql(";".join(f'GRANT "{user}" TO fleet' for user in users))
    SERVERS.append(running)
    yield running
    running.close()


@pytest.fixture
def database(server, monkeypatch):
    """The server, with an empty store."""
    monkeypatch.setenv("PGPASSWORD", server.password)
    server.sql("SET client_min_messages = warning; DROP SCHEMA IF EXISTS memctl CASCADE")
    storage_at(server.url()).create()
    return server


@pytest.fixture
def root(request, project, monkeypatch):
    if getattr(request, "param", None) == "postgres":
        monkeypatch.setenv("MEMCTL_ROOT", url := request.getfixturevalue("database").url("fleet"))
        return url
    storage_at(str(project / "memory")).create()
    return str(project / "memory")


@pytest.fixture
def store(root, warnings):
    return Store(root, user="ana", warn=warnings.append)


def configure(store, text):
    """Replace the store's config. It applies to Stores that are made afterwards."""
    if "://" in store.root:
        SERVERS[0].sql("UPDATE memctl.store SET config = %s", text)
    else:
        Path(store.root, "config.yaml").write_text(text)


@pytest.fixture
def scope(store):
    """The folder of ana's records."""
    folder = Path(store.root, "users", "ana")
    folder.mkdir(parents=True, mode=0o700)
    return folder


@pytest.fixture
def at(monkeypatch):
    """A function that sets the clock."""
    return lambda when: monkeypatch.setenv("MEMCTL_NOW", when)


@pytest.fixture
def team(store, warnings):
    """A space whose changes wait for review, and to which the agent bob is bound."""
    store.space_create("team", review=True)
    store.space_bind("team", "bob")
    return Store(store.root, space="team", warn=warnings.append)


@pytest.fixture
def remote(tmp_path):
    """An empty, bare git repository."""
    git("init", "--bare", tmp_path / "remote.git")
    return str(tmp_path / "remote.git")


@pytest.fixture
def clone(tmp_path, remote, warnings):
    """A function that makes a store and syncs it with the remote."""

    def make(name, **who):
        made = Store(tmp_path / name, warn=warnings.append, **who)
        made.sync(remote=remote)
        return made

    return make


class Result:
    """What a command printed. No command may end in a traceback."""

    def __init__(self, process):
        self.status = process.returncode
        self.out = process.stdout.decode()
        self.err = process.stderr.decode()
        assert "Traceback" not in self.err, self.err
        assert "internal_error" not in self.err, self.err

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


def memctl(*arguments, stdin=b"", env=None, cwd=None, **options):
    """Run the real command in a process of its own. `options` are those of subprocess.run."""
    if isinstance(stdin, dict):
        stdin = json.dumps(stdin)
    if isinstance(stdin, str):
        stdin = stdin.encode()
    words = [os.fsdecode(argument) for argument in arguments]
    environment = os.environ | (env or {})
    if not options and can_be_forked(words, environment):
        return Result(LAUNCHERS[0].run(words, stdin, environment, os.path.abspath(cwd or ".")))
    process = subprocess.run(
        [sys.executable, "-m", "memctl", *words],
        input=stdin,
        capture_output=True,
        env=environment,
        cwd=cwd,
        timeout=TIMEOUT,
        **options,
    )
    return Result(process)


def can_be_forked(words, environment):
    """Whether the launcher may run a command. FRESH_PROCESSES=1 does without the launcher."""
    if not LAUNCHERS:
        return False
    if words[:1] == ["hook"]:  # a hook has to work with none of the libraries loaded
        return False
    return interpreter_settings(environment) == LAUNCHERS[0].settings


def git(*arguments, cwd=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "init.defaultBranch=main", *map(os.fspath, arguments)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def snapshot(folder):
    """Every file and folder below `folder`, with the bytes of each file. Or a database's rows."""
    if "://" in str(folder):
        rows = SERVERS[0].sql(
            """SELECT scope || '/' || path, convert_to(text, 'UTF8') FROM memctl.records
            UNION ALL SELECT scope || '/' || name, data FROM memctl.notes UNION ALL
            SELECT version, convert_to(fields::text, 'UTF8') || text FROM memctl.revisions"""
        )
        counts = snapshot(Path.home() / ".local/state/memctl")
        return dict(rows) | snapshot(Path.home() / ".cache/memctl") | counts
    paths = sorted(Path(folder).rglob("*"))
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() if p.is_file() else None for p in paths
    }


def error_classes():
    """Each kind of error that memctl raises, without the bases, which have no code of their own."""
    classes = [one for one in vars(errors).values() if isinstance(one, type)]
    base = errors.MemctlError
    return [one for one in classes if issubclass(one, base) and one.code != base.code]


def holders(folder, text):
    """The files below `folder` that have `text` in their name or their bytes."""
    found = snapshot(folder).items()
    return [name for name, data in found if text in name or text.encode() in (data or b"")]
