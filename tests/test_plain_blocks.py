"""The blocks that are read without the Markdown parser are those that it would give."""

from hypothesis import given
from hypothesis import strategies as st

from memctl.exchange.transfer import plain_blocks, sections, summaries

STARTS = ["", "", "", "- ", "* ", "# ", "## ", "  ", "    ", "1. ", "> ", "-", "#"]
TEXTS = ["", "", "Some words.", "é b ", "**b** c", "`a`", "a | b", "-|-", "---", "===", "```"]
TEXTS += ["[a]: b", "a #", "\xa0", "\ta", "a\rb", "2 x"]
LINES = st.builds("{}{}".format, st.sampled_from(STARTS), st.sampled_from(TEXTS))


def by_words(blocks):
    return [(tag, content.split()) for tag, content in blocks if content.split()]


@given(st.lists(LINES, max_size=6).map("\n".join))
def test_they_agree_with_the_parser(text):
    assert by_words(plain_blocks.blocks(text)) == by_words(plain_blocks.parsed_blocks(text))


def test_a_summary_from_a_plain_start_needs_no_parser(monkeypatch):
    monkeypatch.delattr(sections, "blocks")
    body = "# Notes\n\n- Builds need\nNode 20. Really.\n- More.\n\n```\ncode\n```"
    assert summaries.of_body(body, "a.md") == "Builds need Node 20."
