"""Two branches write to a team's space, and are merged on a host or in a clone."""

import os
import random
import shutil
import sys

import pytest
from conftest import git
from teams import SPACE

from memctl.exchange.team.joining import joined
from memctl.model.errors import MergeConflict

SAME_START = "The user prefers that the agent"
FACTS = {
    "same words": [[f"{SAME_START} tests."], [f"{SAME_START} asks."]],
    "same subject": [["The port is 80."], ["The port is 81."]],
    "same fact": [["We use pnpm."], ["We use pnpm."]],
    "same record": [["Known.", "--when", "topic:one"], ["Known.", "--when", "topic:two"]],
}


def assert_settled(person):
    checked = person.run("doctor")
    assert checked.status == 0, checked.out
    assert person.git("status", "--porcelain") == ""


@pytest.mark.parametrize("case", FACTS)
def test_two_facts_merge_on_a_host(host, ana, ben, case):
    ana.crew("remember", "Known.")
    ana.push()
    ben.git("pull")
    for person, arguments in zip((ana, ben), FACTS[case], strict=True):
        assert person.crew("remember", *arguments).out == person.crew("remember", *arguments).out
        person.push(person.name)
    git("merge-tree", "--write-tree", "ana", "ben", cwd=host)  # it fails on a conflict

    (ben.folder / ".git/info/attributes").write_text("* !merge\n")
    ben.git("fetch")
    for command in (["merge", "--squash"], ["rebase"]):
        ben.git("reset", "--hard", "origin/ben")
        ben.git(*command, "origin/ana")
        ben.commit()
        assert len(ben.store().list()) == 4
        assert_settled(ben)


def test_two_corrections_of_one_fact_merge_on_a_host(host, ana, ben):
    old = ana.store().remember("The port is 80.")
    ana.push()
    ben.git("pull")
    for person, port in ((ana, 81), (ben, 82)):
        person.store().remember(f"The port is {port}.", supersedes=[f"{old.path}@{old.version}"])
        person.push(person.name)
    git("merge-tree", "--write-tree", "ana", "ben", cwd=host)
    ben.git("pull", "--no-rebase", "origin", "ana")
    retired = ben.store().read(old.path)
    assert retired.status == "superseded"
    assert retired.version != old.version
    assert_settled(ben)


def test_the_sweep_keeps_the_triggers_of_a_fact_that_was_told_again(ana):
    store = ana.store()
    for topic in ("one", "two"):
        store.remember("We squash.", when=[f"topic:{topic}"])
    store.sweep()
    triggers = [trigger for record in store.list() for trigger in record.when or ()]
    assert sorted(triggers) == ["topic:one", "topic:two"]


def test_a_fact_that_is_told_twice_waits_for_review_once(ana):
    ana.run("space", "set", "crew", "--review")
    assert ana.store().remember("We squash.").id == ana.store().remember("We squash.").id


def append_on_both(ana, ben, path="rules", *flags):
    ana.crew("append", path, "--body", "- From Ana.", *flags)
    ana.push()
    ben.crew("append", path, "--body", "- From Ben.", *flags)
    ben.commit()
    ben.git("fetch")


@pytest.mark.parametrize(
    "command",
    ["merge origin/main", "rebase origin/main", "pull --no-rebase", "cherry-pick origin/main"],
)
def test_two_appends_merge_with_no_manual_step(ana, ben, command):
    append_on_both(ana, ben)
    ben.git(*command.split())
    lines = ben.store().read("rules").body.splitlines()
    assert sorted(lines) == ["- From Ana.", "- From Ben.", "- Squash merges."]
    assert_settled(ben)
    ben.crew("append", "rules", "--body", "- Later.")
    ben.push("next")
    ana.git("pull", "--no-rebase", "origin", "next")
    assert len(ana.store().read("rules").body.splitlines()) == 4
    assert_settled(ana)


def test_a_cherry_pick_may_leave_out_an_earlier_append(ana, ben):
    ana.crew("append", "rules", "--body", "- Left out.")
    ana.commit()
    append_on_both(ana, ben)
    ben.git("cherry-pick", "origin/main")
    assert ben.store().read("rules").body == "- Squash merges.\n- From Ben.\n- From Ana."
    assert_settled(ben)


def test_a_log_that_both_branches_began_is_in_order_of_time(ana, ben, at):
    for person, hour in ((ana, 10), (ben, 11), (ana, 12)):
        at(f"2026-01-01T{hour}:00:00Z")
        person.store().append("deploys", f"At {hour}.", log=True)
        person.push(person.name)
    ben.git("pull", "--no-rebase", "origin", "ana")
    assert [line[-3:] for line in ben.store().read("deploys").body.split("\n")] == [
        "10.", "11.", "12.",
    ]  # fmt: skip
    assert_settled(ben)


def test_both_branches_may_begin_a_record_by_appending(ana, ben):
    for person in (ana, ben):
        person.store().append("notes", f"By {person.name}.", when=[f"topic:{person.name}"])
        person.push(person.name)
    ben.git("pull", "--no-rebase", "origin", "ana")
    record = ben.store().read("notes")
    assert record.body == "By ben.\nBy ana."
    assert record.when == ["topic:ben", "topic:ana"]


