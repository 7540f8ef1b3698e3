"""What a purge spares, what it names, and how it holds on other machines."""

from pathlib import Path

import pytest
from conftest import holders, memctl, snapshot
from fakes import INJECTION
from syncing import edit, settle, tip

from memctl import InvalidArgument, NotFound, Store, VersionMismatch

pytestmark = pytest.mark.contract

PASSAGE = "quokka lives at Zanzibar Street"


def traces(store):
    return [
        name for word in ("quokka", "Zanzibar", "zanzibar") for name in holders(store.root, word)
    ]


def test_a_purge_spares_a_finding_about_a_path_that_ends_like_it(store, monkeypatch):
    for day, (path, body) in enumerate(
        [("a", "Unrelated."), ("old", "CI uses Node 18."), ("data", "CI uses Node 22.")], 1
    ):
        monkeypatch.setenv("MEMCTL_NOW", f"2026-03-0{day}")
        store.put(path, body, if_version="new")
    store.sweep()
    assert store.purge("a").proposals == 0
    store.move("data", "moved", if_version=store.read("data").version)
    assert store.purge("moved").proposals == 1
    assert holders(store.root, "Node 22") == []


def test_a_purge_spares_a_draft_that_only_supersedes_the_record(store):
    old = store.put("old", f"The {PASSAGE}.", if_version="new")
    held = store.put("new", INJECTION, if_version="new", supersedes=[f"old@{old.version}"])
    store.purge("old")
    assert traces(store) == []
    assert store.review_approve(held.id).body == INJECTION


def test_a_purge_names_copies_in_the_callers_other_scopes_only(store):
    record = store.put("a", f"The {PASSAGE}.", if_version="new")
    Store(store.root, user="ben").put("his", record.body, if_version="new")
    store.space_create("team")
    store.move("a", to_space="team", if_version=record.version)
    done = memctl("purge", "a", "--space", "team", "--yes")
    assert done.out.splitlines()[2:] == ["copy-elsewhere scope=users/ana path=a.md"]
    assert "may still hold the text" in done.err


@pytest.fixture
def machines(clone):
    return [clone(name) for name in ("one", "two", "three")]


@pytest.mark.parametrize("then", ["nothing", "sync", "append", "strip the header", "move"])
def test_a_purge_holds_after_a_rename_by_hand(machines, remote, then):
    one, two, _ = machines
    if then == "strip the header":
        Path(one.root, "users/ana").mkdir(parents=True, exist_ok=True)
        Path(one.root, "users/ana/a.md").write_text(f"The {PASSAGE}.")
    else:
        one.put("a", f"The {PASSAGE}.", if_version="new")
    settle(*machines)
    one.purge("a")
    Path(two.root, "users/ana/a.md").rename(Path(two.root, "users/ana/b.md"))
    if then == "sync":
        two.sync()
    if then == "append":
        two.append("b", "More.")
    if then == "move":
        two.move("b", "c", if_version=two.read("b").version)
    settle(*machines)
    assert [traces(store) for store in machines] == [[], [], []]
    assert b"quokka" not in tip(remote)


def test_a_purge_holds_after_a_rollup_and_spares_another_logs_archive(machines):
    one, two, _ = machines
    for number in range(3):
        one.append("log", f"The {PASSAGE}, day {number}.", log=True)
        one.append("other", f"Entry {number}.", log=True)
    settle(*machines)
    one.purge("log")
    two.rollup("log", keep=1)
    two.rollup("other", keep=1)
    settle(*machines)
    assert [traces(store) for store in machines] == [[], [], []]
    assert len(one.list(kind="rollup")) == 1


def test_a_sync_does_not_erase_a_copy_that_the_purge_named(machines):
    one, two, _ = machines
    one.put("a", f"The {PASSAGE}.", if_version="new")
    settle(*machines)
    Path(one.root, "users/ana/b.md").write_text(Path(one.root, "users/ana/a.md").read_text())
    report = one.purge("a")
    assert (report.copies, report.synced) == (["b.md"], True)
    settle(*machines)
    assert PASSAGE in two.read("b").body


