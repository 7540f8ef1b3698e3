"""Find the stale records of a scope. Each citation is checked once, however many have it."""

from memctl.core.cites import Project
from memctl.index.index import Index
from memctl.model.record import Record


def stale_paths(index: Index, project: Project, status: str = "") -> list[str]:
    """Return the paths of the records, of one status or of any, whose cited text has changed."""
    stale: set[str] = set()
    for key, fingerprint, paths in index.citations(status):
        citing = Record(index.scope.name, paths[0], version=None, cites={key: fingerprint})
        if project.changed(citing):
            stale.update(paths)
    return sorted(stale)
