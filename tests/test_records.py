"""The operations on one record, through the library."""

import os
import re
import unicodedata
from pathlib import Path

import frontmatter
import pytest
from conftest import configure, holders, snapshot
from fakes import github_token, password
from hypothesis import given
from hypothesis import strategies as st

import memctl
from memctl import Store
from memctl.core.past import Past
from memctl.core.scope import home

pytestmark = pytest.mark.contract


def history(store, path):
    past = Past(home(store._caller), path)
    return [(revision, past.text(revision)) for revision in reversed(past.revisions)]


def test_the_file_is_as_the_format_says(store, scope, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", "2026-12-25T09:30:00Z")
    record = store.put("preferences", "- Time zone is Europe/Berlin.", if_version="new")
    assert re.fullmatch("[0-9a-f]{16}", record.version)
    assert (scope / "preferences.md").read_text() == (
        f"---\nversion: '{record.version}'\nkind: preferences\nprovenance: stated\n"
        "updated: '2026-12-25T09:30:00Z'\n---\n- Time zone is Europe/Berlin.\n"
    )


def test_a_version_is_never_issued_twice(store):
    versions = [store.put("a", "one", if_version="new").version]
    for body in ("two", "one"):
        versions.append(store.put("a", body, if_version=versions[-1]).version)
    store.delete("a", if_version=versions[-1])
    versions.append(store.put("a", "one", if_version="new").version)
    assert len(set(versions)) == 4
    with pytest.raises(memctl.VersionMismatch):
        store.put("a", "three", if_version=versions[0])


def test_a_write_that_changes_nothing_keeps_its_token(store, scope):
    first = store.put("a", "one", if_version="new", labels={"k": "v"})
    before = snapshot(scope)
    again = store.put("a", "one", if_version=first.version, labels={"k": "v"})
    assert (again.version, again.changed) == (first.version, False)
    assert snapshot(scope) == before


def test_a_mismatch_names_the_writer_but_not_the_token(store):
    first = store.put("a", "one", if_version="new")
    second = Store(store.root, user="ana", agent="bob").put("a", "two", if_version=first.version)
    for token in (first.version, "new", ""):
        with pytest.raises(memctl.VersionMismatch) as caught:
            store.put("a", "three", if_version=token)
        assert f"by ana/bob at {second.updated}" in caught.value.message
        assert second.version not in caught.value.message + caught.value.hint


def test_a_deleted_record_recalls_nothing(store):
    first = store.put("a", "one", if_version="new")
    store.delete("a", if_version=store.put("a", "two", if_version=first.version).version)
    with pytest.raises(memctl.NotFound, match="deleted by ana"):
        store.read("a")
    assert store.list() == []
    assert [revision.op for revision, _ in history(store, "a.md")] == ["put", "put", "delete"]


def test_an_update_keeps_the_metadata_that_it_does_not_name(store):
    options = {"kind": "fact", "provenance": "derived", "summary": "S", "pinned": True}
    options |= {"importance": 0.5, "source": "chat"}
    first = store.put("a", "one", if_version="new", labels={"x": "1", "y": "2"}, **options)
    second = store.put("a", "two", if_version=first.version, labels={"y": None, "z": "3"})
    assert {key: getattr(store.read("a"), key) for key in options} == options
    assert second.labels == {"x": "1", "z": "3"}
    third = store.edit("a", if_version=second.version, pinned=False, summary="")
    assert (third.pinned, third.summary) == (False, "two")


@pytest.mark.parametrize(
    "options",
    [{"provenance": "sure"}, {"importance": 2}, {"kind": "a=b"}, {"labels": {"": "x"}}],
)
def test_bad_metadata_is_refused(store, options):
    with pytest.raises(memctl.InvalidArgument):
        store.put("a", "one", if_version="new", **options)


def test_edit_needs_exactly_one_literal_match(store):
    record = store.put("a", "- a.*\n- b\n- b\naaa", if_version="new")
    for old, error in (
        ("- c", memctl.NoMatch),
        ("- b", memctl.AmbiguousMatch),
        ("aa", memctl.AmbiguousMatch),
    ):
        with pytest.raises(error):
            store.edit("a", if_version=record.version, old=old, new="x")
    store.edit("a", if_version=record.version, old="a.*\n- b\n", new="\\1\n")
    assert store.read("a").body == "- \\1\n- b\naaa"


def test_append_labels_its_bullet_and_stores_only_what_it_added(store, scope):
    store.put("a", "- first line", if_version="new")
    store.append("a", "Likes tables.", provenance="observed")
    record = store.append("a", "- third")
    assert record.body == "- first line\n- observed: Likes tables.\n- third"
    assert record.provenance == "stated"
    assert len(holders(scope / ".history", "first line")) == 1
    assert history(store, "a.md")[-1][1] == (scope / "a.md").read_text()


def test_move_is_one_step_and_overwrites_nothing(store, scope):
    first = store.put("old/a", "one", if_version="new", kind="fact")
    store.put("b", "two", if_version="new")
    with pytest.raises(memctl.VersionMismatch, match="exists already"):
        store.move("old/a", "b", if_version=first.version)
    moved = store.move("old/a", "topics/", if_version=first.version)
    assert (moved.path, moved.kind, store.read("topics/a").body) == ("topics/a.md", "fact", "one")
    assert not (scope / "old").exists()
    with pytest.raises(memctl.NotFound, match=r"moved to topics/a\.md"):
        store.read("old/a")


def test_remember_returns_the_record_that_says_the_same(store):
    first = store.remember("We deploy on Tuesdays, unless it is raining.")
    assert first.path == "topics/we-deploy-on-tuesdays-unless-it.md"
    moved = store.move(first.path, "deploys", if_version=first.version)
    again = store.remember(" We deploy on Tuesdays,\nunless it is raining. ")
    assert (again.path, again.version, again.changed) == ("deploys.md", moved.version, False)
    texts = ["We deploy on Tuesdays, unless it is snowing.", "con", "!!!", "???", "部署在周二"]
    assert len({store.remember(text).path for text in texts} | {first.path}) == 6


@pytest.mark.parametrize(
    "path",
    [
        *("../x", "a/../../x", "..\\x", "%2e%2e/x", "%252e%252e%252fx", "a%2fb", "．．/x"),
        *("/etc/x", "C:x", "~/x", "a\nb", "a\x00b", "a\u202eb", ".history/x", "a/.x"),
        *("CON", "a/nul.txt", "lpt1.md", "", "a//b", "a/", "a./b", "a.md/b", "a?b"),
    ],
)
def test_bad_paths_are_refused_and_create_nothing(project, path):
    with pytest.raises(memctl.InvalidPath):
        Store(project / "memory").put(path, "x", if_version="new")
    assert snapshot(project) == {}


@pytest.mark.parametrize("name", ["..", "a/b", "a\\b", ".x", "", "nul", "a\nb", "%2e%2e"])
def test_bad_user_names_are_refused(store, name):
    with pytest.raises(memctl.InvalidUser):
        Store(store.root, user=name)


def test_spaces_and_any_script_are_accepted(store):
    other = Store(store.root, user="ana@example.com")
    for path in ("My Notes/100% done.md", "部署.md", "می\u200cخواهم.md", "v1.2/console.md"):
        assert other.read(other.put(path, "x", if_version="new").path).path == path


def test_names_that_differ_only_in_case_or_form_are_refused(store, scope):
    store.put("Topics/café", "x", if_version="new")
    (scope / "dropped.md").write_text("by hand")
    decomposed = unicodedata.normalize("NFD", "Topics/café")
    for path in ("topics/other", "Topics/CAFÉ", decomposed, "Dropped"):
        with pytest.raises(memctl.InvalidPath, match="only in case"):
            store.put(path, "y", if_version="new")
    version = store.read("Topics/café").version
    with pytest.raises(memctl.NotFound):
        store.read("Topics/CAFÉ")
    assert store.read("Topics/café").version == version
    with pytest.raises(memctl.InvalidUser):
        Store(store.root, user="Ana").put("a", "x", if_version="new")


@pytest.mark.parametrize("link", ["users/ana/topics", "users/ana/.history", "users/ana/.local"])
def test_no_symlink_is_followed(store, scope, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    Path(store.root, link).symlink_to(outside)
    with pytest.raises(memctl.CrossScope):
        store.put("topics/a", "x", if_version="new")
    assert snapshot(outside) == {}


def test_a_link_to_another_users_record_reveals_nothing(store, scope, warnings):
    Store(store.root, user="ben").put("private", "ben's plan", if_version="new")
    (scope / "peek.md").symlink_to("../ben/private.md")
    with pytest.raises(memctl.CrossScope):
        store.read("peek")
    assert store.list() == []
    assert "peek.md" in warnings[0]
    assert "ben" not in warnings[0]


def test_limits_name_themselves_and_can_be_raised(store):
    with pytest.raises(memctl.TooLarge, match="record_bytes"):
        store.put("a", "é" * 32769, if_version="new")
    with pytest.raises(memctl.TooLarge, match="header_bytes"):
        store.put("a", "x", if_version="new", summary="s" * 17000)
    with pytest.raises(memctl.TooLarge, match="path_segments"):
        store.put("a/" * 10 + "b", "x", if_version="new")
    store.put("a", "x" * 65536, if_version="new")
    with pytest.raises(memctl.TooLarge):
        store.append("a", "y")
    configure(store, "format: 1\nlimits:\n  record_bytes: 100000\n")
    assert Store(store.root).append("a", "y").changed


@pytest.mark.parametrize("field", ["body", "path", "summary", "labels", "source", "reason"])
def test_a_secret_is_refused_wherever_it_stands(store, field):
    token = github_token()
    arguments = {"path": "a", "body": "x", field: {"k": token} if field == "labels" else token}
    with pytest.raises(memctl.SecretRejected, match="github-token") as caught:
        store.put(**arguments, if_version="new")
    assert token not in caught.value.message + caught.value.hint
    assert holders(store.root, token) == []
    if field != "path":
        store.put(**arguments, if_version="new", redact=True)
        assert holders(store.root, token) == []
        assert holders(store.root, "[REDACTED:github-token]")


def test_a_secret_cannot_be_completed_by_an_append_or_an_edit(store):
    token = github_token()
    half = store.put("a", f"x\nkey {token[:20]}", if_version="new")
    store.put("b", "The staging password is", if_version="new")
    with pytest.raises(memctl.SecretRejected, match="line 2 of the body"):
        store.edit("a", if_version=half.version, old=token[:20], new=token)
    for path, rest in (("a", token[20:]), ("b", password())):
        with pytest.raises(memctl.SecretRejected):
            store.append(path, rest)


def test_a_false_alarm_is_overruled_for_that_text_only(store):
    record = store.put("a", github_token(), if_version="new", false_alarm=True)
    assert store.read("a").body == github_token()
    record = store.edit("a", if_version=record.version, pinned=True)
    record = store.append("a", "An innocent line.")
    assert store.read("a").status == "active"
    with pytest.raises(memctl.SecretRejected):
        store.append("a", github_token(seed=8))
    with pytest.raises(memctl.SecretRejected):
        store.put("b", f"Elsewhere: {github_token()}", if_version="new")


def test_files_are_private_whatever_the_umask(project):
    before = os.umask(0)
    try:
        store = Store(project / "new" / "memory")
        store.put("topics/a", "x", if_version="new")
        store.list()
    finally:
        os.umask(before)
    modes = {path.stat().st_mode & 0o777 for path in [*(project / "new").rglob("*")]}
    assert modes == {0o600, 0o700}


def test_the_cost_of_one_record_does_not_grow_with_the_store(store, monkeypatch):
    def opened():
        count = []
        with monkeypatch.context() as patch:
            real = os.open
            patch.setattr(os, "open", lambda *a, **k: count.append(a) or real(*a, **k))
            record = store.put("a", os.urandom(4).hex(), if_version=store.read("a").version)
            store.edit("a", if_version=record.version, summary=record.version)
            store.append("a", "more")
        return len(count)

    store.put("a", "x", if_version="new")
    store.read("a")
    small = opened()
    for number in range(110):
        store.put(f"other-{number}", "x", if_version="new")
        store.append("a", "x")
    assert opened() == small


TEXT = st.text(st.sampled_from("ab :#-'\"\\{}[]&*!|>%@`,\n\té中😀\x1b\u2028\ufeff0"), max_size=25)


@given(body=TEXT, summary=TEXT, key=TEXT.filter(str.strip), value=TEXT)
@pytest.mark.files_only
def test_any_text_reads_back_here_and_in_another_parser(store, body, summary, key, value):
    path = os.urandom(4).hex() + ".md"
    store.put(path, body, if_version="new", source=summary, labels={key: value})
    record = store.read(path)
    assert (record.body, record.source or "", record.labels) == (body, summary, {key: value})
    other = frontmatter.load(Path(store.root, "users/ana", path))
    assert (other["version"], other["labels"]) == (record.version, {key: value})
