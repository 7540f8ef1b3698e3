"""A space's settings, after git has merged two branches that both changed them."""

import subprocess
from pathlib import Path

import pytest
from conftest import git

from memctl import CrossScope, InvalidConfig
from memctl.core.scope import Caller, Scope
from memctl.exchange.conflicts import branches
from memctl.storage.address import storage_at

FILE = Path("memory/shared/team/.scope.yaml")
ANA = "# Our team.\ngrants:\n  ana: write\n"


@pytest.fixture
def team(root, warnings):
    """Opens the space for a user."""

    def opened(user="ana"):
        storage = storage_at(root)
        config = storage.config()
        caller = Caller(storage, config.limits, config, user, "team", None, None, warnings.append)
        return Scope(caller, "shared/team")

    FILE.parent.mkdir(parents=True)
    return opened


def commit(text):
    FILE.write_text(text)
    git("add", "-A")
    git("commit", "-m", "x")


def merge(base, ours, theirs):
    git("init", "-b", "ours")
    commit(base)
    git("switch", "-c", "theirs")
    commit(theirs)
    git("switch", "ours")
    commit(ours)
    identity = ["-c", "user.name=x", "-c", "user.email=x@example.com"]
    subprocess.run(["git", *identity, "merge", "theirs"], capture_output=True)
    assert "<<<<<<<" in FILE.read_text()


@pytest.mark.parametrize("git_has_the_base", [True, False])
def test_the_grants_of_both_branches_are_kept(team, warnings, git_has_the_base):
    merge(ANA, ANA + "  ben: read\n", ANA + "  cy: write\n")
    if not git_has_the_base:
        git("commit", "-am", "with markers")
    assert branches.has_conflicted_settings(team())
    branches.resolve_settings(team())
    assert team().settings.grants == {"ana": "write", "ben": "read", "cy": "write"}
    assert FILE.read_text().startswith("# Our team.\n")
    assert not branches.has_conflicted_settings(team())
    assert warnings == []


def test_a_grant_that_one_branch_revoked_stays_revoked(team):
    base = ANA + "  ben: read\n"
    merge(base, base + "  cy: read\n", ANA)
    branches.resolve_settings(team())
    assert team().settings.grants == {"ana": "write", "cy": "read"}


def test_where_one_key_differs_ours_stands_with_a_warning(team, warnings):
    merge(ANA, ANA + "  ben: read\n", ANA + "  ben: write\nreview: true\n")
    branches.resolve_settings(team())
    assert team().settings.grants == {"ana": "write", "ben": "read"}
    assert team().settings.review
    assert "grants.ben" in warnings[0]


def test_two_writers_who_revoked_each_other_both_stay(team, warnings):
    merge(ANA + "  ben: write\n", ANA, "# Our team.\ngrants:\n  ben: write\n")
    branches.resolve_settings(team())
    assert team().settings.grants == {"ana": "write", "ben": "write"}
    assert "grants" in warnings[0]


def test_a_space_stays_closed_if_one_branch_opened_it_and_one_granted(team):
    merge(ANA, "# Our team.\n", ANA + "  ben: read\n")
    branches.resolve_settings(team())
    assert team().settings.grants == {"ana": "write", "ben": "read"}


def test_only_a_writer_on_one_of_the_sides_may_resolve(team):
    merge(ANA, ANA + "  ben: read\n", ANA + "  cy: write\n")
    with pytest.raises(CrossScope):
        branches.resolve_settings(team("ben"))
    assert "<<<<<<<" in FILE.read_text()
    branches.resolve_settings(team("cy"))
    assert team("cy").access == "write"


def test_a_side_that_is_not_valid_is_left_for_a_person(team):
    merge(ANA, ANA + "  ben: read\n", ANA + "  cy: maybe\n")
    with pytest.raises(InvalidConfig):
        branches.resolve_settings(team())
    assert "<<<<<<<" in FILE.read_text()
