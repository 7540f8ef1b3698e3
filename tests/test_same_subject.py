"""`remember` offers to replace a record only if the new fact is about the same thing."""

import pytest

from memctl.records.subjects import same_subject

CORRECTIONS = [
    ("Deploys go out on Tuesdays.", "Deploys go out on Fridays."),
    ("Deploys go out on Tuesdays.", "Deploys now go out on Fridays, because QA needs a day."),
    ("- observed: CI uses Node 18.", "CI uses Node 22."),
    ("Time zone is Europe/Berlin.", "My time zone is Asia/Tokyo."),
    ("The editor is vim.", "The editor is emacs."),
    ("Ana prefers tabs.", "Ana prefers spaces."),
    ("Use npm to install packages.", "Use pnpm to install packages, not npm."),
    ("We use npm for installs.", "We use pnpm for installs."),
    ("Staging runs Postgres 15 on port 5432.", "Staging runs Postgres 16 on port 5433."),
    ("The linter checks the docs.", "The linter no longer checks the docs."),
    ("Релизы выходят по вторникам.", "Релизы выходят по пятницам."),
]
NEIGHBOURS = [
    ("Ana prefers tabs.", "Ben prefers tabs."),
    ("We use tabs.", "We use pytest."),
    ("The staging database is on port 5433.", "The production database is on port 5432."),
    ("The API server listens on port 8080.", "The API server logs to stdout."),
    ("Tests for the API run with pytest.", "Tests for the UI run with vitest."),
    ("The timeout of uploads is 30 seconds.", "The timeout of downloads is 30 seconds."),
    ("save() skips NULL values in a row.", "load() skips NULL values in a row."),
    ("Use ruff to lint Python.", "Use ruff to format notebooks."),
    ("Server 1 is in Oslo.", "Server 2 is in Oslo."),
    ("It is.", "It is."),
]


@pytest.mark.parametrize(("old", "new"), CORRECTIONS)
def test_a_correction_has_the_same_subject(old, new):
    assert same_subject(new, old)


@pytest.mark.parametrize(("old", "new"), NEIGHBOURS)
def test_shared_words_do_not_make_the_same_subject(old, new):
    assert not same_subject(new, old)


def test_the_record_on_the_same_subject_comes_first(store):
    old = store.remember("Deploys go out on Tuesdays.")
    store.remember("Newsletters about deploys go out on Fridays.")
    first, second = store.remember("Deploys go out on Fridays.").similar
    assert first.path == old.path
    assert first.explain == {"same_subject": True}
    assert second.explain is None
