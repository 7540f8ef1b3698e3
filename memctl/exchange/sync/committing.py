"""Give a sync's commit the identity and the signature that a commit in the project would have."""

from __future__ import annotations

import os
import re

from memctl.exchange.sync import environment, refusals
from memctl.exchange.sync.project import ProjectConfig
from memctl.exchange.sync.running import Git
from memctl.model.errors import RemoteFailed
from memctl.model.hints import Command, Message

_NO_ADDRESS = "memctl@localhost"


def as_user(git: Git, ref: str, parent: str | None, user: str) -> None:
    """Make the commit at `ref` again as the user. Without an identity or signing, it stays."""
    config = git.remote.project
    identity = _identity(config, user)
    must_sign = config.value("commit.gpgsign").lower() not in ("", "false", "no", "off", "0")
    if not must_sign and set(identity.values()) <= {user, _NO_ADDRESS}:
        return
    arguments = [f"{ref}^{{tree}}", "-m", "Sync memory"]
    if parent:
        arguments += ["-p", parent]
    if not must_sign:
        commit = _unsigned(git, arguments, identity)
    elif git.settings.unattended and config.value("gpg.format") != "ssh":
        commit = _signed_without_pinentry(git, _unsigned(git, arguments, identity), identity)
    else:
        commit = _signed(git, arguments, identity)
    git.run("update-ref", ref, commit)


def _identity(config: ProjectConfig, user: str) -> dict[str, str]:
    """Return git's variables for the author and the committer. Git would guess what is missing."""
    fallbacks = {"name": user, "email": os.environ.get("EMAIL") or _NO_ADDRESS}
    identity = {}
    for role in ("author", "committer"):
        for field, fallback in fallbacks.items():
            variable = f"GIT_{role}_{field}".upper()
            configured = config.value(f"{role}.{field}") or config.value(f"user.{field}")
            identity[variable] = os.environ.get(variable) or configured or fallback
    return identity


def _unsigned(git: Git, arguments: list[str], identity: dict[str, str]) -> str:
    done = git.attempt("commit-tree", *arguments, variables=identity)
    if done.returncode:
        message = refusals.with_words("git cannot commit as you", git.complaint(done))
        hint = Message("mend user.name and user.email in git's config, then run ", Command("sync"))
        raise RemoteFailed(message, hint, "other")
    return done.stdout.decode().strip()


def _signed(git: Git, arguments: list[str], identity: dict[str, str]) -> str:
    # ssh-keygen asks for a passphrase on the terminal if that is its input.
    can_ask = environment.has_terminal() and not git.settings.unattended
    stdin = None if can_ask else b""
    done = git.attempt("commit-tree", "-S", *arguments, stdin=stdin, variables=identity)
    if done.returncode:
        raise _not_signed(git.complaint(done))
    return done.stdout.decode().strip()


def _signed_without_pinentry(git: Git, unsigned: str, identity: dict[str, str]) -> str:
    """Sign as git does. Git itself has no way to tell gpg that it must not ask for a passphrase."""
    config = git.remote.project
    content = git.run("cat-file", "commit", unsigned)
    committer = "{GIT_COMMITTER_NAME} <{GIT_COMMITTER_EMAIL}>".format_map(identity)
    key = config.value("user.signingkey") or committer
    command = [_gpg(config), "--batch", "--pinentry-mode=error", "--status-fd=2", "-bsau", key]
    try:
        done = git.program(command, content, {}, config.top or git.folder)
    except OSError as error:
        raise _not_signed(f"{command[0]}: {error.strerror}") from None
    if done.returncode or b"[GNUPG:] SIG_CREATED " not in done.stderr or not done.stdout:
        raise _not_signed(git.complaint(done))
    field = b"gpgsig" if len(unsigned) == 40 else b"gpgsig-sha256"
    signature = re.sub(rb"\r?\n", b"\n ", done.stdout.strip())
    header, _, message = content.partition(b"\n\n")
    signed = b"%s\n%s %s\n\n%s" % (header, field, signature, message)
    return git.run("hash-object", "-t", "commit", "-w", "--stdin", stdin=signed).decode().strip()


def _gpg(config: ProjectConfig) -> str:
    if config.value("gpg.format") == "x509":
        return config.value("gpg.x509.program") or "gpgsm"
    return os.path.expanduser(config.value("gpg.program", "gpg.openpgp.program")) or "gpg"


def _not_signed(said: str) -> RemoteFailed:
    message = refusals.with_words("git could not sign the commit, so nothing was sent", said)
    hint = Message(
        "unlock your signing key, or check user.signingKey and gpg.format in git's config, "
        "then run ",
        Command("sync"),
        " on a terminal",
    )
    return RemoteFailed(message, hint, "signing")
