"""The view Spaces."""

from pathlib import Path

import pytest

from memctl import Store
from memctl.curation import user_config

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.mark.contract
def test_a_space_is_created_changed_and_removed(ui, store):
    ui.go("spaces")
    assert "No spaces yet" in ui.text
    ui.fill("Name", HOSTILE)
    ui.page.get_by_label("Changes wait for review").check()
    ui.click("Create")
    assert ui.page.get_by_label("Name").input_value() == HOSTILE

    ui.fill("Name", "R&D #1")
    ui.click("Create")
    assert "This space has no reviewer" in ui.text
    ui.click("Share with everyone")
    ui.click("Turn review off")
    ui.page.get_by_text("Add a user").click()
    ui.fill("User", "ben")
    ui.click("Grant access")
    ui.click("Allow changes by ben")
    ui.page.get_by_text("Bind an agent").click()
    ui.fill("Agent’s name", "bot")
    ui.click("Bind")
    (space,) = store.spaces()
    assert (space.review, space.everyone) == (False, True)
    assert space.grants == {"ana": "write", "ben": "write"}
    assert space.agents == ("bot",)

    ui.click("Unbind bot")
    ui.undo()
    assert store.spaces() == [space]
    ui.click("Revoke ana")
    assert "read only" in ui.text
    assert ui.page.locator("section button").count() == 0
    ui.undo()
    ui.click("Remove this empty space")
    assert "No spaces yet" in ui.text
    ui.undo()
    assert store.spaces() == [space]


def test_only_the_name_of_the_reviewer_is_shown(ui, store):
    for name in ("team", "ruled"):
        store.space_create(name, review=True)
    Store(store.root, space="team").remember("Squash merges.")
    settings = "reviewer: KEY=hunter2 /bin/judge --key hunter2\nreviewers: {ruled: rules}\n"
    Path(user_config.path()).write_text(settings)
    ui.go("spaces")
    team = ui.page.locator("#space-team").inner_text()
    assert "The program judge" in team
    assert "1 waiting for review" in team
    assert "Remove" not in team
    assert "built-in rules" in ui.page.locator("#space-ruled").inner_text()
    assert "hunter2" not in ui.page.content()

    Path(user_config.path()).write_text("reviewer: [hunter2\n")
    assert "cannot be read" in ui.go("spaces").text
    assert "hunter2" not in ui.page.content()
