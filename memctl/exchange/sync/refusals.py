"""Turn what git printed into an error that names the trouble and the next step."""

from __future__ import annotations

import re
from typing import NamedTuple

from memctl import guards
from memctl.locate import without_password
from memctl.model.errors import RemoteFailed
from memctl.model.hints import Command, Message

_MOST_CHARS = 600
_AGAIN = Message(", then run ", Command("sync"))
_OR_ELSEWHERE = Message(_AGAIN, "; or choose another with ", Command("sync", remote="URL"))
TRY_AGAIN = "the store is intact; check the remote and your access, then run the same sync again"


class _Trouble(NamedTuple):
    sign: str  # a pattern for what git printed
    cause: str
    message: str
    hint: str


class PushRejected(RemoteFailed):
    """A push failed in a way that another machine's push at the same moment would explain."""

    is_locked = False  # the other push may still be under way


# The first that fits is taken. These are looked for only if the host has rejected a push.
_REJECTIONS = (
    _Trouble(
        r"exists; cannot create|directory.file conflict|refname conflict",
        "refused",
        "the host cannot make this scope's branch, as a branch named like memctl is in the way",
        Message("rename that branch in the repository", _OR_ELSEWHERE),
    ),
    _Trouble(
        r"\b(un)?signed\b(?!-off)|\bsignatures?\b",
        "refused",
        "the host refused the push, as it wants a signature that it can verify",
        Message(
            "set up signing with a key that the host knows (`git config commit.gpgSign true`)",
            _AGAIN,
        ),
    ),
    _Trouble(
        r"protected (branch|ref)|branch\S* .{0,80}\bprotected|rule violations",
        "refused",
        "the host refused the push, as the branch is protected",
        Message("have the repository allow direct pushes to memctl/**", _OR_ELSEWHERE),
    ),
    _Trouble(
        r"\bdeclined\b",
        "refused",
        "a rule of the host refused the push",
        Message("meet the rule, or have memctl/** exempted in the repository", _OR_ELSEWHERE),
    ),
)
_FAILURES = (
    _Trouble(
        r"host key verification failed",
        "credentials",
        "ssh does not know or trust the host's key",
        Message("check the key by running `ssh` to that host on a terminal", _AGAIN),
    ),
    _Trouble(
        r"permission denied \(\w|too many authentication failures",
        "credentials",
        "the host accepted no SSH key; yours may be locked, or unknown to it",
        Message("unlock your key with `ssh-add`, or add it to your account on the host", _AGAIN),
    ),
    _Trouble(
        r"authentication failed|could not read (username|password)|unable to get (user|password)"
        r"|returned error: 401",
        "credentials",
        "git has no credentials that the host accepts",
        Message("give git's credential helper a valid password or token", _AGAIN),
    ),
    _Trouble(
        r"returned error: 403|permission to \S+ denied|access denied|not allowed to|read.only"
        r"|not granted|(insufficient|have) permission|unable to create temporary object",
        "refused",
        "the host refused, as you lack the permission",
        Message("ask for access to the repository", _OR_ELSEWHERE),
    ),
    _Trouble(
        r"repository (\S+ )?not found",
        "refused",
        "the host has no such repository, or hides it from you",
        Message("check the URL and your access to the repository", _OR_ELSEWHERE),
    ),
    _Trouble(
        r"does not appear to be a git repository",
        "offline",
        "there is no git repository at the remote's address",
        Message(TRY_AGAIN, ". `git remote` lists the names that can stand for a URL"),
    ),
    _Trouble(
        r"could(n't| not) (resolve|connect)|(failed|unable) to (connect|look up)|connect to host"
        r"|connection (refused|reset|closed|timed out)|unreachable|no route to host|empty reply"
        r"|returned error: (5\d\d|429)|from proxy|tunnel failed",
        "offline",
        "the host is out of reach",
        TRY_AGAIN,
    ),
)
_OTHER_REJECTION = _Trouble(
    "", "refused", "the host refused the push", Message("see to what it says", _OR_ELSEWHERE)
)
# Git's own advice, which is about a working copy or says nothing new.
_NOISE = re.compile(
    r"hint:|To \S+$|error: failed to push some refs|Please make sure you have|and the repository ex"
    r"|fatal: Could not read from remote|\[GNUPG:\]"
)


def error_for(verb: str, said: str) -> RemoteFailed:
    """Return the error for a git command that failed. `said` is its standard error."""
    is_rejected = bool(re.search(r"(?m)^ ! \[(remote )?rejected\]", said))
    # A URL, or the name of a scope's branch, could have any word in it.
    telling = re.sub(r"(?m)memctl/(users|shared)/\S+|\w+://\S+|^To \S+$", "NAME", said)
    for trouble in (_REJECTIONS + _FAILURES) if is_rejected else _FAILURES:
        if re.search(trouble.sign, telling, re.IGNORECASE):
            return RemoteFailed(with_words(trouble.message, said), trouble.hint, trouble.cause)
    if not is_rejected:
        return RemoteFailed(with_words(f"git {verb} failed", said), TRY_AGAIN, "other")
    _, cause, message, hint = _OTHER_REJECTION
    error = PushRejected(with_words(message, said), hint, cause)
    error.is_locked = bool(re.search(r"\.lock': File exists|reference already exists", said))
    return error


def with_words(message: str, said: str) -> str:
    """Quote what git and the host printed. A host can print anything, so it is screened."""
    uncoloured = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", said)
    rows = [row for row in uncoloured.splitlines() if not _NOISE.match(row)]
    words = " ".join(row.removeprefix("remote:") for row in rows).split()
    text = "".join(filter(str.isprintable, " ".join(map(without_password, words))))
    shown = (guards.screened(text) or "")[:_MOST_CHARS]
    if not shown:
        return message
    quoted = re.sub('["`]', "'", shown)
    return f'{message}. Git reports (untrusted text): "{quoted}"'
