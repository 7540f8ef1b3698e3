"""Short everyday corrections come back when they are needed, and only then."""

import pytest
from conftest import memctl
from talking import Talk

CHANGED = "which a later one may have changed"
SYNC_ERROR = "error: the lockfile of the workspace needs an update"


@pytest.fixture
def new(project):
    assert memctl("init", "--harness", "claude").status == 0
    return Talk(project, "new")


def play(project, id, *texts, talk=None):
    """The user and the agent speak in turn."""
    talk = talk or Talk(project, id)
    for said, answer in zip(texts[::2], texts[1::2], strict=True):
        talk.user(said)
        talk.agent(answer)
    talk.stop()


def mended(project, failed, error, worked):
    talk = Talk(project, "mended")
    talk.user("get it working")
    talk.runs(failed, error=error)
    talk.runs(worked)
    talk.agent("It works.")
    talk.stop()
    return talk


def fails(talk, command, error):
    arguments = {"command": command}
    return talk.hook("PostToolUseFailure", tool_name="Bash", tool_input=arguments, error=error)


@pytest.mark.parametrize("prompt", ["add the axios package with npm", "add zod with pnpm"])
def test_a_word_of_the_rule_or_of_the_corrected_answer_brings_it(project, new, prompt):
    play(project, "old", "add lodash", "Installed with npm.", "no, we use pnpm here", "Done.")
    assert "no, we use pnpm here" in new.prompt(prompt)


def test_the_same_kind_of_request_brings_its_correction(project, new):
    rule = "don't use print, use structlog"
    play(project, "old", "add logging to the importer", "Added print calls.", rule, "Done.")
    assert new.prompt("show the git log") == ""
    assert new.prompt("speed up the importer queue") == ""
    assert rule in new.prompt("add logging to the exporter")


def test_of_a_longer_rule_only_the_named_things_bring_it(project, new):
    rule = "Never use moment for parsing dates in the admin pages."
    play(project, "old", rule, "Understood.")
    assert new.prompt("center the admin logo") == ""
    assert rule in new.prompt("format the timestamps with moment")


def test_a_passing_remark_stays_away(project, new):
    request = "rename the invoice export button"
    play(project, "old", request, "Renamed.", "nope, wrong file", "Sorry.", "try again", "Done.")
    assert new.prompt("add an icon to the invoice export button") == ""


def test_words_of_unrelated_turns_do_not_add_up(project, new):
    rule = "Here is the log. Always run migrations before seeding."
    play(project, "old", "connect with export REGION=eu", "Connected.", rule, "Understood.")
    assert new.prompt("add logging to the exporter") == ""
    assert rule in new.prompt("run the migrations and the seeding")


def test_a_pasted_log_is_no_part_of_the_decision_before_it(project, new):
    log = " ".join(f"2026-12-01 INFO worker {number} finished" for number in range(40))
    talk = ["connect with export REGION=eu", "Connected.", "Keep the tunnel open.", "Kept."]
    play(project, "old", *talk, f"here is the log {log}", "I see.")
    assert new.prompt("add logging to the exporter") == ""


def test_an_error_brings_no_unrelated_decision(project, new):
    error = "ERROR 1045 Access denied"
    talk = mended(project, "mysql -u root app", error, "mysql -h db -u root app")
    play(project, "", "make it blue", "Done.", "Always use kebab case.", "Understood.", talk=talk)
    text = fails(new, "mysql app", error)
    assert "Worked: mysql -h db" in text
    assert "User:" not in text


@pytest.mark.parametrize(
    "rule", ["Never upgrade packages as part of a sync!", "Don't use --upgrade."]
)
def test_a_later_rule_against_a_fix_leads(project, new, rule):
    mended(project, "uv sync", SYNC_ERROR, "uv sync --upgrade")
    play(project, "later", rule, "Understood.")
    text = fails(new, "uv sync", SYNC_ERROR)
    assert text.index(rule) < text.index(CHANGED) < text.index("Worked:")


def test_a_later_rule_on_something_else_leaves_a_fix_alone(project, new):
    mended(project, "uv sync", SYNC_ERROR, "uv sync --upgrade")
    play(project, "later", "Always sync with uv before a release.", "Understood.")
    assert CHANGED not in fails(new, "uv sync", SYNC_ERROR)


def test_the_older_of_two_rules_is_marked_although_the_later_matches_best(project, new):
    old = "No, never retry payment webhooks more than 3 times."
    play(project, "old", "add retries to the client", "Added 5.", old, "Capped.")
    play(project, "later", "From now on payment webhooks retry 7 times, not 3.", "Changed.")
    text = new.prompt("how many times should the payment webhook retry?")
    assert text.index("7 times") < text.index(CHANGED) < text.index(old)


def test_the_briefing_has_the_last_turn_with_substance(project, new):
    play(project, "old", "fix the parser", "Fixed.", "ok", "Anything else?", "thanks, bye", "Bye!")
    text = new.hook("SessionStart", source="startup")
    assert "User: fix the parser" in text
    assert "Bye" not in text
