"""Say in a listing what a draft proposes. Text that the guards object to is never shown."""

from contextlib import suppress

from memctl.core.proposals import Proposal
from memctl.core.scope import Scope
from memctl.core.state import State, describe
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.record import Record


def of_proposal(scope: Scope, proposal: Proposal) -> Record:
    """Return a held change as a listing shows it."""
    record = proposal.record(scope)
    if record.status == "draft":
        with suppress(MemctlError):  # its front matter cannot be read
            return _described(record, proposal.document(scope, record.path))
    return record


def of_file(scope: Scope, record: Record) -> Record:
    """Return a file as a listing shows it. A hand edit in a scope under review is a draft too."""
    if record.status != "draft":
        return record
    return _described(record, State.load(scope, record.path).document)


def _described(record: Record, document: Document | None) -> Record:
    from memctl import guards

    if document is None or guards.judge_record(record.path, document):
        return record
    own = describe(record, document)
    if own.status == "quarantined":
        return record
    return record._replace(
        draft_kind=own.kind,
        draft_provenance=own.provenance,
        draft_summary=guards.screened(own.summary),
    )
