"""Find the records that a part of a name may stand for."""

from __future__ import annotations

from memctl.core.scope import Scope
from memctl.guards import screened
from memctl.index.index import Index
from memctl.model.errors import InvalidPath, MemctlError, NotFound
from memctl.records.read import read


def paths_with(scope: Scope, part: str, gone_too: bool) -> list[str]:
    """Return the paths that have `part` in them, unless it is a path that memctl knows."""
    wanted = part.casefold().removesuffix(".md")
    if not wanted or _is_known(scope, part):
        return []
    paths = {entry.path for entry in Index(scope).entries()}
    if gone_too:
        paths |= _deleted_paths(scope)
    matches = (path for path in paths if wanted in path.casefold().removesuffix(".md"))
    return sorted(path for path in matches if screened(path) == path)


def _is_known(scope: Scope, path: str) -> bool:
    """A path that was deleted or moved, or that another scope has, gets its own explanation."""
    try:
        read(scope, path)
    except InvalidPath:
        return False
    except NotFound as error:
        return not error.unknown_path
    except MemctlError:
        pass  # the command itself will report it
    return True


def _deleted_paths(scope: Scope) -> set[str]:
    """Return the paths whose last revision is a deletion, and not a move or an erasure."""
    revisions = sorted(scope.storage.history(), key=lambda revision: revision.number)
    last = {revision.path: revision for revision in revisions if revision.path}
    return {path for path, one in last.items() if not (one.digest or one.moved or one.erased)}
