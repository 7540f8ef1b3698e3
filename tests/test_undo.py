"""Any one action of a person can be taken back, whatever it changed."""

from pathlib import Path

import pytest
from fakes import INJECTION

from memctl import NotFound, Store, VersionMismatch

pytestmark = pytest.mark.contract


def all_of(store):
    """What a person can see of the store, without the stamps that an undo renews."""
    seen = [store.spaces(), store.labels(), sorted(one.id for one in store.review())]
    for space in (None, *(one.name for one in store.spaces())):
        scoped = Store(store.root, space=space, warn=lambda _: None)
        for one in scoped.list(status="all"):
            body = one.status == "active" and scoped.read(one.path).body
            seen.append((one.scope, one.path, one.status, one.pinned, body))
    return seen


def version(store, path="a"):
    return store.read(path).version


def accept(owner):
    owner.store_at("space:team").review_approve(owner.store_at("own").review()[0].id)


def reject(owner):
    owner.store_at("space:team").review_reject(owner.store_at("own").review()[0].id)


def several(store):
    store.edit("a", if_version=version(store), pinned=True)
    store.delete("a", if_version=version(store))
    store.put("c", "New.", if_version="new")


ON_RECORDS = {
    "create": lambda store: store.put("c", "New.", if_version="new"),
    "edit": lambda store: store.put("a", "Other.", if_version=version(store), pinned=True),
    "archive": lambda store: store.archive("a", if_version=version(store)),
    "delete": lambda store: store.delete("a", if_version=version(store)),
    "move": lambda store: store.move("a", "z", if_version=version(store)),
    "move to a space": lambda store: store.move("a", if_version=version(store), to_space="open"),
    "several": several,
    "create a space": lambda store: store.space_create("new"),
    "grant": lambda store: store.space_grant("team", "ben"),
    "bind": lambda store: store.space_bind("open", "cursor"),
    "declare": lambda store: store.labels_declare("area"),
}


@pytest.fixture
def filled(store, team):
    store.put("a", "First.", if_version="new")
    store.put("b", "See [[a]].", if_version="new")
    store.space_create("open")
    team.remember("A draft of the team.")
    return store


@pytest.mark.parametrize("name", [*ON_RECORDS, "accept", "reject"])
def test_an_action_is_undone(filled, store, name):
    before = all_of(store)
    owner = store.for_owner
    if name in ON_RECORDS:
        ON_RECORDS[name](owner.store_at("own"))
    else:
        {"accept": accept, "reject": reject}[name](owner)
    assert all_of(store) != before
    owner.undo.apply()
    assert all_of(store) == before


def test_later_work_is_never_undone_with_it(filled, store):
    owner = store.for_owner
    several(owner.store_at("own"))
    store.append("c", "The agent's line.")
    before = all_of(store)
    with pytest.raises(VersionMismatch):
        owner.undo.apply()
    assert all_of(store) == before


def test_an_undo_does_not_open_a_space_that_has_been_used(store):
    owner = store.for_owner
    owner.store_at("own").space_create("new")
    Store(store.root, space="new").put("x", "For the team only.", if_version="new")
    with pytest.raises(VersionMismatch):
        owner.undo.apply()
    assert store.spaces()[0].grants == {"ana": "write"}


def test_undoing_a_move_to_a_space_says_that_its_history_keeps_the_text(filled, store):
    owner = store.for_owner
    ON_RECORDS["move to a space"](owner.store_at("own"))
    assert "history keeps the text" in owner.undo.apply()[0]


def test_two_actions_are_undone_in_turn(filled, store):
    owners = [store.for_owner, store.for_owner]
    for owner, text in zip(owners, ("Second.", "Third."), strict=True):
        owner.store_at("own").put("a", text, if_version=version(store))
    for owner in reversed(owners):
        owner.undo.apply()
    assert store.read("a").body == "First."


def test_an_undo_brings_back_no_purged_record(filled, store):
    owner = store.for_owner
    owner.store_at("own").delete("a", if_version=version(store))
    store.purge("a")
    with pytest.raises(NotFound):
        owner.undo.apply()


def test_an_undo_brings_back_no_draft_with_a_purged_passage(filled, store, team):
    team.review_approve(team.remember("Of the team, too.").id)
    owner = store.for_owner
    reject(owner)
    team.purge(text="of the team")
    with pytest.raises(NotFound):
        owner.undo.apply()


@pytest.mark.files_only
@pytest.mark.parametrize("decide", [Store.review_approve, Store.review_reject])
def test_a_withheld_file_is_withheld_again(store, scope, decide):
    Path(scope, "bad.md").write_text(INJECTION)
    owner = store.for_owner
    decide(owner.store_at("own"), store.review()[0].id)
    assert store.review() == []
    owner.undo.apply()
    assert [one.status for one in store.review()] == ["withheld"]
