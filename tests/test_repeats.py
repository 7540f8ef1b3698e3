"""Lines and records that say the same thing twice."""

import pytest

from memctl.curation import likeness
from memctl.model.repeats import without_repeats

LINE = "Deploys go out on Tuesday."


def test_an_append_that_repeats_a_line_warns(store, warnings):
    store.put("a", LINE, if_version="new")
    store.append("a", f"- {LINE}\n- Rollbacks need a ticket.")
    assert "repeats 1 line" in warnings[0]


@pytest.mark.parametrize("text", ["```\nmake\n```", "|---|---|", "---"])
def test_markup_may_repeat(store, warnings, text):
    store.put("a", f"{LINE}\n\n{text}", if_version="new")
    store.append("a", f"Rollbacks need a ticket.\n\n{text}")
    assert warnings == []


def test_the_entries_of_a_log_may_repeat(store, warnings, at):
    at("2026-03-01T10:00:00Z")
    store.append("a", LINE, log=True)
    store.append("a", LINE, log=True)
    assert warnings == []


def test_the_sweep_proposes_to_drop_a_repeated_line(store):
    store.put("a", f"{LINE}\nTag it.\n{LINE}\n# Staging\n{LINE}", if_version="new")
    (finding,) = store.sweep().findings
    store.review_approve(finding.id)
    assert store.read("a").body == f"{LINE}\nTag it.\n# Staging\n{LINE}"


def test_the_sweep_keeps_the_record_that_is_linked_to(store):
    for path in ("a", "b"):
        store.put(path, LINE, if_version="new")
    store.put("guide", "See [[b]].", if_version="new")
    assert [(one.action, one.path) for one in store.sweep().findings] == [("merged", "a.md")]


def test_records_in_different_folders_are_not_merged(store):
    for path in ("web/deploy", "api/deploy"):
        store.put(path, LINE, if_version="new")
    assert [one.action for one in store.sweep().findings] == ["proposed"]


@pytest.mark.parametrize(
    ("other", "contradicts"),
    [
        ("Use uv, not pip", False),
        ("Use uv instead of pip.", False),
        ("Use uv not pip", False),
        ("Instead of pip, use uv", False),
        ("Never use pip", False),
        ("Use uv for installs", False),
        ("Use pip, not uv", True),
        ("Use pip rather than uv", True),
        ("Always use pip", True),
        ("Do not use uv", True),
    ],
)
def test_a_choice_between_two_things(other, contradicts):
    verdict = likeness.compare("Use uv rather than pip", other)
    assert (verdict == likeness.CONTRADICTION) == contradicts


def test_a_line_in_bold_starts_a_section():
    body = "**Staging**\n- restart nginx\n\n**Production**\n- restart nginx"
    assert without_repeats(body) == (body, [])
