"""Home, the list of changes and Activity, in a browser."""

import json

import pytest
from conftest import memctl

from memctl import Store

HOSTILE = "<img src=x onerror=alert(1)> `<b>bold</b>` [x](javascript:alert(1))"


def test_an_empty_store_explains_the_first_step(ui):
    assert "memctl init" in ui.text
    assert "No conversation was noted" in ui.go("activity").text
    assert "No changes here" in ui.go("changes?day=nonsense&page=0").text


@pytest.mark.contract
def test_home_tells_what_changed_and_leads_on(store, ui):
    for number in range(21):
        store.put(f"r{number}", f"Fact {number}.", if_version="new")
    agent = Store(store.root, agent="bot", run="run-1")
    agent.append("r0", HOSTILE, reason="<i>why</i>")
    newest = ui.go().page.locator(".feed > li").first
    assert "<img src=x onerror=alert(1)> <b>bold</b>" in newest.inner_text()
    assert "bot added to this" in newest.inner_text()
    assert "<i>why</i>" in newest.inner_text()
    assert newest.locator("img, i, code b").count() == 0
    assert newest.locator(".excerpt").get_attribute("href").endswith("record?place=own&path=r0.md")
    ui.click("All changes")
    ui.click("Next")
    assert ui.page.locator(".feed .excerpt").all_inner_texts() == ["Fact 1.", "Fact 0."]


def test_each_bar_of_activity_leads_to_its_details(store, ui):
    store.put("rule", HOSTILE, if_version="new", pinned=True)
    memctl(
        "hook",
        "session-start",
        "--harness",
        "claude",
        "--wiring",
        "2",
        stdin={"session_id": "talk-1"},
    )
    ui.page.set_viewport_size({"width": 380, "height": 700})
    ui.go("activity")
    ui.click("90 days")
    assert ui.page.evaluate("document.documentElement.scrollWidth") == 380
    with ui.page.expect_navigation():
        ui.page.locator(".chart.deliveries .bar").click()
    assert HOSTILE in ui.text
    assert "In the briefing" in ui.text
    with ui.go("activity").page.expect_navigation():
        ui.page.locator(".chart.writes .bar").click()
    assert "Changes on" in ui.text
    assert "You saved this" in ui.text
    for of in ("most-read", "never-read", "log", "sent"):
        assert "Back to Activity" in ui.go(f"activity/details?of={of}").text


def test_home_names_the_conversation_that_taught_something(store, ui, tmp_path):
    said = {"type": "user", "message": {"content": "No, we use pnpm here."}}
    (tmp_path / "talk.jsonl").write_text(json.dumps(said) + "\n")
    payload = {"session_id": "talk-1", "transcript_path": str(tmp_path / "talk.jsonl")}
    memctl("hook", "stop", "--harness", "claude", "--wiring", "2", stdin=payload)
    Store(store.root, run="talk-1").remember("Use pnpm.")
    link = ui.go().page.get_by_role("link", name="No, we use pnpm here.")
    assert link.get_attribute("href").endswith("conversations/one?id=talk-1")
    assert "1 of 1 conversation saved" in ui.go("activity").text
