"""Every refusal and failure: a stable code, the cause, and what to run next."""

from __future__ import annotations

import errno
import os

from memctl.model.hints import Command, Message

# Codex and Claude Code set one of these for a command that runs in their sandbox.
_SANDBOX_VARIABLES = ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "SANDBOX_RUNTIME")
_LEAVE_SANDBOX = Message(
    "run the memctl command on its own, with no pipe or redirect, or use the MCP tools. If it "
    "still fails, ask the user to run ",
    Command("init"),
    ", or to let memctl out of the sandbox",
)
_RUN_DOCTOR = Message("run ", Command("doctor"))


class MemctlError(Exception):
    """Base of all memctl errors. `hint` says what to do next; see `model.hints`."""

    code = "error"
    exit_code = 2
    fault: str | None = None  # one of `model.faults`, if the error is about a broken record

    def __init__(self, message: str, hint: str = _RUN_DOCTOR) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Refusal(MemctlError):
    """Any error but a StorageError. It concerns one request, so other work can go on."""


class VersionMismatch(Refusal):
    code = "version_mismatch"
    changed_path: str = ""  # set where later work on a record stops the rewind of a run


class NotFound(Refusal):
    code = "not_found"
    unknown_path: str | None = None  # set where the path has never had a record


class InvalidPath(Refusal):
    code = "invalid_path"


class InvalidUser(Refusal):
    code = "invalid_user"


class CrossScope(Refusal):
    code = "cross_scope"


class SecretRejected(Refusal):
    code = "secret_rejected"


class TooLarge(Refusal):
    code = "too_large"


class InvalidRecord(Refusal):
    code = "invalid_record"
    is_injection = False  # set where a text is refused because it reads like an injection


class InvalidConfig(Refusal):
    code = "invalid_config"


class InvalidArgument(Refusal):
    code = "invalid_argument"
    field: str | None = None  # set where a key of the front matter was given a bad value


class NoMatch(Refusal):
    code = "no_match"


class AmbiguousMatch(Refusal):
    code = "ambiguous_match"


class MergeConflict(Refusal):
    code = "merge_conflict"


class PolicyDenied(Refusal):
    code = "policy_denied"


class ConfirmationRequired(Refusal):
    code = "confirmation_required"


class NoStore(Refusal):
    code = "no_store"


class StorageError(MemctlError):
    """Trouble with the disk or the network rather than with the request."""

    code = "storage_error"
    exit_code = 1


class ModelUnavailable(Refusal):
    code = "model_unavailable"
    exit_code = 1


class ReviewerFailed(Refusal):
    code = "reviewer_failed"
    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(
            message, "nothing was changed; mend the command and try again, or leave it out"
        )


class LockTimeout(StorageError):
    code = "lock_timeout"

    def __init__(self, message: str) -> None:
        hint = Message(
            "try again; the lock ends with its process. ", Command("doctor"), " checks the store"
        )
        super().__init__(message, hint)


class ConnectionFailed(StorageError):
    """The database or the git remote is out of reach."""

    code = "connection_failed"

    def __init__(self, message: str, hint: str = _RUN_DOCTOR) -> None:
        if _is_sandboxed():
            hint = Message("the agent tool's sandbox may be blocking the network; ", _LEAVE_SANDBOX)
        super().__init__(message, hint)


class RemoteFailed(ConnectionFailed):
    """Git could not do its part of a sync. `cause` says why.

    It is `offline`, `credentials` (also a locked key), `signing`, `too_slow`, `refused` (by the
    host's rules) or `other`.
    """

    def __init__(self, message: str, hint: str, cause: str) -> None:
        super().__init__(message, hint)
        self.cause = cause
        if cause == "refused":
            self.hint = hint  # the host has answered, so no sandbox is in the way


class CommitUnknown(StorageError):
    """The database went away during a commit, and did not come back in time to be asked."""

    code = "commit_unknown"


def missing_extra(extra: str, what: str) -> InvalidArgument:
    hint = f"install it from memctl's checkout or git URL: pip (or pipx) install '.[{extra}]'"
    return InvalidArgument(f"{what} needs the {extra} extra", hint)


def from_os_error(error: OSError) -> StorageError:
    message = str(error.strerror or error)
    if error.filename:
        message = f"{error.filename}: {message}"
    return StorageError(message, _hint_for(error))


def _hint_for(error: OSError) -> str:
    if error.errno in (errno.EROFS, errno.EPERM, errno.EACCES) and _is_sandboxed():
        return Message("the agent tool's sandbox refused this; ", _LEAVE_SANDBOX)
    if error.errno == errno.EROFS:
        return Message(
            "the disk is read-only, or a sandbox makes it so. In a sandbox, ", _LEAVE_SANDBOX
        )
    return Message(
        "check the disk's free space and the store's permissions, then run ", Command("doctor")
    )


def _is_sandboxed() -> bool:
    return any(os.environ.get(name) for name in _SANDBOX_VARIABLES)
