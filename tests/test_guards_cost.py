"""Ordinary text is spared the slow patterns, and the shortest secrets of their kinds are not."""

import pytest

from memctl.guards import personal, rules, secrets

ORDINARY = "On 2026-12-25 we moved notes/meeting-1234.md to port 8080, as in docs/setup.md."


def test_dates_ports_and_paths_run_no_rule(monkeypatch):
    tried = []
    monkeypatch.setattr(rules, "_matches", lambda rule, text: tried.append(rule.name) or [])
    monkeypatch.setattr(personal, "_ibans", lambda text: tried.append("iban") or [])
    secrets.find(ORDINARY)
    assert tried == []


@pytest.mark.parametrize("before", ["", "12 ", "Room 7, floor 12: "])
@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("3782 822463 " + "10005", "card-number"),
        ("4111-1111-" + "1111-1111", "card-number"),
        ("123-45-" + "6789", "ssn"),
        ("ssn 123 45" + "6789", "ssn"),
        ("NO93 8601 " + "1117 947", "iban"),
        ("passport no AB12" + "CD", "passport-number"),
        ("SK" + "9f3c1a7be04d52c8" + "a61f0e7d3b9c4a25", "service-key"),
    ],
)
def test_the_quick_tests_let_no_secret_through(before, text, rule):
    assert [finding.rule for finding in secrets.find(before + text)] == [rule]
