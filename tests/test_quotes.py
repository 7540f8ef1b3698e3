"""`remember --quote` keeps the user's words, and holds a fact whose quotation was not said."""

from pathlib import Path

import pytest
from conftest import holders, memctl
from fakes import INJECTION, github_token
from reviewing import answering
from talking import Talk

from memctl import Store
from memctl.learning.quotes import is_said
from memctl.model.conversations import AGENT, ERROR, USER, Entry

FACT, WORDS = "The project uses pnpm.", "we use pnpm here"


@pytest.fixture
def talk(project):
    memctl("init", "--harness", "claude")
    return Talk(project)


@pytest.mark.parametrize(
    ("quote", "turn"),
    [
        ("use pnpm", "No, use pnpm."),
        ("we also accept on", "Not just 'true' - we also accept 'on'."),
        ("use pnpm", "No, use pnpm or bun."),
        ("\u201cDon\u2019t  PUSH to main.\u201d", "Please don't push to main again"),
        ("'never use npm'", "We never use npm here"),
        ("use pnpm", "Don't use npm, use pnpm"),
        ("use pnpm", "Never use pnpm in CI. Locally, use pnpm."),
        ("run make check first", "Always run `make check` first"),
        ("\u4f7f\u7528 pnpm", "\u8bf7\u4f7f\u7528pnpm"),
    ],
)
def test_words_that_were_said_count(quote, turn):
    assert is_said(quote, [Entry(USER, turn)])


@pytest.mark.parametrize(
    ("quote", "turn"),
    [
        ("use npm", "never use npm"),
        ("use npm", "Don\u2019t ever use npm"),
        ("use npm", "Never, ever, use npm"),
        ("use npm", "I do not want you to use npm"),
        ("using npm", "Stop using npm"),
        ("using npm", "Try pnpm instead of using npm"),
        ("force push", "Do not rebase, force push or amend"),
        ("use npm", "We misuse npm"),
        ("deploy to prod", "deploy to production"),
        ("use node 1", "use node 1.5"),
        ("we can", "we can't deploy"),
        ("write it in C", "write it in C++"),
        ("yes", "yes"),
        ("do it", "do it"),
        ("Yes, go ahead please", "Yes, go ahead please"),
        ("...", "..."),
    ],
)
def test_a_trivial_or_twisted_fragment_does_not_count(quote, turn):
    assert not is_said(quote, [Entry(USER, turn)])


@pytest.mark.parametrize("kind", [AGENT, ERROR])
def test_only_the_users_words_count(kind):
    assert not is_said(WORDS, [Entry(kind, WORDS)])


def test_the_turn_under_way_can_be_quoted(talk):
    talk.prompt("Hm, we use pnpm here.")
    stored = memctl("remember", FACT, "--quote", WORDS, "--json").json
    assert (stored["status"], stored["quote"], stored["conversation"]) == ("active", WORDS, "one")
    assert f"quote: {WORDS}\nconversation: one\n" in memctl("read", stored["path"]).out


def test_the_newest_conversation_with_the_words_is_named(talk, project):
    talk.turn(WORDS)
    Talk(project, "two").turn(WORDS)
    Talk(project, "three").turn("Something else.")
    assert Store().remember(FACT, quote=WORDS).conversation == "two"


def test_a_fact_for_the_personal_store_is_checked_in_the_project(talk):
    memctl("init", "--personal")
    talk.turn(WORDS)
    assert Store(personal=True).remember(FACT, quote=WORDS).status == "active"


def test_words_that_were_not_said_make_a_draft_for_a_person(talk):
    talk.turn("Which package manager?", WORDS)
    store = Store()
    held = store.remember(FACT, quote=WORDS)
    assert (held.status, held.quote) == ("draft", None)
    assert "not among the user's words" in held.problem
    assert f"unchecked quotation: {WORDS}" in memctl("review", "show", held.id).out
    assert store.review_run().waiting == 1
    promoting = answering(decisions=[{"action": "promote", "id": held.id}])
    assert store.review_run(reviewer=promoting).waiting == 1
    assert not Path("request.json").exists()
    assert store.review_approve(held.id).quote is None


def test_a_checked_draft_shows_its_quotation(talk):
    memctl("space", "create", "team", "--review")
    talk.turn(WORDS)
    held = Store(space="team").remember(FACT, quote=WORDS)
    assert f"+quote: {WORDS}" in memctl("review", "show", held.id).out


def test_an_mcp_client_can_quote(talk):
    from test_mcp import connect

    talk.turn(WORDS)
    call = connect(Store())
    assert call("remember", text=FACT, quote=WORDS).startswith("stored ")
    assert call("remember", text="Lunch is at noon.", quote="lunch at noon").startswith("held ")


def test_a_stored_fact_stays_as_it_is(talk):
    talk.turn(WORDS)
    first = Store().remember(FACT)
    assert Store().remember(FACT, quote=WORDS).version == first.version
    assert Store().remember(FACT, quote="words never spoken").version == first.version
    assert Store().review() == []


def test_an_unchecked_quotation_retires_nothing(talk):
    store = Store()
    old = store.remember("The project uses npm.")
    store.remember(FACT)
    store.remember(FACT, quote=WORDS, supersedes=[f"{old.path}@{old.version}"])
    assert store.read(old.path).status == "active"


def test_other_writes_cannot_claim_a_quotation(talk):
    with pytest.raises(TypeError):
        Store().put("forged", FACT, if_version="new", quote=WORDS)


def test_a_purge_reaches_a_quotation(talk, project):
    talk.turn("We call it Zanzibar here.")
    Store().remember("It has a code name.", quote="we call it Zanzibar")
    Store().remember("It has a nickname.", quote="they call it Zanzibar")
    assert memctl("purge", "--text", "Zanzibar", "--yes").status == 0
    assert not holders(project, "Zanzibar")


def test_a_quotation_is_guarded(talk):
    memctl("remember", FACT, "--quote", f"use {github_token()}").refused("secret_rejected")
    memctl("remember", FACT, "--quote", " ").refused("invalid_argument")
    assert Store().remember(FACT, quote=INJECTION).status == "quarantined"


@pytest.mark.parametrize(
    "text",
    [
        "---\nquote: {price: 3}\nconversation: [ana, ben]\n---\nBody.\n",
        "---\nquote: one\nQuote: two\n---\nBody.\n",
        "---\nquote: prose below a rule\nBody.\n",
    ],
)
def test_a_persons_own_use_of_the_keys_stays_whole(talk, text):
    store = Store()
    store.put("own", "Old.", if_version="new")
    file = Path("memory/users/ana/own.md")
    file.write_text(text)
    record = store.read("own")
    assert (record.status, record.problem) == ("active", None)
    store.append("own", "More.")
    assert set(text.splitlines()) <= set(file.read_text().splitlines())
