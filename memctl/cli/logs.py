"""The log as plain lines, as JSON, and on a terminal."""

from typing import TYPE_CHECKING

from memctl.cli.opening import Opened
from memctl.cli.output import Screen
from memctl.cli.views import with_reason
from memctl.model import lines
from memctl.render import history_words

if TYPE_CHECKING:
    from memctl.api import LogEntry, Patch

_TITLE = f"Memory history ({lines.NOTICE}):"


def show(opened: Opened, entries: list["LogEntry"], with_patches: bool) -> None:
    """Print the result of `log`."""
    store, screen = opened
    if not entries or not (with_patches or screen.rich):
        data = {"notice": lines.NOTICE, "revisions": [one.to_json() for one in entries]}
        screen.show_rows(data, _TITLE, list(map(_line, entries)), "No revisions.")
        return
    if not with_patches:
        _show_table(entries, store.for_adapters.outlines(entries))
        return
    changes = list(zip(entries, store.for_adapters.patches(entries), strict=True))
    if screen.rich:
        _show_patches(changes)
    else:
        _show_plain_patches(screen, changes)


def _show_table(entries: list["LogEntry"], outlines: list["Patch"]) -> None:
    from memctl.cli import terminal

    columns = ("text", "change", "path", "who", "time (UTC)", "version")
    terminal.table(_TITLE, columns, map(_row, entries, outlines))


def _line(entry: "LogEntry") -> str:
    head = lines.fields(
        version=entry.version, time=entry.time, actor=entry.actor, op=entry.op, path=entry.path
    )
    line = " ".join(filter(None, ["-", head, _details(entry)]))
    return with_reason(line, lines.one_line(entry.reason or ""))


def _details(entry: "LogEntry") -> str:
    """Return the fields that only some revisions have."""
    is_deleted_by_other_op = entry.deleted and entry.op not in ("delete", "purge")
    return lines.fields(
        deleted=is_deleted_by_other_op or None,
        moved_from=entry.moved_from,
        supersedes=",".join(entry.supersedes or ()) or None,
        superseded_by=entry.superseded_by,
        restores=entry.restores,
        merges=entry.merges,
        run=entry.run,
        tool=entry.tool,
        turn=entry.turn,
        source=entry.source,
    )


def _show_plain_patches(screen: Screen, changes: list[tuple["LogEntry", "Patch"]]) -> None:
    """Stored text stands behind a margin, so that it cannot pass for an entry."""
    revisions, text = [], [_TITLE]
    for entry, patch in changes:
        difference = "\n".join(patch.lines)
        fields = entry.to_json() | {"patch": difference}
        text.append(_line(entry))
        if patch.note:
            fields["patch_note"] = patch.note
            text.append(f"  note: {lines.one_line(patch.note)}")
        if difference:
            text.append(lines.quoted(difference))
        revisions.append(fields)
    screen.show({"notice": lines.NOTICE, "revisions": revisions}, *text)


def _row(entry: "LogEntry", patch: "Patch") -> tuple[str, ...]:
    text = patch.gist or f"({patch.note or 'no text'})"
    action, remarks = _action(entry, patch), _remarks(entry)
    return text, action, entry.path, _who(entry), _minute(entry), entry.version, remarks


def _show_patches(changes: list[tuple["LogEntry", "Patch"]]) -> None:
    from memctl.cli import terminal

    page = terminal.Lines(_TITLE)
    for entry, patch in changes:
        page.add()
        action = _action(entry, patch)
        page.add_facts([(action[:1].upper() + action[1:], "bold"), (entry.path, "cyan")], gap=1)
        facts = (f"{_minute(entry)} UTC", _who(entry), entry.version, lines.fields(run=entry.run))
        page.add_facts([(fact, "dim") for fact in facts])
        for remark in filter(None, [_remarks(entry._replace(run=None)), patch.note]):
            page.add_wrapped(lines.one_line(remark), "dim", first="  ", further="  ")
        if patch.summary and not patch.body:
            page.add_changes([f" {patch.summary}"])
        page.add_changes(patch.body)
        page.add_changes(patch.front_matter, "dim", bar="┆")
    page.print()


def _action(entry: "LogEntry", patch: "Patch") -> str:
    if patch.is_new and entry.op in history_words.WAYS_TO_CREATE:
        return "new"
    return history_words.deed(entry.op, is_new=patch.is_new)


def _who(entry: "LogEntry") -> str:
    if entry.user is None:
        return entry.actor
    return history_words.who(entry.user, entry.agent, entry.tool)


def _minute(entry: "LogEntry") -> str:
    return entry.time[:16].replace("T", " ")


def _remarks(entry: "LogEntry") -> str:
    """Return the reason, and the fields that a terminal shows nowhere else."""
    return "  ".join(filter(None, [entry.reason, _details(entry._replace(tool=None))]))
