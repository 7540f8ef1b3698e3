"""Diffs, merges and blame stay right on repeated lines, and their work grows only with the text."""

import difflib
import random
import sys
from collections import Counter

import pytest

from memctl.model import diffs
from memctl.model.errors import MergeConflict
from memctl.model.merge import merge, merge_favouring_ours

ALPHABETS = [["- ok"], ["a", "b"], ["a", "b", ""], ["", "", "", *map(str, range(300))]]
SHAPES = {
    "all equal": lambda n: (["ok"] * n, ["FAIL", "ok"] * (n // 2) + ["end"]),
    "two alternating": lambda n: (["a", "b"] * (n // 2), ["b", "b", "a"] * (n // 3)),
    "three alternating": lambda n: (["a", "b", "c"] * (n // 3), ["c", "b", "a"] * (n // 3)),
    "every other line": lambda n: ([*map(str, range(n))], [str(i * (i % 2)) for i in range(n)]),
    "reversed": lambda n: ([*map(str, range(n))], [*map(str, range(n, 0, -1))]),
    "all replaced": lambda n: (["a"] * n, ["b"] * (n // 2)),
}


@pytest.fixture(params=["as set", "small windows"])
def any_method(request, monkeypatch):
    if request.param == "small windows":
        monkeypatch.setattr(diffs, "_FREE_COMPARISONS", -(10**9))
        monkeypatch.setattr(diffs, "_WINDOW", 16)


def some_lines(chance, most):
    return chance.choices(chance.choice(ALPHABETS), k=chance.randint(1, most))


def edited(chance, lines, name):
    """Return the lines after a few changes. Each line that is added starts with `name`."""
    lines = list(lines)
    for number in range(chance.randint(1, 5)):
        at = chance.randint(0, len(lines))
        added = [f"{name}{number}.{one}" for one in range(chance.randint(0, 2))]
        lines[at : at + chance.choice([0, 0, 1, 3])] = added
    return lines or [name]


def lines_run(work):
    """Count the lines of Python that `work` runs."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("compare", [diffs.opcodes, diffs.opcodes_between_ends])
def test_the_steps_turn_the_old_lines_into_the_new(compare, any_method):
    chance = random.Random(1)
    for _ in range(150):
        old, new = some_lines(chance, 300), some_lines(chance, 300)
        passed, made = [], []
        for tag, start, end, new_start, new_end in compare(old, new):
            passed += old[start:end]
            made += old[start:end] if tag == "equal" else new[new_start:new_end]
        assert passed == old
        assert made == new


def test_short_texts_get_the_diff_of_the_standard_library():
    chance = random.Random(2)
    for _ in range(300):
        old, context = some_lines(chance, 30), chance.randint(0, 3)
        new = chance.choice([edited(chance, old, "new"), old, []])
        expected = difflib.unified_diff(old, new, "a", "b", n=context, lineterm="")
        assert diffs.unified(old, new, "a", "b", context) == list(expected)


def test_within_a_window_as_many_lines_stay_as_can(monkeypatch):
    monkeypatch.setattr(diffs, "_FREE_COMPARISONS", -(10**9))
    chance = random.Random(3)
    for _ in range(100):
        old, new = chance.choices("abc", k=25), chance.choices("abcd", k=chance.randint(20, 30))
        row = [0] * (len(new) + 1)
        for line in old:
            above, row = row, [0]
            for at, other in enumerate(new):
                row.append(max(above[at] + (line == other), above[at + 1], row[-1]))
        kept = [end - start for tag, start, end, *_ in diffs.opcodes(old, new) if tag == "equal"]
        assert sum(kept) == row[-1]


def test_a_few_changes_to_a_long_text_make_a_short_diff():
    old = random.Random(4).choices("ab", k=20_000)
    new = ["b", "b", *old[:7000], *old[7040:15_000], *"ab" * 20, *old[15_000:], "end"]
    changed = [line for line in diffs.hunks(old, new, 0) if line[0] in "+-"]
    assert len(changed) <= 83


def test_a_merge_loses_no_line_that_either_side_added(any_method):
    chance = random.Random(5)
    merges = 0
    for _ in range(200):
        base = some_lines(chance, 400)
        ours, theirs = edited(chance, base, "ours"), edited(chance, base, "theirs")
        texts = ["\n".join(lines) for lines in (base, ours, theirs)]
        try:
            merged = merge(*texts, hint="").split("\n")
            merges += 1
            sides = {"ours": ours, "theirs": theirs}
        except MergeConflict:
            merged = merge(*texts, hint=None).split("\n")
            sides = {"ours": ours}
        for name, side in sides.items():
            added = [line for line in side if line.startswith(name)]
            assert [line for line in merged if line.startswith(name)] == added
    assert merges > 80


def test_lines_that_both_sides_only_add_all_arrive():
    chance = random.Random(6)
    for _ in range(20):
        base = chance.choices(["a", "b", ""], k=600)
        ours, theirs = list(base), list(base)
        for number in range(30):
            ours.insert(chance.randint(0, 600), f"ours {number}")
            theirs.insert(chance.randint(0, 600), f"theirs {number}")
        merged = merge(*("\n".join(lines) for lines in (base, ours, theirs)), hint="")
        assert Counter(merged.split("\n")) == Counter(ours) | Counter(theirs)


def test_changes_among_equal_lines_stay_where_they_were_made():
    def text(*failed):
        return "\n".join("FAIL" if at in failed else "ok" for at in range(1000))

    assert merge(text(), text(10, 900), text(500, 950), hint="") == text(10, 500, 900, 950)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_work_grows_with_the_length(shape, monkeypatch):
    monkeypatch.setattr(diffs, "_WINDOW", 64)
    monkeypatch.setattr(diffs, "_FREE_COMPARISONS", 0)

    def work_for(length):
        old, new = SHAPES[shape](length)
        texts = ["\n".join(lines) for lines in (old, new, new[::-1])]
        return lines_run(
            lambda: (diffs.hunks(old, new, 3), merge(*texts, None), merge_favouring_ours(*texts))
        )

    assert work_for(1200) < 5 * work_for(300)


def test_blame_follows_repeated_lines(store):
    first = store.put("m", "\n".join(["- ok"] * 1000), if_version="new")
    second = store.put("m", "\n".join(["- FAIL", "- ok"] * 500), if_version=first.version)
    origins = {(one.text, one.revision.version) for one in store.blame("m")}
    assert origins == {("- ok", first.version), ("- FAIL", second.version)}
