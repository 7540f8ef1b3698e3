"""On a terminal memctl asks for a version or a whole path. Elsewhere it stays strict."""

import pytest
from conftest import memctl
from terminal import on_terminal, uncoloured
from test_harnesses import CONTRACTS, fire

PATH = "topics/deploys.md"
TEXT = "Deploys go out on Tuesdays."
NEEDING_A_VERSION = {
    "put": ("put", PATH, "--body", "Never."),
    "edit": ("edit", PATH, "--old", "Tuesdays", "--new", "Fridays"),
    "metadata": ("edit", PATH, "--pin"),
    "delete": ("delete", PATH),
    "archive": ("archive", PATH),
    "move": ("move", PATH, "elsewhere"),
    "supersede": ("remember", "We ship daily.", "--supersedes", PATH),
}
each_command = pytest.mark.parametrize("command", NEEDING_A_VERSION.values(), ids=NEEDING_A_VERSION)


@pytest.fixture
def record(store):
    return store.put(PATH, TEXT, if_version="new")


@each_command
def test_a_yes_goes_ahead_after_the_record_was_shown(store, record, command):
    status, screen = on_terminal(*command, typed="y\n")
    assert status == 0
    assert TEXT in screen.partition("[y/N]")[0]
    assert len(store.log(PATH)) == 2


@each_command
def test_a_write_during_the_question_is_not_lost(store, record, command):
    status, screen = on_terminal(*command, typed="y\n", meanwhile=lambda: store.append(PATH, "x"))
    assert status == 2
    assert "error=version_mismatch" in screen
    assert store.read(PATH).body == f"{TEXT}\nx"


@pytest.mark.parametrize("typed", ["n\n", "\n", "\x04"])
def test_anything_but_a_yes_changes_nothing(store, record, typed):
    assert on_terminal("delete", PATH, typed=typed)[0] != 0
    assert store.read(PATH).version == record.version


@pytest.mark.parametrize(
    "way",
    [
        {"env": {"GEMINI_CLI": "1"}},
        {"env": {"MEMCTL_AGENT": "bob"}},
        {"env": {"MEMCTL_PLAIN": "1"}},
        {"piped": "y\n"},
    ],
    ids=str,
)
def test_an_agent_or_a_pipe_is_not_asked(record, way):
    assert "--if-version is required" in on_terminal("put", PATH, typed="y\n", **way)[1]
    assert "error=not_found" in on_terminal("read", "deploy", typed="y\n", **way)[1]


def test_an_agent_in_a_plain_terminal_is_known_by_its_ticket(project):
    memctl("init", "--harness", "cursor")
    memctl("append", "a", "x")
    call = {"command": "memctl delete a"}
    payload = {"conversation_id": "c-1", "tool_name": "Bash", "tool_input": call}
    fire(project, "cursor", CONTRACTS["cursor"][2], payload)
    assert "--if-version is required" in on_terminal("delete", "a", typed="y\n")[1]


def test_a_body_typed_at_the_terminal_is_not_taken_for_the_answer(store, record):
    assert on_terminal("put", PATH, "--file", "-", typed="no\n\x04y\n")[0] == 0
    assert store.read(PATH).body == "no"


def test_put_creates_a_record_at_a_free_path(store):
    assert on_terminal("put", "fresh", "--body", "x")[0] == 0
    assert store.read("fresh").body == "x"


def test_restore_shows_what_it_would_change(store, record):
    store.put(PATH, "Never.", if_version=record.version)
    screen = on_terminal("restore", PATH, "--version", record.version, typed="y\n")[1]
    assert f"+{TEXT}" in screen
    assert store.read(PATH).body == TEXT


@pytest.mark.parametrize("removal", ["archive", "delete"])
def test_restore_finds_a_record_that_is_gone_by_a_part_of_its_name(store, record, removal):
    getattr(store, removal)(PATH, if_version=record.version)
    assert on_terminal("restore", "deploy", typed="y\ny\n")[0] == 0
    assert store.read(PATH).status == "active"


@pytest.mark.parametrize("command", ["read", "log", "diff", "blame"])
def test_a_unique_part_of_a_name_is_offered(record, command):
    status, screen = on_terminal(command, "DEPLOY", typed="y\n")
    assert status == 0
    assert f"Do you mean {PATH}?" in screen
    assert TEXT in uncoloured(screen)


def test_an_offer_that_is_declined_finds_nothing(record):
    assert "error=not_found" in on_terminal("read", "deploy", typed="n\n")[1]


def test_several_matches_are_listed(store, record):
    store.append("deploy-keys", "In the vault.")
    status, screen = on_terminal("delete", "deploy", typed="y\ny\n")
    assert status == 2
    assert f"  deploy-keys.md\n  {PATH}\n" in screen
    assert len(store.list()) == 2


def test_a_deleted_path_is_explained_and_no_other_is_offered(store, record):
    store.delete("deploy", if_version=store.append("deploy", "x").version)
    assert "deploy.md was deleted" in on_terminal("read", "deploy", typed="y\n")[1]


def test_a_script_that_creates_a_record_is_not_interrupted(store, record):
    assert "[y/N]" not in on_terminal("append", "deploy", "--body", "x", typed="y\n")[1]
    assert store.read("deploy").body == "x"
