"""Settings files keep their comments."""

import json

import pytest
from conftest import memctl
from hypothesis import given
from hypothesis import strategies as st

from memctl.setup import jsonc

COMMENTED = """\
// Our team's settings.
{
    "url": "https://example.com/*not a comment*/", // after a value
    /* before a key */ "hooks": {
        "BeforeTool": [
            {"hooks": [{"type": "command", "command": "./lint.sh"}]} // ours
        ]
    }
    // at the end
}
"""
VALUES = st.recursive(
    st.none() | st.integers(2, 5) | st.sampled_from(["", "// a", '"/*', "\\", ",:"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b", "c,", "//"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@pytest.fixture
def path(project):
    (project / ".gemini").mkdir()
    (project / ".gemini/settings.json").write_text(COMMENTED)
    return project / ".gemini/settings.json"


def test_comments_survive_init_and_uninstall(path):
    assert memctl("init", "--mcp").status == 0
    assert jsonc.comments(path.read_text()) == jsonc.comments(COMMENTED)
    assert '{"hooks": [{"type": "command", "command": "./lint.sh"}]}, // ours\n' in path.read_text()
    assert memctl("doctor").status == 0
    memctl("init", "--uninstall")
    assert path.read_text() == COMMENTED


def test_a_comment_that_was_added_since_survives_uninstall(path):
    memctl("init")
    path.write_text(path.read_text().replace('"SessionStart": [', '"SessionStart": [ // later'))
    memctl("init", "--uninstall")
    assert "// later" in path.read_text()
    assert jsonc.loads(path.read_text()) == jsonc.loads(COMMENTED)


def test_a_file_of_comments_alone_is_kept(path):
    path.write_text("// nothing yet")
    memctl("init")
    assert path.read_text().startswith("// nothing yet\n{")


@given(VALUES, VALUES, st.sampled_from([' // {}, "x\n', " /* {}, ] */ ", "\n// {}\n"]))
def test_any_change_gives_the_new_value_and_every_comment(old, new, comment):
    lines = json.dumps({"top": old}, indent=2).splitlines()
    text = "".join(line + comment.format(number) for number, line in enumerate(lines))
    changed = jsonc.updated(text, {"top": new}, "  ")
    assert jsonc.loads(changed) == {"top": new}
    assert jsonc.comments(changed) == jsonc.comments(text)
