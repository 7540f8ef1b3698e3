"""In a store that `init` made, a date without a time is the user's own day."""

import time
from pathlib import Path

import pytest
from conftest import configure

from memctl import Store
from memctl.model import times

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="TZ sets the zone on Unix only")

LOS_ANGELES = "PST8PDT,M3.2.0,M11.1.0"


@pytest.fixture(autouse=True)
def evening(isolated, monkeypatch, at):
    monkeypatch.setenv("TZ", LOS_ANGELES)
    at("2026-03-02T03:00:00Z")
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("today", "2026-03-01T08:00:00Z", "2026-03-02T07:59:59Z"),
        ("yesterday", "2026-02-28T08:00:00Z", "2026-03-01T07:59:59Z"),
        ("8 March 2026", "2026-03-08T08:00:00Z", "2026-03-09T06:59:59Z"),
        ("2026-11-01", "2026-11-01T07:00:00Z", "2026-11-02T07:59:59Z"),
        ("2026-03-01T09:30Z", "2026-03-01T09:30:00Z", "2026-03-01T09:30:59Z"),
    ],
)
def test_what_a_time_covers(text, first, last):
    assert list(map(times.iso, times.parse_span(text, local=True))) == [first, last]


def test_a_day_whose_midnight_is_skipped(monkeypatch):
    monkeypatch.setenv("TZ", "CST5CDT,M3.2.0/0,M11.1.0/1")
    assert times.iso(times.parse_time("2026-03-08", local=True)) == "2026-03-08T05:00:00Z"


@pytest.mark.contract
def test_dates_in_arguments(store, at):
    record = store.put("freeze", "No deploys.", if_version="new", expires="2026-03-02")
    assert record.expires == "2026-03-02T08:00:00Z"
    store.put("note", "Written in the evening.", if_version="new")
    at("2026-03-03T18:00:00Z")
    assert store.read("note", as_of="2026-03-01").body == "Written in the evening."
    assert store.log(since="2026-03-02") == []


def test_each_store_has_its_own_setting(store, tmp_path):
    configure(store, "format: 1\n")
    stores = [store, Store(store.root), Store(tmp_path / "made-by-a-write")]
    ends = [
        one.put(f"note-{number}", "Text.", if_version="new", expires="2026-04-01").expires
        for number, one in enumerate(stores)
    ]
    assert ends == ["2026-04-01T07:00:00Z", "2026-04-01T00:00:00Z", "2026-04-01T00:00:00Z"]
    assert "dates" not in Path(stores[2].root, "config.yaml").read_text()


def test_a_hand_written_date_follows_the_zone(store, scope, monkeypatch):
    monkeypatch.setattr("memctl.storage.files.scan._FINE_TICK", -(10**9))  # trust the index at once
    (scope / "freeze.md").write_text("---\nexpires: 2026-03-02\n---\nNo deploys.\n")
    assert len(store.list()) == 1
    monkeypatch.setenv("TZ", "JST-9")
    assert store.list() == []
