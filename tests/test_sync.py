"""Clones of one scope, through a real git remote."""

import itertools
import json
import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import git, holders, memctl, snapshot
from fakes import INJECTION, github_token
from faults import interrupted, kill
from syncing import BRANCH, by_hand, edit, settle, tip

from memctl import CrossScope, MemctlError, NotFound, Store

CANARY = "The quokka lives at Zanzibar Street"


@pytest.fixture
def pair(clone):
    """Two machines that both have one record."""
    one = clone("one")
    one.put("a", "first\nsecond\nthird", if_version="new")
    one.sync()
    return one, clone("two")


@pytest.mark.contract
def test_the_remote_is_remembered_and_gets_one_scope_only(store, remote, project, clone):
    git("init")
    git("commit", "--allow-empty", "-m", "start")
    store.put("topics/a b", "mine", if_version="new")
    store.offload("bulky\noutput")
    Store(store.root, user="ben").put("b", "his own", if_version="new")
    Store(store.root, space="team").put("c", "the team's", if_version="new")
    memctl("sync").refused("invalid_argument")
    before = snapshot(project / ".git")
    hook = {"GIT_DIR": str(project / ".git"), "GIT_INDEX_FILE": str(project / ".git/index")}
    first = memctl("sync", "--remote", "../remote.git", env=hook)
    assert 'sent path="topics/a b.md"' in first.out
    assert f"branch={BRANCH} sent=2" in first.out
    assert memctl("sync", "--json").json["changes"] == []
    assert snapshot(project / ".git") == before
    assert git("branch", cwd=remote).split() == [BRANCH]
    assert holders(store.root, "remote.git") == []
    assert not any(text in tip(remote) for text in (b"his own", b"team's", b"output"))
    assert clone("other").read("topics/a b").version == store.read("topics/a b").version


def test_edits_to_different_records_and_lines_merge(pair):
    one, two = pair
    edit(one, "first", "1st")
    one.append("a", "from one")
    one.append("log", "one starts")
    edit(two, "second", "2nd")
    two.append("a", "from two")
    two.append("log", "two starts")
    two.edit("a", if_version=two.read("a").version, pinned=True)
    assert ("merged", "a.md") in settle(one, two)
    assert one.read("a").body == "1st\n2nd\nthird\nfrom one\nfrom two"
    assert one.read("a").pinned
    assert one.read("log").body == "one starts\ntwo starts"
    assert one.review() == []


def test_a_clash_keeps_one_side_active_and_the_other_in_review(pair, tmp_path):
    one, two = pair
    edit(one, "first", "1st")
    edit(one, "second", "one's")
    edit(two, "second", "two's")
    assert settle(one, two).count(("clash", "a.md")) == 2
    assert one.log()[0].op == "sync"
    assert "version: '0'" not in one.review_show(one.review()[0].id).body
    assert one.read("a").body == "1st\ntwo's\nthird"
    assert holders(tmp_path / "one", "<<<<") == []
    assert one.review_run().waiting == 1
    one.review_approve(one.review()[0].id)
    settle(one, two)
    assert two.read("a").body == "1st\none's\nthird"
    assert two.review() == []


def test_two_machines_create_one_path(pair):
    for store, text in zip(pair, ("Berlin", "Lisbon"), strict=True):
        store.put("zone", text, if_version="new")
        store.remember("The same fact.")
    settle(*pair)
    (held,) = pair[0].review()
    assert pair[0].read("zone").body == "Lisbon"
    assert "+Berlin" in pair[0].review_show(held.id).body
    assert pair[0].diff("zone").text.endswith("-Berlin\n+Lisbon")


def test_a_delete_travels_but_waits_where_it_meets_an_edit(pair):
    one, two = pair
    one.delete("a", if_version=one.read("a").version)
    edit(two, "third", "3rd")
    settle(one, two)
    assert one.read("a").body.endswith("3rd")
    one.review_approve(one.review()[0].id)
    settle(one, two)
    assert two.list() == []
    assert two.restore("a").body.endswith("3rd")


