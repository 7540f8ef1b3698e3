"""Write a scope's active records as one Markdown text that people and agents can read."""

from __future__ import annotations

import re

from memctl.core.scope import Scope
from memctl.exchange.transfer.incoming import NOTHING_SAID
from memctl.index.index import Index
from memctl.model.markdown import fenced_lines
from memctl.model.record import OFFLOAD, Record, default_kind, default_summary

_PINNED, _PREFERENCES, _OTHER = "Always", "Preferences", "Notes"
_FIRST_GROUPS = (_PINNED, _PREFERENCES, "Profile", "Constraints", "Feedback")
_GROUP_OF_KIND = {
    "preference": _PREFERENCES,
    "preferences": _PREFERENCES,
    "profile": "Profile",
    "user": "Profile",
    "constraint": "Constraints",
    "feedback": "Feedback",
}
_TRIGGER_WORDS = {
    "file": "you work on `{}`",
    "command": "you run `{}`",
    "error": "a command fails with `{}`",
    "topic": "the topic is {}",
}
_RECORD_LEVEL = 3  # below the title and the groups
_DEEPEST_LEVEL = 6
_HEADING = r" {0,3}(#{1,6}) +(.*?)(?: +#+)? *"

Line = tuple[int, str]  # the level of a heading, or 0 for any other line, and the text


def active_records(scope: Scope) -> list[Record]:
    """An offload is left out, since it only points to a file that stays in the store."""
    served = Index(scope).served_with_facts()
    records = [record for record, _ in served if record.status == "active"]
    return sorted((one for one in records if one.kind != OFFLOAD), key=lambda one: one.path)


