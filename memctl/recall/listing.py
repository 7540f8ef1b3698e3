"""List the records that a caller may see."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime

from memctl.core.cites import Project
from memctl.core.scope import Caller, recalled
from memctl.index.index import Index
from memctl.model import values
from memctl.model.document import FIELDS
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help
from memctl.model.options import Filters
from memctl.model.record import HELD, OFFLOAD, RETIRED, Listing, Record
from memctl.recall.notices import count_held, warn_about

STATUSES = ("active", *HELD, *RETIRED, "expired", "withheld", "broken", "all")


def listing(
    caller: Caller, filters: Filters, as_of: str | datetime | None, turn: int | None
) -> Listing:
    """Return the records that pass the filters: today's, or those of an earlier time or turn."""
    from memctl.core import drafts, proposals  # a search needs only `matcher`
    from memctl.index import manifest

    project = Project(caller)
    wanted = matcher(filters, project)
    if as_of is not None or turn is not None:
        return _past_listing(caller, wanted, as_of, turn)
    result = Listing()
    by_scope = {}
    for scope in recalled(caller):
        entries = Index(scope).entries()
        records = [entry.record for entry in entries]
        by_scope[scope.key] = records
        result.held += count_held(scope, entries)
        warn_about(scope, records)
        result += [drafts.of_file(scope, project.marked(one)) for one in filter(wanted, records)]
        if filters.get("status"):
            proposed = [
                drafts.of_proposal(scope, proposal) for proposal in proposals.load_all(scope)
            ]
            result += filter(wanted, proposed)
    manifest.refresh(caller, by_scope)
    return result


def _past_listing(
    caller: Caller,
    wanted: Callable[[Record], bool],
    as_of: str | datetime | None,
    turn: int | None,
) -> Listing:
    from memctl.history.moments import Moment

    moments = [Moment(scope, as_of, turn) for scope in recalled(caller)]
    result = Listing()
    for moment in moments:
        records = moment.scope.storage.view(moment.records)
        result += [record._replace(body=None) for record in records if wanted(record)]
    return result


def matcher(filters: Filters, project: Project | None = None) -> Callable[[Record], bool]:
    """Check the filters, and return a test of whether a record passes them.

    The filter `stale` needs the project, as it looks at the cited files.
    """
    fields = _required_fields(filters)
    prefix = _path_prefix(filters.get("folder") or "")
    labels = filters.get("labels") or {}
    shows_offloads = any([prefix, filters.get("kind"), filters.get("status")])

    def passes(record: Record) -> bool:
        if record.kind == OFFLOAD and not shows_offloads:
            return False
        if not record.path.startswith(prefix):
            return False
        return _has_fields(record, fields) and _has_labels(record, labels)

    return _with_staleness(passes, filters.get("stale"), project)


def _with_staleness(
    passes: Callable[[Record], bool], stale: bool | None, project: Project | None
) -> Callable[[Record], bool]:
    """Staleness is tested last, as it reads files."""
    if stale is None:
        return passes
    if project is None:
        raise InvalidArgument("stale: this command cannot filter by it", see_help("list"))
    return lambda record: passes(record) and bool(project.changed(record)) == stale


def _required_fields(filters: Filters) -> dict[str, object]:
    """Return the values that a record's fields must have. By default, it must be active."""
    readers = FIELDS | {"status": values.one_of(*STATUSES)}
    given = {
        "kind": filters.get("kind"),
        "provenance": filters.get("provenance"),
        "status": filters.get("status") or "active",
    }
    required = {}
    for field, value in given.items():
        if not value:
            continue
        try:
            required[field] = readers[field](value)
        except ValueError as error:
            raise InvalidArgument(f"{field}: {error}", see_help("list")) from None
    if required["status"] == "all":
        del required["status"]
    return required


def _path_prefix(folder: str) -> str:
    folder = folder.removeprefix("./").strip("/")
    if folder in ("", "."):
        return ""
    return f"{folder}/"


def _has_fields(record: Record, fields: Mapping[str, object]) -> bool:
    return all(getattr(record, field) == value for field, value in fields.items())


def _has_labels(record: Record, labels: Mapping[str, str | None]) -> bool:
    """A label that is asked for with the value None may have any value."""
    for key, value in labels.items():
        if key not in record.labels or value not in (None, record.labels[key]):
            return False
    return True
