"""Declared and invented labels."""

import pytest
from conftest import memctl

from memctl import NotFound

pytestmark = pytest.mark.contract


def test_declared_labels_are_listed_apart_offered_and_win_ties(store):
    store.put("declared", "Retry twice.", if_version="new", labels={"service": "api"})
    store.put("a-invented", "Retry twice.", if_version="new", labels={"svc": "api"})
    out = memctl("labels", "declare", "service", "--description", "Which one").out
    assert out.endswith(
        "Declared:\n- key=service records=1 description=Which one\nInvented:\n- key=svc records=1\n"
    )
    assert "Label to use: service (Which one)" in store.context()
    assert store.search("retry api")[0].path == "declared.md"
    store.labels_forget("service")
    assert not any(label.declared for label in store.labels())
    assert store.read("declared").labels
    with pytest.raises(NotFound):
        store.labels_forget("service")
