"""Import and export."""

import json
import os
from pathlib import Path

import pytest
from conftest import holders, memctl, snapshot
from fakes import INJECTION, github_token
from terminal import on_terminal

from memctl import CrossScope, Store
from memctl.model.revision import digest

pytestmark = pytest.mark.contract


def folder(tmp_path, files):
    for name, content in files.items():
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / "notes"


def imported_once(store, source, **options):
    outcomes = store.import_(source, **options)
    before = snapshot(Path(store.root, "users"))
    again = store.import_(source, **options)
    assert snapshot(Path(store.root, "users")) == before
    assert "imported" not in [outcome.action for outcome in again]
    return outcomes


@pytest.mark.files_only
def test_markdown_of_every_kind_keeps_every_line(store, tmp_path):
    files = {
        "MEMORY.md": "- [Tabs](tabs.md) — indentation\n",
        "tabs.md": "---\nname: tabs\ndescription: Likes tabs\n"
        "metadata:\n  type: feedback\n  modified: 2026-01-05T03:00:00.063Z\n"
        "---\nUse tabs. [[People Page]]\n",
        "old.md": "---\ntype: user\ndescription: Note: not valid YAML\n---\nBody.\n",
        "vault/People Page.md": "---\npermalink: p\ntags:\n- team\n"
        "status: draft\nversion: 3\n---\n- works_on [[Tabs]]\n",
        "plain.txt": "# Title\r\n\r\n---\r\n```\r\n# code\r\n```\r\n".encode("utf-16"),
        "picture.png": b"\x89PNG",
        ".obsidian/x.md": "hidden",
    }
    source = folder(tmp_path, files)
    os.utime(source / "MEMORY.md", (1_700_000_000,) * 2)
    assert [outcome.action for outcome in imported_once(store, source)] == [
        "skipped",
        *["imported"] * 5,
    ]
    tabs = store.read("tabs")
    assert (tabs.kind, tabs.summary, tabs.updated, tabs.source) == (
        "feedback",
        "Likes tabs",
        "2026-01-05T03:00:00Z",
        "notes/tabs.md",
    )
    assert store.read("MEMORY").updated.startswith("2023-11-14")
    assert store.read("plain").body == "# Title\n\n---\n```\n# code\n```"
    assert store.read("vault/People Page").labels == {"team": ""}
    for name in list(files)[:4]:
        kept = Path(store.root, "users/ana", name).read_text()
        assert all(line.replace(": 3", ": '3'") in kept for line in files[name].splitlines())
    assert {link.type for link in store.links("tabs", incoming=True)} == {
        "markdown",
        "works_on",
        "wiki",
    }
    assert len(store.list()) == 5
    assert store.log("tabs")[0].source == "notes/tabs.md"


def test_names_that_collide_or_are_invalid_all_survive(store, tmp_path):
    names = [
        "db_setup.md",
        "db-setup.md",
        "DB Setup.md",
        "db setup.md",
        "部署.md",
        "a?.md",
        "a*.md",
        "con.md",
    ]
    names += [
        "Topics/x.md",
        "topics/x.md",
        "mine.md",
        "/".join("d" * 12) + ".md",
        "x" * 250 + ".md",
    ]
    store.put("mine", "Was here first.", if_version="new")
    imported_once(
        store, folder(tmp_path, {name: f"text {number}" for number, name in enumerate(names)})
    )
    assert sorted(r.summary for r in store.list()) == sorted(
        ["Was here first.", *(f"text {n}" for n in range(13))]
    )


@pytest.mark.files_only
def test_a_refused_file_is_reported_and_the_rest_go_in(store, tmp_path):
    files = {
        "a.md": "Fine.",
        "key.md": github_token(),
        "big.md": "x " * 40000,
        "odd.md": b"\xfc\xfc",
        "bad.md": INJECTION,
    }
    source = folder(tmp_path, files)
    before = snapshot(store.root)
    preview = memctl("import", source, "--dry-run")
    assert "would-import scope=users/ana path=a.md" in preview.out
    assert snapshot(store.root) == before
    result = memctl("import", source)
    assert result.out.splitlines()[-1] == "imported=1 unchanged=0 held=1 refused=3 skipped=0"
    assert preview.out.splitlines()[-1] == result.out.splitlines()[-1] + " dry_run=true"
    for code in ("secret_rejected", "too_large", "invalid_record"):
        assert f"error={code}" in result.out
    status, screen = on_terminal("import", str(source), "--redact")
    assert status == 0
    assert "100%" in screen
    assert "imported=1 unchanged=1" in screen
    assert holders(store.root, github_token()) == []
    assert len(store.review()) == 1
    memctl("import", "absent").refused("not_found")
    memctl("import", store.root).refused("cross_scope")


def test_a_later_import_updates_its_own_records_and_respects_yours(store, tmp_path):
    source = folder(tmp_path, {"a.md": "a1", "b.md": "b1", "c.md": "c1"})
    store.import_(source)
    store.append("b", "mine")
    store.delete("c", if_version=store.read("c").version)
    folder(tmp_path, {"a.md": "a2", "b.md": "b2"})
    imported_once(store, source)
    assert sorted(record.summary for record in store.list()) == ["a2", "b1 mine", "b2"]


