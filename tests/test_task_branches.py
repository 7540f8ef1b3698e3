"""A task belongs to the branch on which it was written."""

import pytest
from conftest import git

from memctl import NotFound


@pytest.fixture(autouse=True)
def repository(isolated):
    git("init")
    git("commit", "--allow-empty", "-m", "Start")


def items(store, **options):
    return [item.text for item in store.todo_list(**options)]


def test_another_branch_does_not_see_the_task(store):
    store.todo_add("Port the parser")
    git("switch", "-c", "fix")
    assert items(store) == []
    assert "parser" not in store.context(brief=True, after_compaction=True)
    with pytest.raises(NotFound):
        store.resume()


@pytest.mark.parametrize("branch", ["fix/login", "Main", "修正", "true", "1.10", "a#b,c=d"])
def test_each_branch_keeps_its_own_list(store, branch):
    store.todo_add("Port the parser")
    git("switch", "-c", branch)
    store.todo_add("Mend the login")
    store.todo_add("Test the login")
    store.todo_done(1)
    assert store.resume().endswith("item 2: Test the login\n")
    git("switch", "main")
    assert items(store) == ["Port the parser"]
    assert "item 1: Port the parser" in store.context(brief=True)


def test_a_path_names_a_task_of_any_branch_and_does_not_move_it(store):
    store.todo_add("One", path="tasks/a")
    git("switch", "-c", "fix")
    store.todo_add("Two", path="tasks/a")
    assert items(store, path="tasks/a") == ["One", "Two"]
    assert "item 1: One" in store.resume("tasks/a")
    assert items(store) == []


def test_a_task_without_a_branch_is_everywhere_and_stays_so(store, scope):
    (scope / "todo.md").write_text("---\nkind: task\n---\n- [ ] One\n")
    store.todo_add("Two")
    git("switch", "-c", "fix")
    assert items(store) == ["One", "Two"]


def test_a_finished_task_moves_to_the_branch_that_takes_it_up(store):
    store.todo_add("One")
    store.todo_done(1)
    git("switch", "-c", "fix")
    assert store.todo_add("Two").path == "todo.md"
    git("switch", "main")
    assert items(store) == []


def test_a_task_that_put_creates_has_a_branch(store):
    first = store.put("plan", "- [ ] One", if_version="new", kind="task")
    git("switch", "-c", "fix")
    store.put("plan", "- [ ] Two", if_version=first.version, kind="task")
    assert items(store) == []


def test_a_worktree_has_its_own_branch(store, tmp_path, monkeypatch):
    store.todo_add("One")
    git("worktree", "add", "-b", "fix", tmp_path / "linked")
    monkeypatch.chdir(tmp_path / "linked")
    assert store.todo_add("Two").labels == {"git-branch": "fix"}
    assert items(store) == ["Two"]


def test_a_rebase_counts_as_its_branch(store):
    git("switch", "-c", "fix")
    git("commit", "--allow-empty", "-m", "Mend")
    git("-c", "sequence.editor=echo break >", "rebase", "-i", "main")
    assert git("branch", "--show-current") == ""
    assert store.todo_add("One").labels == {"git-branch": "fix"}


def test_a_detached_head_sees_every_task(store):
    store.todo_add("One")
    git("switch", "--detach")
    assert items(store) == ["One"]
