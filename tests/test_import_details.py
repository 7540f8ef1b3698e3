"""Bad headers, second routes, idle sections and nested rules in an import, and their export."""

import json
from pathlib import Path

import pytest
from conftest import memctl
from test_import_markdown import SMALL, records
from test_moving_in import ENTITY, RULE, paths, write

from memctl import Store
from memctl.exchange.transfer import formats, header_fields
from memctl.exchange.transfer.incoming import IncomingRecord
from memctl.recall.triggers.files import closeness

INTRODUCTION = "This file provides guidance to Claude Code when working with code."
CLAUDE = (
    f"# CLAUDE.md\n\n{INTRODUCTION}\n\n## Backend\n### Testing\nRun **pytest**.\n## Later\n"
    "## Frontend\nIt is Vue.\n### Testing\nRun vitest.\n"
)


def actions(outcomes):
    return {outcome.action for outcome in outcomes}


@pytest.mark.parametrize("header", [": [ {\n  x", "oops\nglobs: *.ts", 'title = "A"', "[a, b"])
def test_a_header_that_starts_badly_gets_a_warning(header):
    (record,) = records(f"---\n{header}\n---\nBody line.\n")
    assert "header cannot be read" in record.warnings[0]
    assert record.document.body == f"---\n{header}\n---\nBody line."
    assert record.document.meta["summary"] == "Body line."


@pytest.mark.parametrize("prose", ["Some words.", "[A link](a.md)", ":tada: Done", "- one\n- two"])
def test_prose_between_rules_gets_no_warning(prose):
    (record,) = records(f"---\n{prose}\n---\nBody line.\n")
    assert record.warnings == ()


def test_sections_with_a_suffix_are_unchanged_by_another_route(project):
    write(project, {"CLAUDE.md": "## C\nOne.\n## C!\nTwo.\n" + CLAUDE})
    memctl("init")
    Store().import_("CLAUDE.md", split=True)
    assert actions(Store().import_found("CLAUDE.md")) == {"unchanged"}


@pytest.mark.parametrize("is_edited", [False, True])
def test_files_with_a_suffix_are_unchanged_by_another_route(project, is_edited):
    write(project / ".cursor/rules", {"go.md": "Use gofmt.", "go.mdc": "Use go vet."})
    memctl("init")
    store = Store()
    for outcome in store.import_found():
        if is_edited:
            store.append(outcome.path, "Mine.")
    assert actions(store.import_(".cursor/rules")) == {"unchanged"}
    assert len(paths(store)) == 2


def test_sections_with_one_title_are_told_apart_by_their_parents():
    found = records(CLAUDE, "CLAUDE.md", split=True)
    assert {record.path: record.document.meta["summary"] for record in found} == {
        "CLAUDE/backend-testing.md": "Backend > Testing: Run pytest.",
        "CLAUDE/frontend.md": "Frontend: It is Vue.",
        "CLAUDE/frontend-testing.md": "Frontend > Testing: Run vitest.",
    }


def test_a_stock_introduction_and_a_bare_heading_go_with_a_neighbour():
    assert records(CLAUDE, "CLAUDE.md", split=True)[0].document.body == (
        f"# CLAUDE.md\n\n{INTRODUCTION}\n\n## Backend\n\n### Testing\n\nRun **pytest**.\n\n## Later"
    )


def test_a_neighbour_without_room_takes_nothing():
    found = records(f"{INTRODUCTION}\n## A\n{'word ' * 35}\n", split=True, limits=SMALL)
    assert [record.key for record in found] == ["introduction", "A"]


def test_a_split_file_is_exported_with_each_heading_once(store, tmp_path):
    store.import_(write(tmp_path, {"CLAUDE.md": CLAUDE}) / "CLAUDE.md", split=True)
    assert store.export_markdown().split("\n\n")[2:] == [
        *("### CLAUDE.md", INTRODUCTION, "#### Backend", "##### Testing", "Run **pytest**."),
        *("#### Later", "#### Frontend", "It is Vue.", "##### Testing", "Run vitest.\n"),
    ]


def test_an_entity_is_exported_with_each_fact_once(store, tmp_path):
    entity = ENTITY | {"observations": ["Leads", "Reviews every change. " * 9]}
    store.import_(write(tmp_path, {"graph.jsonl": json.dumps(entity)}) / "graph.jsonl")
    assert store.export_markdown().count("Leads") == 1


@pytest.mark.parametrize("glob", ["src/*.vue", "*.vue", "./src/*.vue", "pkg/web/src/*.vue"])
@pytest.mark.parametrize("route", ["pkg", "pkg/web/.cursor/rules/vue.mdc"])
def test_the_glob_of_a_nested_rule_starts_from_its_folder(project, glob, route):
    write(project, {"pkg/web/.cursor/rules/vue.mdc": f"---\nglobs: {glob}\n---\nUse setup.\n"})
    memctl("init")
    (outcome,) = Store().import_(route)
    (trigger,) = Store().read(outcome.path).when
    assert closeness(trigger.removeprefix("file:"), "pkg/web/src/a.vue") is not None
    assert closeness(trigger.removeprefix("file:"), "src/a.vue") is None


def test_an_edited_record_that_lacks_its_triggers_gets_a_warning(store, tmp_path, monkeypatch):
    def strictly(name, path, text, modified, limits, split=False):
        return [IncomingRecord(name, path, header_fields.strict_reading(text, limits), modified)]

    file = Path(write(tmp_path, {"rule.mdc": RULE}), "rule.mdc")
    with monkeypatch.context() as patch:
        patch.setattr(formats, "markdown_records", strictly)
        store.import_(file)
    store.append("rule", "Mine.")
    assert "does not get the trigger file:src/**/*.ts" in memctl("import", str(file)).err
