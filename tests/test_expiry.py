"""Records that expire by the clock or after a number of turns."""

import pytest
from conftest import memctl

from memctl import (
    InvalidArgument,
    NotFound,
)

pytestmark = pytest.mark.contract


def test_expiry_by_the_clock(store, at):
    at("2026-03-01")
    first = store.put("a", "one", if_version="new")
    store.put("a", "two", if_version=first.version, ttl="10d")
    store.put("b", "x", if_version="new", expires="2026-03-12")
    at("2026-03-10")
    assert store.append("a", "three").expires == "2026-03-20T00:00:00Z"
    at("2026-03-19")
    assert [record.path for record in store.list()] == ["a.md"]
    at("2026-03-20")
    with pytest.raises(NotFound, match="expired"):
        store.read("a")
    assert store.context() == "No memory records.\n"
    assert len(store.list(status="expired")) == 2
    assert store.put("a", "anew", if_version="new").ttl is None
    assert store.restore("b").expires is None
    assert store.read("b").body == "x"


def test_expiry_in_turns(store):
    first = memctl("put", "tier", "--if-version", "new", "--body", "free", "--turn", "2")
    memctl(
        "put",
        "tier",
        "--if-version",
        first.version,
        "--body",
        "paid",
        "--turn",
        "5",
        "--ttl",
        "4turns",
    )
    assert [store.read("tier", turn=turn).body for turn in (2, 4, 5, 9)] == [
        "free",
        "free",
        "paid",
        "paid",
    ]
    memctl("read", "tier", "--turn", "1").refused("not_found")
    assert "expired" in memctl("read", "tier", "--turn", "10").refused("not_found")
    store.append("other", "x", turn=9)
    assert store.read("tier").body == "paid"
    with pytest.raises(InvalidArgument, match="lower"):
        store.append("other", "x", turn=8)
    store.append("other", "x", turn=10)
    assert [record.path for record in store.list()] == ["other.md"]
    assert len(store.list(turn=9)) == 2
    assert store.put("tier", "trial", if_version="new").status == "active"


@pytest.mark.parametrize("ttl", ["soon", "-1d", "1.5d", "9999999y", "d"])
def test_a_bad_lifetime_is_refused(store, ttl):
    with pytest.raises(InvalidArgument, match="ttl"):
        store.put("a", "x", if_version="new", ttl=ttl)
