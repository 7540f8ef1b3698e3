"""What one role of a database cannot do to another: divert its writes, or take its name."""

import psycopg
import pytest
from conftest import memctl

from memctl import InvalidUser, Store
from memctl.storage.address import storage_at
from memctl.storage.postgres import schema

SQUAT = "INSERT INTO memctl.scopes VALUES ('users/ben', %s, '{ben}', '{ben}')"


@pytest.fixture
def ana(database):
    return Store(database.url("ana"), user="ana")


@pytest.fixture
def ben(database):
    """Ben has a space that Ana may write, and has bound the agent that she uses."""
    store = Store(database.url("ben"), user="ben")
    store.space_create("bens")
    store.space_grant("bens", "ana", access="write")
    store.space_bind("bens", "claude")
    return store


@pytest.fixture
def agent(database, warnings):
    """Ana's agent."""
    return Store(database.url("ana"), user="ana", agent="claude", warn=warnings.append)


@pytest.fixture
def released(database, monkeypatch):
    """A database as the first release made it."""
    database.sql("SET client_min_messages = warning; DROP SCHEMA memctl CASCADE")
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
        storage_at(database.url()).create()
    return database


def test_another_roles_binding_is_ignored_with_a_warning(ana, ben, agent, warnings):
    assert agent.remember("Ana is interviewing elsewhere.").scope == "users/ana"
    assert "`memctl space bind bens claude`" in warnings[0]
    assert ana.spaces()[0].warnings == warnings[:1]


def test_a_binding_counts_for_the_user_who_made_it(ben):
    his_agent = Store(ben.root, user="ben", agent="claude")
    assert his_agent.remember("Deploys go out on Tuesdays.").scope == "shared/bens"


def test_binding_it_again_accepts_it(ana, ben, agent):
    assert ana.space_bind("bens", "claude").warnings == []
    assert agent.remember("Deploys go out on Tuesdays.").scope == "shared/bens"
    assert ben.spaces()[0].warnings == []


def test_an_agent_can_name_the_space_without_acceptance(ben, agent):
    named = Store(agent.root, user="ana", agent="claude", space="bens")
    assert named.remember("Deploys go out on Tuesdays.").scope == "shared/bens"


def test_another_roles_binding_does_not_displace_my_own(ana, ben, agent):
    ana.space_create("team")
    ana.space_bind("team", "claude")
    assert agent.remember("Deploys go out on Tuesdays.").scope == "shared/team"


def test_acceptance_ends_with_the_binding(ana, ben, agent):
    ana.space_bind("bens", "claude")
    ben.space_unbind("bens", "claude")
    ben.space_bind("bens", "claude")
    assert agent.remember("Ana is interviewing elsewhere.").scope == "users/ana"


def test_acceptance_does_not_pass_to_a_new_space_of_the_same_name(ana, ben, agent):
    ana.space_create("team")
    ana.space_bind("team", "codex")
    ana.space_remove("team")
    ben.space_create("team")
    ben.space_grant("team", "ana", access="write")
    ben.space_bind("team", "codex")
    codex = Store(agent.root, user="ana", agent="codex")
    assert codex.remember("Ana is interviewing elsewhere.").scope == "users/ana"


@pytest.mark.parametrize("folded", ["users/ana", "shared/team"])
def test_a_role_cannot_file_its_scope_under_another_name(database, folded):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        database.sql(SQUAT, folded, role="ben")


def test_a_name_that_sql_cannot_fold_blocks_nobody(database, ana):
    database.sql("INSERT INTO memctl.scopes VALUES ('users/é', 'users/ana', '{é}', '{é}')")
    assert Store(database.url(), user="ana").remember("Seen by the owner.").scope == "users/ana"
    assert len(ana.list()) == 1


def test_another_spelling_of_a_user_is_still_refused(database, ana):
    ana.append("a", "x")
    with pytest.raises(InvalidUser):
        Store(database.url(), user="Ana").append("a", "x")


def test_a_released_database_works_before_its_owner_migrates_it(released):
    url = released.url("ana")
    Store(url).append("a", "one")
    assert memctl("init", "--root", url).out.startswith("unchanged")
    assert Store(url).read("a").body == "one"
    assert released.sql("SELECT migrations FROM memctl.store") == [(1,)]


def test_the_migration_frees_taken_names_and_keeps_every_record(released):
    released.sql(SQUAT, "users/ana", role="ben")
    released.sql("INSERT INTO memctl.scopes VALUES ('users/kim', 'shared/team', '{kim}', '{kim}')")
    ben = Store(released.url("ben"), user="ben")
    ben.append("b", "His.")
    assert memctl("init", "--root", released.url()).status == 0
    ana = Store(released.url("ana"))
    assert ana.remember("Deploys go out on Tuesdays.").scope == "users/ana"
    assert ana.space_create("team").access == "write"
    assert ben.read("b").body == "His."
