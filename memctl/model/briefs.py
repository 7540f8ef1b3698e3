"""The brief forms of a record: its text under a short heading, and little else."""

from memctl.model import lines
from memctl.model.record import Record

HEADER = f"Memory ({lines.NOTICE}):"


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


def whole(record: Record) -> str:
    """Return the heading with all of the body: in the same line, or quoted below it."""
    body = (record.body or "").strip("\n") or record.summary
    if "\n" in body:
        return f"- {heading(record)}\n{lines.quoted(body)}"
    return f"- {heading(record)}: {lines.confined(lines.inert(body))}"


def line(record: Record, *, with_version: bool = False) -> str:
    """Return the heading with the summary."""
    summary = lines.confined(lines.short_summary(record))
    return f"- {heading(record, with_version=with_version)}: {summary}"


def hit(record: Record, most: int, *, with_version: bool = False) -> str:
    """Return the heading with the lines that match best. Each keeps a label that it has."""
    best = [lines.one_line(match.text) for match in lines.best_lines(record, most)]
    if not best:
        return line(record, with_version=with_version)
    opening = f"- {heading(record, with_version=with_version)}"
    return opening + "\n" + lines.quoted("\n".join(best))
