"""A deleted record as a list shows it: with the text that it had last."""

from contextlib import suppress

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.model.errors import MemctlError
from memctl.model.record import Record


def last_known(scope: Scope, path: str, deleted_at: str) -> Record:
    """Return a deleted record as it was before its deletion.

    The text is judged again. The body is None if it is lost, or may not be shown.
    """
    record = Record(scope.name, path, version=None, personal=scope.caller.personal or None)
    with suppress(MemctlError, OSError):
        past = Past(scope, scope.clean(path))
        if past.revisions and (before := past.at_version(past.revisions[0].parent)):
            record = before.record
    return record._replace(status="deleted", version=None, updated=deleted_at, pinned=False)
