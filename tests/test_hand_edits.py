"""Files as people, editors and git leave them."""

import codecs
import os

import pytest
from conftest import git, holders, memctl, snapshot
from fakes import github_token
from hypothesis import given
from hypothesis import strategies as st
from test_records import history

from memctl import MemctlError, NotFound, Store, VersionMismatch
from memctl.model import yamltext
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.storage.files import journal

HEADER = "---\nkind: fact\nprovenance: observed\n"


def drop(store, scope, content):
    (scope / "a.md").write_bytes(content.encode() if isinstance(content, str) else content)
    return store.read("a")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
    ],
)
def test_an_update_keeps_the_encoding_and_the_line_ends(store, scope, mark, encoding, end):
    text = f"{HEADER}---\n- Café in Zürich.\n".replace("\n", end)
    record = drop(store, scope, mark + text.encode(encoding))
    assert (record.kind, record.provenance, record.body) == (
        "fact",
        "observed",
        "- Café in Zürich.",
    )
    version = store.append("a", "- More.").version
    data = (scope / "a.md").read_bytes()
    lines = data.removeprefix(mark).decode(encoding).split(end)
    assert data.startswith(mark)
    assert lines.count("---") == 2
    assert lines[-3:] == ["- Café in Zürich.", "- More.", ""]
    assert store.read("a").version == version


def test_line_ends_and_a_bom_do_not_change_the_token(store, scope):
    version = store.put("a", "one\ntwo", if_version="new").version
    data = codecs.BOM_UTF8 + (scope / "a.md").read_bytes().replace(b"\n", b"\r\n")
    assert drop(store, scope, data).version == version


def test_bytes_in_no_unicode_encoding_are_named_and_kept(store, scope):
    record = drop(store, scope, "Fine.\nZürich\n".encode("latin-1"))
    assert "line 2: bad encoding" in memctl("read", "a").refused("invalid_record")
    store.put("a", "Zürich", if_version=record.version)
    assert any(data and b"Z\xfcrich" in data for data in snapshot(scope / ".history").values())


@pytest.mark.parametrize(
    "text",
    [
        "# 2031-07-09\nSwitched runners",
        "---\nPrefer make here\n---\nand only here\n",
        "---\n# A title\n\nSome prose.\n---\nmore\n",
        '{\n"retries": 3\n}\n',
        "+++\ntitle = 'x'\n+++\nbody\n",
        "---\n",
        "text\n---\nkind: x\n---\n",
    ],
)
def test_a_file_without_front_matter_is_all_body(store, scope, text):
    record = drop(store, scope, text)
    assert (record.status, record.body) == ("active", text.removesuffix("\n"))
    assert (scope / "a.md").read_text() == text
    store.edit("a", if_version=record.version, labels={"a": "b"})
    assert store.read("a").body == record.body


def test_a_hash_in_a_summary_is_part_of_it(store, scope):
    line = "summary: Agreed in ticket #7 last week\n"
    record = drop(store, scope, f"{HEADER}{line}---\nx\n")
    assert record.summary == "Agreed in ticket #7 last week"
    record = store.edit("a", if_version=record.version, pinned=True)
    assert line in (scope / "a.md").read_text()
    assert store.edit("a", if_version=record.version, summary="New").summary == "New"


def test_values_are_never_retyped(store, scope):
    record = drop(
        store, scope, f"{HEADER}version: 0012\nlabels: {{a: no, b: 3.10, c: 9:15}}\n---\nx"
    )
    assert record.labels == {"a": "no", "b": "3.10", "c": "9:15"}
    store.edit("a", if_version=record.version, labels={"d": "1e3"})
    assert store.read("a").labels == record.labels | {"d": "1e3"}


def test_an_update_keeps_comments_unknown_keys_and_their_order(store, scope):
    own = "# check with the team\nhandler: x  # why\non: [push,  pull]\nlabels:\n    k: v # mine\n"
    record = drop(store, scope, f"{HEADER}{own}---\n    indented\n\n")
    store.edit("a", if_version=record.version, labels={"a": "b"})
    text = (scope / "a.md").read_text()
    assert text.startswith(f"{HEADER}{own}    a: b\n")
    assert text.endswith("---\n    indented\n\n")


