"""The policy rules of a store's config."""

import pytest
from conftest import configure, memctl

from memctl import InvalidConfig, PolicyDenied, Store

pytestmark = pytest.mark.contract


POLICY = """format: 1
policy:
  - {rule: Small talk is not kept., match: {kind: chatter}, class: discard}
  - {rule: Progress goes in a log., match: {path: "progress/*"}, class: summarize}
  - {rule: Moods pass., match: {kind: mood}, class: persist, ttl: 2d, scope: user}
  - {rule: Standards are for all., match: {kind: standard}, scope: global}
"""


def test_policy_is_enforced_on_every_write(store):
    early = store.put("a", "x", if_version="new")
    store.space_create("team")
    store.space_create("all", everyone=True)
    configure(store, POLICY)
    store, team, everyone = (Store(store.root, space=name) for name in (None, "team", "all"))
    assert "Policy: Moods pass." in store.context()
    assert "Small talk" in memctl("remember", "Hi.", "--kind", "chatter").refused("policy_denied")
    for attempt in (
        lambda: store.edit("a", if_version=early.version, kind="chatter"),
        lambda: store.move("a", "progress/a", if_version=early.version),
        lambda: store.append("progress/today", "x"),
        lambda: team.remember("Tired.", kind="mood"),
        lambda: team.remember("Use UTC.", kind="standard"),
    ):
        with pytest.raises(PolicyDenied):
            attempt()
    assert everyone.remember("Use UTC.", kind="standard").changed
    assert store.append("progress/today", "x", log=True).changed
    assert [store.remember(f"Mood {t}.", kind="mood", ttl=t).ttl for t in (None, "9d", "1h")] == [
        "2d",
        "2d",
        "1h",
    ]
    configure(store, POLICY.replace("discard", "drop"))
    doctor = memctl("doctor")
    assert doctor.status == 1
    assert "policy rule 1" in doctor.out
    assert Store(store.root).read("a").body == "x"
    with pytest.raises(InvalidConfig):
        Store(store.root).append("a", "y")
