"""The commands that read a whole store show a bar on a terminal, and nowhere else."""

import subprocess
import sys

import pytest
from terminal import on_terminal

BARS = [("index", "Indexing"), ("doctor", "Checking"), ("sweep", "Comparing")]


@pytest.mark.parametrize(("command", "title"), BARS)
def test_a_terminal_gets_a_bar(store, command, title):
    store.put("a", "Deploys go out on Tuesdays.", if_version="new")
    _, screen = on_terminal(command)
    assert title in screen


@pytest.mark.parametrize(("command", "title"), BARS)
def test_a_pipe_gets_none(store, command, title):
    store.put("a", "Deploys go out on Tuesdays.", if_version="new")
    done = subprocess.run(
        [sys.executable, "-m", "memctl", command], capture_output=True, text=True, check=True
    )
    assert title not in done.stdout
    assert done.stderr == ""
