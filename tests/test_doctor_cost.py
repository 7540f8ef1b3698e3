"""`doctor` reads and judges each record once, and tries the hooks on a few."""

import pytest

from memctl import guards, locate
from memctl.core.scope import home
from memctl.index.index import Index


@pytest.fixture
def judged(monkeypatch):
    """The path of each record that the guards look at."""
    paths = []
    judge_record = guards.judge_record

    def noting(path, *rest):
        paths.append(path)
        return judge_record(path, *rest)

    monkeypatch.setattr(guards, "judge_record", noting)
    return paths


def test_each_record_is_judged_once_even_if_the_index_knows_it(store, judged):
    store.put("a", "See [[b]].", if_version="new")
    store.put("b", "See [[gone]].", if_version="new")
    store.index()
    judged.clear()
    messages = [str(check.message) for check in store.for_adapters.checks()]
    assert judged == ["a.md", "b.md"]
    assert "b.md has a dangling link to gone.md; create or unlink it" in messages


def test_an_expired_record_is_not_counted_and_its_links_are_not_followed(store, monkeypatch):
    store.put("a", "See [[gone]].", if_version="new", ttl="1d")
    monkeypatch.setenv("MEMCTL_NOW", "2100-01-01T00:00:00Z")
    messages = [str(check.message) for check in store.for_adapters.checks()]
    assert "0 active records" in messages
    assert not any("dangling" in message for message in messages)


def test_progress_rises_to_its_end(store):
    for path in ("a", "b", "c"):
        store.put(path, f"Text of {path}.", if_version="new")
    steps = []
    list(store.for_adapters.checks(lambda *step: steps.append(step)))
    assert steps == sorted(steps)
    assert steps[-1] == (6, 6)


def test_a_hook_on_trial_reads_only_some_records(store, scope, judged, monkeypatch):
    scope.mkdir(parents=True, exist_ok=True)
    for number in range(120):
        (scope / f"note-{number}.md").write_text(f"Note {number}.")
    monkeypatch.setenv(locate.TRIAL_RUN, "1")
    Index(home(store._caller)).entries()
    assert len(judged) == 100
