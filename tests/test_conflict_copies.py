"""The copies that programs which sync files leave after a clash."""

import shutil
from pathlib import Path

import pytest
from conftest import holders, memctl

from memctl import Store

SYNCTHING = "deploy.sync-conflict-20260301-101500-ABCDEFG.md"
MARKED = [
    SYNCTHING,
    "deploy (laptop's conflicted copy 2026-03-01).md",
    "deploy (Ana (work)'s conflicted copy 2026-03-01).md",
    "deploy (In Konflikt stehende Kopie von Ana 2026-03-01).md",
]
UNMARKED = ["deploy 2.md", "deploy (1).md", "deploy-LAPTOP.md", "deploy-DESKTOP-4F2K-2.md"]
BODY = "Deploys go out on Tuesday.\nRollbacks need a ticket."


@pytest.fixture
def deploy(store, scope):
    return store.put("deploy", BODY, if_version="new")


def copy(scope, name, old="Tuesday", new="Friday"):
    (scope / name).write_text((scope / "deploy.md").read_text().replace(old, new))


def served(store):
    return sorted(record.path for record in store.list())


@pytest.mark.parametrize("name", MARKED + UNMARKED)
def test_a_copy_is_not_recalled_but_can_be_read(store, scope, deploy, name):
    copy(scope, name)
    assert served(store) == ["deploy.md"]
    assert "Friday" not in store.context()
    assert store.search("Friday") == []
    assert "Friday" in store.read(name).body
    assert served(store) == ["deploy.md"]


def test_a_numbered_name_with_its_own_text_is_a_record(store, scope):
    (scope / "Phase.md").write_text("The plan has three phases.\n")
    (scope / "Phase 2.md").write_text("Move the billing tables.\n")
    assert served(store) == ["Phase 2.md", "Phase.md"]


def test_what_memctl_wrote_is_no_copy_even_after_a_hand_edit(store, scope, deploy):
    store.put("deploy 2", BODY, if_version="new")
    (scope / "deploy 2.md").write_text(BODY)
    store.read("deploy 2")
    assert served(store) == ["deploy 2.md", "deploy.md"]


def test_the_status_follows_the_original(store, scope, monkeypatch):
    monkeypatch.setattr("memctl.storage.files.scan._FINE_TICK", -(10**9))  # trust the index at once
    (scope / "Phase 2.md").write_text(BODY)
    assert served(store) == ["Phase 2.md"]
    (scope / "Phase.md").write_text(BODY)
    assert served(store) == ["Phase.md"]
    (scope / "Phase.md").unlink()
    assert served(store) == ["Phase 2.md"]


def test_a_renamed_copy_is_served(store, scope, deploy):
    copy(scope, "deploy 2.md")
    store.move("deploy 2", "hotfix", if_version=store.read("deploy 2").version)
    assert served(store) == ["deploy.md", "hotfix.md"]


def test_doctor_merges_from_the_shared_version(store, scope, deploy):
    copy(scope, "deploy 2.md")
    store.append("deploy", "Tag each release.")
    assert "deploy 2.md" in memctl("doctor").out
    memctl("doctor", "--fix")
    assert store.read("deploy").body == BODY.replace("Tuesday", "Friday") + "\nTag each release."
    assert not (scope / "deploy 2.md").exists()


@pytest.mark.parametrize("writes_first", [False, True])
def test_doctor_merges_what_memctl_wrote_on_two_machines(
    store, scope, deploy, tmp_path, writes_first
):
    shutil.copytree(store.root, tmp_path / "laptop")
    laptop = Store(tmp_path / "laptop", user="ana")
    laptop.append("deploy", "Tag each release.")
    laptop.append("deploy", "Announce it in chat.")
    store.append("deploy", "Freeze in December.")
    theirs = tmp_path / "laptop/users/ana"
    shutil.copytree(theirs / ".history", scope / ".history", dirs_exist_ok=True)
    shutil.copy(theirs / "deploy.md", scope / SYNCTHING)
    if writes_first:
        now = store.read("deploy")
        store.put("deploy", now.body, pinned=True, if_version=now.version)
    memctl("doctor", "--fix")
    added = store.read("deploy").body.split("\n")[2:]
    assert added == ["Freeze in December.", "Tag each release.", "Announce it in chat."]


def test_a_clash_goes_to_review(store, scope, deploy):
    copy(scope, SYNCTHING)
    store.put("deploy", BODY.replace("Tuesday", "Monday"), if_version=deploy.version)
    memctl("doctor", "--fix")
    assert "Monday" in store.read("deploy").body
    (held,) = store.review()
    store.review_approve(held.id)
    assert "Friday" in store.read("deploy").body


def test_a_copy_without_its_original_goes_to_review(store, scope):
    (scope / SYNCTHING).write_text(BODY)
    assert served(store) == []
    memctl("doctor", "--fix")
    store.review_approve(store.review()[0].id)
    assert store.read("deploy").body == BODY


@pytest.fixture(params=[".sync-conflict-20260301-101500-ABCDEFG", " 2", "-LAPTOP"])
def copied_side_files(request, store, scope, deploy):
    store.checkpoint("before")
    files = [path for path in scope.glob(".*/**/*") if path.is_file()]
    for path in [*files, Path(store.root, "config.yaml")]:
        shutil.copy(path, path.with_stem(path.stem + request.param))
    for folder in list(scope.glob(".history/*")):
        shutil.copytree(folder, f"{folder}{request.param}")


def test_copies_of_side_files_do_no_harm(store, copied_side_files):
    store.append("deploy", "Tag each release.")
    assert [entry.op for entry in store.log()] == ["append", "put"]
    doctor = memctl("doctor")
    assert doctor.status == 0, doctor.out
    assert "conflict copy of config.yaml" in doctor.out


def test_a_purge_erases_copies_of_history(store, scope, deploy, copied_side_files):
    store.purge("deploy")
    assert holders(scope, "Rollbacks") == []


def test_a_purge_of_a_passage_leaves_it_in_no_copy_of_history(store, scope, copied_side_files):
    assert memctl("purge", "--text", "Rollbacks need a ticket.", "--yes").status == 0
    assert holders(scope, "Rollbacks") == []


def test_a_copy_that_served_as_a_template_replaces_nothing_unasked(store, scope, deploy):
    copy(scope, "deploy 2.md", BODY, "Quite another plan, for the spring.")
    memctl("doctor", "--fix")
    assert store.read("deploy").body == BODY
    assert len(store.review()) == 1


@pytest.mark.parametrize(
    ("name", "header"), [("style-TS.md", ""), ("style 2.md", "---\nwhen: ['file:*.ts']\n---\n")]
)
def test_a_tag_or_other_triggers_make_a_record_of_its_own(store, scope, name, header):
    (scope / "style.md").write_text("Use named exports.\n")
    (scope / name).write_text(f"{header}Use named exports.\n")
    assert len(store.list()) == 2
