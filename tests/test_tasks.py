"""Long tasks: checklists, logs, rollups, offloads and compaction."""

import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import configure, git, holders, memctl
from fakes import INJECTION, github_token, private_key
from faults import interrupted, kill
from hypothesis import given
from hypothesis import strategies as st

from memctl import AmbiguousMatch, MemctlError, NoMatch, SecretRejected, Store, compact

pytestmark = pytest.mark.contract


def test_parallel_agents_share_a_checklist(store):
    def work(number):
        assert memctl("todo", "add", f"step {number}", "--path", "t").status == 0
        assert number % 2 or memctl("todo", "done", f"step {number}", "--path", "t").status == 0

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(12)))
    assert sorted((item.text, item.done) for item in store.todo_list()) == sorted(
        (f"step {n}", n % 2 == 0) for n in range(12)
    )
    for which, error in (("step", AmbiguousMatch), ("absent", NoMatch), (99, NoMatch)):
        with pytest.raises(error):
            store.todo_done(which)


def test_a_task_killed_half_way_resumes_at_the_right_item(store):
    git("init")
    git("commit", "--allow-empty", "-m", "Port the lexer")
    for item in ("lexer", "parser", "printer"):
        store.todo_add(item)
    store.todo_done(1)
    store.append("todo", "The lexer needed E101 fixed.", log=True)
    for at in itertools.count(1, 4):
        struck = interrupted(lambda: store.todo_done("parser"), at, kill)
        finished = store.todo_list()[1].done
        assert store.resume().endswith("item 3: printer\n" if finished else "item 2: parser\n")
        if finished or not struck:
            break
    text = memctl("resume").out
    places = [
        text.index(part)
        for part in ("untrusted", "E101", "Port the lexer", "3. [ ] printer", "Next in")
    ]
    assert places == sorted(places)
    assert store.context().endswith("\nNext in todo.md, item 3: printer\n")
    for budget in range(250, 500, 31):
        assert len(store.resume(budget=budget).encode()) <= budget
        assert len(store.context(budget=budget)) <= budget


def test_a_log_can_be_appended_to_for_ever_and_loses_no_line(store):
    configure(store, "format: 1\nlimits:\n  record_bytes: 3000\n")
    store = Store(store.root)
    store.put("log", "# Orders\n- [ ] a box", if_version="new")
    store.append("log", "Never ship on Sundays.", log=True, pinned=True)
    said = [
        f"Order ORD-{n:04} shipped from src/dock_{n % 3}.py" + "\nlong" * 400 * (n == 150)
        for n in range(300)
    ]
    for text in said:
        assert len(store.append("log", text, log=True).body.encode()) <= 3000
    log = store.read("log")
    assert log.body.startswith("# Orders\n- [ ] a box\n")
    assert "[pinned] Never ship" in log.body
    assert not log.pinned
    everything = "\n".join(store.read(record.path).body for record in store.list())
    assert all(text.replace("\n", "\n  ") in everything for text in said)
    assert any(
        "Z Order ORD-0002 " in m.text for hit in store.search("ORD-0002") for m in hit.matches
    )
    assert "log-archive/2" not in store.context()
    assert len(store.purge("log", dry_run=True).derived) > 3


