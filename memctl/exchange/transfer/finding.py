"""Find the memory and the rules that other tools keep for this project and this user."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memctl import locate
from memctl.exchange.transfer import indexes, places, walking
from memctl.harnesses import copilot
from memctl.harnesses.transcripts import finding as transcripts
from memctl.harnesses.transcripts.rows import text_at, value_at
from memctl.model.encoding import decode
from memctl.model.errors import MemctlError

_GRAPH_FILES = ("memory.jsonl", "memory.json", ".claude/memory.jsonl", ".mcp/memory.jsonl")
_SERVER_SETTINGS = (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json")
_LONGEST_SLUG = 200  # Claude Code cuts a longer one, and adds a hash
_TRANSCRIPTS_ASKED = 10
_HEAD_BYTES = 1 << 16


class FoundSource(NamedTuple):
    """A file or a folder in which another tool keeps memory or rules."""

    path: str
    what: str
    folder: str  # where its records go
    loaded_by_tool: bool = False  # so it is imported only if it is chosen
    files: int = 0

    @property
    def name(self) -> str:
        """The path as a person would write it."""
        return shown(Path(self.path))


def shown(path: Path) -> str:
    """Return a path from the working folder or the home folder, if it lies in one of them."""
    if path.is_relative_to(Path.cwd()):
        return path.relative_to(Path.cwd()).as_posix()
    home = os.path.expanduser("~")
    if path.is_relative_to(home):
        return f"~/{path.relative_to(home).as_posix()}"
    return path.as_posix()


def find_sources(folder: str | os.PathLike[str] = ".") -> list[FoundSource]:
    """Return what the project around a folder has, and its user. Nothing is changed."""
    project = _project_around(os.path.realpath(folder))
    found: dict[str, FoundSource] = {}
    candidates = [*_claude_memory(project), *_gemini_memory(project), *_in_project(project)]
    for source in [*candidates, *_graphs(project), *_user_instructions()]:
        real = os.path.realpath(source.path)
        if real in found or not os.path.exists(real):
            continue
        if any(map(locate.is_store, locate.ancestors(real))):
            continue
        if count := _count_files(source):
            found[real] = source._replace(files=count)
    return list(found.values())


def entries_of(source: FoundSource) -> Iterator[walking.WalkedFile]:
    """Yield the files of a source, each with a path in the source's folder."""
    top = Path(source.path)
    if top.is_dir():
        yield from walking.walk(top, f"{source.folder}/")
    else:
        yield walking.WalkedFile(top, f"{source.folder}/{top.name.lstrip('.')}")


def base_of_globs(rules: Path) -> str:
    """Return `pkg/web` for a folder in the project's `pkg/web/.cursor/rules`, and else nothing."""
    for folder in (rules, *rules.parents):
        if place := places.hidden_place_at(folder):
            owner = os.path.realpath(folder.parents[place.path.count("/")])
            return "/".join(Path(owner).relative_to(_project_around(owner)).parts)
    return ""


def _count_files(source: FoundSource) -> int:
    files = [entry.file for entry in entries_of(source) if not entry.why_not]
    return sum(not _is_index(file) for file in files)


def _is_index(file: Path) -> bool:
    return indexes.may_be_index(file) and indexes.is_index(file, _head(file))


def _head(file: Path) -> str:
    """Return the start of a file's text, or nothing if it is no readable file."""
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as stream:
            data = stream.read(_HEAD_BYTES)
    except OSError:
        return ""
    with suppress(MemctlError):
        return decode(data)
    return data.decode(errors="replace")


def _project_around(folder: str) -> Path:
    """Return the nearest folder that is a checkout or has a store, short of the user's home."""
    home = os.path.realpath(os.path.expanduser("~"))
    for place in locate.ancestors(folder):
        if place == home:
            break
        has_store = any(locate.is_store(os.path.join(place, name)) for name in locate.STORE_NAMES)
        if has_store or locate.checkout_of(place) == place:
            return Path(place)
    return Path(folder)


def _working_folders(project: Path) -> list[str]:
    """Return the folders by which a tool may know the project: in each worktree, and their tops."""
    folders = [locate.in_main_checkout(str(project)), str(project)]
    if top := locate.checkout_of(str(project)):
        folders += [locate.in_main_checkout(top), top]
        for pointer in transcripts.files(locate.git_folder(top), "worktrees/*/gitdir"):
            named = os.path.join(os.path.dirname(pointer), _head(Path(pointer)).strip())
            folders.append(os.path.dirname(os.path.normpath(named)))
    return list(dict.fromkeys(folders))


