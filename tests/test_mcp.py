"""The MCP tools' arguments and answers, through the SDK's client."""

import json
import re

import anyio
import pytest
from conftest import memctl
from fakes import github_token
from mcp import Client

from memctl import Store
from memctl.mcp.server import build


def connect(store):
    """Return a function that calls a tool on a server for `store`, and gives the answer's text."""
    server = build(store)

    async def ask(name, arguments):
        async with Client(server) as client:
            return await client.call_tool(f"memory_{name}", arguments)

    def call(name, **arguments):
        result = anyio.run(ask, name, arguments)
        text = result.content[0].text
        assert result.is_error == ("error=" in text), text
        return text

    return call


def listed_tools(store):
    async def ask():
        async with Client(build(store)) as client:
            return (await client.list_tools()).tools

    return anyio.run(ask)


def field(name, answer):
    return re.search(rf"\b{name}=(\S+)", answer)[1]


@pytest.fixture
def call(store):
    return connect(store)


@pytest.fixture
def team(store):
    """The space to which the agent bot is bound."""
    store.space_create("team")
    store.space_bind("team", "bot")
    return Store(store.root, space="team")


def test_the_tool_list_is_under_6_kb(store):
    wire = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed_tools(store)]
    assert len(json.dumps(wire).encode()) < 6000


def test_each_argument_has_one_type_and_no_empty_choice(store):
    for tool in listed_tools(store):
        for schema in tool.input_schema["properties"].values():
            assert isinstance(schema["type"], str)
            assert "" not in schema.get("enum", ())


def test_every_optional_argument_may_be_null(store, call):
    required = {"path": "a", "body": "x", "text": "Tabs.", "query": "x", "if_version": "new"}
    tools = {tool.name: tool.input_schema for tool in listed_tools(store)}
    for name in ("put", "append", "read", "remember", "search", "list", "edit", "delete"):
        schema = tools[f"memory_{name}"]
        arguments = dict.fromkeys(schema["properties"])
        arguments |= {key: required[key] for key in schema.get("required", ())}
        if name == "edit":
            arguments["kind"] = "fact"
        assert "error=" not in call(name, **arguments)
        if name != "delete":
            required["if_version"] = store.read("a").version
    assert [record.summary for record in store.list()] == ["Tabs."]


def test_an_empty_choice_is_accepted(store, call):
    call("append", path="a", body="x", provenance="", labels="")
    assert store.read("a").provenance == "stated"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"text": "Tabs.", "tags": "style"}, "no argument tags"),
        ({"text": None}, "text: Field required"),
        ({"text": "Tabs.", "provenance": "guessed"}, "provenance: "),
        ({"text": "Tabs.", "labels": ["a"]}, "labels: "),
        ({"text": "Tabs.", "ttl": "soon"}, "ttl: "),
        ({"text": "Tabs.", "personal": True, "space": "team"}, "two places"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_stored(store, call, arguments, named):
    answer = call("remember", **arguments)
    assert "error=invalid_argument" in answer
    assert named in answer
    assert store.list() == []


def test_a_refusal_does_not_repeat_a_secret(call):
    token = github_token()
    assert token[4:20] not in call("remember", text=[token])
    assert token[4:20] not in call("remember", text="x", **{token: "x"})


def test_the_argument_that_gemini_adds_is_ignored(call):
    assert call("remember", text="Tabs.", wait_for_previous=True).startswith("stored")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remember", {"text": "Tabs."}),
        ("put", {"path": "a", "body": "Tabs.", "if_version": "new"}),
        ("append", {"path": "a", "body": "Tabs."}),
    ],
)
def test_a_write_takes_a_space_and_metadata(team, tool, arguments):
    call = connect(Store(agent="bot"))
    answer = call(tool, **arguments, space="team", kind="rule", labels={"area": "ci"}, ttl="7d")
    assert "space=team" in answer
    record = team.read(field("path", answer))
    assert record.kind == "rule"
    assert record.labels == {"area": "ci"}
    assert record.ttl == "7d"


def test_a_write_takes_triggers(store, call):
    call("remember", text="Use pnpm.", when=["command:npm"])
    call("put", path="a", body="Whole cents.", if_version="new", when=["file:pay.py"])
    assert "Use pnpm." in store.recall(command="npm test")
    assert "Whole cents." in store.recall(file="pay.py")
    assert "error=invalid_argument" in call("remember", text="Later.", when=["always"])


def test_an_edit_changes_metadata_alone(store, call):
    labels = {"kept": "1", "removed": "2"}
    version = store.put("a", "x", if_version="new", labels=labels, ttl="7d").version
    assert "nothing to change" in call("edit", path="a", if_version=version)
    assert "error=invalid_argument" in call("edit", path="a", if_version=version, old="x", new=None)
    call("edit", path="a", if_version=version, labels={"kept": None, "removed": ""}, ttl="never")
    record = store.read("a")
    assert record.body == "x"
    assert record.labels == {"kept": "1"}
    assert record.ttl is None


@pytest.mark.contract
@pytest.mark.parametrize("place", [{}, {"space": "team"}], ids=["unnamed", "named"])
def test_a_bound_agent_changes_what_it_remembered(store, team, place):
    call = connect(Store(store.root, agent="bot"))
    answer = call("remember", text="Deploys go out on Tuesday.")
    assert "space=team" in answer
    place = place | {"path": field("path", answer)}
    answer = call("edit", **place, if_version=field("version", answer), old="Tues", new="Fri")
    answer = call("append", **place, body="At noon.")
    assert "space=team" in answer
    assert call("read", **place).endswith("Deploys go out on Friday.\nAt noon.")
    answer = call("put", **place, if_version=field("version", answer), body="Never.")
    assert team.read(place["path"]).body == "Never."
    call("delete", **place, if_version=field("version", answer))
    assert team.list() == []
    assert store.list() == []


def test_the_users_own_record_comes_before_the_bound_spaces(store, team):
    store.put("a", "mine", if_version="new")
    team.put("a", "ours", if_version="new")
    assert "space=" not in connect(Store(agent="bot"))("append", path="a", body="too")
    assert store.read("a").body == "mine\ntoo"
    assert team.read("a").body == "ours"


def test_a_space_that_the_server_does_not_recall_is_refused(store, team, call):
    assert "error=cross_scope" in call("remember", text="Tabs.", space="team")
    assert team.list() == []
    assert store.list() == []


def test_a_write_to_the_personal_store_says_so(call):
    memctl("init", "--personal")
    assert "personal=true" in call("remember", text="Tabs.", personal=True)


def test_a_long_record_comes_whole_and_in_the_pages_that_it_names(store, call):
    body = "\n".join(f"Line {number} of a long note." for number in range(800))
    store.put("a", body, if_version="new")
    heading, _, shown = call("read", path="a").partition("\nbody:\n")
    assert shown == body
    assert "memory_edit" in heading
    spans = re.findall(r"\d+:\d+", heading.partition("long: ")[2])
    pages = [call("read", path="a", lines=span).partition("\nbody:\n") for span in spans]
    assert "\n".join(page[2] for page in pages) == body
    assert not any("long: " in page[0] for page in pages)
    assert call("read", path="a", grep="line 799").endswith("800: Line 799 of a long note.")