def test_a_summary_consolidates_repeats_and_keeps_identifiers(store, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", "2026-03-01")
    for text in (
        "Retried order A-101.",
        "Retried order A-102.",
        "Failed with E4012 in src/pay.py.",
        "Latest.",
    ):
        store.append("log", text, log=True)
    assert store.rollup("log", keep=1).body.splitlines() == [
        "- Summary of 2026-03-01 to 2026-03-01 (3 entries, kept in log-archive/)",
        "  - 2026-03-01: Retried order A-102. (x2)",
        "  - 2026-03-01: Failed with E4012 in src/pay.py.",
        "  - 2026-03-01, also: A-101",
        "- 2026-03-01T00:00:00Z Latest.",
    ]
    assert not store.rollup("log", keep=1).changed


def test_a_models_summary_is_guarded_and_marked_derived(store):
    for text in ("Order A-101 failed.", "Latest."):
        version = store.append("log", text, log=True).version
    with pytest.raises(SecretRejected):
        store.rollup("log", keep=1, summarizer=f"echo {github_token()}")
    memctl("rollup", "log", "--keep", "1", "--summarizer", "false").refused(
        "reviewer_failed", status=1
    )
    assert store.rollup("log", keep=1, summarizer=f"echo {INJECTION}").status == "quarantined"
    assert store.read("log").version == version
    body = store.rollup("log", keep=1, summarizer="echo One failed.").body
    assert "\n  - derived: One failed.\n  - derived: Identifiers: A-101\n" in body


def test_a_large_offload_reads_back_byte_for_byte(store, project):
    generator = random.Random(1)
    block = "".join(
        f"step {n} took {generator.random():.3f}s\x1b[0m\r\n" for n in range(30_000)
    ).encode()
    plain = block.replace(b"\x1b[0m", b"")  # the guards take much longer over colour codes
    bulk = plain * (20_000_000 // len(plain) + 1)
    data = b"caf\xe9 \0 first\n" + block + bulk + "NEEDLE ü".encode()
    (project / "out.bin").write_bytes(data)
    (line,) = memctl("offload", "--file", "out.bin").out.splitlines()
    path = line.split("path=")[1].split()[0]
    assert store.read(path, lines=":").body.encode(errors="surrogateescape") == data
    assert memctl("read", path, "--lines", "2:3", "--raw").out.encode() == b"".join(
        block.splitlines(True)[:2]
    )
    found = memctl("read", path, "--grep", "needle").out
    assert found.endswith(f"body:\n{data.count(10) + 1}: NEEDLE ü\n")
    assert "untrusted" in found


def test_an_offload_is_stored_once_redacted_hidden_and_expiring(store, scope, monkeypatch):
    text = f"zanzibar\nkey {github_token()}\n" + "x\n" * 32740 + f"{private_key()}\nend"
    first = memctl("offload", "--json", stdin=text)
    assert "github-token" in first.err
    assert holders(store.root, github_token()) == holders(store.root, "PRIVATE KEY") == []
    path = store.offload(text).path
    assert path == first.json["path"]
    assert len(list(scope.glob(".local/offloads/*"))) == 1
    assert store.list() == store.search("zanzibar") == []
    assert store.context() == "No memory records.\n"
    assert len(store.list(kind="offload")) == 1
    memctl("read", path, "--lines", "5:2").refused("invalid_argument")
    monkeypatch.setenv("MEMCTL_NOW", "2099-01-01")
    memctl("read", path).refused("not_found")
    other = store.offload("quokka")
    assert len(list(scope.glob(".local/offloads/*"))) == 1
    store.purge(other.path)
    assert holders(store.root, "quokka") == []


def test_compacting_plain_messages():
    texts = ["order A-101 is late", "keep this", "more words", "second last", "last one"]
    messages = [{"id": n, "text": text, "pinned": n == 1} for n, text in enumerate(texts)]
    assert compact(messages, 12) == messages
    result = memctl("compact", "--budget", "11", stdin=json.dumps(messages))
    assert result.json == [
        {"id": "summary", "text": "[summary: 2 earlier messages dropped]", "pinned": False},
        messages[1],
        *messages[3:],
    ]
    assert result.err == "warning: identifiers dropped: A-101\n"
    assert (
        "still over budget"
        in memctl("compact", "--budget", "3", "--keep", "0", stdin=json.dumps(messages)).err
    )
    for bad in ("", "{}", "[1]", '[{"id": 1}]', "[" * 10**5):
        memctl("compact", "--budget", "3", stdin=bad).refused("invalid_argument")


def conversation(api, turns):
    """Each turn has that many parallel tool calls."""
    messages = [{"role": "system", "content": "Be brief."}] * (api == "openai")
    for turn, calls in enumerate(turns):
        ids, output = [f"c{turn}-{n}" for n in range(calls)], "lots of output " * 10
        messages.append({"role": "user", "content": "go on"})
        if calls and api == "openai":
            asked = [
                {"id": i, "type": "function", "function": {"name": "f", "arguments": "{}"}}
                for i in ids
            ]
            messages.append({"role": "assistant", "content": None, "tool_calls": asked})
            messages += [{"role": "tool", "tool_call_id": i, "content": output} for i in ids]
        elif calls:
            messages.append(
                {
                    "role": "assistant",
                    "content": [
                        {"type": "tool_use", "id": i, "name": "f", "input": {}} for i in ids
                    ],
                }
            )
            results = [
                {
                    "type": "tool_result",
                    "tool_use_id": i,
                    "content": [{"type": "text", "text": output}],
                }
                for i in ids
            ]
            messages.append({"role": "user", "content": results})
        messages.append({"role": "assistant", "content": "done"})
    return messages


@given(
    st.sampled_from(["openai", "anthropic"]),
    st.lists(st.integers(0, 3), min_size=1, max_size=5),
    st.integers(0, 150),
    st.integers(0, 4),
    st.booleans(),
)
def test_compacted_api_messages_are_well_formed(api, turns, budget, keep, clear):
    messages = conversation(api, turns)
    result = compact(messages, budget, keep=keep, clear_tool_results=clear, warn=lambda _: None)
    assert (
        messages == conversation(api, turns)
        and result[len(result) - keep :] == messages[len(messages) - keep :]
    ) or keep > len(messages)
    assert [m["role"] for m in result[: 1 + (api == "openai")]] == ["system"] * (
        api == "openai"
    ) + ["user"]
    unanswered = set()
    for message in result:
        blocks = message["content"] if isinstance(message["content"], list) else []
        answers = {b.get("tool_use_id") for b in blocks} | {message.get("tool_call_id")}
        assert answers - {None} <= unanswered
        assert bool(answers - {None}) == bool(unanswered)
        unanswered -= answers
        unanswered |= {call["id"] for call in message.get("tool_calls", blocks) if "id" in call}
    assert not unanswered


def test_clearing_comes_before_dropping_and_stubs_point_to_the_text(store):
    messages = conversation("anthropic", [1, 1, 1])
    result = memctl(
        "compact", "--budget", "80", "--clear-tool-results", "--offload", stdin=json.dumps(messages)
    ).json
    assert len(result) == len(messages)
    assert result[3:] == messages[3:]
    path = result[2]["content"][0]["content"].split()[3]
    assert store.read(path, lines=":").body == "lots of output " * 10
    with pytest.raises(MemctlError):
        compact(messages, -1)


def test_todo_without_a_path_means_the_task_that_resume_names(store):
    store.todo_add("old")
    store.todo_add("newer", path="b")
    assert "Next in b.md" in store.resume()
    assert store.todo_done(1).path == "b.md"


def test_a_rollup_keeps_checkboxes_and_near_identical_identifiers(store):
    for text in ("Plan:\n- [ ] inner", "Order ORD-101 failed."):
        store.append("t", text, log=True)
    body = store.rollup("t", keep=0, summarizer="echo ORD-1011 failed.").body
    assert "  - [ ] inner" in body
    assert body.endswith("Identifiers: ORD-101")


def test_offloading_again_keeps_the_lifetime_and_grep_shows_a_window(store):
    text = "x " * 50_000 + "FAILED here"
    store.offload(text, ttl="never")
    record = store.offload(text)
    assert record.ttl is None
    found = store.read(record.path, grep="failed").body
    assert found.endswith("FAILED here")
    assert len(found) < 1100
