"""Distil without being asked, if the user's own config names a program for that."""

from memctl.core.scope import Caller


def is_due(caller: Caller) -> bool:
    return False


def run(caller: Caller) -> None:
    """Distil the conversations that have been idle for some hours."""
