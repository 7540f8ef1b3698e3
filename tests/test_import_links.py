"""Links lead to the same notes after an import as before it."""

import json
from pathlib import Path

import pytest
from conftest import memctl

pytestmark = pytest.mark.contract


def vault(tmp_path, files):
    for name, text in files.items():
        (path := tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "vault"


def targets(store, path):
    return {(link.target, link.status) for link in store.links(path)}


@pytest.mark.parametrize(
    "link",
    [
        "[[Auth: Design]]",
        "[[main/specs/auth]]",
        "[[specs/auth|it]]",
        "[[login]]",
        "[[sub/what?]]",
        "[it](sub/what%3F.md)",
        '- "part of" [[Auth: Design]]',
    ],
)
def test_a_link_by_title_permalink_or_old_name(store, tmp_path, link):
    target = "---\ntitle: Auth: Design\npermalink: main/specs/auth\nname: login\n---\nText.\n"
    source = vault(tmp_path, {"a.md": f"---\npermalink: a\n---\n{link}\n", "sub/what?.md": target})
    store.import_(source, into="in")
    assert targets(store, "in/a") == {("in/sub/what.md", "active")}
    store.move("in/sub/what", "moved", if_version=store.read("in/sub/what").version)
    assert targets(store, "in/a") == {("moved.md", "active")}
    assert store.read("in/a").body == link
    assert {one.action for one in store.import_(source, into="in")} == {"unchanged"}


def test_links_to_and_from_a_split_file(store, tmp_path):
    long = "Words. " * 5000
    big = f"## A\n{long}\n## B\n{long}\n[back](a.md)\n"
    store.import_(vault(tmp_path, {"a.md": "[[big]] [it](big.md)", "big.md": big}))
    assert targets(store, "a") == {("big/a.md", "active")}
    assert targets(store, "big/b") == {("a.md", "active")}


def test_a_link_to_a_note_of_an_earlier_or_later_import(store, tmp_path):
    source = vault(tmp_path, {"a.md": "# First\n[[Second]]", "b.md": "# Second\n[[First]]"})
    for name in ("a.md", "b.md", "a.md"):
        store.import_(source / name)
    assert targets(store, "a") == {("b.md", "active")}
    assert targets(store, "b") == {("a.md", "active")}


def test_entities_whose_names_became_slugs(store, tmp_path):
    rows = [{"name": name, "entityType": "x"} for name in ("Auth: Service", ".NET")]
    rows.append({"from": ".NET", "to": "Auth: Service", "relationType": "runs"})
    store.import_(vault(tmp_path, {"m.jsonl": "\n".join(map(json.dumps, rows))}), into="g")
    assert targets(store, "g/entities/net") == {("g/entities/auth-service.md", "active")}


@pytest.mark.files_only
def test_a_picture_or_a_file_of_the_project_is_not_dangling(store):
    Path(store.root).with_name("GUIDE.md").write_text("x")
    store.put("a", "![[plan.png]] [guide](GUIDE.md) [[absent]]", if_version="new")
    assert targets(store, "a") == {("absent.md", "dangling")}
    assert memctl("doctor").out.count("dangling") == 1
