"""What a later import makes of sections, and of records from a stricter reading."""

import pytest

from memctl.exchange.transfer import formats, header_fields
from memctl.exchange.transfer.incoming import IncomingRecord

pytestmark = pytest.mark.contract

LONG = "Words. " * 5000
RULE = "---\ndescription: Style\nglobs: *.tsx\n---\nUse named exports.\n"


def imported(store, file, text):
    file.write_text(text)
    return [one.path for one in store.import_(file) if one.action != "unchanged"]


def test_only_the_section_that_changed_is_written(store, tmp_path):
    file = tmp_path / "big.md"
    text = f"# Top\n## A\n{LONG}\n## B\n{LONG}\n"
    assert imported(store, file, text) == ["big/a.md", "big/b.md"]
    assert imported(store, file, text) == []
    assert imported(store, file, f"{text}More.\n") == ["big/b.md"]
    assert imported(store, file, text.replace("## A", "## N\nNew.\n## A") + "More.") == ["big/n.md"]
    assert imported(store, file, "# Top\n## A\nShort.\n## B\nShort.\n") == ["big/a.md", "big/b.md"]


def test_a_file_that_outgrows_one_record_leaves_no_copy(store, tmp_path):
    file = tmp_path / "big.md"
    imported(store, file, f"## A\n{LONG}\n")
    imported(store, file, f"## A\n{LONG}\n## B\n{LONG}\n")
    assert sorted(record.path for record in store.list()) == ["big.md", "big/b.md"]


@pytest.fixture
def rule(store, tmp_path, monkeypatch):
    def strictly(name, path, text, modified, limits, split=False):
        return [IncomingRecord(name, path, header_fields.strict_reading(text, limits), modified)]

    with monkeypatch.context() as patch:
        patch.setattr(formats, "markdown_records", strictly)
        imported(store, tmp_path / "rule.mdc", RULE)
    return tmp_path / "rule.mdc"


def test_a_strictly_read_record_is_updated(store, rule):
    assert imported(store, rule, RULE) == ["rule.md"]
    assert store.read("rule").when == ["file:*.tsx"]


def test_a_strictly_read_record_that_was_edited_stands(store, rule):
    store.append("rule", "Mine.")
    assert imported(store, rule, RULE) == []
