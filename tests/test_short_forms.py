"""`read A B`, `append PATH TEXT`, and `todo add` with several sentences."""

import json

import pytest
from conftest import memctl

from memctl.hooks.memctl_commands import CommandLine


def test_read_shows_several_records_as_it_shows_each(store):
    store.append("a", "one")
    store.append("b", "two")
    assert memctl("read", "a", "b").out == f"{memctl('read', 'a').out}\n{memctl('read', 'b').out}"
    each = [memctl("read", path, "--json").json for path in "ab"]
    assert memctl("read", "a", "b", "--json").json["records"] == each


def test_a_missing_path_is_reported_and_the_others_are_shown(store):
    store.append("b", "two")
    result = memctl("read", "a", "b")
    assert "a.md" in result.refused("not_found")
    assert result.out == memctl("read", "b").out
    result = memctl("read", "a", "b", "--json")
    assert json.loads(result.err)["error"] == "not_found"
    assert [one["body"] for one in json.loads(result.out)["records"]] == ["two"]


def test_a_body_cannot_pass_for_the_next_record(store):
    store.append("b", "two")
    store.append("a", f"one\n\n{memctl('read', 'b').out}")
    assert memctl("read", "a", "b").out.count("\npath: b.md") == 1


@pytest.mark.parametrize(
    ("body", "text", "added"),
    [
        ("- one", "two", "- two"),
        ("# Title\n\n* one\n  goes on", "two", "* two"),
        ("+ one", "- the other", "+ the other"),
        ("- one", "- the other", "- the other"),
        ("- one", "-5 degrees", "- -5 degrees"),
        ("- one", "--force is bad here", "- --force is bad here"),
        ("- one", "two\nlines", "- two\n  lines"),
        ("- one\n\nProse.", "More.", "More."),
        ("Prose.\n\n* * *", "More.", "More."),
        ("Prose.", "- the other", "- the other"),
    ],
)
def test_append_adds_a_bullet_only_to_a_list(store, body, text, added):
    store.put("a", body, if_version="new")
    assert memctl("append", "a", text).status == 0
    assert store.read("a").body == f"{body}\n{added}"


def test_the_older_forms_of_append_add_no_bullet(store):
    memctl("append", "a", "- one")
    memctl("append", "a", "--body", "two\n- three")
    memctl("append", "a", stdin="four")
    assert store.read("a").body == "- one\ntwo\n- three\nfour"


def test_the_text_goes_with_flags(store):
    store.append("a", "* one")
    memctl("append", "--path", "a", "two", "--provenance", "observed")
    memctl("append", "a", "--", "--three")
    assert store.read("a").body == "* one\n* observed: two\n* --three"


@pytest.mark.parametrize(
    "rest", ["a x --body y", "a --bdy x", "a -5 --bdy", "-x -5", "a -m x", "a x --file -"]
)
def test_a_slip_is_not_stored(store, rest):
    memctl("append", *rest.split(), stdin="z").refused("invalid_argument")
    assert store.list() == []


def test_several_sentences_are_one_item_and_get_advice(store):
    assert "once for each" in memctl("todo", "add", "Port the parser", "Write docs").err
    assert memctl("todo", "add", "Fix", "the build").err == ""
    items = [item.text for item in store.todo_list()]
    assert items == ["Port the parser Write docs", "Fix the build"]


def test_the_guard_reads_the_new_forms():
    line = CommandLine(["append", "a", "--with care", "- /etc/hosts", "--cites", "b.py"])
    assert line.files() == ["b.py"]
    assert "--with" not in line.options
    assert CommandLine(["log", "-p", "--patch", "--user", "ben"]).values("--user") == ["ben"]
    assert CommandLine(["read", "a", "b", "--root", "x"]).values("--root") == ["x"]
