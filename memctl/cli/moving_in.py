"""Show a person what other tools keep for the project, and ask what to import."""

import sys
from typing import TYPE_CHECKING

from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.errors import ConfirmationRequired

if TYPE_CHECKING:
    from memctl.api import FoundSource


def ask_which(screen: Screen, sources: list["FoundSource"], dry_run: bool) -> list["FoundSource"]:
    """Return the sources that the person agrees to. One that a tool loads is asked for alone."""
    print("Found, and left as it is by an import:", file=sys.stderr)
    for source in sources:
        print(f"  {lines.one_line(_described(source))}", file=sys.stderr)
    verb = "Import"
    if dry_run:
        verb = "Preview the import of"
    usual = [source for source in sources if not source.loaded_by_tool]
    chosen = []
    if usual and screen.confirm(_question_for_usual(verb, usual, sources)):
        chosen += usual
    for source in sources:
        question = f"{verb} {source.name}? Its tool would then get that text twice."
        if source.loaded_by_tool and screen.confirm(question):
            chosen.append(source)
    if not chosen:
        raise ConfirmationRequired("nothing was imported", "name one file or folder to import it")
    return chosen


def _question_for_usual(verb: str, usual: list["FoundSource"], sources: list["FoundSource"]) -> str:
    files = lines.count(sum(source.files for source in usual), "file")
    if len(usual) == len(sources):
        return f"{verb} {files}?"
    return f"{verb} the {files} not marked as loaded?"


def _described(source: "FoundSource") -> str:
    text = f"{source.name}: {source.what}, {lines.count(source.files, 'file')}"
    if source.loaded_by_tool:
        return f"{text} (loaded by the agent tool itself)"
    return text
