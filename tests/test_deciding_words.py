"""Which prompts read like a correction or a standing rule. They are model-labelled."""

import pytest

from memctl.model import deciding

RULES = [
    "No, use pnpm here.",
    "Never commit to main directly.",
    "From now on, write the changelog entry in the same commit.",
    "We always run migrations with --fake-initial on staging.",
    "Don't use mocks in the integration tests.",
    "That's wrong, the timeout is in milliseconds.",
    "Stop adding comments to every line.",
    "I prefer tabs in Go files and spaces elsewhere.",
    "Please always run ruff before you commit.",
    "We use uv, not pip.",
    "Use httpx instead of requests in this repo.",
    "Actually, the config lives in /etc/app, not in the home folder.",
    "Remember that the staging database is read-only.",
    "I told you not to touch the generated files.",
    "Do not edit anything under vendor/.",
    "Nope - dates are stored in UTC.",
    "All money amounts must be integers in cents.",
    "Going forward every endpoint needs a rate limit.",
    "You should have used the helper in utils/time.py.",
    "Not like that. The handler has to stay synchronous.",
    "Our convention is one assert to a test.",
    "Fix the import, and never use star imports again.",
    "Whenever you change the schema, regenerate the client.",
    "no thats the old api, we moved to v2",
    "Don't add type: ignore comments, fix the types.",
    "In this project we don't squash commits.",
    "Hold on, that table belongs to the billing team.",
    "Make sure to always close the session in a finally block.",
    "Use the logger, not print.",
    "Keep functions under 40 lines from here on.",
]

ORDINARY = [
    *[
        "Add a retry to the upload function.",
        "Why does this test never pass on CI?",
        "Should we always use UTC here?",
        "The spinner never goes away after login.",
        "It always crashes when the list is empty.",
        "No",
        "no thanks",
        "Never mind, I found it.",
        "Don't worry about the flaky test.",
        "Thanks, that looks good.",
        "Can you use a dict instead?",
        "Not sure why this fails. Take a look.",
        "Run the tests and fix what fails.",
        "No module named 'yaml' when I start the server",
        "I think we should probably never cache this.",
        'What does "always use strict mode" mean in the style guide?',
        "Write a function that returns true if the user is not allowed to edit.",
        "Explain the difference between always and never in the restart policy.",
        "Stop the dev server and restart it.",
        "Rename getUser to fetchUser everywhere.",
        "The button should be blue.",
        "No errors now, go ahead and commit.",
        "Not working yet, same error.",
        "Wrong password error shows twice on the login page, fix it.",
        "Don't commit yet, I want to look first.",
        "Continue.",
        "I always forget how rebase works, show me the commands.",
        "The job must have crashed overnight, check the logs.",
        "Write a query that lists the slow statements.",
        "Next time slot is computed wrongly in scheduler.py, please fix.",
    ],
    "This fails:\n```\nerror: never use unwrap here\n```",
    "Look at this log\n2024-01-01 12:00:01 WARN always retrying\nERROR: you must not call this",
    "warning: Do not use setState in componentDidMount",
    "Fix the login. <private>Never tell Bob about the audit.</private>",
    "Fix the login. <private>Never tell Bob",
    "",
]


@pytest.mark.parametrize("prompt", RULES)
def test_a_correction_or_a_rule_is_worth_saving(prompt):
    assert deciding.is_worth_saving(prompt)


@pytest.mark.parametrize("prompt", ORDINARY)
def test_a_request_a_question_or_a_paste_is_not(prompt):
    assert not deciding.is_worth_saving(prompt)


@pytest.mark.parametrize(
    ("turn", "force"),
    [
        ("Down.", deciding.CHOOSES),
        ("Right. When two collide, keep the newer one.", deciding.CHOOSES),
        ("The archiver writes batches of a hundred.", deciding.STATES),
        ("Go ahead.", deciding.CHATS),
        ("Perfect, that reconciles. Thanks.", deciding.CHATS),
        ("Thanks. Now add a page for refunds.", deciding.ASKS),
    ],
)
def test_the_force_of_a_reply(turn, force):
    assert deciding.force_of(turn, is_answer=True) == force


@pytest.mark.parametrize(
    "prompt", ["tests go in spec/, not tests/", "Helpers belong in lib rather than in app."]
)
def test_the_right_place_beside_the_wrong_one_is_a_rule(prompt):
    assert deciding.is_worth_saving(prompt)


@pytest.mark.parametrize("turn", ["nope, wrong file", "No, the other one.", "undo that"])
def test_a_passing_remark_decides_nothing(turn):
    assert deciding.force_of(turn, is_answer=True) == deciding.CHATS
