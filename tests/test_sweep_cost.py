"""The sweep ranks as a search does, and asks the index and the stemmer little."""

import random
import sqlite3

import pytest
from pairs import PAIRS

from memctl.core.scope import home
from memctl.curation import likeness
from memctl.index import terms
from memctl.index.index import Index

WORDS = ["deploy", "cache", "port", "queue", "review", "branch", "build", "token", "lint", "docs"]


@pytest.fixture
def filled(store, scope):
    """Few words and few lengths, so that many records have the same score."""
    generator = random.Random(1)
    scope.mkdir(parents=True, exist_ok=True)
    for number in range(60):
        lines = [" ".join(generator.choices(WORDS, k=generator.choice([3, 4]))) for _ in range(2)]
        (scope / f"note-{number}.md").write_text("\n".join(lines))
    return store


def paths_matching(index, wanted):
    found = index.matching(wanted, lambda record: True, 24, among_best=24)
    return [text.record.path for text in found]


def test_the_ranker_gives_the_order_of_a_search(filled):
    generator = random.Random(2)
    with Index(home(filled._caller)) as index:
        ranker = index.ranker()
        for _ in range(50):
            words = generator.sample([*WORDS, "absent"], generator.randint(0, 5))
            wanted = list(terms.stems(words).values())
            assert ranker.best_paths(wanted, 24) == paths_matching(index, wanted)


def test_the_ranker_follows_an_index_that_was_built_again(filled, scope):
    with Index(home(filled._caller)) as index:
        ranker = index.ranker()
        ranker.best_paths(["cach"], 24)
        (scope / "note-0.md").unlink()
        index.discard()
        wanted = ["cach", "port"]
        assert ranker.best_paths(wanted, 24) == paths_matching(index, wanted)


def test_a_sweep_searches_once_for_a_term_however_many_lines_have_it(filled, monkeypatch):
    filled.index()
    statements = []
    connect = sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    filled.sweep(dry_run=True)
    assert 0 < sum("postings MATCH" in one for one in statements) <= len(WORDS)


def test_passing_over_lines_changes_no_verdict():
    texts = [text for pair in PAIRS for text in pair[:2]]
    texts += ["Use uv rather than pip", "Use pip", "Install with pip, not uv, on every machine"]
    lines = [likeness.StatedLine(text, likeness.statement(text)) for text in texts]
    for one in lines:
        passed = [other.text for other in lines if likeness.first_related(one.statement, [other])]
        assert passed == [text for text in texts if likeness.compare(one.text, text)]


def test_a_sweep_reports_its_progress(store):
    for path in ("a", "b"):
        store.put(path, f"Text of {path}.", if_version="new")
    steps = []
    store.sweep(progress=lambda *step: steps.append(step))
    assert steps == [(0, 2), (1, 2)]