def test_an_edit_follows_a_move(pair):
    one, two = pair
    one.move("a", "topics/b", if_version=one.read("a").version)
    edit(two, "third", "3rd")
    settle(one, two)
    assert [r.path for r in two.list()] == ["topics/b.md"]
    assert two.review() == []
    assert two.read("topics/b").body.endswith("3rd")


@pytest.mark.parametrize("first", [0, 1])
def test_no_clone_sends_purged_text_back(clone, remote, tmp_path, warnings, first):
    stores = one, two, three = [clone(name) for name in ("one", "two", "three")]
    one.put("a", CANARY, if_version="new")
    (fact := one.remember(f"Again: {CANARY}"))
    settle(*stores)
    two.append("a", "a later line")
    two.append("a", INJECTION)
    two.search("quokka")
    three.move("a", "b", if_version=three.read("a").version)
    one.purge("a")
    one.purge(fact.path)
    one.put("a", "A new tenant.", if_version="new")
    settle(*stores[first:], *stores[:first])
    assert b"quokka" not in tip(remote)
    assert [r.summary for r in two.list()] == ["A new tenant."]
    assert all(holders(store.root, "quokka") == [] for store in stores)
    assert any("may keep purged text" in warning for warning in warnings)
    git("branch", "-D", BRANCH, cwd=remote)
    two.sync()
    assert "quokka" not in git("log", "-p", "--all", cwd=remote)
    assert settle(*stores) == []


def test_hand_edits_on_either_side_become_revisions(pair, remote):
    one, two = pair
    file = Path(one.root, "users/ana/a.md")
    file.write_bytes(file.read_bytes().replace(b"first", b"1st").replace(b"\n", b"\r\n"))
    by_hand(remote, lambda top: (top / "a.md").write_text((top / "a.md").read_text() + "fourth\n"))
    settle(one, two)
    assert two.read("a").body == "1st\nsecond\nthird\nfourth"
    assert b"fourth\r\n" in file.read_bytes()
    by_hand(remote, lambda top: (top / "a.md").unlink())
    assert settle(one, two)
    assert one.list() == []


def test_what_comes_in_passes_the_guards(pair, remote, tmp_path):
    def spoil(top):
        (top / "a.md").unlink()
        (top / "a.md").symlink_to(tmp_path / "outside")
        (top / ".local").mkdir()
        (top / ".local/pending").write_text("[]")
        (top / "secret.md").write_text(github_token())
        (top / "order.md").write_text(INJECTION)
        (top / "huge.md").write_text("x" * 10**6)
        (top / "bytes.md").write_bytes(b"\xff\xfa")
        (top / "con.md").write_text("x")
        (top / ".scope.yaml").write_text("review: [")
        (top / "fine.md").write_text("Fine.")
        (top / "k.md").touch()
        (top / "K.md").touch()

    one, _ = pair
    by_hand(remote, spoil)
    changes = one.sync().changes
    refused = {change.path for change in changes if change.action == "refused"}
    assert refused == {"a.md", "secret.md", "huge.md", "bytes.md", "con.md", "k.md", ".scope.yaml"}
    assert ("withheld", "order.md") in [change[:2] for change in changes]
    assert [record.path for record in one.list()] == ["a.md", "fine.md"]
    assert holders(one.root, github_token()) == holders(one.root, "pending") == []


def test_a_tree_that_leads_out_of_the_scope_is_refused(pair, remote):
    def plumb(*arguments, given):
        done = subprocess.run(["git", *arguments], cwd=remote, input=given, text=True, stdout=-1)
        return done.stdout.strip()

    blob = plumb("hash-object", "-w", "--stdin", given="escaped")
    inner = plumb("mktree", given=f"100644 blob {blob}\tevil.md\n")
    listed = git("ls-tree", BRANCH, cwd=remote)
    tree = plumb("mktree", given=f"{listed}040000 tree {inner}\t..\n")
    commit = git("commit-tree", tree, "-p", BRANCH, "-m", "x", cwd=remote).strip()
    git("update-ref", f"refs/heads/{BRANCH}", commit, cwd=remote)
    assert [change[:2] for change in pair[0].sync().changes] == [("refused", "../evil.md")]
    assert holders(pair[0].root, "escaped") == []


