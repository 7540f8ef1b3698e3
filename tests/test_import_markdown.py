"""Headers, summaries and sections of foreign Markdown."""

import random
from datetime import UTC, datetime

import pytest
from conftest import memctl
from fakes import github_token

from memctl.exchange.transfer.formats import markdown_records
from memctl.model.config import Limits
from memctl.recall.triggers.files import closeness

NOW = datetime(2026, 1, 1, tzinfo=UTC)
SMALL = Limits(record_bytes=200)


def records(text, path="note.md", split=False, limits=None):
    return markdown_records(path, path, text, NOW, limits or Limits(), split)


def meta(header):
    (record,) = records(f"---\n{header}\n---\nBody.\n")
    assert record.warnings == ()
    assert record.document.body == "Body."
    return record.document.meta


@pytest.mark.parametrize(
    ("header", "summary"),
    [
        ("description: Use when: it fails", "Use when: it fails"),
        ("description: PR #41 changed it", "PR #41 changed it"),
        ("description: #41 changed it", "#41 changed it"),
        ("description:\xa0Spaced oddly", "Spaced oddly"),
        ("name: a\ndescription:\xa0Spaced oddly", "Spaced oddly"),
        ("description:Tight", "Tight"),
        ("description: [WIP] Half done", "[WIP] Half done"),
        ('description: "Quoted" at first', '"Quoted" at first'),
        ("description: `make` builds: all\n  of it", "`make` builds: all of it"),
        ("description: >\n  Folded\n  lines\nglobs: *.ts", "Folded lines"),
        ("metadata:\n\tdescription: Deep: down", "Deep: down"),
        ("description:\ntitle: Fix #41", "Fix #41"),
    ],
)
def test_a_description_is_read_as_its_writer_meant(header, summary):
    assert meta(header)["summary"] == summary


@pytest.mark.parametrize(
    "tags", ["db, ci", '["db","ci"]', """'["db", "ci"]'""", "#db #ci", "\n- db\n- ci"]
)
def test_each_tag_is_a_label(tags):
    assert meta(f"tags: {tags}")["labels"] == {"db": "", "ci": ""}


@pytest.mark.parametrize("given", ['["db","ci"]', "[db, ci]"])
def test_a_list_of_labels_on_the_command_line(store, given):
    memctl("put", "a", "--if-version", "new", "--body", "x", "--label", given, "--label", "k=a,b")
    assert store.read("a").labels == {"db": "", "ci": "", "k": "a,b"}


@pytest.mark.parametrize(
    "header",
    [
        "globs: *.tsx",
        "globs: *.css,*.tsx",
        'globs: "*.css", "*.tsx"',
        "globs: [*.css, *.tsx]",
        "globs: **/*.{ts, tsx}, *.css",
        "globs: {src,lib}/**/*.tsx",
        "paths:\n  - **/*.tsx\n  - *.css",
        "applyTo: '**/*.ts,**/*.tsx'",
        "inclusion: fileMatch\nfileMatchPattern: ['src/**/*']",
        "when: tomorrow\nglobs: *.tsx # components",
    ],
)
def test_globs_become_triggers_that_match(header):
    globs = [trigger.removeprefix("file:") for trigger in meta(header)["when"]]
    assert any(closeness(glob, "src/ui/a.tsx") is not None for glob in globs)
    assert all(closeness(glob, "docs/a.py") is None for glob in globs)


@pytest.mark.parametrize(
    ("header", "pinned"),
    [
        ("globs:\nalwaysApply: true", True),
        ("inclusion: always", True),
        ("trigger: always_on", True),
        ("alwaysApply: false", None),
    ],
)
def test_a_rule_that_always_applies_is_pinned(header, pinned):
    assert meta(header).get("pinned") is pinned


@pytest.mark.parametrize(
    "header",
    [
        '+++\ndescription = "Said"\ntags = ["db"]\ndate = 2025-02-03T04:05:06Z\n+++',
        '{\n"description": "Said",\n"x": {\n},\n"tags": ["db"], "date": "2025-02-03T04:05:06Z"\n}',
    ],
)
def test_toml_and_json_headers(header):
    (record,) = records(f"{header}\n  Indented.\n")
    assert record.document.meta["summary"] == "Said"
    assert record.document.meta["labels"] == {"db": ""}
    assert record.document.body == "  Indented."
    assert record.time.year == 2025


