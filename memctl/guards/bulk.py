"""Redact the secrets in a text that is too large to judge in one piece."""

from __future__ import annotations

from collections import Counter

from memctl import guards


def redact_bulk(text: str) -> tuple[str, Counter[str]]:
    """The text with a marker for each secret, and how many each rule has found."""
    findings = guards.secrets.find_in_pieces(text)
    rules = Counter(finding.rule for finding in findings)
    return guards.secrets.with_markers(text, findings), rules
