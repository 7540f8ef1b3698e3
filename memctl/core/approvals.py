"""A person's approvals of text that the guards would withhold.

Each is an empty note, named by a signature over the scope's place and the text's digest.
The key is in the user's config folder, so a repository cannot ship a valid approval.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from memctl.core.scope import Scope
from memctl.locate import user_folder
from memctl.model import sidefiles
from memctl.storage.disk import Folder

FOLDER = sidefiles.APPROVALS
_KEY = "approval.key"


def is_approved(scope: Scope, digest: str, committing: Iterable[str] = ()) -> bool:
    signatures = scope.storage.notes(FOLDER) + [name.rpartition("/")[2] for name in committing]
    if not signatures:
        return False
    found = Folder(user_folder("config")).read(_KEY)
    return found is not None and _sign(scope, found[0], digest) in signatures


def approval(scope: Scope, digest: str) -> dict[str, str | None]:
    """Return the signed note that approves the text with this digest, for the caller to commit."""
    folder = Folder(user_folder("config"))
    while not (found := folder.read(_KEY)):
        folder.make()
        folder.replace(_KEY, os.urandom(32))
    return {f"{FOLDER}/{_sign(scope, found[0], digest)}": ""}


def _sign(scope: Scope, key: bytes, digest: str) -> str:
    import hmac

    place = f"{scope.caller.storage.identity}/{scope.name}"
    return hmac.new(key, os.fsencode(f"{place}\0{digest}"), "sha256").hexdigest()[:32]
