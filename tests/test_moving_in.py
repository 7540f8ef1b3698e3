"""`import` finds what other tools keep for a project, and explains what it leaves out."""

import json
import re
from pathlib import Path

import pytest
from conftest import git, memctl, snapshot
from terminal import on_terminal
from test_harnesses import context_in, fire

from memctl import InvalidArgument, Store

RULE = "---\ndescription: Exports\nglobs: src/**/*.ts\n---\nUse named exports only.\n"
INDEX = "# Memory\n\n- [Tabs](tabs.md) — indentation\n"
LONG = "".join(f"## Service {n}\n{f'Service {n} restarts at night. ' * 20}\n\n" for n in range(8))
ENTITY = {"type": "entity", "name": "Mira", "entityType": "person", "observations": ["Leads"]}


def write(top, files):
    for name, text in files.items():
        Path(top, name).parent.mkdir(parents=True, exist_ok=True)
        Path(top, name).write_text(text, encoding="utf-8")
    return Path(top)


def claude_folder(project, home="~/.claude"):
    return Path(home).expanduser() / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project))


def paths(store):
    return sorted(record.path for record in store.list())


@pytest.fixture
def used(project):
    """A project with Claude Code's memory, a rule of Cursor's and a long CLAUDE.md."""
    write(claude_folder(project) / "memory", {"MEMORY.md": INDEX, "tabs.md": "Indent with tabs."})
    return write(project, {".cursor/rules/exports.mdc": RULE, "CLAUDE.md": LONG})


def test_one_command_moves_a_project_in_and_a_file_then_brings_its_rule(used):
    memctl("init", "--harness", "claude")
    memctl("import", "--found", "CLAUDE.md")
    call = {"session_id": "one", "tool_name": "Read", "tool_input": {"file_path": "src/a/b.ts"}}
    delivered = context_in("claude", "PostToolUse", fire(used, "claude", "PostToolUse", call))
    assert "Use named exports only." in delivered
    assert len([path for path in paths(Store()) if path.startswith("instructions/")]) >= 8


def test_what_a_tool_loads_and_an_index_are_left_out(store, used):
    result = memctl("import", "--found", "--json").json
    assert paths(store) == ["claude/tabs.md", "cursor/exports.md"]
    assert [Path(one["source"]).name for one in result["left_out"]] == ["MEMORY.md", "CLAUDE.md"]
    assert [one["loaded_by_tool"] for one in result["found"]] == [False, False, True]


def test_the_sources_are_not_changed(store, used):
    before = snapshot(claude_folder(used)), snapshot(used / ".cursor")
    store.import_found("CLAUDE.md")
    assert (snapshot(claude_folder(used)), snapshot(used / ".cursor")) == before


def test_a_dry_run_writes_nothing(store, used):
    assert "would-import" in memctl("import", "--found", "--dry-run").out
    assert paths(store) == []


@pytest.mark.parametrize(
    ("file", "path"),
    [
        (".clinerules", "cline/clinerules.md"),
        (".clinerules/a.md", "cline/a.md"),
        (".serena/memories/a.md", "serena/a.md"),
        (".kiro/steering/a.md", "kiro/a.md"),
        (".github/instructions/a.md", "copilot/a.md"),
        (".github/copilot-instructions.md", "copilot/copilot-instructions.md"),
        ("memory-bank/a.md", "memory-bank/a.md"),
        ("docs/solutions/build/a.md", "solutions/build/a.md"),
    ],
)
def test_each_place_gets_a_folder_and_comes_once(store, project, file, path):
    write(project, {file: "Run make test."})
    store.import_found()
    store.append(path, "And lint.")
    store.import_(file)
    store.import_(project)
    assert paths(store) == [path]


@pytest.mark.parametrize("found_first", [True, False])
@pytest.mark.parametrize("into", [None, "old"])
def test_a_file_keeps_the_shape_of_its_first_import(store, project, found_first, into):
    write(project, {"CLAUDE.md": LONG})
    first, second = store.import_, store.import_found
    if found_first:
        first, second = second, first
    first("CLAUDE.md", into=into)
    assert {outcome.action for outcome in second("CLAUDE.md", into=into)} == {"unchanged"}


@pytest.mark.parametrize("line", ["Deploys go out on Tuesdays.", "- [Gone](gone.md) — Tuesdays"])
def test_an_index_with_facts_of_its_own_is_kept(store, used, line):
    write(claude_folder(used) / "memory", {"MEMORY.md": INDEX + line})
    store.import_found()
    assert "Tuesdays" in store.read("claude/MEMORY").body


