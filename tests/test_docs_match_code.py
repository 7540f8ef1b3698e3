"""The pages on the architecture and the format name what the code has."""

import re

from conftest import REPOSITORY

from memctl.model import sidefiles
from memctl.model.config import Limits, Ranking, ScopeSettings, Sweep
from memctl.model.document import FIELDS, QUOTATION
from memctl.model.revision import Revision


def code_spans(page):
    text = (REPOSITORY / "docs" / page).read_text("utf-8")
    prose = re.sub(r"(?s)```.*?```", "", text)
    return re.findall(r"`([^`]+)`", prose)


def exists(path):
    if path.startswith(("tests/", "scripts/", "memctl/")):
        return (REPOSITORY / path).exists()
    return any((REPOSITORY / "memctl").glob(path.replace("NAME", "*")))


def missing_from_the_format(names):
    """A key may be shown with a value, and a folder with the shape of its files' names."""
    named = {re.split("[:/]", span)[0] for span in code_spans("format.md")}
    return set(names) - named


def test_every_path_in_the_architecture_exists():
    spans = code_spans("architecture.md")
    paths = [span for span in spans if re.fullmatch(r"[\w/]+(\.py|\.html|/)", span)]
    assert "core/write.py" in paths
    assert [path for path in paths if not exists(path)] == []


def test_the_format_lists_every_side_file():
    names = [file.name.removeprefix(".local/") for file in sidefiles.TABLE]
    assert missing_from_the_format(names) == set()


def test_the_format_lists_every_key_of_a_record():
    assert missing_from_the_format([*FIELDS, *QUOTATION]) == set()


def test_the_format_lists_every_field_of_a_revision():
    assert missing_from_the_format(Revision._fields) == set()


def test_the_format_lists_every_setting():
    names = {*Limits._fields, *Ranking._fields, *Sweep._fields, *ScopeSettings._fields}
    names.remove("local_dates")  # the config calls it `dates`
    assert missing_from_the_format(names) == set()