def test_a_passage_goes_from_everywhere_and_the_rest_stays(store):
    first = store.put("a", f"- Before.\n- The {PASSAGE}.", if_version="new", reason=PASSAGE)
    last = store.append("a", "- After.")
    store.put("b", "Plain.", if_version="new", summary=f"{PASSAGE}: yes", labels={"k": PASSAGE})
    gone = store.put("c", "The QUOKKA lives\n  at zanzibar street. Bye.", if_version="new")
    store.delete("c", if_version=gone.version)
    held = store.append("d", f"{INJECTION} The {PASSAGE}.")
    bulky = store.offload(f"first line\nThe {PASSAGE}.")
    untouched = store.put("e", "Other.", if_version="new")
    assert store.search("zanzibar")
    report = store.purge(text=PASSAGE, reason=f"No more {PASSAGE}")
    assert (report.paths, report.proposals, report.copies) == (["a.md", "b.md", "c.md"], 1, [])
    assert traces(store) == []
    assert store.read("a").body == "- Before.\n- The [purged].\n- After."
    assert store.read("a", version=first.version).body == "- Before.\n- The [purged]."
    assert store.read("a", version=last.version).body == store.read("a").body
    assert (store.read("b").summary, store.read("b").labels) == ("[purged]: yes", {"k": "[purged]"})
    assert store.restore("c").body == "The [purged]. Bye."
    assert store.review_approve(held.id).body == f"{INJECTION} The [purged]."
    assert store.read(bulky.path, lines=":").body == "first line\nThe [purged]."
    assert store.read("e").version == untouched.version
    assert memctl("doctor").status == 0
    with pytest.raises(VersionMismatch):
        store.put("a", last.body, if_version=last.version)


def test_a_path_that_spells_the_passage_is_renamed_with_its_history_and_links(store):
    fact = store.remember(f"The {PASSAGE} since May.")
    store.append(fact.path, "It is quiet.")
    store.put("index", f"See [[{fact.path[:-3]}]].", if_version="new", links={"about": [fact.path]})
    (renamed,) = store.purge(text=PASSAGE).renamed
    assert traces(store) == []
    assert store.read(renamed).body == "The [purged] since May.\nIt is quiet."
    assert [entry.op for entry in store.log(renamed)] == ["purge-text", "append", "remember"]
    assert {link.target for link in store.links("index")} == {renamed}
    assert memctl("doctor").status == 0


def test_a_record_that_says_nothing_else_is_deleted(store):
    store.put("a", f"- {PASSAGE}.", if_version="new")
    store.purge(text=PASSAGE)
    assert store.list() == []


def test_an_expired_record_stays_expired(store, monkeypatch):
    store.put("a", f"The {PASSAGE}.", if_version="new", ttl="1d")
    monkeypatch.setenv("MEMCTL_NOW", "2099-01-01")
    store.purge(text=PASSAGE)
    assert store.list() == []
    assert traces(store) == []


def test_hand_edits_broken_files_and_stray_files(store, scope):
    (scope / "plain.md").write_text(f"---\n# {PASSAGE}\nown: 1\n---\nThe {PASSAGE}.\r\n")
    (scope / "broken.md").write_text(f"---\nlabels: [\n---\nThe {PASSAGE}.\n")
    (scope / "plain.md~").write_text(PASSAGE)
    assert store.purge(text=PASSAGE).copies == ["plain.md~"]
    assert set(traces(store)) == {"users/ana/plain.md~"}
    assert store.read("plain").body == "The [purged]."


