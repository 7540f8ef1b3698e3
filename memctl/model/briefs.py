"""The short heading under which the briefing and the hooks show a record."""

from memctl.model import lines
from memctl.model.record import Record


def heading(record: Record, *, with_version: bool = False) -> str:
    """Return the path and the date, and then only what is not the default."""
    facts = [record.updated[:10]]
    if record.provenance != "stated":
        facts.append(record.provenance)
    if record.stale:
        facts.append("stale")
    if record.conflict:
        facts.append("merge conflict")
    if record.status != "active":
        facts.append(record.status)
    group, name = record.owner
    if group == "space":
        facts.append(lines.fields(space=name))
    if record.personal:
        facts.append("personal")
    if with_version:
        facts.append(lines.fields(version=record.version))
    return lines.confined(f"{lines.word(record.path)} ({', '.join(facts)})")
