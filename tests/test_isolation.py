"""The tests give the same results wherever the temporary folder lies."""

import os
import subprocess
import sys

import pytest
from conftest import REPOSITORY, git, snapshot

# One of these fails below a git repository, and the other below a store.
SENSITIVE = (
    "tests/test_citations.py::test_citations_stay_inside_the_project",
    "tests/test_session_start_hook.py::test_session_start_never_stops_the_agent[no store]",
)


@pytest.mark.parametrize("flags", [[], ["--basetemp", "temporary/base"]], ids=["TMPDIR", "flag"])
def test_tests_pass_below_a_repository_with_a_store_and_leave_it_alone(store, project, flags):
    git("init")
    store.put("a", "Not for the tests.", if_version="new")
    (project / "temporary").mkdir()
    before = snapshot(store.root)
    tests = [str(REPOSITORY / name) for name in SENSITIVE]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *flags, *tests],
        env=os.environ | {"TMPDIR": str(project / "temporary")},
        capture_output=True,
        text=True,
    )
    assert "2 passed" in done.stdout, done.stdout + done.stderr
    assert snapshot(store.root) == before