def as_markdown(records: list[Record]) -> str:
    groups: dict[str, list[Record]] = {name: [] for name in _FIRST_GROUPS}
    for record in records:
        groups.setdefault(_group_of(record), []).append(record)
    blocks = ["# Memory"]
    for name, members in groups.items():
        if members:
            blocks += [f"## {name}", *_group_blocks(members)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _group_of(record: Record) -> str:
    if record.pinned:
        return _PINNED
    if record.kind in _GROUP_OF_KIND:
        return _GROUP_OF_KIND[record.kind]
    if "/" in record.path:
        return _as_title(record.path.partition("/")[0])
    if record.kind == default_kind(record.path):
        return _OTHER
    return _as_title(record.kind)


def _as_title(name: str) -> str:
    words = " ".join(re.split(r"[-_\s]+", name)).strip()
    return words[:1].upper() + words[1:]


def _group_blocks(records: list[Record]) -> list[str]:
    """Facts of one line make a list. Each other record gets a section after that."""
    items = []
    parts: dict[tuple[str, ...], list[Record]] = {}
    for record in records:
        if _is_one_fact(record):
            fact = (record.body or "").strip().removeprefix("- ")
            items.append(" ".join(["-", fact, *_remarks(record)]))
        else:
            parts.setdefault(_split_from(record) or (record.path,), []).append(record)
    blocks = ["\n".join(items)]
    for members in parts.values():
        if _split_from(members[0]):
            blocks.append(_rejoined(members))
        else:
            blocks += _section(members[0])
    return blocks


def _split_from(record: Record) -> tuple[str, ...]:
    """Return what the sections of one imported file under one top heading have in common."""
    file, is_part, _ = (record.source or "").partition("#")
    if not is_part or "://" in file:
        return ()
    headings, _ = _headings_and_rest(record)
    if not headings:
        return ()
    return record.path.rpartition("/")[0], file.rpartition("/")[2], headings[0][1]


def _headings_and_rest(record: Record) -> tuple[list[Line], list[Line]]:
    """Cut a body after the headings that it starts with."""
    lines = _lines_of((record.body or "").strip("\n"))
    end = next((at for at, (level, text) in enumerate(lines) if text.strip() and not level), None)
    if end is None:
        end = len(lines)
    return [line for line in lines[:end] if line[0]], lines[end:]


def _rejoined(records: list[Record]) -> str:
    """Write the sections of a file as one text, in which a heading that they share stands once."""
    lines: list[Line] = []
    above: list[Line] = []
    for record in _in_outline_order(records):
        headings, rest = _headings_and_rest(record)
        new = headings[_shared_length(headings, above) :]
        notes = [(0, text) for text in (_summary_line(record), " ".join(_remarks(record))) if text]
        for line in [*new, *notes]:
            lines += [line, (0, "")]
        lines += [*rest, (0, "")]
        above = _open_headings([*headings, *rest])
    return _nested(lines, _RECORD_LEVEL - 1)


def _shared_length(headings: list[Line], above: list[Line]) -> int:
    """Count the first headings that are open already. Text cannot go on after a deeper one."""
    shared = 0
    while shared < min(len(headings), len(above)) and headings[shared] == above[shared]:
        shared += 1
    if shared == len(headings) < len(above):
        return shared - 1
    return shared


def _open_headings(lines: list[Line]) -> list[Line]:
    above: list[Line] = []
    for line in lines:
        if line[0]:
            above = [*(other for other in above if other[0] < line[0]), line]
    return above


def _in_outline_order(records: list[Record]) -> list[Record]:
    """The introduction comes first, and each section is followed by those below it."""
    opening = min(records, key=lambda record: len(_headings_and_rest(record)[0]))
    first = _open_headings(_lines_of(opening.body or ""))

    def position(record: Record) -> tuple[list[tuple[bool, str]], str]:
        headings, _ = _headings_and_rest(record)
        outline = [(line not in first, _by_number(line[1])) for line in headings]
        return outline, _by_number(record.source or "")

    return sorted(records, key=position)


def _by_number(text: str) -> str:
    """Return a key that sorts 2 in front of 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(9), text)


def _is_one_fact(record: Record) -> bool:
    body = (record.body or "").strip()
    if not body or "\n" in body or body.startswith(("#", "```", "~~~")):
        return False
    return not _own_summary(record)


def _own_summary(record: Record) -> str:
    """Return the summary, unless it only repeats the body."""
    body = record.body or ""
    if record.summary in (default_summary(body), NOTHING_SAID):
        return ""
    if record.summary in " ".join(body.split()):
        return ""
    if record.source and _is_excerpt(record.summary, body):  # as an import makes them
        return ""
    return record.summary


def _is_excerpt(summary: str, body: str) -> bool:
    """Tell whether the body has the summary's words in the same order."""
    words = re.findall(r"\w+", summary)
    if summary.endswith("..."):
        words = words[:-1]  # it may be cut short
    remaining = iter(re.findall(r"\w+", body))
    return all(word in remaining for word in words)


def _summary_line(record: Record) -> str:
    return re.sub("^(?=[#`~])", r"\\", _own_summary(record))


def _section(record: Record) -> list[str]:
    lines = _lines_of((record.body or "").strip("\n"))
    title = _as_title(record.path.rpartition("/")[2].removesuffix(".md"))
    first_level = lines[0][0]
    if first_level and all(level == 0 or level > first_level for level, _ in lines[1:]):
        title = lines.pop(0)[1]
    heading = f"{'#' * _RECORD_LEVEL} {title}"
    return [heading, _summary_line(record), " ".join(_remarks(record)), _nested(lines)]


def _lines_of(body: str) -> list[Line]:
    """Find the headings, underlined ones too. A code fence that was left open is closed."""
    lines: list[Line] = []
    fence = ""
    for text, is_code in fenced_lines(body):
        if is_code:
            fence = _fence_after(text.strip(), fence)
            lines.append((0, text))
        elif heading := re.fullmatch(_HEADING, text):
            lines.append((len(heading[1]), heading[2]))
        elif re.fullmatch("(==+|--+) *", text) and _ends_in_a_lone_line(lines):
            lines[-1] = (1 + text.startswith("-"), lines[-1][1].strip())
        else:
            lines.append((0, text))
    if fence:
        lines.append((0, fence))
    return lines


def _fence_after(line: str, fence: str) -> str:
    """Return the marks of the fence that is open after a line of code."""
    if not fence:
        return line[: len(line) - len(line.lstrip(line[0]))]
    if line.startswith(fence) and not line.strip(fence[0]):
        return ""
    return fence


def _ends_in_a_lone_line(lines: list[Line]) -> bool:
    if not lines or lines[-1][0] or not lines[-1][1][:1].isalnum():
        return False
    return len(lines) == 1 or not lines[-2][1].strip()


def _nested(lines: list[Line], below: int = _RECORD_LEVEL) -> str:
    """Move the headings below a level, so that no level is passed over."""
    above: list[int] = []
    written = []
    for level, text in lines:
        if level:
            above = [*(other for other in above if other < level), level]
            depth = min(below + len(above), _DEEPEST_LEVEL)
            text = f"{'#' * depth} {text}"
        written.append(text)
    return "\n".join(written).strip("\n")


def _moment(time: str) -> str:
    """A local day starts at another hour in UTC, so its date alone could be the wrong one."""
    if time.endswith("T00:00:00Z"):
        return time[:10]
    return f"{time[:10]} {time[11:16]} UTC"


def _remarks(record: Record) -> list[str]:
    """Say when a record applies, and if it is not what the user stated."""
    remarks = []
    if record.when:
        remarks.append(f"Applies when {', or '.join(map(_in_words, record.when))}.")
    if record.expires:
        remarks.append(f"Holds until {_moment(record.expires)}.")
    if record.provenance != "stated":
        remarks.append(f"({record.provenance.capitalize()}, not stated by the user.)")
    return remarks


def _in_words(trigger: str) -> str:
    kind, _, text = trigger.partition(":")
    return _TRIGGER_WORDS.get(kind, "{}").format(text.strip() or trigger)