@pytest.mark.parametrize("word", ["stated", "version", "urge", "2026"])
def test_a_passage_cannot_break_front_matter_or_the_marker(store, word, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", "2026-01-01")
    store.put("a", f"One {word} two.", if_version="new")
    store.purge(text=word)
    assert store.read("a").body == "One [purged] two."
    assert memctl("doctor").status == 0


def test_the_command_previews_asks_and_never_prints_the_passage(store):
    store.remember(f"The {PASSAGE} since May.")
    before = snapshot(store.root)
    preview = memctl("purge", "--text", PASSAGE, "--dry-run")
    assert preview.out.startswith("would-purge-text path=topics/the-purged-since-may-")
    assert snapshot(store.root) == before
    memctl("purge", "--text", PASSAGE).refused("confirmation_required")
    done = memctl("purge", "--text", "-", "--yes", stdin=f"{PASSAGE}\n")
    assert "verified=true" in done.out
    assert "quokka" not in preview.out + done.out + done.err
    assert "quokka" not in memctl("purge", "--text", PASSAGE, "--yes").refused("not_found")


def test_a_purge_takes_one_target_and_a_passage_of_some_length(store):
    for arguments in (
        {"text": " a "},
        {"text": PASSAGE, "all": True},
        {"text": "abc", "path": "a"},
    ):
        with pytest.raises(InvalidArgument):
            store.purge(**arguments)
    with pytest.raises(NotFound):
        store.purge(text=PASSAGE)


@pytest.mark.parametrize("first", [0, 1, 2])
def test_a_purged_passage_travels_and_other_machines_keep_their_work(machines, remote, first):
    one, two, three = machines
    one.put("a", f"first\nThe {PASSAGE}.\nthird", if_version="new")
    fact = one.remember(f"The {PASSAGE} since May.")
    settle(*machines)
    edit(two, "first", "1st")
    two.append(fact.path, "It is quiet.")
    three.put("own", f"Typed again: {PASSAGE}!", if_version="new")
    (renamed,) = one.purge(text=PASSAGE).renamed
    settle(*machines[first:], *machines[:first])
    assert [traces(store) for store in machines] == [[], [], []]
    assert b"quokka" not in tip(remote).lower()
    assert one.read("a").body == "1st\nThe [purged].\nthird"
    assert one.read(renamed).body == "The [purged] since May.\nIt is quiet."
    assert one.read("own").body == "Typed again: [purged]!"
    assert one.review() == []
    assert memctl("doctor", "--root", two.root).status == 0


def test_two_machines_purge_different_passages_of_one_record(machines):
    one, two, _ = machines
    one.put("a", "The quokka is here.\nkept\nAt Zanzibar Street.", if_version="new")
    settle(*machines)
    one.purge(text="quokka")
    two.purge(text="Zanzibar")
    settle(*machines)
    assert [traces(store) for store in machines] == [[], [], []]
    assert one.read("a").body == "The [purged] is here.\nkept\nAt [purged] Street."
    assert one.review() == []


def test_a_passage_can_be_written_again_on_purpose(machines):
    one, two, _ = machines
    one.put("a", f"The {PASSAGE}.", if_version="new")
    settle(*machines)
    one.purge(text=PASSAGE)
    one.append("a", PASSAGE)
    settle(*machines)
    assert two.read("a").body == f"The [purged].\n{PASSAGE}"


@pytest.mark.parametrize("stored", ["Jos\u00e9", "Jose\u0301"])
@pytest.mark.parametrize("asked", ["jos\u00e9", "jose\u0301"])
def test_accents_match_in_either_unicode_form(store, stored, asked):
    store.put("a", f"Ask {stored} first.", if_version="new")
    store.purge(text=asked)
    assert store.read("a").body == "Ask [purged] first."


def test_a_checkpoint_whose_name_has_the_passage_is_named(store):
    store.put("a", "Call 555-0142 first.", if_version="new")
    store.checkpoint("before-555-0142")
    assert store.purge(text="555-0142").copies == [".checkpoints/before-555-0142.json"]


def test_the_copy_that_ends_a_run_of_appends_is_purged_too(store):
    store.append("a", "First.")
    last = store.append("a", f"The {PASSAGE}.")
    store.put("a", "Other.", if_version=last.version)
    store.purge(text=PASSAGE)
    assert traces(store) == []
    assert store.read("a", version=last.version).body == "First.\nThe [purged]."


def test_a_renamed_record_leaves_others_of_its_name_alone(store):
    for path in ("clients/acme/notes", "work/notes"):
        store.put(path, "Some notes.", if_version="new")
    store.put("how", "See work/notes.md, notes.md and [[clients/acme/notes]].", if_version="new")
    (renamed,) = store.purge(text="acme").renamed
    assert renamed.endswith("/notes.md")
    assert store.read("how").body == f"See work/notes.md, notes.md and [[{renamed[:-3]}]]."


def test_a_purge_spares_a_new_record_proposed_for_a_path_that_it_left(store):
    store.move("a", "b", if_version=store.put("a", "Old.", if_version="new").version)
    held = store.put("a", INJECTION, if_version="new")
    assert store.purge("b").proposals == 0
    assert store.review_approve(held.id).body == INJECTION


def test_history_that_a_purge_cannot_open_is_named(store, scope):
    store.put("a", f"The {PASSAGE}.", if_version="new")
    (scope / "a.md").unlink()
    (scope / "a.md").symlink_to("elsewhere")
    assert store.purge(text=PASSAGE).copies == ["a.md"]


@pytest.mark.parametrize("passage", ["İpek Kaya", "[purged] Kaya", "Sam O'Brien"])
def test_passages_with_awkward_characters(store, passage):
    store.put("people/sam-obrien", f"Ask {passage} first.", if_version="new", reason=passage)
    (path,) = store.purge(text=passage).paths
    assert store.read(path).body == "Ask [purged] first."
    assert ("obrien" in path) == (passage != "Sam O'Brien")


def test_a_pointer_that_quotes_half_of_the_passage_loses_that(store):
    store.offload(f"{'word ' * 17}{PASSAGE} and more")
    store.purge(text=PASSAGE)
    assert traces(store) == []
