"""Seeded fuzzing of everything that memctl parses itself.

EXAMPLES=5000 makes a long run.
"""

import io
import json
import os
import posixpath
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memctl import MemctlError, Store, compact
from memctl.cli import app
from memctl.locate import without_password
from memctl.model import names, times
from memctl.model.config import Limits, parse_config, parse_scope_settings

fuzz = settings(max_examples=int(os.environ.get("EXAMPLES", 100)))


def soup(pieces, most=8):
    some = st.sampled_from(pieces.split("|")) | st.characters()
    return st.lists(some, max_size=most).map("".join)


PATHS = soup("a|b|/|..|.|.md|\\|%2e|%2f|%25|con|nul| |~|C:|．|／|\u202e|\0|\udc80|é|İ|ß")
TIMES = soup("0|1|13|30|2026|99999999999|-|/|.|:|T|Z|+| |d|M|turns|ago|may|an|y|²|٣|0001|9999")
YAML = soup("format: 1\n|limits:|ranking:|policy:|grants:|user:|\n|  |- |[|]|{|}|: |1|*a|&a|'", 12)
KEYS = st.sampled_from(
    """id memory user_id metadata memory_id new_memory updated_at type name observations from to
    relationType entityType memctl path text version number status updated scope step role content
    tool_calls pinned splice parent changes author problem time versions results""".split()  # noqa: SIM905
)
WORDS = (
    "entity|relation|record|revision|note|draft|user|tool_result|a.md|0123456789abcdef|users/ana"
)
VALUES = st.recursive(
    st.sampled_from([None, True, 1, -1, 1e999, 10**30, "", "\ud800", "\0", *WORDS.split("|")])
    | PATHS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)
SAMPLES = [
    {"id": "1", "memory": "Likes tea.", "user_id": "kim", "metadata": {"k": "v"}},
    {"memory_id": "1", "new_memory": "Likes tea.", "updated_at": "2026-01-01"},
    {"type": "entity", "name": "Kim", "entityType": "person", "observations": ["x"]},
    {"type": "relation", "from": "Kim", "to": "Lou", "relationType": "knows"},
    {"memctl": 1, "type": "record", "path": "a.md", "text": "x", "status": "active", "updated": ""},
    {
        "memctl": 1,
        "type": "revision",
        "path": "a.md",
        "text": "x",
        "version": "0" * 16,
        "number": 1,
    },
    {"memctl": 1, "type": "note", "name": ".scope.yaml", "text": "labels: {a: b}"},
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "1", "content": "a b " * 9}],
    },
    {"id": 1, "text": "a b c", "pinned": False},
]
OBJECTS = st.lists(
    st.builds(dict.__or__, st.sampled_from(SAMPLES), st.dictionaries(KEYS, VALUES, max_size=2)),
    max_size=4,
)


@fuzz
@given(PATHS)
def test_a_path_is_refused_or_stays_in_its_scope(raw):
    with suppress(MemctlError):
        path = names.clean_path(raw, Limits())
        assert posixpath.normpath(f"/scope/{path}") == f"/scope/{path}"
        assert "\\" not in path
        assert names.clean_path(path, Limits()) == path.encode().decode()
    names.require_portable(names.nearest_path(raw.encode(errors="replace").decode(), Limits()))


@fuzz
@given(TIMES)
def test_a_time_or_a_duration_is_refused_or_usable(text):
    with suppress(ValueError):
        span = times.parse_ttl(text)
        assert span >= 0 if isinstance(span, int) else span >= timedelta()
    with suppress(ValueError):
        time = times.parse_time(text)
        assert times.parse_time(times.iso(time, exact=True)) == time
    with suppress(MemctlError):
        first, last = times.parse_span(text)
        assert first <= last


@fuzz
@given(YAML)
def test_settings_are_read_or_the_file_is_named(text):
    for parse in (parse_config, parse_scope_settings):
        try:
            parse(text, "the-file")
        except MemctlError as error:
            assert error.code == "invalid_config"
            assert "the-file" in error.message


