"""What spares work in a large scope gives the same answers as doing all of it."""

import random
from pathlib import Path

import pytest

from memctl.core.scope import home
from memctl.index import evidence
from memctl.index.evidence import Sieve
from memctl.index.index import Index
from memctl.recall.prompt_scores import Scorer
from memctl.recall.relevance import relevant

RECORDS = 240


def words(seed, count):
    """A few words are in nearly every note, and most are rare."""
    generator = random.Random(seed)
    return [f"w{int(400 ** generator.random())}x" for _ in range(count)]


@pytest.fixture
def caller(store):
    folder = Path(store.root, "users/ana")
    folder.mkdir(parents=True)
    for number in range(RECORDS):
        header = "---\nstatus: archived\n---\n" * (number % 10 == 0)
        (folder / f"note-{number}.md").write_text(header + " ".join(words(number, 40)))
    return store._caller


def answers(caller, **options):
    return [relevant(caller, " ".join(words(seed, 3 + seed % 9)), **options) for seed in range(24)]


def test_the_sieve_loses_no_record_that_scores(caller, monkeypatch):
    sieved, for_a_hook = answers(caller), answers(caller, with_near=False)
    monkeypatch.setattr(Scorer, "sieve", lambda self, *_: Sieve(self.weights, 0, []))
    whole = answers(caller)
    assert any(one.chosen for one in whole)
    assert sieved == whole
    assert [one.chosen for one in for_a_hook] == [one.chosen for one in whole]


def test_a_common_word_does_not_fetch_each_record_that_has_it(caller, monkeypatch):
    fetched, real = [], evidence.mentions
    monkeypatch.setattr(evidence, "mentions", lambda *given: fetched.extend(real(*given)) or [])
    relevant(caller, "w1x w2x w390x", with_near=False)
    assert len(fetched) < RECORDS / 10


@pytest.mark.parametrize("most", [5, 100, RECORDS])
@pytest.mark.parametrize("terms", ["w1x w2x", "w1x w390x", "w1x w2x w12x w13x w14x w15x"])
def test_naming_the_common_terms_changes_no_order(caller, terms, most):
    with Index(home(caller)) as index:
        common = index.statistics(terms.split()).common
        plain = index.matching(terms.split(), lambda _: True, most)
        quick = index.matching(terms.split(), lambda _: True, most, common=common)
    assert "w1x" in common
    assert len({text.record.path for text in plain}) >= min(most, 200)
    assert quick == plain
