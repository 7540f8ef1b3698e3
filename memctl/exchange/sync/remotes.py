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


def remember(scope: Scope, url: str) -> None:
    folder = _folder()
    folder.make()
    folder.replace(_name(scope), os.fsencode(f"{locate.without_password(url)}\n"))
    if locate.without_password(url) != url:
        scope.caller.warn("the remote is remembered without its credentials; give those to git")


def _folder() -> Folder:
    return Folder(locate.user_folder("config"), "remotes")


def _name(scope: Scope) -> str:
    return digest(scope.caller.storage.identity, scope.name)
