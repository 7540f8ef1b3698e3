"""Measure recall on a file of labelled data, which is not included.

A file of notes and prompts measures the prompt hook: see prompt_recall.py. A LoCoMo file measures
the public Store.search. A file of decisions measures how conversations come back: see
decision_recall.py. Files of prompts that follow it say how often those bring one back needlessly.
Recall is the share of a question's evidence that was found, averaged over the questions.
"""

from __future__ import annotations

import argparse
import os
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import decision_recall
import locomo
import prompt_recall

from memctl import Record, Store

Recall = tuple[int, float, float, float]  # category; fact R@5, record R@5, line R@10


def filled(root: Path, texts: list[locomo.Text], hybrid: bool, model: str | None) -> Store:
    store = Store(root, user="bench")
    for text in texts:
        os.environ["MEMCTL_NOW"] = text.time.isoformat()
        store.put(text.path, text.body, if_version="new")
    store.index(semantic=hybrid, model=model)  # the clock stays at the last session
    return store


def measure(
    conversation: locomo.Conversation, modes: list[str], model: str | None
) -> dict[str, list[Recall]]:
    turns = {text.path: text.turns for text in conversation.notes + conversation.facts}
    sessions = {
        turn: note.path for note in conversation.notes for line in note.turns for turn in line
    }
    results: dict[str, list[Recall]] = {mode: [] for mode in modes}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MEMCTL_CONFIG_DIR"] = folder
        facts = filled(Path(folder, "facts"), conversation.facts, "hybrid" in modes, model)
        notes = filled(Path(folder, "notes"), conversation.notes, "hybrid" in modes, model)
        for mode in modes:
            for text, category, evidence in conversation.questions:
                stated = [turns[hit.path][0] for hit in facts.search(text, limit=5, mode=mode)]
                hits = notes.search(text, limit=10, mode=mode)
                fact_recall = share(evidence, stated)
                record_recall = share_of_sessions(evidence, hits[:5], sessions)
                line_recall = share(evidence, best_lines(hits, turns))
                results[mode].append((category, fact_recall, record_recall, line_recall))
    return results


def share_of_sessions(evidence: set[str], hits: list[Record], sessions: dict[str, str]) -> float:
    """The share of the sessions with evidence in them that are among the hits."""
    return share({sessions[turn] for turn in evidence}, [{hit.path} for hit in hits])


def best_lines(hits: list[Record], turns: dict[str, list[set[str]]]) -> list[set[str]]:
    """The turns that the ten best lines of all hits stand for."""
    scored = []
    for hit in hits:
        for match in hit.matches or ():
            scored.append((match.score, turns[hit.path][match.line - 1]))
    scored.sort(key=lambda pair: -pair[0])
    return [line for _, line in scored[:10]]


def share(wanted: set[str], found: list[set[str]]) -> float:
    return len(wanted & set().union(*found)) / len(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", type=Path, nargs="+", help="such as locomo10.json, or files of notes and prompts"
    )
    parser.add_argument(
        "--modes", nargs="+", choices=["keyword", "hybrid"], default=["keyword", "hybrid"]
    )
    parser.add_argument("--model", help="default: memctl's")
    parser.add_argument(
        "--cost", action="store_true", help="with a file of decisions: time the hooks instead"
    )
    arguments = parser.parse_args()
    if decision_recall.has_decisions(arguments.files[0]):
        decision_recall.report(arguments.files[0], arguments.files[1:], cost=arguments.cost)
        return
    if all(map(prompt_recall.has_prompts, arguments.files)):
        prompt_recall.report(arguments.files)
        return
    conversations = [one for file in arguments.files for one in locomo.load(file)]
    with ProcessPoolExecutor() as pool:
        work = partial(measure, modes=arguments.modes, model=arguments.model)
        results = list(pool.map(work, conversations))
    print("mode     categories  questions  fact R@5  record R@5  line R@10")
    for mode in arguments.modes:
        for last in (4, 5):  # the questions of category 5 have no true answer
            rows = [row[1:] for result in results for row in result[mode] if row[0] <= last]
            fact, record, line = (
                100 * statistics.mean(column) for column in zip(*rows, strict=True)
            )
            print(
                f"{mode:<9}{f'1-{last}':<12}{len(rows):>9}{fact:>10.1f}{record:>12.1f}{line:>11.1f}"
            )


if __name__ == "__main__":
    main()
