"""The remote of each scope. It is kept in the user's config folder: a store never names one."""

from __future__ import annotations

import os

from memctl import locate
from memctl.core.scope import Scope
from memctl.model.revision import digest
from memctl.storage.disk import Folder


def remembered(scope: Scope) -> str | None:
    data = _folder().content(_name(scope))
    if data is None:
        return None
    return os.fsdecode(data).strip()


def remembered_name(scope: Scope) -> str | None:
    """Return the name that the remote has in the project, if it was chosen by that name."""
    data = _folder().content(f"{_name(scope)}.name")
    if not data:
        return None
    return os.fsdecode(data).strip()


def remember(scope: Scope, url: str, name: str | None = None) -> None:
    """`name` is that of the project's remote with this URL, where git keeps any password."""
    folder = _folder()
    folder.make()
    shown = locate.without_password(url)
    if shown != remembered(scope):
        folder.replace(_name(scope), os.fsencode(f"{shown}\n"))
    if name != remembered_name(scope):
        folder.replace(f"{_name(scope)}.name", os.fsencode(name or ""))
    if shown != url and name is None:
        scope.caller.warn("the remote is remembered without its credentials; give those to git")


def forget(scope: Scope) -> None:
    for name in (_name(scope), f"{_name(scope)}.name"):
        _folder().remove(name)


def _folder() -> Folder:
    return Folder(locate.user_folder("config"), locate.REMOTES)


def _name(scope: Scope) -> str:
    return digest(scope.caller.storage.identity, scope.name)
