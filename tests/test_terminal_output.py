"""Tables, the pager and the overview of commands."""

import re

import pytest
from conftest import memctl
from terminal import on_terminal, uncoloured

from memctl.cli.app import COMMANDS

FACT = "The staging database is reset every night, so keep nothing there that you will need later."
SHORT_SCREEN = {"LINES": "3", "MEMCTL_PAGER": "sed s/^/paged:/"}


@pytest.fixture
def record(store):
    return store.remember(FACT)


@pytest.mark.parametrize("width", [60, 80, 160])
@pytest.mark.parametrize("command", ["list", "log", "log -p", "search staging"])
def test_a_view_fits_the_screen_and_keeps_the_path_whole(record, command, width):
    screen = uncoloured(on_terminal(*command.split(), env={"COLUMNS": str(width)})[1])
    assert max(map(len, screen.splitlines())) <= width
    assert record.path in screen
    assert "The staging database" in screen


@pytest.mark.parametrize("command", ["list", "log", "search staging"])
def test_the_text_comes_first(record, command):
    assert "\nThe staging database" in uncoloured(on_terminal(*command.split())[1])


@pytest.mark.parametrize("command", ["list", "log -p", "search staging", "--help"])
def test_long_output_goes_through_the_pager(record, command):
    assert on_terminal(*command.split(), env=SHORT_SCREEN)[1].startswith("paged:")


@pytest.mark.parametrize(
    "change",
    [
        {"LINES": "40"},
        {"MEMCTL_PAGER": "", "PAGER": "sed s/^/paged:/"},
        {"MEMCTL_PAGER": "no-such-pager"},
        {"GEMINI_CLI": "1"},
        {"MEMCTL_AGENT": "bob"},
    ],
    ids=str,
)
def test_otherwise_it_goes_straight_out(record, change):
    status, screen = on_terminal("log", "-p", env=SHORT_SCREEN | change)
    assert status == 0
    assert uncoloured(screen).startswith("Memory history")


def test_json_and_a_question_get_no_pager(record):
    assert "paged:" not in on_terminal("list", "--json", env=SHORT_SCREEN)[1]
    assert "paged:" not in on_terminal("delete", record.path, typed="n\n", env=SHORT_SCREEN)[1]


def test_the_usual_variable_names_the_pager_and_less_gets_its_options(record):
    assert on_terminal("list", env={"LINES": "3", "PAGER": "printenv LESS"}) == (0, "FRX\n")


@pytest.mark.parametrize("pager", ["true", "kill -INT $PPID"], ids=["quit", "ctrl-c"])
def test_leaving_the_pager_early_is_harmless(store, pager):
    store.put("long", "\n\n".join(["word " * 8] * 300), if_version="new")
    env = {"LINES": "3", "COLUMNS": "400", "MEMCTL_PAGER": f"true; {pager}"}
    assert on_terminal("read", "long", env=env) == (0, "")


def test_help_has_each_command_once_and_the_everyday_ones_first():
    listed = memctl("--help").out.partition("\nEveryday:\n")[2]
    names = re.findall(r"(?m)^  (\w+)", listed)
    assert sorted(names) == sorted(" ".join(names for _, names in COMMANDS.values()).split())
    assert {"ui", "learn", "list"} <= set(listed.partition("\n\n")[0].split())
    screen = on_terminal("--help")[1]
    assert screen.index("Everyday") < screen.index("Records")