@pytest.mark.parametrize(
    "header", ["---\ntags: [a\n---", "---\na: 1\na: 2\n---", "---\na: 1\nb\n---", "+++\na = \n+++"]
)
def test_a_header_that_cannot_be_read_gets_a_warning(header):
    (record,) = records(f"{header}\nThe real text.\n")
    assert "header cannot be read" in record.warnings[0]
    assert record.document.body == f"{header}\nThe real text."
    assert record.document.meta["summary"] == "The real text."


@pytest.mark.parametrize(
    ("path", "start"),
    [
        ("CLAUDE.md", "# CLAUDE.md\n\nThis file provides guidance to Claude Code (claude.ai/code) "
         "when working with code.\n\n## Deploys"),
        ("AGENTS.md", "# Repository Guidelines\nThis document contains rules for AI agents."),
        ("GEMINI.md", "## Gemini Added Memories"),
        ("activeContext.md", "# Active Context\nThis file tracks the project's current status.\n*"),
        ("a.md", "#\n[![CI](a.svg)](b)\n\n<!-- a\n\ncomment -->\n```\ncode\n```"),
        ("Ship Days.md", "---\ntitle: Ship Days\n---\nShip Days\n========="),
    ],
)  # fmt: skip
def test_the_summary_is_the_first_real_sentence(path, start):
    (record,) = records(f"{start}\n\n- We ship on **Tuesday**. Never later.\n", path)
    assert record.document.meta["summary"] == "We ship on Tuesday."


def test_no_part_of_a_secret_is_in_a_summary_or_a_path():
    token = github_token()
    (record,) = records(f"## {token}\n{'word ' * 12}{token}\n", split=True)
    assert token[4:14].lower() not in (record.path + record.document.meta["summary"]).lower()


def test_a_section_has_its_headings_and_the_fields_of_its_file():
    text = (
        "---\nglobs: *.py\nalwaysApply: true\ntags: a\n---\n# Pay\n\nBuild\n-----\nUse make.\n"
        "```sh\n# no heading\n\n```\n### Flags\nUse -j.\n"
    )
    build, flags = records(text, split=True)
    assert (build.path, flags.path) == ("note/build.md", "note/flags.md")
    assert flags.document.body == "# Pay\n\nBuild\n-----\n\n### Flags\n\nUse -j."
    assert flags.document.meta == {
        "summary": "Flags: Use -j.",
        "labels": {"a": ""},
        "pinned": True,
        "when": ["file:*.py"],
        "source": "note.md#Build > Flags",
    }


def test_a_large_section_is_cut_outside_its_fences():
    fence = "```\n" + "code\n\n" * 15 + "```"
    text = "## Big\n" + "- an item of a list\n" * 30 + f"{fence}\n\nEnd.\n"
    bodies = [record.document.body for record in records(text, limits=SMALL)]
    assert max(map(len, bodies)) <= SMALL.record_bytes
    assert all(body.startswith("## Big\n") for body in bodies)
    assert sum(fence in body for body in bodies) == 1


LINES = [
    *("---", "---", "+++", "{", "}", "===", "```", "~~~", "", "", "<!--", "-->", "#", "----"),
    *("# T@", "## H@", "### H@", "text @", "  indented @", "- item @", "# comment @", "\ttab: @"),
    *("k@: 3.10", "k@: no", "k@: a: b", "k@: *.ts", "k@: [a", "k@:\xa0b", "k@ = 1", '"k@": 1'),
    *("description: Fix #@", "globs: *.x@", "tags: a@, b", "k@:", "> quote @", "| a@ | b |"),
]


@pytest.mark.parametrize("seed", range(4))
def test_no_line_is_lost(seed):
    chance = random.Random(seed)
    for _ in range(150):
        opening, closing = chance.choice([("---", "---"), ("+++", "+++"), ("{", "}"), ("", "")])
        head, body = (chance.choices(LINES, k=chance.randrange(most)) for most in (4, 30))
        lines = [opening, *head, closing, *body]
        lines = [line.replace("@", f"{number}x") for number, line in enumerate(lines)]
        found = records("\n".join(lines), split=chance.random() < 0.5, limits=SMALL)
        kept = {line for record in found for line in record.document.text.split("\n")}
        lost = [line for line in lines if "x" in line and not {line, f"# {line}"} & kept]
        assert lost == [], lines
        assert len({record.source for record in found}) == len(found)


def test_the_first_of_several_top_headings_names_its_section(store, project):
    (project / "AGENTS.md").write_text("# Tests\n\nRun make check.\n\n# Releases\n\nTag first.\n")
    store.import_("AGENTS.md", split=True)
    assert {one.path for one in store.list()} == {"AGENTS/tests.md", "AGENTS/releases.md"}
