"""Keep secrets out of the names of users, agents, runs and spaces."""

from __future__ import annotations

from memctl.guards import secrets
from memctl.model.errors import SecretRejected

_SHORTEST_SECRET = 8


def refuse_secret_name(name: str | None, what: str) -> None:
    """Raise SecretRejected if the name holds a secret. `what` is "user", "run" and so on."""
    if not name or len(name) < _SHORTEST_SECRET:
        return
    if found := secrets.find(name):
        message = f"the {what} name looks like a secret (rule {found[0].rule})"
        raise SecretRejected(message, f"run the command again with another {what} name")
