"""`doctor` makes one record of what a merge in git has left at two paths."""

import pytest
from conftest import holders


@pytest.fixture(autouse=True)
def later(ben, at):
    """With both of its stamps renewed, git does not take a small file for a renamed one."""
    at("2100-01-01T00:00:00Z")


def move(person, path, to):
    store = person.store()
    store.move(path, to, if_version=store.read(path).version)


def merge(ana, ben, renames="find-renames=50"):
    """Where git stops at a conflict, Ben keeps the files as they are."""
    ana.push()
    ben.commit()
    ben.try_git("pull", "--no-rebase", "-X", renames)
    ben.commit()


def mend(person):
    found = person.run("doctor")
    assert found.status == 1
    assert "are one record" in found.out
    fixed = person.run("doctor", "--fix")
    assert fixed.status == 0, fixed.out
    assert person.run("doctor").status == 0
    return person.store()


@pytest.mark.parametrize("renames", ["find-renames=50", "find-renames=10"])
def test_two_moves_end_at_the_later_path_with_all_lines_and_links(ana, ben, renames):
    for person, path in ((ana, "one"), (ben, "two")):
        move(person, "rules", path)
        person.store().append(path, f"- By {person.name}.")
    ana.store().put("guide", "See [[one]].", if_version="new")
    merge(ana, ben, renames)
    store = mend(ben)
    assert sorted(record.path for record in store.list()) == ["guide.md", "two.md"]
    lines = store.read("two").body.splitlines()
    assert sorted(lines) == ["- By ana.", "- By ben.", "- Squash merges."]
    assert store.read("guide").body == "See [[two]]."


@pytest.mark.parametrize("is_appended_before_the_move", [False, True])
@pytest.mark.parametrize("is_appended_after_the_merge", [False, True])
def test_a_move_and_an_append(ana, ben, is_appended_before_the_move, is_appended_after_the_merge):
    lines = {"- Squash merges.", "- By ben."}
    if is_appended_before_the_move:
        ana.store().append("rules", "- By ana.")
        lines.add("- By ana.")
    move(ana, "rules", "one")
    ben.store().append("rules", "- By ben.")
    merge(ana, ben)
    if is_appended_after_the_merge:
        ben.store().append("rules", "- Later.")
        lines.add("- Later.")
    store = mend(ben)
    assert [record.path for record in store.list()] == ["one.md"]
    assert sorted(store.read("one").body.splitlines()) == sorted(lines)


def test_a_move_and_a_hand_edit(ana, ben):
    move(ana, "rules", "one")
    ben.file("rules.md").write_text(ben.file("rules.md").read_text() + "- By hand.\n")
    merge(ana, ben)
    assert mend(ben).read("one").body == "- Squash merges.\n- By hand."


def test_a_purge_of_the_joined_record_reaches_both_branches(ana, ben):
    move(ana, "rules", "one")
    ben.store().append("rules", "- Quokka.")
    merge(ana, ben)
    mend(ben).purge("one")
    assert holders(ben.folder / "memory", "Quokka") == []


def test_the_loser_of_a_clash_waits_in_review(ana, ben):
    for person, path in ((ana, "one"), (ben, "two")):
        move(person, "rules", path)
        store = person.store()
        store.edit(path, if_version=store.read(path).version, old="Squash", new=person.name)
    merge(ana, ben)
    store = mend(ben)
    assert store.read("two").body == "- ben merges."
    assert store.review_show(store.review()[0].id).body.endswith("- ana merges.")


@pytest.mark.parametrize("is_put_back", [False, True])
def test_a_record_at_the_old_path_is_left_alone(ana, is_put_back):
    text = ana.file("rules.md").read_text()
    move(ana, "rules", "one")
    if is_put_back:
        ana.file("rules.md").write_text(text)
    else:
        ana.store().append("rules", "- Another.")
    assert "are one record" not in ana.run("doctor").out
