"""A move into a space that is killed at any step is finished by the next command."""

import itertools
import shutil
from pathlib import Path

import pytest
from faults import interrupted, kill

from memctl import Store, VersionMismatch, locate
from memctl.records import move_to_space, unfinished_moves

TEXT = "- One.\n- Two."


def bodies(root, name):
    """The record's text in the user's scope and in the space, as the next command finds it."""
    stores = [Store(root, space=space, warn=lambda _: None) for space in (None, "crew")]
    return [
        [store.read(one.path).body for one in store.list() if one.path == name] for store in stores
    ]


def notes_folder():
    return Path(locate.state_folder(), locate.MOVES)


@pytest.fixture
def crew(store):
    store.space_create("crew")
    store.space_grant("crew", "ben", access="write")
    store.space_create("other")
    Store(store.root, space="crew").put("there", "Text.", if_version="new")
    return Store(store.root, space="crew")


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_kill_at_each_step_loses_nothing_and_shares_no_later_edit(store, crew, is_edited):
    places = []
    for step in itertools.count(1):
        name = f"r{step}.md"
        version = store.put(name, TEXT, if_version="new").version
        move = lambda: store.move(name, if_version=version, to_space="crew")  # noqa: B023, E731
        if not interrupted(move, step, kill):
            break
        file = Path(store.root, "users/ana", name)
        was_edited = is_edited and file.exists()
        if was_edited:
            file.write_text(file.read_text() + "- Private.\n")
        own, shared = bodies(store.root, name)
        if was_edited:
            assert own == [f"{TEXT}\n- Private."], step
            assert shared in ([], [TEXT]), step
        else:
            assert own + shared == [TEXT], step
        assert not notes_folder().exists(), step
        places.append(bool(shared))
    assert places == sorted(places)
    assert places.count(True) > 10


@pytest.fixture
def halfway(store, crew, monkeypatch):
    """The copy is in the space, and the original is still there."""
    version = store.put("a", TEXT, if_version="new").version
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(move_to_space, "delete", interrupt)
        store.move("a", if_version=version, to_space="crew")


def interrupt(*_):
    raise KeyboardInterrupt


def rewrite(root, scope, old, new):
    file = Path(root, scope, "a.md")
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.contract
def test_the_next_call_says_that_it_finished_the_move(store, halfway, warnings):
    assert store.list() == []
    assert warnings == ["the interrupted move of a.md to shared/crew is finished"]


def test_an_edit_of_the_copy_does_not_hinder_it(root, halfway):
    rewrite(root, "shared/crew", "Two", "Second")
    assert bodies(root, "a.md") == [[], ["- One.\n- Second."]]


def test_a_later_edit_of_the_original_is_not_shared(store, halfway, warnings):
    rewrite(store.root, "users/ana", "One", "Private")
    store.list()
    assert "it has changed since" in warnings[0]
    assert bodies(store.root, "a.md") == [["- Private.\n- Two."], [TEXT]]


def test_an_append_between_the_two_commits_is_not_shared(store, crew, monkeypatch, warnings):
    version = store.put("a", TEXT, if_version="new").version
    delete = move_to_space.delete

    def append_first(*arguments):
        store.append("a", "- Private.")
        return delete(*arguments)

    monkeypatch.setattr(move_to_space, "delete", append_first)
    with pytest.raises(VersionMismatch):
        store.move("a", if_version=version, to_space="crew")
    assert "a.md was not deleted from users/ana" in warnings[-1]
    assert not notes_folder().exists()
    assert bodies(store.root, "a.md") == [[f"{TEXT}\n- Private."], [TEXT]]


@pytest.mark.parametrize("removal", ["purge", "delete", "archive", "replace"])
def test_the_original_stays_if_a_teammate_has_removed_the_copy(store, halfway, warnings, removal):
    ben = Store(store.root, user="ben", space="crew")
    version = ben.read("a").version
    if removal == "purge":
        ben.purge("a")
    elif removal == "archive":
        ben.archive("a", if_version=version)
    else:
        ben.delete("a", if_version=version)
    if removal == "replace":
        ben.put("a", "Another.", if_version="new")
    store.list()
    own, shared = bodies(store.root, "a.md")
    assert "is given up" in warnings[0]
    assert own == [TEXT]
    assert TEXT not in shared


def test_edits_that_clash_both_stay(store, halfway, warnings):
    rewrite(store.root, "users/ana", "One", "First")
    rewrite(store.root, "shared/crew", "One", "Uno")
    store.list()
    assert "is given up" in warnings[0]
    assert bodies(store.root, "a.md") == [["- First.\n- Two."], ["- Uno.\n- Two."]]


def test_a_move_that_still_runs_is_left_alone(root, halfway):
    with unfinished_moves.alone(0):
        assert bodies(root, "a.md") == [[TEXT], [TEXT]]


def test_another_user_does_not_finish_it(root, halfway):
    Store(root, user="ben").list()
    assert Path(root, "users/ana/a.md").exists()


@pytest.mark.parametrize("place", ["", "users/ana/.local", "shared/crew/.local", "_index"])
def test_a_note_inside_the_store_moves_nothing(root, halfway, place):
    Path(root, place).mkdir(exist_ok=True)
    shutil.move(notes_folder(), Path(root, place))
    assert bodies(root, "a.md") == [[TEXT], [TEXT]]