def test_the_mcp_memory_servers_lines(store, tmp_path):
    rows = [
        {
            "type": "entity",
            "name": "Sam/Lee",
            "entityType": "person",
            "observations": ["Runs CI", "Two\nlines"],
        },
        {"type": "entity", "name": "Atlas", "entityType": "project", "observations": []},
        {"type": "relation", "from": "Atlas", "to": "Ghost", "relationType": "depends on"},
        {"type": "entity"},
    ]
    source = (
        folder(tmp_path, {"memory.jsonl": "\n".join([*map(json.dumps, rows), "{oops"])})
        / "memory.jsonl"
    )
    assert (
        sorted(outcome.action for outcome in imported_once(store, source))
        == ["imported"] * 2 + ["refused"] * 2
    )
    assert store.search("runs CI")[0].kind == "person"
    assert store.read("entities/Atlas").links == {"depends on": ["entities/Ghost.md"]}


def test_mem0s_users_are_kept_apart_and_its_history_is_replayed(store, tmp_path):
    memories = [
        {
            "id": "1",
            "memory": "Uses make",
            "user_id": "kim",
            "metadata": {"kind": "tool", "n": 2},
            "updated_at": "2026-02-02T00:00:00+00:00",
        },
        {
            "id": "2",
            "memory": "Uses make",
            "user_id": "lou",
            "metadata": None,
            "expiration_date": "2098-01-01",
        },
        {"id": "3", "memory": "Evil", "user_id": "../x"},
    ]
    events = [
        {"memory_id": "1", "new_memory": "Uses ant", "updated_at": "2026-01-01T00:00:00+00:00"},
        {"memory_id": "1", "new_memory": "Uses make", "updated_at": "2026-02-02T00:00:00+00:00"},
    ]
    source = folder(
        tmp_path, {"all.json": json.dumps({"results": memories}), "past.json": json.dumps(events)}
    )
    assert [outcome.action for outcome in imported_once(store, source)] == [
        "imported",
        "imported",
        "refused",
    ]
    kim, lou = Store(store.root, user="kim"), Store(store.root, user="lou")
    (record,) = kim.list()
    assert (record.kind, record.labels, record.source) == ("tool", {"n": "2"}, "mem0:1")
    assert kim.read(record.path, as_of="2026-01-15").body == "Uses ant"
    assert store.list() == []
    assert lou.list()[0].expires == "2098-01-01T00:00:00Z"
    with pytest.raises(CrossScope):
        Store(store.root, space="team").import_(source)


@pytest.fixture
def lived_in(store, scope):
    first = store.put(
        "a", "one", if_version="new", labels={"k": "no"}, reason="why", turn=3, ttl="5turns"
    )
    store.move("a", "b", if_version=store.append("a", "two").version)
    store.append("b", "three", provenance="observed")
    store.delete("gone", if_version=store.put("gone", "was here", if_version="new").version)
    store.archive("old", if_version=store.put("old", "retired", if_version="new").version)
    store.purge(store.remember("Erased soon.").path)
    (scope / "hand.md").write_text("---\nmine: 1 # kept\n---\nby hand\n")
    return first


def test_an_export_with_history_gives_the_same_records_and_the_same_past(store, tmp_path, lived_in):
    assert memctl("export", "--history", "--output", "out.jsonl").status == 0
    memctl("export", "--output", "memory/config.yaml").refused("invalid_path")
    assert os.stat("out.jsonl").st_mode & 0o777 == 0o600
    copy = Store(tmp_path / "copy")
    assert {outcome.action for outcome in imported_once(copy, "out.jsonl")} == {"imported"}
    assert copy.list(status="all") == store.list(status="all")
    assert copy.log() == store.log()
    assert copy.blame("b") == store.blame("b")
    assert copy.read("b", version=lived_in.version).body == "one"
    assert copy.export(history=True) == store.export(history=True)
    store.append("b", "four")
    store.append("hand", "ours")
    copy.append("hand", "theirs")
    Path("out.jsonl").write_text(memctl("export", "--history").out)
    outcomes = {
        outcome.path or outcome.source: outcome.action for outcome in copy.import_("out.jsonl")
    }
    assert (outcomes["b.md"], outcomes["out.jsonl#hand.md"]) == ("imported", "refused")
    assert copy.read("b") == store.read("b")


def test_an_export_without_history_gives_the_same_records(store, tmp_path, lived_in):
    Path("out.jsonl").write_text(memctl("export").out)
    copy = Store(tmp_path / "copy")
    imported_once(copy, "out.jsonl")

    def said(owner):
        records = (owner.read(record.path) for record in owner.list(status="all"))
        return [(r.path, r.body, r.status, r.kind, r.labels, r.updated, r.source) for r in records]

    assert said(copy) == said(store)


def test_secrets_leave_in_no_export_and_enter_by_no_forged_one(store, scope, tmp_path):
    for name in "abc":
        store.put(name, f"text-{name}", if_version="new")
    (scope / "key.md").write_text(github_token())
    text = memctl("export", "--history").out
    assert github_token() not in text
    forged = (
        text.replace("text-a", github_token())
        .replace("text-b", INJECTION)
        .replace('"c.md"', '"../c.md"')
    )
    rows = [json.loads(line) for line in forged.splitlines()]
    for row in rows:
        if row.get("digest"):
            row["digest"] = digest(row["text"])  # or the forgery would be refused as damage
    Path("forged.jsonl").write_text("\n".join(map(json.dumps, rows)))
    copy = Store(tmp_path / "copy")
    assert sorted(filter(None, (o.error for o in copy.import_("forged.jsonl")))) == [
        "invalid_path",
        "secret_rejected",
    ]
    assert holders(copy.root, github_token()) == []
    assert copy.read("b").status == "withheld"


def test_an_expired_record_is_counted_as_skipped(store, tmp_path):
    store.put("a", "x", if_version="new", expires="2020-01-01")
    memctl("export", "--output", "out.jsonl")
    (outcome,) = Store(tmp_path / "copy").import_("out.jsonl")
    assert outcome.action == "skipped"
    assert "expired" in outcome.problem
