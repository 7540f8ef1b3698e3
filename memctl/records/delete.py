"""Delete a record, or retire it to the archive."""

from __future__ import annotations

from memctl.core.scope import Scope
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan, write
from memctl.model.options import Audit
from memctl.model.record import Record


def archive(scope: Scope, path: str, if_version: str, options: Audit) -> Record:
    path = scope.clean(path)

    def plan() -> Plan:
        state = existing(scope, path, if_version)
        return Plan([Change(state, readable(state).changed({"status": "archived"}), "archive")])

    return write(scope, plan, options)[0]


def delete(scope: Scope, path: str, if_version: str, options: Audit) -> Record:
    path = scope.clean(path)

    def plan() -> Plan:
        return Plan([Change(existing(scope, path, if_version, expired_too=True), None, "delete")])

    return write(scope, plan, options)[0]
