"""Read the payload of a tool call, whichever agent tool sent it."""

from __future__ import annotations

import os

from memctl.hooks.call import Call

_PATH_KEYS = (
    "path",
    "paths",
    "file",
    "files",
    "file_path",
    "file_paths",
    "notebook_path",
    "include",
)
_FOLDER_KEYS = ("cwd", "workdir", "dir_path", "working_directory")
_PATCH_MARKS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class ToolCall:
    def __init__(self, call: Call) -> None:
        payload = call.payload
        self.tool = str(payload.get("tool_name") or payload.get("tool") or "").lower()
        arguments = payload.get("tool_input") or payload.get("input")
        if not isinstance(arguments, dict):
            arguments = {"command": arguments}
        self.arguments: dict[str, object] = arguments
        self._start = call.folder

    @property
    def script(self) -> str:
        """The shell script that the call runs, if it runs one."""
        if "patch" in self.tool:
            return ""
        return _text(self.arguments.get("command"))

    @property
    def script_folder(self) -> str:
        folder = next(filter(None, map(self.arguments.get, _FOLDER_KEYS)), "")
        return os.path.join(self._start, str(folder))

    @property
    def named_paths(self) -> list[str]:
        return paths_in(self.arguments)

    @property
    def patched_paths(self) -> list[str]:
        keys = ["patch", "input", "diff"]
        if "patch" in self.tool:
            keys.insert(0, "command")
        return [path for key in keys for path in patched_paths(_text(self.arguments.get(key)))]


def _text(value: object) -> str:
    if isinstance(value, list):
        import shlex

        return shlex.join(map(str, value))
    if isinstance(value, str):
        return value
    return ""


def paths_in(value: object, wanted: bool = False) -> list[str]:
    """Return the texts under the keys that name files, at any depth."""
    found = []
    pending = [(value, wanted)]
    while pending:
        value, wanted = pending.pop()
        if isinstance(value, dict):
            pending += [(entry, key in _PATH_KEYS) for key, entry in value.items()]
        elif isinstance(value, list):
            pending += [(entry, wanted) for entry in value]
        elif wanted and isinstance(value, str) and value:
            found.append(value.replace("\0", ""))
    return found[::-1]


def patched_paths(patch: str) -> list[str]:
    """Return the files that a unified diff or an `apply_patch` text changes."""
    paths = []
    for line in patch.splitlines():
        if line.startswith(_PATCH_MARKS):
            paths.append(line.partition(":")[2].strip())
        elif line.startswith(("+++ ", "--- a/")):
            path = line[4:].partition("\t")[0].strip().strip('"')
            if path.startswith(("a/", "b/")):
                path = path[2:]
            paths.append(path)
    return paths