def test_a_clash_on_one_line_stops_the_merge_and_keeps_both(ana, ben):
    for person in (ana, ben):
        store = person.store()
        store.edit("rules", if_version=store.read("rules").version, old="Squash", new=person.name)
        person.push(person.name)
    done = ben.try_git("pull", "--no-rebase", "origin", "ana")
    assert done.returncode == 1
    assert done.stdout.count("memctl doctor --fix") == 1
    assert ben.run("doctor", "--fix").status == 0
    store = ben.store()
    assert store.read("rules").body == "- ben merges."
    assert store.review_show(store.review()[0].id).body.endswith("- ana merges.")


@pytest.mark.parametrize("python", ["/gone/python", shutil.which("false")])
@pytest.mark.parametrize("is_on_path", [True, False])
def test_git_drops_no_side_where_memctl_has_gone(tmp_path, ana, ben, python, is_on_path):
    append_on_both(ana, ben)
    command = ben.git("config", "merge.memctl.driver").strip()
    ben.git("config", "merge.memctl.driver", command.replace(sys.executable, python))
    path = os.environ["PATH"]
    if not is_on_path:
        (path := tmp_path / "bin").mkdir()
        (path / "git").symlink_to(shutil.which("git"))
    done = ben.try_git("merge", "origin/main", env={"PATH": str(path)})
    assert (done.returncode == 0) == is_on_path
    text = (ben.folder / SPACE / "rules.md").read_text()
    assert "- From Ana." in text
    assert "- From Ben." in text
    ben.run("list")
    assert ben.git("config", "merge.memctl.driver").strip() == command


def test_a_project_without_a_team_gets_no_driver(store):
    git("init")
    store.space_create("crew")
    type(store)(store.root)
    assert "memctl" not in git("config", "--local", "--list")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        ("- a", "- a|- x|- y", "- a|- x|- z", "- a|- x|- y|- z"),
        ("- a", "- A|- y", "- a|- z", "- A|- y|- z"),
        ("- a", "- A|- x", "- a|- x|- z", "- A|- x|- z"),
        ("port 1", "port 1|z", "Service||port 2", "Service||port 2|z"),
        ("- a|- b", "- b|- x", "- b|- y", "- b|- x|- y"),
        ("- a|- b", "- a", "- a|- b|- c", "- a|- c"),
        ("- a|- b", "- 0|- a|- b", "- a|- b|- c", "- 0|- a|- b|- c"),
        ("- a", "- a|- a", "- a|- b", "- a|- a|- b"),
        ("- [ ] a|- [ ] b", "- [x] a|- [ ] b", "- [ ] a|- [x] b", "- [x] a|- [x] b"),
        ("- [ ] a", "- [x] a|- [ ] b", "- [x] a|- [ ] c", "- [x] a|- [ ] b|- [ ] c"),
        ("- a", "- a|- [ ] b", "- a|- [x] b", "- a|- [x] b"),
        ("a", "a|```|x|```", "a|```|y|```", "a|```|x|```|```|y|```"),
        ("a", "a|# X|- run", "a|# Y|- run", "a|# X|- run|# Y|- run"),
    ],
)
def test_joined_lines(base, ours, theirs, result):
    base, ours, theirs, result = (
        text.replace("|", "\n") + "\n" for text in (base, ours, theirs, result)
    )
    assert joined(base, ours, theirs, False) == result


@pytest.mark.parametrize(
    "texts",
    [
        ("- a\n", "- b\n", "- c\n"),
        ("Service\nport 1\n", "Service\n\nport 2\n", "Service\n\nport 3\n"),
        ("red\n", "# was red\ngreen\n", "# was red\nblue\n"),
        ("- a\n- b\n", "- a\n", "- a\n- B\n"),
        ("", "The port is 80.\n", "The port is 81.\n"),
        [f"---\nkind: {kind}\n---\nx\n" for kind in "abc"],
    ],
)
def test_a_clash_is_never_decided(texts):
    with pytest.raises(MergeConflict):
        joined(*texts, False)


def test_two_different_changes_of_one_line_always_clash():
    chance = random.Random(1)

    def filler():
        return chance.choices(["", "- a", "- b", "# Notes", "```", "text"], k=chance.randrange(3))

    for _ in range(3000):
        before, after = ["Service", *filler()], filler()
        around = [filler() for _ in range(3)]
        texts = [[*before, "port 1", *after]]
        for port in (2, 3):
            above, below, appended = (chance.choice([same, filler()]) for same in around)
            texts.append([*before, *above, f"port {port}", *below, *after, *appended])
        with pytest.raises(MergeConflict):
            print(texts, joined(*("\n".join(lines) + "\n" for lines in texts), False))


def test_blame_names_the_author_of_each_merged_line(ana, ben):
    written = {}
    for number in range(3):
        for person in (ana, ben):
            line = f"- {person.name} {number}"
            written[line] = person.name, person.store().append("rules", line).version
    ana.push()
    ben.commit()
    ben.git("pull", "--no-rebase")
    for _ in ("before the merge is saved", "after"):
        origins = {one.text: one.revision for one in ben.store().blame("rules")}
        assert {line: (origins[line].actor, origins[line].version) for line in written} == written
        ben.store().append("rules", "- Later.")


def test_a_merged_line_that_is_removed_and_typed_again_is_a_hand_edit(ana, ben):
    append_on_both(ana, ben)
    ben.git("merge", "origin/main")
    store = ben.store()
    store.put("rules", "- Squash merges.", if_version=store.read("rules").version)
    file = ben.file("rules.md")
    file.write_text(file.read_text() + "- From Ana.\n- From Ben.\n")
    assert [one.revision.actor for one in store.blame("rules")] == ["ana", "outside", "outside"]
