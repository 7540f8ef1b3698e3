"""The short cuts in reading and changing front matter give what PyYAML and a fresh reading give."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memctl.model import yamltext
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.errors import MemctlError

PIECES = [*"ab1é.,:#'\"[]{}-/(\\?!*&|>%@` ", ", ", ": ", " #", "''", "no", "b c"]
SOUP = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
VALUES = st.one_of(
    SOUP,
    SOUP.map("a{}".format),
    SOUP.map("'{}'".format),
    SOUP.map('"{}"'.format),
    st.lists(st.sampled_from(["a", "b c", "'x, y'", '"z"', "1.5"]) | SOUP, max_size=3).map(
        lambda members: f"[{', '.join(members)}]"
    ),
)
KEYS = st.sampled_from(["a", "b c", "'[[x]]'", "source", "Kind", "tags", "version", "when"])
INDENTS = st.sampled_from(["", "", "", "  ", "  ", " "])
LINES = st.one_of(
    st.builds("{}{}: {}".format, INDENTS, KEYS, VALUES),
    st.builds("{}{}:".format, INDENTS, KEYS),
    st.builds("{}- {}".format, INDENTS, VALUES),
    st.sampled_from(["", "# a remark"]),
)
HEADERS = st.lists(LINES, max_size=4).map(lambda lines: "".join(f"{line}\n" for line in lines))
FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "kind": SOUP,
        "summary": SOUP | st.just("two\nlines"),
        "source": SOUP | st.none(),
        "pinned": st.booleans(),
        "labels": st.dictionaries(SOUP, SOUP, max_size=2),
        "links": st.dictionaries(SOUP, st.lists(SOUP, max_size=2), max_size=2),
        "when": st.lists(SOUP.map("file:{}".format), max_size=2),
    },
)
USUAL = """\
title: Tests, and how (not) to run them
url: https://example.com/a#b
tags: [ci, "slow tests", 'it''s']
aliases:
  - "Testing"
  - pytest
links:
  '[[Build]]': ['topics/build.md']
"""


def document_with(header):
    try:
        return Document(f"---\n{header}---\nBody.\n", Limits())
    except MemctlError:
        return Document("Body.\n", Limits())


def facts(document):
    return (
        document.header,
        document.body,
        document.items,
        document.meta,
        document.faults,
        document.ignored,
    )


def test_a_usual_header_is_read_without_pyyaml():
    lines = USUAL.split("\n")
    assert yamltext.parse_simple(lines) == yamltext.parse_full(lines, 10)


@given(HEADERS)
def test_each_entry_is_read_as_pyyaml_reads_it(header):
    lines = header.split("\n")
    if (quick := yamltext.parse_simple(lines)) is not None:
        assert quick == yamltext.parse_full(lines, 10)


def test_a_list_counts_towards_the_depth():
    with pytest.raises(yamltext.YamlError, match="header_depth"):
        yamltext.parse("links:\n  see: [a]\n", 2)


@given(HEADERS, FIELDS)
def test_a_changed_document_is_what_its_text_reads_as(header, fields):
    changed = document_with(header).changed(fields)
    assert facts(changed) == facts(Document(changed.text, Limits()))


@given(HEADERS)
def test_the_content_without_a_key_is_that_of_a_copy_without_it(header):
    document = document_with(header)
    assert document.content_without("source") == document.changed({"source": None}).content


def test_new_keys_count_towards_the_size_of_the_header():
    with pytest.raises(MemctlError, match="header_bytes"):
        Document("", Limits()).changed({"summary": "a" * Limits().header_bytes})


def test_adding_keys_does_not_read_the_header_again(monkeypatch):
    document = document_with(USUAL)
    monkeypatch.delattr(yamltext, "parse_simple")
    assert document.changed({"kind": "fact", "source": "a, b"}).meta["source"] == "a, b"
