"""`read` says when an agent tool may cut its output, and names pages that fit."""

import re

import pytest
from conftest import memctl

WIDE = "\n".join(f"{number}: " + "é word " * 20 for number in range(110))
TALL = "\n".join(map(str, range(400)))


def notice_in(text):
    heading = text.partition("\nbody:\n")[0]
    found = re.search(r"(?m)^long: (.*)", heading)
    return found and found[1]


@pytest.mark.parametrize("body", [WIDE, TALL], ids=["wide", "tall"])
def test_the_named_pages_fit_and_add_up_to_the_body(store, body):
    store.put("a", body, if_version="new")
    whole = memctl("read", "a").out
    assert whole.endswith(f"\nbody:\n{body}\n")
    assert "`memctl edit`" in notice_in(whole)
    parts = []
    for span in re.findall(r"\d+:\d+", notice_in(whole)):
        page = memctl("read", "a", "--lines", span).out
        assert notice_in(page) is None
        assert len(page.encode()) <= 8000
        assert page.count("\n") <= 250
        parts.append(page.partition("\nbody:\n")[2])
    assert "".join(parts) == body + "\n"


def test_a_short_record_has_no_notice(store):
    store.put("a", "word\n" * 200, if_version="new")
    assert notice_in(memctl("read", "a").out) is None
    assert "long" not in memctl("read", "a", "--json").json


def test_pages_of_a_part_count_from_its_first_line(store):
    store.put("a", TALL, if_version="new")
    assert re.search(r" 101:\d+, \d+:400\.", notice_in(memctl("read", "a", "--lines", "101:").out))


def test_json_has_the_notice_first_and_raw_has_none(store):
    store.put("a", TALL, if_version="new")
    assert next(iter(memctl("read", "a", "--json").json)) == "long"
    assert memctl("read", "a", "--raw").out == TALL


def test_one_very_long_line_points_to_grep(store):
    store.put("a", "word " * 3000, if_version="new")
    assert "grep" in notice_in(memctl("read", "a").out)
