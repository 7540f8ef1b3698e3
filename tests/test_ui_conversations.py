"""Conversations, in a real browser."""

import pytest
from conftest import memctl
from talking import Talk, noted

from memctl import Store

SAID = "Never deploy on Fridays <img src=x onerror=alert(1)> please"


@pytest.fixture
def talk(store, project):
    memctl("init", "--harness", "claude")
    store.remember("Staging resets nightly.", pinned=True)
    talk = Talk(project, "first")
    talk.start()
    talk.turn(SAID, "Understood <b>fully</b>.")
    return talk


def as_agent(store, run, **place):
    agent = Store(store.root, **place)
    agent.for_adapters.runs.join(run, "claude")
    return agent


def summaries(store):
    return sorted(record.summary for record in store.list())


@pytest.mark.contract
def test_a_conversation_is_undone_in_every_place_and_that_is_taken_back(store, ui):
    store.space_create("open")
    store.space_create("team", review=True)
    store.put("a", "- one", if_version="new")
    as_agent(store, "first").append("a", "- two")
    as_agent(store, "first", space="open").remember("Flags expire <i>soon</i>.")
    as_agent(store, "first", space="team").remember("Lunch is at noon.")
    ui.go("conversations").click("A conversation without notes")
    assert "Flags expire <i>soon</i>." in ui.page.locator("#saved").inner_text()
    ui.click("Undo what it saved…")
    ui.click("Undo these changes")
    assert store.read("a").body == "- one"
    assert summaries(Store(store.root, space="open")) == []
    assert store.review() == []
    ui.undo()
    assert store.read("a").body == "- one\n- two"
    assert len(store.review()) == 1


def test_a_passage_becomes_a_memory_and_the_notes_are_forgotten(store, talk, ui):
    ui.go("conversations?q=FRIDAYS").click(SAID)
    assert "Staging resets nightly." in ui.page.locator("#given").inner_text()
    ui.click("Turn into a memory", ui.page.locator(".yours"))
    ui.fill("Text of the memory", " ")
    ui.click("Add to memory")
    assert "no text" in ui.text
    ui.fill("Text of the memory", "No deploys on Fridays.")
    ui.click("Add to memory")
    assert store.read("topics/no-deploys-on-fridays").quote == SAID

    ui.go("conversations/one?id=first").click("Forget it…")
    ui.click("Erase its notes for good")
    assert noted() == []
    assert "Undo" not in ui.notice
    ui.click("Pause notes")
    assert store.for_adapters.notes.is_paused
    ui.click("Resume notes")
    assert not store.for_adapters.notes.is_paused


def test_the_quick_preview_is_that_of_a_dry_run(store):
    moved = store.put("a", "one", if_version="new")
    agent = as_agent(store, "first")
    agent.move("a", "b", if_version=moved.version)
    agent.remember("Flags expire.")
    [undoing] = store.for_owner.conversations.traces.undoings("first")
    assert undoing.preview == store.rewind(run="first", dry_run=True)


@pytest.mark.parametrize("path", ["a.md", "what was agreed.md"])
def test_later_work_stands_in_the_way_of_an_undo(store, path):
    as_agent(store, "first").put(path, "- one", if_version="new")
    store.append(path, "- two")
    [undoing] = store.for_owner.conversations.traces.undoings("first")
    assert undoing.obstacle.startswith(f"{path} has been changed again since.")


def test_a_quotation_in_the_inbox_is_checked_against_the_notes(store, talk, team):
    team.remember("No deploys on Fridays.", quote="Never deploy on Fridays")
    team.remember("Deploy daily.", quote="deploy every day")
    inbox = store.for_owner.inbox
    items = [inbox.item(one) for one in inbox.waiting()]
    checked = {item.quote: inbox.is_quote_checked(item) for item in items}
    assert checked == {"Never deploy on Fridays": True, "deploy every day": False}
