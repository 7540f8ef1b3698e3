"""The browser's view of what the agent sees."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from memctl import Store
from memctl.index import usage
from memctl.model.events import ToolEvent

HOSTILE = "<img src=x onerror=alert(1)> &amp; </pre>"


def memctl(*arguments, stdin=""):
    command = [sys.executable, "-m", "memctl", *arguments]
    return subprocess.run(command, input=stdin, text=True, capture_output=True, check=True).stdout


def given_by_hook(*flags):
    reply = memctl("hook", "session-start", "--harness", "claude", *flags, stdin="{}")
    return json.loads(reply)["hookSpecificOutput"]["additionalContext"]


def fill(store, count):
    for number in range(count):
        store.put(f"notes/n{number}", f"Note {number}. " + "Some words. " * 30, if_version="new")


@pytest.mark.contract
def test_the_page_has_the_hooks_text_and_tries_events_without_counting(store, ui):
    fill(store, 60)
    store.remember(f"Use pnpm here. {HOSTILE}", when=["command:npm install"], pinned=True)
    store.remember("Migrations are generated.", when=["file:db/migrations/*"])
    ui.go("agent")
    shown = ui.page.locator("#briefing").text_content()
    assert ui.page.locator("meter").get_attribute("value") == str(len(shown.encode()))
    assert ui.page.locator("#left-out a.title").count() > 0

    results = ui.page.locator("#deliveries")
    ui.fill("Command", "npm install left-pad")
    expect(results).to_contain_text("Why: command:npm install")
    expect(results).to_contain_text(HOSTILE)
    ui.fill("Command", "npm test")
    expect(results).to_contain_text("Nearly delivered")
    ui.fill("File", "db/migrations/1.sql")
    ui.page.wait_for_url("**/*file=db*")
    ui.click("Migrations are generated.", results)
    assert "When the agent touches db/migrations/*" in ui.text
    assert not usage.events(store._caller.storage, "users/ana")
    assert shown == given_by_hook("--wiring", "2")


def test_hooks_of_the_first_wiring_are_shown_as_they_answer(store, project, ui):
    store.remember("CI runs on Node 22.")
    memctl("init", "--harness", "claude")
    settings = project / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(" --wiring 2", ""))
    assert ui.go("agent").page.locator("#briefing").text_content() == given_by_hook()


def test_every_record_is_whole_in_part_or_on_one_page_of_those_left_out(store):
    fill(store, 40)
    store.space_create("team", everyone=True)
    fill(Store(store.root, space="team"), 30)
    briefing = store.for_owner.briefing
    given = briefing.at_start()
    pages = [briefing.left_out(given, skip, 7).records for skip in range(0, 70, 7)]
    places = [one.place for records in (given.whole, given.in_part, *pages) for one in records]
    assert sorted(places) == sorted(record.place for record in store.list())


def test_a_bound_agent_is_given_its_space(store):
    store.space_create("bots")
    store.space_bind("bots", "reviewer")
    Store(store.root, space="bots").remember("Flags need an owner.")
    briefing = store.for_owner.briefing
    assert "Flags need" not in briefing.at_start()
    assert briefing.at_start("reviewer") == given_by_hook("--wiring", "2", "--agent", "reviewer")
    assert "Flags need" in briefing.at_start("reviewer")


def test_a_file_is_named_from_the_projects_top(store, project, monkeypatch):
    store.remember("Migrations are generated.", when=["file:db/migrations/*"])
    (project / "web").mkdir()
    monkeypatch.chdir(project / "web")
    assert "Migrations" in store.for_owner.briefing.for_tool("db/migrations/1.sql", "", "")


@pytest.mark.parametrize("file", ["src/App.py", "Makefile", "docs/Über.md", "src/app.ts", "x.y"])
def test_a_preview_delivers_what_all_triggers_would(store, project, file):
    for text in ("See src/App.py", "Mind the Makefile", "In docs/Über.md", "All of src/ is built"):
        store.remember(text)
    store.remember("Anything at all", when=["file:*.y"])
    hooks = store.for_adapters
    event = ToolEvent(str(project), [file], "", "")
    delivered = hooks.deliver_for_tool(event, lambda _: True, None)
    assert delivered != ""
    assert store.recall(file=file) == delivered
