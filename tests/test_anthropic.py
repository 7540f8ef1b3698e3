"""The Anthropic memory tool, called directly and through the real tool runner."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import pytest
from conftest import holders
from fakes import INJECTION, github_token
from hypothesis import given
from hypothesis import strategies as st
from racer import pause

from memctl import Store

anthropic = pytest.importorskip("anthropic")
from anthropic.lib.tools import ToolError  # noqa: E402

from memctl.anthropic import AsyncMemoryTool, MemoryTool, file_name, record_path  # noqa: E402

pytestmark = pytest.mark.contract


def test_all_six_commands_through_the_tool_runner(store):
    script = [
        {"command": "view", "path": "/memories"},
        {"command": "create", "path": "/memories/a/notes.xml", "file_text": "---\n<a>1</a>\n"},
        {"command": "str_replace", "path": "/memories/a/notes.xml", "old_str": "1", "new_str": "2"},
        {
            "command": "insert",
            "path": "/memories/a/notes.xml",
            "insert_line": 2,
            "insert_text": "<b/>\n",
        },
        {"command": "rename", "old_path": "/memories/a", "new_path": "/memories/b"},
        {"command": "view", "path": "/memories/b/notes.xml"},
        {"command": "create", "path": "/memories/key.md", "file_text": github_token()},
        {"command": "delete", "path": "/memories/b"},
    ]
    results = {}

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            blocks = [
                b
                for m in request["messages"]
                if isinstance(m["content"], list)
                for b in m["content"]
            ]
            results.update({b["tool_use_id"]: b for b in blocks if b["type"] == "tool_result"})
            step = len(results)
            use = {"type": "tool_use", "id": f"t{step}", "name": "memory"}
            block = (
                use | {"input": script[step]}
                if step < len(script)
                else {"type": "text", "text": "done"}
            )
            reply = {
                "id": f"m{step}",
                "type": "message",
                "role": "assistant",
                "model": "mock",
                "content": [block],
            }
            reply |= {"stop_reason": "tool_use" if "input" in block else "end_turn"}
            body = json.dumps(reply | {"usage": {"input_tokens": 1, "output_tokens": 1}}).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        client = anthropic.Anthropic(
            api_key="none", base_url=f"http://127.0.0.1:{server.server_port}"
        )
        messages = [{"role": "user", "content": "go"}]
        client.beta.messages.tool_runner(
            model="mock", max_tokens=9, messages=messages, tools=[MemoryTool(store)]
        ).until_done()
        server.shutdown()
    assert [bool(result.get("is_error")) for result in results.values()] == [
        n == 6 for n in range(8)
    ]
    assert results["t5"]["content"] == (
        "Here's the content of /memories/b/notes.xml with line numbers:\n"
        "     1\t---\n     2\t<a>2</a>\n     3\t<b/>\n     4\t"
    )
    assert "secret_rejected" in results["t6"]["content"]
    assert holders(store.root, github_token()) == []
    assert store.list() == []
    assert store.restore("b/notes.xml.md").body == "---\n<a>2</a>\n<b/>\n"


@given(
    st.lists(st.sampled_from(["a", ".md", ".xml", "~", ".", "1"]), min_size=1, max_size=5).map(
        "".join
    )
)
def test_names_map_to_records_reversibly(name):
    assert file_name(record_path(name)) == name
    assert record_path(name).endswith(".md")


def caller(store):
    tool = MemoryTool(store)
    return lambda command, path="a.md", **more: tool.call(
        {"command": command, "path": f"/memories/{path}", **more}
    )


def test_a_command_that_rests_on_an_outdated_view_is_refused(store):
    first, second = caller(store), caller(store)
    first("create", file_text="one\ntwo")
    with pytest.raises(ToolError, match="already exists"):
        second("create", file_text="blind")
    second("str_replace", old_str="one", new_str="ONE")
    first("str_replace", old_str="two")
    for command, more in (
        ("create", {"file_text": "x"}),
        ("insert", {"insert_line": 1, "insert_text": "x"}),
        ("delete", {}),
    ):
        with pytest.raises(ToolError, match="version_mismatch"):
            first(command, **more)
    assert first("view").endswith("1\tONE\n     2\t")
    first("create", file_text="fresh")
    assert store.read("a").body == "fresh"


@pytest.mark.parametrize(
    "call",
    [
        {"command": "view", "path": "/memoriesa.md"},
        {"command": "view", "path": "/memories/%2e%2e/x"},
        {"command": "view", "path": "/memories/a.md", "view_range": [9, 10]},
        {"command": "view"},
        {"command": "create", "path": "/memories/../x", "file_text": "x"},
        {"command": "create", "path": "/memories/b.md"},
        {"command": "create", "path": "/memories/b.md", "file_text": INJECTION},
        {"command": "str_replace", "path": "/memories/a.md", "old_str": "x"},
        {"command": "str_replace", "path": "/memories/a.md", "old_str": "y"},
        {"command": "insert", "path": "/memories/a.md", "insert_line": 3, "insert_text": "x"},
        {"command": "delete", "path": "/memories"},
        {"command": "rename", "old_path": "/memories/a.md", "new_path": "/memories/a.md"},
    ],
)
def test_bad_calls_are_tool_errors_and_change_nothing(store, call):
    record = store.put("a", "x\nx", if_version="new")
    with pytest.raises(ToolError):
        MemoryTool(store).call(call)
    assert [found.version for found in store.list()] == [record.version]


def test_a_folder_view_goes_two_levels_deep(store):
    call = caller(store)
    for path in ("top", "a/b.txt", "a/deep/c.md"):
        call("create", path, file_text="x")
    rows = [row.split("\t")[1] for row in call("view", "").splitlines()[1:]]
    assert rows == [
        "/memories",
        "/memories/a/",
        "/memories/a/b.txt",
        "/memories/a/deep/",
        "/memories/top",
    ]


def test_eight_agents_lose_none_of_their_updates(store):
    def work(agent):
        call, done = caller(store), 0
        while done < 25:
            try:
                lines = [row.partition("\t")[2] for row in call("view").split("\n")[1:]]
                call("create", file_text="\n".join([*lines, f"{agent}-{done}"]))
                done += 1
            except ToolError:
                pause()

    store.put("a", "start", if_version="new")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert len(set(store.read("a").body.split())) == 201


LONG = "\n".join(f"Line {number} of a note that is long." for number in range(1200))


def test_a_long_file_is_viewed_in_pages_and_replaced_only_once_all_were_seen(store):
    store.put("a", LONG, if_version="new")
    call, span, seen = caller(store), None, []
    while True:
        page = call("view", view_range=span)
        assert len(page) <= 16_000
        seen += re.findall(r"(?m)^ *\d+\t(.*)", page)
        if not (rest := re.search(r"view_range (\[.*?\])", page)):
            break
        span = json.loads(rest[1])
        with pytest.raises(ToolError, match=rf"view_range \[{span[0]}, -1\]"):
            call("create", file_text="short")
    assert "\n".join(seen) == LONG
    call("create", file_text="short")
    assert store.read("a").body == "short"


def test_an_edit_or_a_rename_does_not_count_as_seeing_the_rest(store):
    store.put("a", LONG, if_version="new")
    call = caller(store)
    call("view")
    call("str_replace", old_str="Line 7 ", new_str="Row 7 ")
    call("rename", old_path="/memories/a.md", new_path="/memories/b.md")
    with pytest.raises(ToolError, match="not seen all"):
        call("create", "b.md", file_text="short")


@pytest.mark.parametrize("rest", ["", "\nend"])
def test_a_line_longer_than_a_view_is_shown_when_asked_for_alone(store, rest):
    line = "word " * 4000
    store.put("a", line + rest, if_version="new")
    call = caller(store)
    assert len(call("view")) <= 16_000
    assert "view_range [1, 1]" in call("view")
    assert call("view", view_range=[1, 1]).endswith(line)


def test_a_file_of_16000_characters_is_viewed_whole(store):
    store.put("a", "nine char\n" * 1600, if_version="new")
    assert caller(store)("view").count("nine char") == 1600


def test_the_async_tool_runs_every_command_and_clears_only_its_scope(store):
    ben = Store(store.root, user="ben")
    ben.put("a", "Ben's.", if_version="new")
    tool = AsyncMemoryTool(store)

    async def call(command, path="/memories/a.md", **more):
        return await tool.call({"command": command, "path": path, **more})

    async def session():
        await tool.clear_all_memory()
        await call("create", file_text="one")
        await call("str_replace", old_str="one", new_str="two")
        await call("insert", insert_line=0, insert_text="top")
        assert (await call("view")).endswith("1\ttop\n     2\ttwo")
        await call("rename", old_path="/memories/a.md", new_path="/memories/b.md")
        await call("create", file_text="again")
        await call("delete")
        with pytest.raises(ToolError, match="does not exist"):
            await call("view")
        await tool.clear_all_memory()

    anyio.run(session)
    assert store.list() == []
    assert store.restore("b").body == "top\ntwo"
    assert ben.read("a").body == "Ben's."