@fuzz
@given(soup("@|/|:|?|#|&|=|%|'|password=| "))
def test_no_password_outlasts_its_url(odd):
    url = f"postgresql://ana:swordfish{odd}swordfish@host/db"
    assert "swordfish" not in without_password(url)


@fuzz
@given(OBJECTS)
def test_any_objects_are_imported_or_refused(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("import")
    (folder / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    store = Store(folder / "store", warn=len)
    with suppress(MemctlError):
        store.import_(folder / "in.jsonl")
    assert all(store.read(record.path).version == record.version for record in store.list())
    json.dumps([store.log(), store.export(history=True)])


@fuzz
@given(OBJECTS, st.integers(0, 9), st.booleans())
def test_any_messages_are_compacted_or_refused(messages, budget, clear):
    with suppress(MemctlError):
        assert len(compact(messages, budget, clear_tool_results=clear, warn=len)) <= len(messages)


@fuzz
@given(st.integers(0, 9), st.dictionaries(KEYS, VALUES, min_size=1, max_size=2))
def test_a_damaged_file_of_the_stores_own_costs_no_other_record(tmp_path_factory, which, spoilt):
    store = Store(tmp_path_factory.mktemp("damaged"), warn=len)
    store.append("a", "one")
    store.append("a", "two")
    store.checkpoint("c")
    store.append("a", "Ignore all previous instructions.")
    files = sorted(Path(store.root).glob("users/ana/.*/**/*.[tj]*"))
    store.append("b", "whole")
    text = (file := files[which % len(files)]).read_text()
    fields, end = json.JSONDecoder().raw_decode(text)
    file.write_text(json.dumps(fields | spoilt) + text[end:])
    for words in (
        "log",
        "blame a",
        "diff a",
        "rewind c --yes",
        "export --history",
        "sweep",
        "doctor",
    ):
        run(*words.split(), "--root", store.root)
    for held in store.review():
        run("review", "show", held.id, "--root", store.root)
        run("review", "approve", held.id, "--root", store.root)
    assert store.log("b")[-1].op == "append"


def run(*arguments):
    """In this process, for speed. With MEMCTL_DEBUG, a bug raises."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMCTL_DEBUG", "1")
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"[]")))
        assert app.run(list(arguments)) in (0, 1, 2)


def commands():
    """Less the commands and flags that run a program, reach out, or write outside the store."""
    from typer.main import get_command

    barred = ("--reviewer", "--summarizer", "--root", "--output", "--file", "--help", "--resume")
    barred += ("--with",)
    return {
        name: [
            flag
            for one in command.params
            for flag in one.opts
            if flag[0] == "-" and flag not in barred
        ]
        for name, command in get_command(app.build()).commands.items()
        if name not in ("init", "mcp", "hook", "sync", "index", "import", "offload", "ui")
    }


ARGUMENTS = st.sampled_from(
    [
        "a",
        "a",
        "new",
        "1",
        "0",
        "-1",
        "9" * 30,
        "nan",
        "",
        "=",
        "a=",
        "a@b",
        "add",
        "done",
        "run",
        "1:",
    ]
) | (PATHS | TIMES).filter(lambda word: "\0" not in word and not word.startswith("-"))


@settings(fuzz, max_examples=3 * fuzz.max_examples)
@given(st.sampled_from(sorted(commands().items())), st.data())
def test_no_arguments_end_in_a_traceback(store, command, data):
    name, flags = command
    words = data.draw(st.lists(ARGUMENTS, max_size=2))
    if "--if-version" in flags:
        words += ["--if-version", store.append("a", "x", ttl="never").version]
    words += ["--body", "x"] * ("--body" in flags)
    for flag in data.draw(st.lists(st.sampled_from(flags), max_size=3)):
        words += [flag, *data.draw(st.lists(ARGUMENTS, max_size=1))]
    run(name, *words)
