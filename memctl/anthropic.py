"""A backend for Anthropic's memory tool (`memory_20250818`). Needs the `anthropic` extra."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anyio import to_thread

from memctl.api import Store
from memctl.core.scope import home
from memctl.core.tokens import existing
from memctl.core.write import Change, Plan, write
from memctl.guards import safe_line
from memctl.guards.secrets import redact
from memctl.index.entries import entries
from memctl.model.document import HELD, unix_lines
from memctl.model.errors import MemctlError, NotFound, VersionMismatch, from_os_error
from memctl.model.record import Record
from memctl.records.move import move_all

__all__ = ["AsyncMemoryTool", "MemoryTool"]

_ROOT = "/memories"
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,7}$")
_ATTEMPTS = 200
_VIEW_CHARS = 16_000  # the model is told that the view of a longer file is cut
_NOTICE_CHARS = 300  # the room kept for the line that says where a view was cut


def record_path(name: str) -> str:
    """notes.md stays, notes.xml becomes notes.xml.md, and notes becomes notes~.md."""
    if name.lower().endswith(".md") and file_name(name) == name:
        return name
    return f"{name}.md" if _EXTENSION.search(name) else f"{name}~.md"


def file_name(path: str) -> str:
    stem = path[:-3]
    return stem[:-1] if stem.endswith("~") else stem if _EXTENSION.search(stem) else path


def _command(method: Callable[[MemoryTool, Any], str]) -> Callable[[MemoryTool, Any], str]:
    @wraps(method)
    def run(self: MemoryTool, command: Any) -> str:
        try:
            return method(self, command)
        except (MemctlError, OSError) as failure:
            error = from_os_error(failure) if isinstance(failure, OSError) else failure
            advice = " View it again, then redo your change." * isinstance(error, VersionMismatch)
            raise ToolError(safe_line(f"Error: {error.code}: {error.message}.{advice}")) from None

    return run


class _Unseen(NamedTuple):
    """The lines of a long file that no view has shown yet."""

    version: str | None
    numbers: set[int]


class MemoryTool(BetaAbstractMemoryTool):
    """`/memories` is the store's scope, and a file is a record's body. Use one for each agent.

    The tool's commands carry no version, so this remembers the one that it last showed. A command
    that depends on that view is refused once someone else has changed the record.
    """

    def __init__(self, store: Store, **options: Any) -> None:
        super().__init__(**options)
        self._store = store
        self._shown: dict[str, str | None] = {}
        self._unseen: dict[str, _Unseen] = {}

    @_command
    def view(self, command: Any) -> str:
        name = _name(command.path)
        if not (record := self._file(name)):
            return self._folder_view(command.path, name)
        lines = _body(record).split("\n")
        first, last = _view_range(command.view_range, len(lines))
        title = f"Here's the content of {command.path} with line numbers:"
        if len(_body(record)) > _VIEW_CHARS:
            if command.view_range == [first, first]:  # no smaller range could show this line
                text, last_whole = _numbered(lines, first, last), last
            else:
                text, last_whole = _page(lines, first, last, _VIEW_CHARS - len(title))
            self._note_lines_seen(record, len(lines), range(first, last_whole + 1))
        else:
            text = _numbered(lines, first, last)
            self._unseen.pop(record.path, None)
        self._shown[record.path] = record.version
        return f"{title}\n{text}"

    @_command
    def create(self, command: Any) -> str:
        name, text = _name(command.path), _text(command, "file_text")
        present = self._file(name)
        if present:
            is_taken = present.path not in self._shown
        else:
            is_taken = not name or bool(self._under(name))
        if is_taken:
            raise ToolError(f"Error: File {command.path} already exists")
        token = None
        if present:
            self._require_seen_whole(present)
            token = self._shown[present.path]
        record = _kept(self._store.put(record_path(name), text, if_version=token or "new"))
        self._shown[record.path] = record.version
        self._unseen.pop(record.path, None)
        return f"File created successfully at: {command.path}"

    @_command
    def str_replace(self, command: Any) -> str:
        old, new = _text(command, "old_str"), _text(command, "new_str", "")
        line = 0

        def change(record: Record) -> str:
            nonlocal line
            body = _body(record)
            found = (
                [
                    body.count("\n", 0, m.start()) + 1
                    for m in re.finditer(f"(?={re.escape(old)})", body)
                ]
                if old
                else []
            )
            said = f"old_str `{redact(old)}`"
            if not found:
                raise ToolError(
                    f"No replacement was performed, {said} "
                    f"did not appear verbatim in {command.path}."
                )
            if len(found) > 1:
                where = ", ".join(map(str, dict.fromkeys(found)))
                raise ToolError(
                    f"No replacement was performed. Multiple occurrences of {said} "
                    f"in lines: {where}. Please ensure it is unique"
                )
            line = found[0]
            return body.replace(old, new)

        lines = self._update(command.path, change).split("\n")
        snippet = _numbered(lines, max(line - 2, 1), line + new.count("\n") + 2)
        return f"The memory file has been edited.\n{snippet}"

    @_command
    def insert(self, command: Any) -> str:
        text, after = _text(command, "insert_text"), command.insert_line

        def change(record: Record) -> str:
            body = _body(record)
            lines = body.removesuffix("\n").split("\n") if body else []
            if after:  # only the top is the same place in every version
                self._require_current(record)
            if type(after) is not int or not 0 <= after <= len(lines):
                raise ToolError(
                    f"Error: Invalid `insert_line` parameter: {after}. "
                    f"It should be within the range of lines of the file: [0, {len(lines)}]"
                )
            ends = body.endswith("\n") or (after == len(lines) and text.endswith("\n"))
            return (
                "\n".join([*lines[:after], text.removesuffix("\n"), *lines[after:]]) + "\n" * ends
            )

        self._update(command.path, change)
        return f"The file {command.path} has been edited."

    @_command
    def delete(self, command: Any) -> str:
        self._delete_all(self._affected(command.path))
        return f"Successfully deleted {command.path}"

    @_command
    def rename(self, command: Any) -> str:
        moving, old, new = (
            self._affected(command.old_path),
            _name(command.old_path),
            _name(command.new_path),
        )
        if not new or self._file(new) or self._under(new):
            raise ToolError(f"Error: The destination {command.new_path} already exists")
        if new.startswith(f"{old}/"):
            raise ToolError("Error: A folder cannot be moved into itself")
        moves = [
            (one.path, record_path(new + file_name(one.path)[len(old) :]), one.version or "")
            for one in moving
        ]
        moved = {one.path: _kept(one) for one in move_all(home(self._store._caller), moves, {})}
        for path, to, version in moves:
            self._note_move(path, version, moved[to])
        return f"Successfully renamed {command.old_path} to {command.new_path}"

    def clear_all_memory(self) -> str:
        """Delete every active record of the scope in one step. History keeps their text."""
        self._shown.clear()
        self._delete_all(self._under(""))
        return "All memory cleared"

    def _delete_all(self, doomed: list[Record]) -> None:
        scope = home(self._store._caller)
        for record in doomed:
            self._require_current(record)

        def plan() -> Plan:
            states = (existing(scope, one.path, one.version or "") for one in doomed)
            return Plan([Change(state, None, "delete") for state in states])

        for record in map(_kept, write(scope, plan, {})):
            self._shown.pop(record.path, None)
            self._unseen.pop(record.path, None)

    def _note_move(self, old_path: str, old_version: str, moved: Record) -> None:
        """Carry what the model has seen of a file over to its new path."""
        if old_path in self._shown:
            seen = self._shown.pop(old_path)
            self._shown[moved.path] = moved.version if seen == old_version else seen
        if old_path in self._unseen:
            self._unseen[moved.path] = self._unseen.pop(old_path)

    def _note_lines_seen(self, record: Record, count: int, seen: range) -> None:
        unseen = self._unseen.pop(record.path, None)
        if unseen is None and self._shown.get(record.path) == record.version:
            return  # the model knows all of this version
        if unseen is None or unseen.version != record.version:
            unseen = _Unseen(record.version, set(range(1, count + 1)))
        unseen.numbers.difference_update(seen)
        if _body(record).endswith("\n"):
            unseen.numbers.discard(count)  # nothing stands after the last line end
        if unseen.numbers:
            self._unseen[record.path] = unseen

    def _require_seen_whole(self, record: Record) -> None:
        if unseen := self._unseen.get(record.path):
            raise ToolError(
                f"Error: you have not seen all of {_ROOT}/{file_name(record.path)}, so create "
                "would drop text. Use str_replace or insert, or first view the rest with "
                f"view_range [{min(unseen.numbers)}, -1]."
            )

    def _file(self, name: str) -> Record | None:
        try:
            record = self._store.read(record_path(name)) if name else None
        except NotFound:
            return None
        return record if record and record.version else None  # without one, it is only proposed

    def _under(self, name: str) -> list[Record]:
        found = entries(home(self._store._caller))
        prefix = f"{name}/" if name else ""
        return [
            one.record for one in found if one.status == "active" and one.path.startswith(prefix)
        ]

    def _affected(self, path: Any) -> list[Record]:
        if not (name := _name(path)):
            raise ToolError(f"Error: {_ROOT} itself cannot be deleted or renamed")
        found = [record] if (record := self._file(name)) else self._under(name)
        if not found:
            raise ToolError(f"Error: The path {path} does not exist")
        return found

    def _require_current(self, record: Record) -> None:
        if self._shown.get(record.path, record.version) != record.version:
            raise VersionMismatch(
                f"{_ROOT}/{file_name(record.path)} has changed since you viewed it"
            )

    def _update(self, path: Any, change: Callable[[Record], str]) -> str:
        for attempts_left in reversed(range(_ATTEMPTS)):
            if not (record := self._file(_name(path))):
                raise ToolError(
                    f"Error: The path {path} does not exist. Please provide a valid path."
                )
            body = change(record)
            try:
                written = _kept(self._store.put(record.path, body, if_version=record.version or ""))
            except VersionMismatch:
                if not attempts_left:
                    raise
                continue
            if self._shown.get(record.path) == record.version:  # else it has not seen all of it
                self._shown[record.path] = written.version
            break
        return body

    def _folder_view(self, path: str, name: str) -> str:
        if not (found := self._under(name)) and name:
            raise ToolError(f"The path {path} does not exist. Please provide a valid path.")
        top = f"{_ROOT}/{name}".rstrip("/")
        sizes = Counter({top: 0})
        for record in found:
            steps = file_name(record.path)[len(name) :].strip("/").split("/")
            for depth in range(min(len(steps), 2) + 1):
                sizes["/".join([top, *steps[:depth]]) + "/" * (0 < depth < len(steps))] += (
                    record.size
                )
        rows = (f"{size / 1024:.1f}K\t{entry}" for entry, size in sorted(sizes.items()))
        return "\n".join(
            [
                f"Here're the files and directories up to 2 levels deep in {path}, "
                "excluding hidden items and node_modules:",
                *rows,
            ]
        )


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """`MemoryTool` for the async client. Each command runs in a worker thread."""

    def __init__(self, store: Store, **options: Any) -> None:
        super().__init__(**options)
        self._tool = MemoryTool(store)

    async def view(self, command: Any) -> str:
        return await to_thread.run_sync(self._tool.view, command)

    async def create(self, command: Any) -> str:
        return await to_thread.run_sync(self._tool.create, command)

    async def str_replace(self, command: Any) -> str:
        return await to_thread.run_sync(self._tool.str_replace, command)

    async def insert(self, command: Any) -> str:
        return await to_thread.run_sync(self._tool.insert, command)

    async def delete(self, command: Any) -> str:
        return await to_thread.run_sync(self._tool.delete, command)

    async def rename(self, command: Any) -> str:
        return await to_thread.run_sync(self._tool.rename, command)

    async def clear_all_memory(self) -> str:
        return await to_thread.run_sync(self._tool.clear_all_memory)


def _view_range(given: Any, count: int) -> tuple[int, int]:
    """Return the first and the last line to show, of a file with `count` lines."""
    span = given or [1, -1]
    if not (isinstance(span, list) and [type(n) for n in span] == [int, int]):
        raise ToolError("Error: view_range must be two line numbers")
    first, last = max(span[0], 1), min(span[1], count)
    if last == -1:
        last = count
    if first > last:
        raise ToolError(f"Error: view_range is outside the file's lines: [1, {count}]")
    return first, last


def _page(lines: list[str], first: int, last: int, room: int) -> tuple[str, int]:
    """Return as many numbered lines as fit, and the number of the last one that is whole."""
    text = _numbered(lines, first, last)
    if len(text) < room:
        return text, last
    fitting = text[: room - _NOTICE_CHARS]
    if "\n" not in fitting:
        notice = (
            f"[Truncated within line {first} of {len(lines)}. view_range [{first}, {first}] "
            "shows that line whole.]"
        )
        return f"{fitting}\n{notice}", first - 1
    whole_lines = fitting.rpartition("\n")[0]
    end = first + whole_lines.count("\n")
    notice = (
        f"[Truncated after line {end} of {len(lines)}. Go on with view_range [{end + 1}, {last}]. "
        "Change this file with str_replace or insert.]"
    )
    return f"{whole_lines}\n{notice}", end


def _name(path: Any) -> str:
    if not isinstance(path, str) or not f"{path}/".startswith(f"{_ROOT}/"):
        raise ToolError(f"Error: invalid_path: the path must be under {_ROOT}")
    return path[len(_ROOT) + 1 :].removesuffix("/")


def _text(command: Any, field: str, default: str | None = None) -> str:
    value = getattr(command, field, None)
    if not isinstance(text := default if value is None else value, str):
        raise ToolError(f"Error: invalid_argument: {field} must be text")
    return unix_lines(text)


def _body(record: Record) -> str:
    if record.body is None:
        raise ToolError(f"Error: the file is {record.status}, and a person has to look at it")
    return record.body


def _kept(record: Record) -> Record:
    if record.status in HELD:
        raise ToolError(
            f"Not saved yet: the change is {record.status} ({record.problem}) "
            "until a person reviews it."
        )
    return record


def _numbered(lines: list[str], first: int, last: int) -> str:
    return "\n".join(f"{n:6}\t{line}" for n, line in enumerate(lines[first - 1 : last], first))
