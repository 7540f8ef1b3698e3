"""Decide whether a page may carry a record's path."""

from memctl import guards
from memctl.model.record import Record


def shown_path(record: Record) -> str:
    """Return the path as a page may show it.

    The guards have passed a record with a body. Of any other, even the path is screened.
    """
    if record.body is not None:
        return record.path
    return guards.screened(record.path) or ""


def is_nameable(target: Record | str) -> bool:
    """Tell whether a page may name the path.

    A path that has a secret goes into no link and no form.
    """
    if isinstance(target, str):
        return guards.screened(target) == target
    return shown_path(target) == target.path