def test_a_secret_typed_by_hand_is_never_sent(pair, remote):
    one, two = pair
    Path(one.root, "users/ana/key.md").write_text(f"It is {github_token()}")
    assert [change[:2] for change in one.sync().changes] == [("refused", "key.md")]
    one.put("key", "It is in the vault.", if_version=one.read("key").version)
    settle(one, two)
    assert github_token() not in git("log", "-p", "--all", cwd=remote)


def test_names_that_differ_in_case_cost_only_themselves(pair):
    one, two = pair
    one.append("Topics/x", "x")
    two.append("topics/y", "y")
    two.append("b", "fine")
    one.sync()
    two.sync()
    assert [change[:2] for change in one.sync().changes] == [("received", "b.md")]
    two.move("topics/y", "y", if_version=two.read("topics/y").version)
    assert settle(two, one)
    assert len(one.list()) == 4


def test_an_empty_folder_or_a_file_in_the_way_costs_one_path(pair):
    one, two = pair
    for path in ("topics/x", "notes/y", "z"):
        one.append(path, "Text.")
    one.sync()
    Path(two.root, "users/ana/Topics").mkdir()
    Path(two.root, "users/ana/notes").touch()
    assert {change.path: change.action for change in two.sync().changes} == {
        "notes/y.md": "refused",
        "topics/x.md": "refused",
        "z.md": "received",
    }
    Path(two.root, "users/ana/Topics").rmdir()
    assert ("received", "topics/x.md") in [change[:2] for change in two.sync().changes]


def test_a_space_brings_its_settings_and_drafts(clone, warnings, remote):
    ana = clone("one", space="team")
    ana.space_create("team", review=True)
    ana.space_grant("team", "ben", access="write")
    ana.space_grant("team", "cy")
    ana.sync()
    ben, cy = clone("two", user="ben", space="team"), clone("three", user="cy", space="team")
    draft = ben.put("rule", "Squash merges.", if_version="new")
    ben.space_grant("team", "kim")
    ana.space_grant("team", "lou")
    ben.sync()
    ana.sync()
    ana.review_approve(draft.id)
    settle(ana, ben, cy)
    assert cy.read("rule").body == "Squash merges."
    assert cy.review() == []
    assert cy.spaces()[0].grants.keys() == {"ana", "ben", "cy", "kim", "lou"}
    Path(cy.root, "shared/team/mine.md").write_text("Not mine to send.")
    cy.sync()
    assert "may only read" in warnings[-1]
    assert ana.sync().changes == []
    Path(ben.root, "shared/team/rule.md").write_text("Unreviewed.")
    ana.review_approve(ana.append("rule", "Reviewed.").id)
    settle(ana, ben)
    assert ben.read("rule").body == "Squash merges.\nReviewed."
    assert len(ben.review()) == 1


def test_offline_the_store_is_intact_and_no_password_is_shown(pair, remote):
    one, two = pair
    edit(one, "first", "1st")
    before = snapshot(Path(one.root, "users/ana"))
    os.rename(remote, f"{remote}.away")
    memctl("sync", "--root", one.root).refused("connection_failed", status=1)
    for url in ("file://ana:swordfish@/nowhere", "ext::touch made", "--upload-pack=touch made"):
        failed = memctl("sync", "--root", one.root, f"--remote={url}")
        assert failed.status
        assert "swordfish" not in failed.err
    assert snapshot(Path(one.root, "users/ana")) == before
    assert holders(one.root, "made") == []
    os.rename(f"{remote}.away", remote)
    assert settle(one, two)
    assert two.read("a").body.startswith("1st")


