"""The view Labels."""

import pytest

HOSTILE = "<img src=x onerror=alert(1)>"


def declared(store):
    return {label.key: label.description for label in store.labels() if label.declared}


@pytest.mark.contract
def test_a_key_is_promoted_described_and_forgotten(ui, store):
    store.remember("CI runs on Node 22.", labels={"area": HOSTILE})
    ui.go("labels")
    assert "invented" in ui.text
    assert HOSTILE in ui.text

    ui.page.get_by_text("Promote area").click()
    ui.fill("What area is for", HOSTILE)
    ui.click("Promote to declared")
    assert declared(store) == {"area": HOSTILE}

    ui.page.get_by_text("Change area").click()
    ui.fill("What area is for", "The part of the system")
    ui.click("Save the description")
    assert declared(store) == {"area": "The part of the system"}

    ui.page.get_by_text("Change area").click()
    ui.click("Stop tracking")
    assert declared(store) == {}
    ui.undo()
    assert declared(store) == {"area": "The part of the system"}


def test_a_refused_key_keeps_what_was_typed(ui, store):
    store.space_create("team")
    ui.go("labels")
    assert "No labels yet" in ui.text
    ui.fill("Key", "a/b")
    ui.fill("Description", "Who pays")
    ui.page.get_by_label("Where").select_option(label="team")
    ui.click("Declare")
    assert "slash" in ui.page.get_by_role("alert").inner_text()

    ui.fill("Key", "customer")
    ui.click("Declare")
    assert declared(store.for_owner.store_at("space:team")) == {"customer": "Who pays"}


def test_values_are_counted_among_active_records(store):
    for number, value in enumerate(["ci", "db", "ci", "old"]):
        last = store.put(f"r{number}", f"Fact {number}.", if_version="new", labels={"area": value})
    store.archive(last.path, if_version=last.version)
    (use,) = store.for_owner.spaces.labels("own")
    assert use.label.records == 3
    assert use.values == [("ci", 2), ("db", 1)]
