"""Spaces: grants, bound agents, and moving a record into one."""

import pytest
from conftest import memctl

from memctl import CrossScope, InvalidArgument, Store

pytestmark = pytest.mark.contract


def test_grants(store):
    assert memctl("space", "create", "team").status == 0
    Store(store.root, space="team").put("a", "x", if_version="new")
    ben, his = Store(store.root, user="ben"), Store(store.root, user="ben", space="team")
    assert ben.spaces() == []
    for attempt in (
        his.list,
        lambda: ben.space_grant("team", "ben"),
        lambda: ben.space_create("team"),
    ):
        with pytest.raises(CrossScope):
            attempt()
    memctl("space", "grant", "team", "ben", "--read")
    assert his.read("a").body == "x"
    assert ben.list() == []
    with pytest.raises(CrossScope):
        his.append("a", "y")
    store.space_grant("team", "ben", access="write")
    his.append("a", "y")
    assert (
        memctl("space", "list").out
        == "- space=team access=write records=1 drafts=0 grants=ana:write,ben:write\n"
    )
    store.space_revoke("team", "ben")
    store.space_set("team", everyone=True)
    assert len(ben.list()) == 1
    for attempt in (lambda: store.space_revoke("team", "ana"), lambda: store.space_remove("team")):
        with pytest.raises(InvalidArgument):
            attempt()
    Store(store.root, space="team").purge(all=True)
    store.space_remove("team")
    assert store.spaces() == []


def test_an_agent_is_bound_to_one_space(store):
    store.space_create("one")
    store.space_create("two")
    store.space_bind("one", "bob")
    with pytest.raises(InvalidArgument, match="bound to shared/one"):
        store.space_bind("two", "bob")
    bob = Store(store.root, agent="bob")
    record = bob.remember("A fact.")
    assert record.scope == "shared/one"
    assert len(bob.search("fact")) == 1
    assert store.list() == []
    assert "--space one" in memctl("read", record.path, "--agent", "bob").refused("not_found")
    for agent in ("bob", "unbound"):
        with pytest.raises(CrossScope):
            Store(store.root, agent=agent, space="two").append("a", "x")
    store.space_unbind("one", "bob")
    assert bob.remember("A fact.").scope == "users/ana"


def test_promoting_a_record(store, team):
    store.space_create("open")
    first = store.put("a", "x", if_version="new", kind="fact")
    assert store.move("a", if_version=first.version, to_space="team").status == "draft"
    assert memctl("move", "a", "--to-space", "open", "--if-version", first.version).status == 0
    assert store.list() == []
    assert Store(store.root, space="open").read("a").kind == "fact"
