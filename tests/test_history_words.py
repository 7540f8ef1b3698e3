"""The words for what was done, and by whom."""

import pytest

from memctl.render.history_words import deed, who


def test_a_promotion_is_a_move():
    assert deed("promote", "this", is_new=True) == "moved this to a space"


@pytest.mark.parametrize(
    ("author", "words"),
    [
        (("ana", None, None), "you"),
        (("ana", None, "claude"), "Claude Code"),
        (("ben", "tester", "claude"), "tester in Claude Code for ben"),
        ((None, None, None), "someone"),
    ],
)
def test_an_author_has_one_name(author, words):
    assert who(*author, reader="ana") == words