@pytest.mark.parametrize("date", ["9 July 2098", "July 9th, 2098", "2098/07/09", "2098-07-09"])
def test_capitals_and_spelled_dates_are_understood(store, scope, date):
    record = drop(
        store, scope, f"---\nKIND: Fact\nProvenance: Derived\nPinned: Yes\nExpires: {date}\n---\nx"
    )
    found = (record.kind, record.provenance, record.pinned, record.expires)
    assert found == ("fact", "derived", True, "2098-07-09T00:00:00Z")
    store.edit("a", if_version=record.version, provenance="stated")
    assert (scope / "a.md").read_text().lower().count("provenance") == 1


BOMB = "a: &a [x, x]\n" + "".join(
    f"{b}: &{b} [*{a}, *{a}]\n" for a, b in zip("abcdefg", "bcdefgh", strict=True)
)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("expires: 02/04/2098\n", "line 4: expires: '02/04/2098' is ambiguous"),
        ("summary: Note: be brief\n", "line 4: front matter"),
        ("kind: again\n", "line 4"),
        ("<<<<<<< HEAD\npinned: true\n", "line 4: front matter: unresolved merge"),
        (BOMB, "aliases"),
        ("x: " + "[" * 500 + "\n", "header_depth"),
    ],
)
def test_a_broken_file_costs_one_record(store, scope, warnings, lines, cause):
    store.put("good", "fine", if_version="new")
    text = f"{HEADER}{lines}---\nKeep me.\n"
    record = drop(store, scope, text)
    assert (record.status, record.body) == ("broken", None)
    assert [found.path for found in store.list()] == ["good.md"]
    assert "users/ana/a.md" in warnings[-1]
    assert cause in warnings[-1]
    with pytest.raises(MemctlError):
        store.append("a", "more")
    assert (scope / "a.md").read_text() == text
    assert store.put("a", "Mended.", if_version=record.version).status == "active"
    assert history(store, "a.md")[0][1] == text


def test_a_value_of_a_persons_own_is_ignored_with_a_warning_and_kept(store, scope, warnings):
    own = "status: in progress\nimportance: high\n"
    record = drop(store, scope, f"{HEADER}{own}---\nx")
    assert (record.status, record.body) == ("active", "x")
    assert "line 4: status" in warnings[0]
    store.append("a", "y")
    assert own in (scope / "a.md").read_text()


def test_things_that_are_not_files_do_not_stall_a_listing(store, scope, warnings):
    os.mkfifo(scope / "pipe.md")
    (scope / "folder.md").mkdir()
    (scope / os.fsdecode(b"\xff.md")).write_text("x")
    (scope / "new\nline.md").write_text("x")
    store.put("good", "fine", if_version="new")
    assert [record.path for record in store.list()] == ["good.md"]
    assert len(warnings) == 3


def test_merge_markers_are_flagged(store, scope):
    drop(store, scope, f"{HEADER}---\n<<<<<<< ours\n- A\n=======\n- B\n>>>>>>> theirs\n")
    (scope / "quoted.md").write_text("```\n<<<<<<< ours\n>>>>>>> theirs\n```\n")
    assert memctl("list").out.count("conflict=merge-markers") == 1
    doctor = memctl("doctor")
    assert doctor.status == 1
    assert "a.md has merge markers" in doctor.out


def test_a_hand_edit_changes_the_token_and_enters_history_first(store, scope):
    first = store.put("a", "one", if_version="new")
    edited = drop(store, scope, (scope / "a.md").read_text().replace("one", "by hand"))
    assert edited.version != first.version
    assert edited.version == store.list()[0].version
    with pytest.raises(VersionMismatch, match="outside"):
        store.put("a", "two", if_version=first.version)
    store.put("a", "two", if_version=edited.version)
    found = [(revision.actor, text.splitlines()[-1]) for revision, text in history(store, "a.md")]
    assert found == [("ana", "one"), ("outside", "by hand"), ("ana", "two")]