def test_a_graph_is_found_where_the_settings_put_it_and_an_export_is_not(store, project):
    servers = {"mcpServers": {"memory": {"env": {"MEMORY_FILE_PATH": "data/graph.jsonl"}}}}
    write(project, {".mcp.json": json.dumps(servers), "data/graph.jsonl": json.dumps(ENTITY)})
    store.put("a", "A fact.", if_version="new")
    memctl("export", "--output", "memory.jsonl")
    assert [source.name for source in store.import_found().found] == ["data/graph.jsonl"]


def test_a_worktree_finds_the_memory_in_the_configured_folder(store, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.parent / "claude"))
    write(claude_folder(project, project.parent / "claude"), {"memory/a.md": "A fact."})
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "../other")
    monkeypatch.chdir(project.parent / "other")
    store.import_found()
    assert paths(store) == ["claude/a.md"]


def test_the_memory_of_other_projects_is_not_taken(store, project):
    transcript = json.dumps({"cwd": f"{project.parent}-project"})  # it has the same slug
    write(claude_folder(project), {"memory/a.md": "Theirs.", "one.jsonl": transcript})
    write(claude_folder(f"{project}-two"), {"memory/b.md": "Theirs."})
    gemini = Path.home() / ".gemini/tmp"
    write(gemini / "two", {".project_root": f"{project}-two", "memory/c.md": "Theirs."})
    write(gemini / "one", {".project_root": str(project), "memory/d.md": "Ours."})
    store.import_found()
    assert paths(store) == ["gemini/d.md"]


def test_what_init_installs_is_no_source(project):
    memctl("init", "--harness", "claude,cursor,gemini,copilot,codex,bob")
    store = Store()
    for folder in (".", ".claude", ".agents", ".cursor", ".github"):
        store.import_(folder)
    assert store.import_found().found == []
    assert paths(store) == []
    with pytest.raises(InvalidArgument):
        store.import_(".claude/skills/agent-memory/SKILL.md")


def test_init_names_what_it_sees(used):
    seen = "Found Claude Code's memory (1 file), Cursor's rules (1 file), CLAUDE.md (1 file)."
    assert seen in memctl("init").out


def test_without_a_terminal_no_path_is_an_error_with_a_hint(store, used):
    result = memctl("import")
    result.refused("invalid_argument")
    assert "--found" in result.err


@pytest.mark.parametrize(
    ("typed", "folders"),
    [("y\nn\n", {"claude", "cursor"}), ("n\ny\n", {"instructions"}), ("n\nn\n", set())],
)
def test_a_person_is_shown_the_sources_and_chooses(store, used, typed, folders):
    _, screen = on_terminal("import", typed=typed)
    assert "CLAUDE.md: Claude Code's instructions, 1 file (loaded by the agent tool" in screen
    assert {path.partition("/")[0] for path in paths(store)} == folders


def test_a_folder_gives_its_hidden_places_and_explains_the_rest(store, tmp_path):
    names = ["web/.cursor/rules/a.mdc", ".cursor/mcp.json", ".git/x.md", "node_modules/x.md"]
    top = write(tmp_path / "repo", dict.fromkeys([*names, "a.png", ".claude/CLAUDE.md"], "Text."))
    reasons = dict(store.import_(top).left_out)
    assert paths(store) == ["web/cursor/a.md"]
    assert {name: reason[:12] for name, reason in reasons.items()} == {
        "repo/a.png": "not a Markdo",
        "repo/.claude/CLAUDE.md": "an agent too",
        "repo/.cursor/mcp.json": "hidden, and ",
        "repo/.git": "hidden, and ",
        "repo/node_modules": "installed pa",
    }
    lines = memctl("import", top).out.splitlines()
    assert lines[-1] == "imported=0 unchanged=1 held=0 refused=0 skipped=1"
    assert sum(line.startswith("left-out count=2 ") for line in lines) == 1


def test_split_makes_a_record_of_each_section(store, project):
    write(project, {"notes.md": LONG})
    memctl("import", "notes.md", "--split")
    assert len(paths(store)) == 8


def test_a_file_that_is_met_twice_comes_in_once(store, used):
    store.import_found(".")
    assert len([path for path in paths(store) if "exports" in path]) == 1


def test_two_files_of_one_name_both_come_in(store, project, tmp_path):
    write(project, {"memory-bank/tech.md": "We use Go."})
    write(tmp_path / "other", {"memory-bank/tech.md": "They use Rust."})
    store.import_found(tmp_path / "other/memory-bank")
    assert len(paths(store)) == 2


def test_a_source_that_goes_back_to_an_earlier_text_is_followed(store, project):
    for text in ("Use A.", "Use B.", "Use A."):
        write(project, {"rule.md": text})
        store.import_("rule.md")
    assert store.read("rule").body == "Use A."
    assert [one.action for one in store.import_("rule.md")] == ["unchanged"]
