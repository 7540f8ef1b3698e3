"""A sync commits with the identity and the signature that a commit in the project would have."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import hosts
import pytest
from conftest import git, memctl
from hosts import branches, failure, script, sync_unattended
from syncing import BRANCH

from memctl import Store

WAYS = pytest.mark.parametrize(
    "sync", [lambda store, url: store.sync(remote=url), sync_unattended], ids=["person", "worker"]
)


@pytest.fixture(autouse=True)
def one_record(store, monkeypatch):
    for name in ("EMAIL", "SSH_AUTH_SOCK"):
        monkeypatch.delenv(name, raising=False)
    git("init")
    store.append("a", "x")


def people(remote):
    return git("log", "-1", "--format=%an <%ae>, %cn <%ce>", BRANCH, cwd=remote).strip()


def be_ana(*where):
    git("config", *where, "user.name", "Ana Núñez")
    git("config", *where, "user.email", "ana@work.example")


def test_without_an_identity_the_commit_is_by_the_user_at_localhost(store, remote):
    store.sync(remote=remote)
    assert people(remote) == "ana <memctl@localhost>, ana <memctl@localhost>"


@pytest.mark.contract
@pytest.mark.parametrize("place", ["global", "project", "includeIf"])
def test_the_identity_is_that_of_a_commit_in_the_project(store, remote, tmp_path, place):
    git("config", "--global", "user.email", "ana@home.example")
    git("config", "--global", f"includeIf.gitdir:{tmp_path}/project/.git.path", tmp_path / "work")
    be_ana({"global": "--global", "project": "--local"}.get(place, f"--file={tmp_path}/work"))
    store.sync(remote=remote)
    assert people(remote) == "Ana Núñez <ana@work.example>, Ana Núñez <ana@work.example>"


def test_the_environment_outranks_the_config(store, remote, monkeypatch):
    be_ana()
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Bot")
    monkeypatch.setenv("GIT_COMMITTER_EMAIL", "ci@work.example")
    store.sync(remote=remote)
    assert people(remote) == "Bot <ana@work.example>, Ana Núñez <ci@work.example>"


def test_the_personal_store_takes_nothing_from_the_project_it_is_synced_in(remote):
    git("config", "--global", "user.email", "ana@home.example")
    be_ana()
    memctl("init", "--personal")
    personal = Store(personal=True)
    personal.append("a", "x")
    personal.sync(remote=remote)
    assert people(remote) == "ana <ana@home.example>, ana <ana@home.example>"


def test_each_commit_follows_the_one_before(store, remote):
    be_ana()
    store.sync(remote=remote)
    store.append("a", "y")
    store.sync()
    assert git("log", "--format=%s", BRANCH, cwd=remote) == "Sync memory\n" * 2


def sign_with_ssh(key):
    be_ana()
    git("config", "commit.gpgSign", "true")
    git("config", "gpg.format", "ssh")
    git("config", "user.signingKey", key)
    Path("signers").write_text("ana@work.example " + Path(f"{key}.pub").read_text())
    git("config", "--global", "gpg.ssh.allowedSignersFile", os.path.abspath("signers"))


def signature(remote):
    return git("log", "-1", "--format=%G?", BRANCH, cwd=remote).strip()


@WAYS
def test_a_commit_is_signed_with_an_ssh_key(store, remote, sync):
    sign_with_ssh(hosts.make_key("key"))
    sync(store, remote)
    assert signature(remote) == "G"


def test_a_locked_ssh_key_signs_nothing_and_asks_nothing(store, remote, tmp_path, monkeypatch):
    sign_with_ssh(hosts.make_key("key", hosts.PASSPHRASE))
    monkeypatch.setenv("SSH_ASKPASS", script(tmp_path / "askpass", f"touch {tmp_path}/asked"))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    assert failure(sync_unattended, store, remote).cause == "signing"
    assert branches(remote) == []
    assert not (tmp_path / "asked").exists()


@WAYS
@pytest.mark.parametrize("kind", ["ssh", "openpgp"])
def test_a_signature_that_fails_sends_nothing(store, remote, sync, kind):
    git("config", "commit.gpgSign", "true")
    git("config", "gpg.format", kind)
    git("config", "gpg.program", "./no-such-program")
    assert "could not sign the commit" in failure(sync, store, remote).message
    assert branches(remote) == []


@pytest.fixture
def gpg_key(monkeypatch, tmp_path):
    """A function that makes ana's key. gpg's folder has a short name, as it holds sockets."""
    if not shutil.which("gpg-agent"):
        pytest.skip("needs GnuPG")
    home = tempfile.mkdtemp()
    monkeypatch.setenv("GNUPGHOME", home)
    pinentry = script(tmp_path / "pinentry", f"touch {tmp_path}/asked")
    Path(home, "gpg-agent.conf").write_text(f"pinentry-program {pinentry}\ns2k-count 65536\n")

    def make(passphrase):
        be_ana()
        git("config", "commit.gpgSign", "true")
        command = ["gpg", "--batch", "--pinentry-mode=loopback", "--passphrase", passphrase]
        command += ["--quick-generate-key", "Ana Núñez <ana@work.example>", "ed25519", "sign"]
        subprocess.run(command, check=True, capture_output=True)

    yield make
    subprocess.run(["gpgconf", "--homedir", home, "--kill", "all"], check=True)
    shutil.rmtree(home, ignore_errors=True)


@WAYS
@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_a_commit_is_signed_with_an_openpgp_key(store, tmp_path, gpg_key, sync, hashing):
    remote = str(tmp_path / "signed.git")
    git("init", "--bare", f"--object-format={hashing}", remote)
    git("init", f"--object-format={hashing}", "first")
    git("commit", "--allow-empty", "-m", "first", cwd="first")
    git("push", remote, "main", cwd="first")
    gpg_key("")
    sync(store, remote)
    assert signature(remote) == "G"


def test_a_locked_openpgp_key_opens_pinentry_only_for_a_person(store, remote, tmp_path, gpg_key):
    gpg_key(hosts.PASSPHRASE)
    assert failure(sync_unattended, store, remote).cause == "signing"
    assert not (tmp_path / "asked").exists()
    assert failure(store.sync).cause == "signing"
    assert (tmp_path / "asked").exists()
    assert branches(remote) == []
