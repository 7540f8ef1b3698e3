"""Measure when the prompt hook speaks. bench_recall.py runs this for a file of notes and prompts.

The file is a JSON object. `notes` has each note's text by its path. `prompts` is a list of objects
with a `text`, and under `relevant` the notes that it needs, each as an object with a `path`.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memctl import Store
from memctl.recall.prompt import reminder
from memctl.recall.relevance import relevant

Rule = Callable[[Store, str], list[str]]


def has_prompts(file: Path) -> bool:
    data = json.loads(file.read_text(encoding="utf-8"))
    return isinstance(data, dict) and "prompts" in data


def write_notes(folder: Path, notes: dict[str, str]) -> None:
    for path, text in notes.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def placed(folder: Path, notes: dict[str, str]) -> Store:
    """Return a store into which the notes were copied by hand."""
    store = Store(folder / "placed", user="bench")
    store.put("first.md", "This makes the store.", if_version="new")
    scope = folder / "placed" / "users" / "bench"
    (scope / "first.md").unlink()
    write_notes(scope, notes)
    return store


def imported(folder: Path, notes: dict[str, str]) -> Store:
    write_notes(folder / "notes", notes)
    store = Store(folder / "imported", user="bench")
    store.import_(folder / "notes")
    return store


def present_rule(store: Store, prompt: str) -> list[str]:
    return [one.record.path for one in relevant(store._caller, prompt).chosen]


def earlier_rule(store: Store, prompt: str) -> list[str]:
    """Return the paths that the hook names in a project with the earlier wiring."""
    text = reminder(store._caller, prompt, None)
    return [word.removeprefix("path=") for word in text.split() if word.startswith("path=")]


def tally(store: Store, rule: Rule, prompts: list[dict[str, Any]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for prompt in prompts:
        # An import may put a note into another folder, so only the names are compared.
        delivered = {Path(path).name for path in rule(store, prompt["text"])}
        needed = {Path(note["path"]).name for note in prompt["relevant"]}
        if needed:
            counts.update(needing=1, right=int(bool(delivered & needed)))
        else:
            counts.update(others=1, spoke=int(bool(delivered)))
    return counts


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / max(whole, 1):.0%})"


def report(files: list[Path]) -> None:
    results: dict[tuple[str, str, str], Counter[str]] = {}
    for file in files:
        data = json.loads(file.read_text(encoding="utf-8"))
        with tempfile.TemporaryDirectory() as folder:
            os.environ["MEMCTL_CONFIG_DIR"] = folder
            for fill in (placed, imported):
                store = fill(Path(folder), data["notes"])
                for name, rule in (("present", present_rule), ("earlier", earlier_rule)):
                    counts = tally(store, rule, data["prompts"])
                    for label in (file.stem, "(all)"):
                        results.setdefault((label, fill.__name__, name), Counter()).update(counts)
    print(f"{'file':<16}{'notes':<10}{'rule':<9}{'right note':<14}speaks needlessly")
    for (label, way, name), counts in sorted(results.items()):
        right = share(counts["right"], counts["needing"])
        print(f"{label:<16}{way:<10}{name:<9}{right:<14}{share(counts['spoke'], counts['others'])}")