def test_a_file_that_was_reverted_or_deleted_by_hand_is_the_truth(store, scope):
    first = store.put("a", "one", if_version="new")
    old = (scope / "a.md").read_bytes()
    second = store.put("a", "two", if_version=first.version)
    reverted = drop(store, scope, old)
    assert reverted.body == "one"
    assert reverted.version not in (first.version, second.version)
    (scope / "a.md").unlink()
    with pytest.raises(NotFound, match="deleted outside"):
        store.read("a")
    store.put("a", "three", if_version="new")
    assert [revision.op for revision, _ in history(store, "a.md")][2:] == [
        "outside",
        "outside",
        "put",
    ]


@pytest.mark.parametrize("place", ["---\n{}\n", "summary: {} is it\n---\nx\n", "# {}\n---\nx\n"])
def test_a_secret_typed_by_hand_is_withheld_and_never_copied(store, scope, place):
    token = github_token()
    record = drop(store, scope, HEADER + place.format(token))
    assert (record.status, record.body) == ("withheld", None)
    for command in (
        "read a",
        "read a --json",
        "list",
        "context",
        "doctor",
        f"review show {record.id}",
    ):
        result = memctl(*command.split())
        assert token not in result.out + result.err
    store.put("a", "Clean.", if_version=record.version)
    assert holders(store.root, token) == []
    assert "[REDACTED:github-token]" in history(store, "a.md")[0][1]


def test_an_edit_that_lands_during_a_write_is_not_overwritten(store, scope, monkeypatch):
    first = store.put("a", "one", if_version="new")
    real = journal.run

    def save_first(*arguments):
        (scope / "a.md").write_text("saved just now")
        return real(*arguments)

    monkeypatch.setattr(journal, "run", save_first)
    with pytest.raises(VersionMismatch):
        store.put("a", "two", if_version=first.version)
    assert store.read("a").body == "saved just now"


def test_two_branches_of_a_space_merge_without_conflicts_in_history(store):
    team = Store(store.root, space="team")
    git("init")
    first = team.put("a", "one", if_version="new")
    for branch, start in (("main", None), ("left", "main"), ("right", "main")):
        if start:
            git("checkout", "-b", branch, start)
            team.put("a", branch, if_version=first.version)
            team.put(branch, "mine", if_version="new")
        git("add", "-A")
        git("commit", "-m", branch)
    right = team.read("a").version
    git("-c", "merge.renames=false", "merge", "left", "--no-commit", "-X", "ours")
    assert "<<<<" not in git("diff", "--cached")
    assert git("ls-files", "--unmerged") == ""
    assert team.read("a").version == right
    assert [record.path for record in team.list()] == ["a.md", "left.md", "right.md"]
    team.put("a", "both", if_version=right)
    assert len(history(team, "a.md")) == 4


PIECES = [
    "a",
    "kind",
    ":",
    " ",
    "\n",
    "  ",
    "'",
    '"',
    "#",
    "- ",
    "b c",
    "no",
    "{",
    "}",
    "---\n",
    "&x",
    "é",
]
SOUP = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(SOUP)
def test_the_quick_yaml_reader_agrees_with_pyyaml(text):
    if (quick := yamltext.parse_simple(text.split("\n"))) is not None:
        full = yamltext.parse_full(text.split("\n"), 10)
        assert [item[:2] for item in quick] == [item[:2] for item in full]


@given(SOUP, SOUP)
def test_any_header_is_read_or_refused_and_an_update_loses_nothing(header, body):
    try:
        document = Document(f"---\nx: y\n{header}\n---\n{body}", Limits())
    except MemctlError:
        return
    after = document.changed({"pinned": True})
    assert after.body == document.body
    assert after.meta["pinned"]
    assert all(after.items[key].value == item.value for key, item in document.items.items())


def test_a_file_with_only_carriage_returns_keeps_its_empty_lines(store, scope):
    (scope / "old.md").write_bytes(b"One.\r\rTwo.\r")
    assert store.read("old").body == "One.\n\nTwo."
