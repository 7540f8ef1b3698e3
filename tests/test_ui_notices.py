"""The browser view says what really happened, and its links lead where they should."""

from memctl import Store

SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


def test_home_names_broken_files_but_never_a_secret_in_a_path(store, project, ui):
    store.put("a", "One.", if_version="new")
    folder = project / "memory/users/ana"
    (folder / f"big-{SECRET}.md").write_text("x " * 200_000)
    (folder / "hollow.md").write_text("")
    (folder / "torn.md").write_bytes(b"\xff\x00\xfe")
    for view in ("memories?status=all", "activity", "agent", "changes?page=9", ""):
        assert SECRET not in ui.go(view).page.content()
    feed = ui.page.locator(".feed").inner_text()
    assert "hollow.md" in feed
    assert "torn.md" in feed


def test_a_contradiction_is_settled_against_the_newer_memory(store, ui):
    store.put("old", "CI uses Node 18.", if_version="new")
    store.put("new", "CI uses Node 22.", if_version="new")
    store.sweep()
    ui.go("inbox").click("Retire the other")
    assert [record.path for record in store.list()] == ["old.md"]
    assert store.review() == []
    ui.undo()
    assert store.read("new").status == "active"


def test_the_newer_memory_of_a_contradiction_keeps_its_other_lines(store, ui):
    store.put("old", "CI uses Node 18.", if_version="new")
    store.put("new", "- CI uses Node 22.\n- Lunch is at noon.", if_version="new")
    store.sweep()
    ui.go("inbox").click("Remove the newer line")
    assert store.read("new").body == "- Lunch is at noon."


def test_a_move_says_what_stays_and_what_is_in_its_way(store, team, ui):
    store.space_create("open")
    team.review_approve(team.put("same", "The team's.", if_version="new").id)
    ui.go("record?place=space:team&path=same.md").click("Move")
    assert "Copied to open. It also stays in team" in ui.notice
    assert "item=" in ui.page.url

    store.put("same", "Mine.", if_version="new")
    ui.go("record?place=own&path=same.md").page.get_by_label("Move to").select_option("space:open")
    ui.click("Move")
    assert "same.md exists already in open. Give this memory another name" in ui.notice


def test_moves_into_a_space_under_review_make_one_draft_for_a_path(store, team, ui):
    for path in ("x/same", "y/same", "other"):
        store.put(path, f"About {path}.", if_version="new")
    ui.go("memories").page.get_by_label("Tick all").check()
    ui.page.locator("#move summary").click()
    ui.page.get_by_label("To the space").select_option("space:team")
    ui.fill("Into the folder", "/")
    ui.click("Move the ticked memories")
    assert sorted(held.path for held in team.review()) == ["other.md", "same.md"]
    assert "same.md waits for review in team already" in ui.notice
    assert ui.notice.count("stay") == 1


def test_saving_tells_of_an_archiving_and_of_an_unchanged_summary(store, ui):
    first = store.put("a", "On Tuesday.", if_version="new", summary="Deploy day: Tuesday")
    ui.go("record/edit?place=own&path=a.md")
    assert "Edit “Deploy day: Tuesday”" in ui.text
    assert "This project · a.md" in ui.text
    Store(store.root).archive("a", if_version=first.version)
    ui.fill("Text", "On Friday.")
    ui.click("Save")
    assert "this memory is archived" in ui.notice
    assert "summary still reads “Deploy day: Tuesday”" in ui.notice


def test_a_quarantine_for_hidden_characters_says_so(store, ui):
    ui.go("record/new").fill("Text", "Lunch is at \u202enoon.")
    ui.click("Save")
    assert "hidden characters" in ui.notice
    assert "hidden characters" in ui.page.locator("article header").inner_text()


def test_a_page_beyond_the_last_shows_the_last(store, ui):
    store.put("a", "The only one.", if_version="new")
    for view in ("changes?page=9", "activity/details?of=never-read&page=9"):
        assert "The only one." in ui.go(view).text