def _in_project(project: Path) -> Iterator[FoundSource]:
    """A link that leads out of the project is not followed, as it may be another project's."""
    for place in places.PLACES:
        path = project / place.path
        if project not in Path(os.path.realpath(path)).parents:
            continue
        is_loaded = place.is_loaded
        if place.path == places.COPILOT_INSTRUCTIONS:
            is_loaded = os.path.exists(project / copilot.HARNESS.settings)
        yield FoundSource(str(path), place.what, place.folder, is_loaded)


def _claude_home() -> str:
    return transcripts.home_of("CLAUDE_CONFIG_DIR", "~/.claude")


def _gemini_home() -> str:
    return os.path.join(transcripts.home_of("GEMINI_CLI_HOME", "~"), ".gemini")


def _claude_memory(project: Path) -> Iterator[FoundSource]:
    what = "Claude Code's memory"
    settings = _settings(project / ".claude/settings.local.json")
    moved = os.path.expanduser(text_at(settings, "autoMemoryDirectory"))
    if os.path.isabs(moved) and "\0" not in moved:
        yield FoundSource(os.path.normpath(moved), what, "claude")
    folders = _working_folders(project)
    for folder in folders:
        slug = re.sub("[^A-Za-z0-9]", "-", folder)
        is_cut = len(slug) > _LONGEST_SLUG
        if is_cut:
            slug = slug[:_LONGEST_SLUG] + "*"
        for memory in transcripts.files(_claude_home(), f"projects/{slug}/memory"):
            if _is_used_from(os.path.dirname(memory), folders, if_unknown=not is_cut):
                yield FoundSource(memory, what, "claude")


def _is_used_from(kept: str, folders: list[str], *, if_unknown: bool) -> bool:
    """Two projects can have one slug, so the working folder in the transcripts decides."""
    answer = if_unknown
    for path in transcripts.files(kept, "*.jsonl")[:_TRANSCRIPTS_ASKED]:
        first = next((row for row in transcripts.first_rows(path) if "cwd" in row), {})
        if used_from := text_at(first, "cwd"):
            if transcripts.project_of(used_from, folders):
                return True
            answer = False
    return answer


def _gemini_memory(project: Path) -> Iterator[FoundSource]:
    """Gemini marks a project's folder with its path. Older versions name it by a hash of that."""
    folders = _working_folders(project)
    names = [hashlib.sha256(os.fsencode(folder)).hexdigest() for folder in folders]
    for marker in transcripts.files(_gemini_home(), "tmp/*/.project_root"):
        if transcripts.project_of(_head(Path(marker)).strip(), folders):
            names.append(Path(marker).parent.name)
    for name in names:
        yield FoundSource(
            os.path.join(_gemini_home(), "tmp", name, "memory"), "Gemini's memory", "gemini"
        )


def _user_instructions() -> Iterator[FoundSource]:
    codex_home = transcripts.home_of("CODEX_HOME", "~/.codex")
    for home, name, what in (
        (_claude_home(), "CLAUDE.md", "your instructions for Claude Code"),
        (_gemini_home(), "GEMINI.md", "your instructions and memories for Gemini"),
        (codex_home, "AGENTS.md", "your instructions for Codex"),
    ):
        yield FoundSource(os.path.join(home, name), what, "user-instructions", loaded_by_tool=True)


def _graphs(project: Path) -> Iterator[FoundSource]:
    """Yield the MCP memory server's files: those at the usual places, and those in its settings."""
    for name in [*_GRAPH_FILES, *_configured_graphs(project)]:
        file = Path(os.path.normpath(project / os.path.expanduser(name)))
        head = _head(file)
        if re.search('"(entityType|relationType)"', head) and '"memctl":' not in head:
            yield FoundSource(str(file), "the MCP memory server's graph", "entities")


def _configured_graphs(project: Path) -> Iterator[str]:
    for name in _SERVER_SETTINGS:
        settings = _settings(project / name)
        servers = value_at(settings, "mcpServers") or value_at(settings, "servers")
        if not isinstance(servers, dict):
            continue
        for server in servers.values():
            path = text_at(server, "env", "MEMORY_FILE_PATH")
            if path.endswith(walking.JSON):
                yield path.replace("${workspaceFolder}", str(project))


def _settings(file: Path) -> object:
    try:
        return json.loads(_head(file))
    except (ValueError, RecursionError):
        return None
