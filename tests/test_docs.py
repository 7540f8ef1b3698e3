"""The manual's examples run, its links lead somewhere, and its reference is fresh."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import REPOSITORY, error_classes, memctl
from first_release import wire_project
from make_docs import reference
from typer.main import get_command

from memctl.cli.app import build

README = REPOSITORY / "README.md"
PAGES = [README, *sorted(REPOSITORY.glob("docs/**/*.md"))]
# What differs from one run to the next: a date, a version or an id, and the end of a file's name.
VARYING = r"(\d{4}-\d\d-\d\d|[0-9a-f]{12,}|(?<=-)[0-9a-f]{6,}(?=\.md)|\.\.\.)"
START_EMPTY = ("README.md", "walk-through.md", "team.md")


def name_of(page):
    return page.relative_to(REPOSITORY).as_posix()


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


def steps(page):
    """Yield each command of a page's sessions, with the output that is shown below it."""
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, _, shown = step.partition("\n")
        if command.endswith("<<'EOF'"):
            document, _, shown = shown.partition("EOF\n")
            command = f"{command}\n{document}EOF\n"
        yield command, shown


def pattern_of(shown):
    pattern = ""
    for number, part in enumerate(re.split(VARYING, shown)):
        if number % 2 == 0:
            pattern += re.escape(part)
        elif part == "...":
            pattern += ".*"
        else:
            pattern += "[0-9a-f-]+"
    return pattern


def prepare_for(page, project):
    """A page that does not run `init` itself starts in a project that has a store."""
    Path.home().joinpath(".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
    if page.name not in START_EMPTY:
        memctl("init")
    if page.name == "upgrade.md":
        wire_project(project)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=name_of)
def test_a_pages_sessions_print_what_it_shows(page, project):
    """VERSION is the last version printed, and PATH the last path. `...` stands for any text."""
    prepare_for(page, project)
    last = {}
    for command, shown in steps(page):
        for name, value in last.items():
            command = command.replace(name.upper(), value)
        done = subprocess.run(["sh", "-c", f"exec 2>&1; {command}"], stdout=-1, encoding="utf-8")
        if shown or "memctl recall" in command.partition("#")[0]:
            assert re.fullmatch(pattern_of(shown), done.stdout, re.DOTALL), (command, done.stdout)
        assert done.returncode == (2 if shown.startswith("error=") else 0), (command, done.stdout)
        last |= dict(re.findall(r"\b(version|path)(?:=|: )([^\s)]+)", done.stdout))


def test_the_readmes_story_is_what_the_walk_through_prints():
    (handed_over,) = blocks(README, "text")
    assert handed_over in [shown for _, shown in steps(REPOSITORY / "docs/walk-through.md")]


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\((docs/[\w./-]+\.md)", README.read_text("utf-8"))
    assert set(linked) == set(map(name_of, PAGES[1:]))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=name_of)
def test_a_pages_python_runs(page):
    subprocess.run([sys.executable, "-c", "".join(blocks(page, "python"))], check=True)


def test_the_reference_is_fresh():
    text = (REPOSITORY / "docs/commands.md").read_text("utf-8")
    assert text == reference(), "run scripts/make_docs.py"


def test_each_command_has_an_example_that_parses():
    commands = get_command(build()).commands
    for name, command in commands.items():
        example = command.help.partition("Example: ")[2]
        for call in re.findall(r"memctl ([^;<]*)", example) or [""]:
            word, *arguments = shlex.split(call)
            assert word == name
            command.make_context(name, arguments)


def test_every_error_code_is_explained():
    text = (REPOSITORY / "docs/records.md").read_text("utf-8")
    codes = {kind.code for kind in error_classes()}
    assert {code for code in codes if f"`{code}`" not in text} == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        text = (page.parent / file if file else page).read_text("utf-8", errors="replace")
        headings = (re.sub(r"[^\w -]", "", one) for one in re.findall(r"(?m)^#+ (.*)", text))
        assert not anchor or anchor in (one.lower().replace(" ", "-") for one in headings), anchor
