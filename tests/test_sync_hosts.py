"""Sync over real SSH and HTTP: credentials, the project's config, and never a question."""

import base64
import os
import select
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import hosts
import pytest
from conftest import git, holders, memctl, snapshot
from hosts import AUTHORIZATION, PASSWORD, branches, failure, script, sync_unattended

from memctl import Store
from memctl.exchange.sync import run
from memctl.exchange.sync.running import GitSettings

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sshd and a POSIX shell")
BRANCH = "memctl/shared/team"
UNATTENDED = """
from memctl import MemctlError, Store
from memctl.exchange.sync import run, running
options = run.SyncOptions(git=running.GitSettings(seconds=60, unattended=True))
try:
    run.sync(Store(space="team")._caller, "origin", options)
except MemctlError as error:
    print("cause:", error.cause)
"""


@pytest.fixture
def space(store, monkeypatch):
    """A space with one record, in a project that is a git repository."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSH_"):
            monkeypatch.delenv(name)
    git("init")
    team = Store(store.root, space="team")
    team.append("a", "Deploy on Tuesdays.")
    return team


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    server = hosts.Sshd(tmp_path_factory.mktemp("sshd"))
    with hosts.serving(server):
        yield server


@pytest.fixture
def over_ssh(space, sshd, remote):
    git("remote", "add", "origin", sshd.url(remote))
    return sshd


@pytest.fixture
def http(space, remote, tmp_path):
    server = hosts.HttpHost(tmp_path)
    git("remote", "add", "origin", server.url)
    with hosts.serving(server):
        yield server


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """A file that appears if any program is started to ask a question."""
    program = script(tmp_path / "askpass", f"touch {tmp_path}/asked")
    monkeypatch.setenv("GIT_ASKPASS", program)
    monkeypatch.setenv("SSH_ASKPASS", program)
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    git("config", "--global", "core.askPass", program)
    return tmp_path / "asked"


def on_own_terminal(arguments, question=None, answer=""):
    """Run Python with a controlling terminal, which is where ssh and git ask."""
    ours, theirs = os.openpty()
    start = "import os, sys; os.login_tty(0); os.execv(sys.executable, sys.argv[1:])"
    if not hasattr(os, "login_tty"):
        start = start.replace("os.login_tty(0)", "os.setsid(); os.open(os.ttyname(0), os.O_RDWR)")
    command = [sys.executable, "-c", start, sys.executable, *arguments]
    seen = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output this way
            while select.select([ours], [], [], 30)[0] and (chunk := os.read(ours, 4096)):
                seen += chunk
                if question and question.encode() in chunk:
                    os.write(ours, f"{answer}\n".encode())
        process.kill()
    os.close(ours)
    return seen.decode()


def give_password(password):
    helper = f"!f() {{ echo username=ana; echo password={password}; }}; f"
    git("config", "credential.helper", helper)


def test_two_stores_exchange_over_ssh_with_the_projects_ssh_command(space, over_ssh, tmp_path):
    git("config", "core.sshCommand", over_ssh.command(os.path.relpath(over_ssh.key)))
    space.sync(remote="origin")
    other = Store(tmp_path / "other", space="team")
    sync_unattended(other, "origin")
    assert other.read("a").body == "Deploy on Tuesdays."


def test_the_users_own_ssh_program_works_unattended(space, over_ssh, remote, monkeypatch):
    wrapper = script("wrapper", f'exec {over_ssh.command(over_ssh.key)} "$@"')
    git("config", "core.sshCommand", "false")
    monkeypatch.setenv("GIT_SSH_COMMAND", f"./{wrapper}")
    sync_unattended(space, "origin")
    assert branches(remote) == [BRANCH]


def test_a_locked_key_works_unattended_once_an_agent_has_it(
    space, over_ssh, remote, monkeypatch, tmp_path_factory
):
    git("config", "core.sshCommand", over_ssh.command(over_ssh.locked_key))
    with hosts.ssh_agent(tmp_path_factory.mktemp("a"), over_ssh.locked_key) as agent:
        monkeypatch.setenv("SSH_AUTH_SOCK", agent)
        sync_unattended(space, "origin")
    assert branches(remote) == [BRANCH]


@pytest.mark.parametrize("start", ["", "env "], ids=["ssh", "wrapped"])
@pytest.mark.parametrize(("key", "known"), [("locked", "known"), ("key", "no-hosts")])
def test_ssh_asks_nothing_unattended(over_ssh, asked, start, key, known):
    git("config", "core.sshCommand", start + over_ssh.command(over_ssh.folder / key, known))
    assert on_own_terminal(["-c", UNATTENDED]) == "cause: credentials\r\n"
    assert not asked.exists()


def test_a_person_at_a_terminal_is_asked_for_the_passphrase(over_ssh, remote):
    git("config", "core.sshCommand", over_ssh.command(over_ssh.locked_key))
    command = ["-m", "memctl", "sync", "--space", "team", "--remote", "origin"]
    assert "Enter passphrase" in on_own_terminal(command, "Enter passphrase", hosts.PASSPHRASE)
    assert branches(remote) == [BRANCH]


def test_a_key_that_the_host_does_not_know_is_named(space, over_ssh):
    git("config", "core.sshCommand", over_ssh.command(over_ssh.unknown_key))
    assert "accepted no SSH key" in failure(space.sync, remote="origin").message


def test_a_hooks_refusal_arrives_over_ssh(space, over_ssh, remote):
    git("config", "core.sshCommand", over_ssh.command(over_ssh.key))
    script(f"{remote}/hooks/pre-receive", "echo Frozen until Monday; exit 1")
    assert "Frozen until Monday" in failure(space.sync, remote="origin").message


def test_two_stores_exchange_over_http_with_the_projects_credential_helper(space, http, tmp_path):
    give_password(PASSWORD)
    space.sync(remote="origin")
    other = Store(tmp_path / "other", space="team")
    sync_unattended(other, "origin")
    assert other.read("a").body == "Deploy on Tuesdays."


def test_git_asks_for_no_password_unattended(http, asked):
    assert on_own_terminal(["-c", UNATTENDED]) == "cause: credentials\r\n"
    assert not asked.exists()


def test_a_wrong_password_is_named_and_not_shown(http):
    give_password("loud-badger")
    said = memctl("sync", "--space", "team", "--remote", "origin").refused("connection_failed", 1)
    assert "no credentials that the host accepts" in said
    assert "loud-badger" not in said


def test_a_missing_permission_to_push_is_a_refusal(space, http):
    give_password(PASSWORD)
    http.may_push = False
    error = failure(space.sync, remote="origin")
    assert error.cause == "refused"
    assert "lack the permission" in error.message
    assert "ana may only look" in error.message


def test_a_repository_that_the_host_lacks_is_named(space, http):
    give_password(PASSWORD)
    assert "no such repository" in failure(space.sync, remote=f"{http.base}other.git").message


def command_lines():
    lines = b""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            lines += path.read_bytes() + b"\n"
    return lines


@pytest.mark.parametrize("place", ["extraheader", "url", "insteadOf"])
def test_a_token_in_the_projects_config_is_used_and_left_nowhere(
    space, http, remote, tmp_path, place
):
    with_password = http.base.replace("//", f"//ana:{PASSWORD}@")
    key, value = {
        "extraheader": (f"http.{http.base}.extraheader", f"AUTHORIZATION: {AUTHORIZATION}"),
        "url": ("remote.origin.url", f"{with_password}remote.git"),
        "insteadOf": (f"url.{with_password}.insteadOf", http.base),
    }[place]
    git("config", key, value)
    secret = AUTHORIZATION.split()[1] if place == "extraheader" else PASSWORD
    before = snapshot(".git")
    running = []
    http.on_request = lambda: running.extend(command_lines().splitlines())
    first = memctl("sync", "--space", "team", "--remote", "origin")
    space.append("a", "Never on Fridays.")
    assert space.sync().changes[0].action == "sent"
    assert secret not in first.out + first.err
    assert holders(tmp_path, secret) == ["project/.git/config"]
    ours = [line for line in running if http.base[7:].encode() in line or b"protocol.ext" in line]
    assert [line for line in ours if secret.encode() in line] == []
    after = snapshot(".git")
    added = after.pop("info/exclude").removeprefix(before.pop("info/exclude"))
    assert added == b"/memory/shared/team/\n"
    assert after == before


def test_a_setting_with_quotes_and_an_equals_sign_arrives_whole(space, http, remote):
    git("config", "url.https://127.0.0.1/?a=b'c.insteadOf", "unused:")
    git(
        "config",
        "credential.helper",
        f"!f() {{ printf 'username=ana\npassword={PASSWORD}\n'; }}; f",
    )
    space.sync(remote="origin")
    assert branches(remote) == [BRANCH]


def test_a_token_that_stands_as_the_user_is_on_no_command_line(space, http, remote):
    token = "ghp_" + "kT4mW7qZ2" * 4
    http.authorization = "Basic " + base64.b64encode(f"{token}:".encode()).decode()
    git("config", "remote.origin.url", http.url.replace("//", f"//{token}@"))
    running = []
    http.on_request = lambda: running.append(command_lines())
    space.sync(remote="origin")
    assert branches(remote) == [BRANCH]
    assert token.encode() not in b"".join(running)


def test_a_users_name_in_the_url_reaches_the_credential_helper(space, http, remote):
    git("config", "remote.origin.url", http.url.replace("//", "//ana@"))
    git("config", "credential.helper", f"!f() {{ echo password={PASSWORD}; }}; f")
    space.sync(remote="origin")
    assert branches(remote) == [BRANCH]


def test_a_token_that_the_host_prints_back_is_not_shown(space, http, remote):
    git("config", "remote.origin.url", http.url.replace("//", f"//ana:{PASSWORD}@"))
    script(f"{remote}/hooks/pre-receive", f"echo I saw {PASSWORD}; exit 1")
    assert "I saw ***" in failure(space.sync, remote="origin").message


@pytest.mark.parametrize("condition", ["project/.git", ""], ids=["project", "all below"])
def test_a_header_from_a_conditional_include_is_sent_once(space, http, remote, tmp_path, condition):
    included = tmp_path / "work.gitconfig"
    git("config", "--file", included, "http.extraheader", f"Authorization: {AUTHORIZATION}")
    git("config", "--global", f"includeIf.gitdir:{tmp_path}/{condition}.path", included)
    space.sync(remote="origin")
    assert branches(remote) == [BRANCH]


@pytest.mark.parametrize("scheme", ["ssh", "http"])
def test_a_host_that_is_down_is_offline(space, scheme, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -F /dev/null")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"{scheme}://127.0.0.1:{closed.getsockname()[1]}/remote.git"
        assert failure(sync_unattended, space, url).cause == "offline"


@pytest.mark.parametrize("unattended", [True, False])
@pytest.mark.parametrize("scheme", ["ssh", "http"])
def test_a_host_that_hangs_is_left_at_the_time_limit(space, scheme, unattended, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -F /dev/null")
    host = hosts.SilentHost()
    with hosts.serving(host) as port:
        for seconds in (0.3, 2, 10):  # a busy machine may not even get to call within the first
            options = run.SyncOptions(git=GitSettings(seconds, unattended))
            error = failure(run.sync, space._caller, f"{scheme}://127.0.0.1:{port}/r.git", options)
            if host.was_called.is_set():
                break
        assert error.cause == "too_slow"
        assert host.was_left.wait(20)


def test_git_ends_with_an_unattended_sync_that_is_killed(space):
    host = hosts.SilentHost()
    with hosts.serving(host) as port:
        git("remote", "add", "origin", f"http://127.0.0.1:{port}/r.git")
        with subprocess.Popen([sys.executable, "-c", UNATTENDED]) as process:
            assert host.was_called.wait(30)
            process.kill()
        assert host.was_left.wait(20)
