"""A move into a space that is killed at any step is finished by the next command."""

import itertools
import shutil
from pathlib import Path

import pytest
from faults import interrupted, kill

from memctl import Store, locate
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
    store.space_create("other")
    Store(store.root, space="crew").put("there", "Text.", if_version="new")
    return Store(store.root, space="crew")


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_kill_at_each_step_leaves_the_record_in_one_place(store, crew, is_edited):
    places = []
    for step in itertools.count(1):
        name = f"r{step}.md"
        version = store.put(name, TEXT, if_version="new").version
        move = lambda: store.move(name, if_version=version, to_space="crew")  # noqa: B023, E731
        if not interrupted(move, step, kill):
            break
        expected = TEXT
        file = Path(store.root, "users/ana", name)
        if is_edited and file.exists():
            file.write_text(file.read_text() + "- Edited.\n")
            expected += "\n- Edited."
        own, shared = bodies(store.root, name)
        assert own + shared == [expected], step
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


def test_edits_of_both_halves_are_joined(root, halfway):
    rewrite(root, "users/ana", "One", "First")
    rewrite(root, "shared/crew", "Two", "Second")
    assert bodies(root, "a.md") == [[], ["- First.\n- Second."]]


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
