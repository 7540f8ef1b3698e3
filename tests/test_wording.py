"""Hints are data, and each audience is told in its own words."""

import ast
import re
import shlex
from pathlib import Path

import anyio
import pytest
from conftest import git, memctl
from fakes import github_token
from mcp import Client

from memctl import Store
from memctl.mcp.server import TOOL_ARGUMENTS, build
from memctl.model.errors import NotFound
from memctl.model.hints import Command, Flag, IfOffered, Message, see_help
from memctl.render.command_line import CommandLineWording
from memctl.render.mcp import McpWording
from memctl.render.memory_tool import MemoryToolWording

PACKAGE = Path(__file__).parent.parent / "memctl"
BELOW_RENDER = """model locate.py guards storage core index records history recall curation tasks
    exchange checks api"""
# A command in backticks, or one with a flag.
SPELLED_COMMAND = re.compile(r"`memctl\b|\bmemctl(?: [a-z]+)+ --[a-z]")
# The store's .gitignore and its shield have this in a note for people. It is never rendered.
NOTE_IN_A_FILE = "and run `memctl doctor --fix`.\n"


def string_literals(path):
    """Docstrings are left out."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text and id(node) not in docstrings:
            yield node


def test_nothing_below_render_spells_a_command_by_hand():
    spelled = []
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE)
        if name.parts[0] in BELOW_RENDER.split() and name.as_posix() != "model/hints.py":
            for literal in string_literals(path):
                if SPELLED_COMMAND.search(literal.value.replace(NOTE_IN_A_FILE, "")):
                    spelled.append(f"{name}:{literal.lineno}")
    assert spelled == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (Command("read", "a b.md"), "`memctl read 'a b.md' --root 'my store' --space team`"),
        (Command("review show", "1f"), "`memctl review show 1f --root 'my store' --space team`"),
        (Command("purge", space="old"), "`memctl purge --space old --root 'my store'`"),
        (Command("init"), "`memctl init`"),
        (Command("space list"), "`memctl space list`"),
        (see_help("put"), "see `memctl put --help`"),
        ("a record that says `memctl list`", "a record that says `memctl list`"),
    ],
)
def test_the_command_line_adds_the_callers_flags(message, expected):
    assert CommandLineWording(root="my store", space="team").line(Message(message)) == expected


def test_a_command_for_the_personal_store_gets_no_root():
    hint = Message(Command("read", "a.md", personal=True))
    assert CommandLineWording(root="memory").line(hint) == "`memctl read a.md --personal`"


def test_a_carried_root_has_no_password():
    wording = CommandLineWording(root="postgresql://ana:hunter2@db/memory")
    expected = "`memctl list --root postgresql://ana@db/memory`"
    assert wording.line(Message(Command("list"))) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (Command("read", "a.md"), "`memory_read a.md space=team`"),
        (Command("read", "a.md", space="ops"), "`memory_read a.md space=ops`"),
        (Command("put", "a", if_version="new"), "`memory_put a if_version=new space=team`"),
        (Command("list"), "`memory_list`"),
        (Command("log", "a.md"), "`memctl log a.md --space team`"),
        (Command("edit", "a.md", confirm=True), "`memctl edit a.md --confirm --space team`"),
        (Message(Flag("old"), " and ", Flag("turn")), "old and --turn"),
        (Message("omit it", IfOffered(", or add ", Flag("redact"))), "omit it"),
        (see_help("edit"), "see the tool's description"),
        (see_help("restore"), "see `memctl restore --help`"),
    ],
)
def test_mcp_names_tools_and_their_arguments(message, expected):
    assert McpWording(TOOL_ARGUMENTS, space="team").line(Message(message)) == expected


def test_the_memory_tool_names_its_commands_and_files():
    error = NotFound(Message("see ", Command("read", "notes.xml.md"), " or ", Command("review")))
    expected = "Error: not_found: see `view /memories/notes.xml` or `memctl review`."
    assert MemoryToolWording().error(error) == expected


@pytest.mark.parametrize(
    "flags", ["--user ben", "--space team", "--personal", "--root 'other store' --user ben"]
)
def test_a_suggested_command_reaches_the_callers_record(store, flags):
    memctl("init", "--personal")
    where = shlex.split(flags)
    memctl("put", "a", "--if-version", "new", "--body", "Only here.", *where)
    refused = memctl("put", "a", "--if-version", "new", "--body", "Again.", *where)
    suggested = re.search("`memctl (.*?)`", refused.refused("version_mismatch"))[1]
    assert suggested == f"read a.md {flags}"
    assert "Only here." in memctl(*shlex.split(suggested)).out


def test_the_command_for_other_machines_has_none_of_this_ones_flags(store):
    git("init", "--bare", "remote.git")
    store.put("a", "one", if_version="new")
    store.sync(remote="remote.git")
    purged = memctl("purge", "a", "--yes", "--root", store.root, "--user", "ana")
    assert "until each has run `memctl sync`," in purged.err


def call_tool(store, tool, arguments):
    async def ask():
        async with Client(build(store)) as client:
            return await client.call_tool(tool, arguments)

    return anyio.run(ask).content[0].text


def test_a_call_that_mcp_suggests_reaches_the_callers_record(store):
    store.space_create("team", everyone=True)
    Store(space="team").put("a", "Only here.", if_version="new")
    put = {"path": "a", "body": "Again.", "if_version": "new", "space": "team"}
    tool, path, *pairs = re.search("`(.*?)`", call_tool(store, "memory_put", put))[1].split()
    assert tool == "memory_read"
    arguments = dict(pair.split("=") for pair in pairs) | {"path": path}
    assert "Only here." in call_tool(store, tool, arguments)


def test_mcp_is_not_offered_a_flag_that_it_lacks(store):
    answer = call_tool(store, "memory_remember", {"text": f"Use {github_token()}"})
    assert "error=secret_rejected" in answer
    assert "redact" not in answer
