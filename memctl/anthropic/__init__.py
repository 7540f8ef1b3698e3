"""A backend for Anthropic's memory tool (`memory_20250818`). Needs the `anthropic` extra."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anyio import to_thread

from memctl.anthropic.lines import lines_with, numbered, page, require_once, view_range, with_line
from memctl.api import Store
from memctl.model.encoding import unix_lines
from memctl.model.errors import MemctlError, NotFound, VersionMismatch
from memctl.model.record import HELD, Record
from memctl.render.memory_tool import ROOT, MemoryToolWording, file_name, file_path, record_path
from memctl.render.wording import as_memctl_error

__all__ = ["AsyncMemoryTool", "MemoryTool"]

_ATTEMPTS = 200
_VIEW_CHARS = 16_000  # the model is told that the view of a longer file is cut


def _command(method: Callable[[MemoryTool, Any], str]) -> Callable[[MemoryTool, Any], str]:
    """Turn a failure of the store into an error that the model is shown."""

    @wraps(method)
    def run(self: MemoryTool, command: Any) -> str:
        try:
            return method(self, command)
        except (MemctlError, OSError) as failure:
            raise ToolError(MemoryToolWording().error(as_memctl_error(failure))) from None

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
        first, last = view_range(command.view_range, len(lines))
        title = f"Here's the content of {command.path} with line numbers:"
        if len(_body(record)) > _VIEW_CHARS:
            if command.view_range == [first, first]:  # no smaller range could show this line
                text, last_whole = numbered(lines, first, last), last
            else:
                text, last_whole = page(lines, first, last, _VIEW_CHARS - len(title))
            self._note_lines_seen(record, len(lines), range(first, last_whole + 1))
        else:
            text = numbered(lines, first, last)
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

        def change(record: Record) -> str:
            require_once(old, _body(record), command.path)
            return _body(record).replace(old, new)

        before, after = self._update(command.path, change)
        line = lines_with(old, before)[0]
        snippet = numbered(after.split("\n"), max(line - 2, 1), line + new.count("\n") + 2)
        return f"The memory file has been edited.\n{snippet}"

    @_command
    def insert(self, command: Any) -> str:
        text, after = _text(command, "insert_text"), command.insert_line

        def change(record: Record) -> str:
            body = _body(record)
            if after:  # only the top is the same place in every version
                self._require_current(record)
            return with_line(body, after, text)

        self._update(command.path, change)
        return f"The file {command.path} has been edited."

    @_command
    def delete(self, command: Any) -> str:
        self._delete_all(self._affected(command.path))
        return f"Successfully deleted {command.path}"

    @_command
    def rename(self, command: Any) -> str:
        moving = self._affected(command.old_path)
        old, new = _name(command.old_path), _name(command.new_path)
        if not new or self._file(new) or self._under(new):
            raise ToolError(f"Error: The destination {command.new_path} already exists")
        if new.startswith(f"{old}/"):
            raise ToolError("Error: A folder cannot be moved into itself")
        moves = [
            (one.path, record_path(new + file_name(one.path)[len(old) :]), one.version or "")
            for one in moving
        ]
        moved = {one.path: _kept(one) for one in self._store.for_adapters.move_many(moves)}
        for path, to, version in moves:
            self._note_move(path, version, moved[to])
        return f"Successfully renamed {command.old_path} to {command.new_path}"

    def clear_all_memory(self) -> str:
        """Delete every active record of the scope in one step. History keeps their text."""
        self._shown.clear()
        self._delete_all(self._under(""))
        return "All memory cleared"

    def _delete_all(self, records: list[Record]) -> None:
        for record in records:
            self._require_current(record)
        versions = {record.path: record.version or "" for record in records}
        for record in map(_kept, self._store.for_adapters.delete_many(versions)):
            self._shown.pop(record.path, None)
            self._unseen.pop(record.path, None)

    def _note_move(self, old_path: str, old_version: str, moved: Record) -> None:
        """Carry what the model has seen of a file over to its new path."""
        if old_path in self._shown:
            seen = self._shown.pop(old_path)
            if seen == old_version:
                seen = moved.version
            self._shown[moved.path] = seen
        if old_path in self._unseen:
            self._unseen[moved.path] = self._unseen.pop(old_path)

    def _note_lines_seen(self, record: Record, count: int, seen: range) -> None:
        """Note which of a long file's `count` lines the model has now been shown."""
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
                f"Error: you have not seen all of {file_path(record.path)}, so create "
                "would drop text. Use str_replace or insert, or first view the rest with "
                f"view_range [{min(unseen.numbers)}, -1]."
            )

    def _file(self, name: str) -> Record | None:
        """Return the record behind a file's name. One that is only proposed does not count."""
        if not name:
            return None
        try:
            record = self._store.read(record_path(name))
        except NotFound:
            return None
        if not record.version:
            return None
        return record

    def _under(self, folder: str) -> list[Record]:
        """Return the active records in a folder. The empty name stands for the top."""
        if not folder:
            return self._store.for_adapters.active_records("")
        return self._store.for_adapters.active_records(f"{folder}/")

    def _affected(self, path: Any) -> list[Record]:
        """Return the records that deleting or renaming a file or a folder would change."""
        name = _name(path)
        if not name:
            raise ToolError(f"Error: {ROOT} itself cannot be deleted or renamed")
        if record := self._file(name):
            return [record]
        if found := self._under(name):
            return found
        raise ToolError(f"Error: The path {path} does not exist")

    def _require_current(self, record: Record) -> None:
        if self._shown.get(record.path, record.version) != record.version:
            raise VersionMismatch(f"{file_path(record.path)} has changed since you viewed it")

    def _update(self, path: Any, change: Callable[[Record], str]) -> tuple[str, str]:
        """Store the body that `change` makes, again if another writer came first.

        Return the body as it was, and as it is now.
        """
        attempts_left = _ATTEMPTS
        while True:
            record = self._file(_name(path))
            if record is None:
                raise ToolError(
                    f"Error: The path {path} does not exist. Please provide a valid path."
                )
            body = change(record)
            try:
                written = _kept(self._store.put(record.path, body, if_version=record.version or ""))
            except VersionMismatch:
                attempts_left -= 1
                if not attempts_left:
                    raise
                continue
            if self._shown.get(record.path) == record.version:  # else it has not seen all of it
                self._shown[record.path] = written.version
            return _body(record), body

    def _folder_view(self, path: str, name: str) -> str:
        if not (found := self._under(name)) and name:
            raise ToolError(f"The path {path} does not exist. Please provide a valid path.")
        top = f"{ROOT}/{name}".rstrip("/")
        sizes = Counter({top: 0})
        for record in found:
            steps = file_name(record.path)[len(name) :].strip("/").split("/")
            for depth in range(min(len(steps), 2) + 1):
                entry = "/".join([top, *steps[:depth]])
                if 0 < depth < len(steps):
                    entry += "/"  # a folder below the top
                sizes[entry] += record.size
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


def _name(path: Any) -> str:
    """Return the part of the model's path that follows /memories/."""
    if not isinstance(path, str) or not f"{path}/".startswith(f"{ROOT}/"):
        raise ToolError(f"Error: invalid_path: the path must be under {ROOT}")
    return path[len(ROOT) + 1 :].removesuffix("/")


def _text(command: Any, field: str, default: str | None = None) -> str:
    value = getattr(command, field, None)
    if value is None:
        value = default
    if not isinstance(value, str):
        raise ToolError(f"Error: invalid_argument: {field} must be text")
    return unix_lines(value)


def _body(record: Record) -> str:
    if record.body is None:
        raise ToolError(f"Error: the file is {record.status}, and a person has to look at it")
    return record.body


def _kept(record: Record) -> Record:
    """Return the result of a write, unless the change is held for review."""
    if record.status in HELD:
        raise ToolError(
            f"Not saved yet: the change is {record.status} ({record.problem}) "
            "until a person reviews it."
        )
    return record