def test_a_sync_that_is_killed_anywhere_is_finished_by_the_next(pair, remote, tmp_path):
    one, two = pair
    edit(one, "first", "1st")
    edit(one, "second", "one's")
    one.sync()
    edit(two, "second", "two's")
    for name in ("two", "remote.git"):
        shutil.copytree(tmp_path / name, tmp_path / f"{name}.start")
    seen = set()
    for at in itertools.count(1, 9):
        for name in ("two", "remote.git"):
            shutil.rmtree(tmp_path / name)
            shutil.copytree(tmp_path / f"{name}.start", tmp_path / name)
        struck = interrupted(two.sync, at, kill)
        seen.add((two.read("a").body, len(two.review())))
        two.sync()
        assert b"1st\ntwo's" in tip(remote)
        assert len(two.review()) == 1
        if not struck:
            break
    assert seen == {("first\ntwo's\nthird", 0), ("1st\ntwo's\nthird", 1)}


def test_clones_that_sync_at_once_all_get_through(clone):
    stores = [clone(f"clone-{number}") for number in range(4)]
    for number, store in enumerate(stores):
        store.append("log", f"line {number}")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Store.sync, stores))
    settle(*stores)
    assert sorted(stores[0].read("log").body.split("\n")) == [f"line {n}" for n in range(4)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_three_clones_converge_with_every_acknowledged_revision(clone, seed):
    stores, generator = [clone(name) for name in ("one", "two", "three")], random.Random(seed)
    acknowledged = {}
    for number in range(70):
        store, path, other = generator.choice(stores), *generator.sample("abcd", 2)
        try:
            now = store.read(path)
        except NotFound:
            now = None
        lines, token = (
            (now.body.split("\n"), now.version or "new") if now else (["x", "y", "z"], "new")
        )
        lines[generator.randrange(len(lines))] = f"edit {number}"
        action = generator.choice(
            ["put"] * 4 + ["sync"] * 4 + ["append", "delete", "move", "review"]
        )
        try:
            if action == "sync":
                store.sync()
            elif action == "review":
                [store.review_approve(held.id) for held in store.review()[:1]]
            else:
                text = {"put": ["\n".join(lines)], "append": [f"added {number}"], "move": [other]}
                record = getattr(store, action)(path, *text.get(action, ()), if_version=token)
                acknowledged[record.version] = record
        except MemctlError as error:
            assert error.code in ("not_found", "version_mismatch", "merge_conflict")
    settle(*stores)
    for store in stores:
        saved = {row["version"] for row in store.export(history=True) if row["type"] == "revision"}
        assert acknowledged.keys() <= saved
        assert "outside" not in {e.op for e in store.log()}
        for version, record in acknowledged.items():
            assert (
                record.body is None or store.read(record.path, version=version).body == record.body
            )


def test_a_newer_remote_is_left_alone(pair, remote):
    by_hand(remote, lambda top: (top / ".memctl").write_text(json.dumps({"format": 2, "id": "x"})))
    memctl("sync", "--root", pair[0].root).refused("invalid_config")


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_space_in_the_projects_repository_survives_switches_and_merges(store, style):
    def commit():
        git("add", "-A")
        git("commit", "-m", "x")

    team = Store(store.root, space="team")
    git("init")
    git("config", "merge.conflictStyle", style)
    team.put("a", "first\nsecond\nthird", if_version="new")
    team.put("b", "x", if_version="new")
    Path(store.root, "shared/team/c.md").write_text("By hand.")
    commit()
    for time, (branch, old) in enumerate((("left", "first"), ("right", "third"))):
        git("switch", "-c", branch, "main")
        assert [r.path for r in team.list()] == ["a.md", "b.md", "c.md"]
        assert not team.search("left")
        os.utime(Path(store.root, "shared/team/c.md"), (time, time))
        edit(team, old, branch)
        edit(team, "x", branch, "b")
        team.checkpoint(branch)
        team.put(f"only-{branch}", "x", if_version="new")
        commit()
    with pytest.raises(subprocess.CalledProcessError):
        git("merge", "left")
    assert git("diff", "--name-only", "--diff-filter=U").split() == [
        f"memory/shared/team/{name}.md" for name in "ab"
    ]
    assert "memctl doctor --fix --space team" in memctl("list", "--space", "team").err
    assert memctl("doctor", "--fix", "--space", "team").status == 0
    commit()
    assert team.read("a").body == "left\nsecond\nright"
    assert team.read("b").body == "right"
    assert "+left" in team.review_show(team.review()[0].id).body
    assert len(team.list()) == 5
    team.append("c", "More.")
    assert team.read("c", version=team.log("c")[1].version).body == "By hand."


def test_a_purged_file_that_git_puts_back_is_erased_or_reported(pair, remote):
    one, two = pair
    old = (file := Path(one.root, "users/ana/a.md")).read_text()
    one.purge("a")
    one.sync()
    by_hand(remote, lambda top: (top / "a.md").write_text(f"{old}more\n"))
    assert settle(one, two)
    assert two.list() == []
    assert b"second" not in tip(remote)
    file.write_text(old)
    assert "a.md has text that was purged" in memctl("doctor", "--root", one.root).out


def test_a_grant_that_was_revoked_can_come_back(clone):
    ana = clone("one", space="team")
    ana.space_create("team")
    ana.space_grant("team", "cy")
    ana.append("a", "x")
    ana.sync()
    cy = clone("two", user="cy", space="team")
    ana.space_revoke("team", "cy")
    ana.sync()
    with pytest.raises(CrossScope):
        cy.sync()
    ana.space_grant("team", "cy")
    ana.sync()
    cy.sync()
    assert cy.read("a").body == "x"


def test_a_remote_is_remembered_without_its_password(store, remote, tmp_path):
    for url in (
        "file://ana:swordfish@/nowhere",
        "postgresql://ana:swordfish@/db",
        f"{remote}.later",
    ):
        assert memctl("sync", "--remote", url).status
        assert holders(tmp_path, "swordfish") == []
    os.rename(remote, f"{remote}.later")
    assert store.sync().remote == f"{remote}.later"


def test_a_purge_spares_what_was_made_afresh(pair):
    one, two = pair
    old = Path(two.root, "users/ana/a.md").read_text()
    Path(two.root, "users/ana/b.md").write_text(old.replace("first\nsecond\nthird", "Its own."))
    one.purge("a")
    held = one.put("a", INJECTION, if_version="new")
    settle(one, two)
    assert one.read("b").body == "Its own."
    assert [record.id for record in two.review()] == [held.id]


def test_two_facts_that_were_remembered_at_one_path_both_stay_active(clone):
    stores = [clone(name) for name in ("one", "two", "three")]
    facts = [f"The user prefers that the agent {what}." for what in ("tests", "asks", "waits")]
    stores[0].remember(facts[0], ttl="30d")
    stores[1].remember(facts[1])
    stores[2].remember(facts[2])
    settle(*stores)
    found = {record.summary: record.ttl for record in stores[0].list()}
    assert found == {facts[0]: "30d", facts[1]: None, facts[2]: None}
    assert stores[0].review() == []
    assert memctl("doctor", "--root", stores[0].root).status == 0


@pytest.mark.parametrize("access", [None, "read"])
@pytest.mark.parametrize("has_synced", [False, True])
def test_only_a_writer_chooses_the_remote_of_a_space(clone, remote, tmp_path, access, has_synced):
    bens = clone("bens", user="ben", space="team")
    bens.space_create("team")
    bens.append("his", "From ben.")
    bens.sync()
    ana = Store(tmp_path / "shared", space="team")
    ana.space_create("team")
    ana.append("plan", CANARY)
    if access:
        ana.space_grant("team", "ben", access=access)
    if has_synced:
        git("init", "--bare", tmp_path / "anas.git")
        ana.sync(remote=str(tmp_path / "anas.git"))
    before = snapshot(tmp_path / "shared/shared")
    with pytest.raises(CrossScope):
        Store(ana.root, user="ben", space="team").sync(remote=remote)
    assert snapshot(tmp_path / "shared/shared") == before
    assert b"quokka" not in tip(remote)
    if has_synced:
        assert ana.sync().remote.endswith("anas.git")
