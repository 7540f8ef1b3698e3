"""Links between records, and how a move mends them."""

import pytest
from conftest import memctl

from memctl import InvalidPath, NotFound

pytestmark = pytest.mark.contract


def targets(store, path, **options):
    return [(link.source[:-3], link.target[:-3]) for link in store.links(path, **options)]


@pytest.fixture
def web(store):
    store.put("topics/db notes", "See [up](../profile.md#top).", if_version="new")
    store.put("profile", "Me.", if_version="new")
    body = (
        "[[DB-Notes|the db]] [x](../topics/db%20notes.md) [y](<../topics/db notes.md>) [[absent]]\n"
        "`[[code]]` [site](https://example.com/a.md) [readme](../../README.md) if [[ -f x ]]\n"
        "```\n[[fenced]]\n```"
    )
    store.put("areas/api", body, if_version="new", links={"calls": ["topics/db notes"]})
    return store


def test_three_kinds_of_link_are_found_and_code_is_not(web):
    assert [link[1:4] for link in web.links("areas/api")] == [
        ("topics/db notes.md", "calls", "active"),
        ("topics/db notes.md", "wiki", "active"),
        ("topics/db notes.md", "markdown", "active"),
        ("absent.md", "wiki", "dangling"),
    ]
    assert "areas/api.md has a dangling link to absent.md" in memctl("doctor").out
    with pytest.raises(NotFound):
        web.links("nowhere")
    with pytest.raises(InvalidPath):
        web.put("a", "x", if_version="new", links={"calls": ["../ben/a"]})


def test_transitive_links_end_at_a_cycle(store):
    for path, target in zip("abcd", "bcaa", strict=True):
        memctl("put", path, "--if-version", "new", "--body", "x", "--link", f'ne"eds={target}')
    assert targets(store, "a") == [("a", "b")]
    assert targets(store, "a", transitive=True) == [("a", "b"), ("b", "c"), ("c", "a")]
    found = memctl("links", "c", "--incoming", "--transitive", "--json").json["links"]
    assert [(link["from"], link["depth"]) for link in found] == [
        ("b.md", 1),
        ("a.md", 2),
        ("c.md", 3),
        ("d.md", 3),
    ]
    drawn = memctl("links", "a", "--format", "mermaid").out
    assert drawn == 'graph LR\n  n0["a.md"]\n  n1["b.md"]\n  n0 -->|"ne#34;eds"| n1\n'
    memctl("edit", "a", "--if-version", store.read("a").version, "--link", 'ne"eds=')
    assert store.links("a") == []


def test_links_survive_a_move_which_is_one_step(web):
    before = web.read("areas/api").body
    web.move(
        "topics/db notes", "old/deep/data (v1)", if_version=web.read("topics/db notes").version
    )
    web.put("topics/db notes", "A new tenant.", if_version="new")
    assert (
        targets(web, "old/deep/data (v1)", incoming=True)
        == [("areas/api", "old/deep/data (v1)")] * 3
    )
    assert targets(web, "topics/db notes", incoming=True) == []
    assert web.read("old/deep/data (v1)").body == "See [up](../../profile.md#top)."
    assert web.read("areas/api").body.partition("\n")[2] == before.partition("\n")[2]
    web.rewind(steps=2)
    assert web.read("areas/api").body == before


def test_a_reference_definition_is_a_link(store):
    store.put("a", "[[1,2]] and [it][r]\n\n[r]: b.md", if_version="new")
    store.move("b", "topics/b", if_version=store.put("b", "x", if_version="new").version)
    assert targets(store, "a") == [("a", "topics/b")]


def test_a_link_that_still_holds_is_left_alone(store):
    linking = store.put("a", "[[b]]", if_version="new")
    store.move("b", "topics/b", if_version=store.put("b", "x", if_version="new").version)
    assert store.read("a").version == linking.version
    assert targets(store, "a") == [("a", "topics/b")]
