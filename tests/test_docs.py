"""The manual's examples run, its links lead somewhere, and its reference is fresh."""

import re
import shlex
import subprocess
import sys

import pytest
from conftest import REPOSITORY, error_classes, memctl
from make_docs import reference
from typer.main import get_command

from memctl.cli.app import build

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_a_pages_sessions_print_what_it_shows(page):
    """VERSION is the last version printed, and PATH the last path. `...` stands for any text."""
    memctl("init")
    last = {}
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, _, shown = step.partition("\n")
        for name, value in last.items():
            command = command.replace(name.upper(), value)
        done = subprocess.run(["sh", "-c", f"exec 2>&1; {command}"], stdout=-1, encoding="utf-8")
        pattern = re.sub(r"[0-9a-f]{12,}", "[0-9a-f]+", re.escape(shown)).replace(r"\.\.\.", ".*")
        assert re.fullmatch(pattern, done.stdout, re.DOTALL) or not shown, (command, done.stdout)
        assert done.returncode == (2 if shown.startswith("error=") else 0), (command, done.stdout)
        last |= dict(re.findall(r"\b(version|path)(?:=|: )(\S+)", done.stdout))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        text = (page.parent / file if file else page).read_text("utf-8", errors="replace")
        headings = (re.sub(r"[^\w -]", "", one) for one in re.findall(r"(?m)^#+ (.*)", text))
        assert not anchor or anchor in (one.lower().replace(" ", "-") for one in headings), anchor
