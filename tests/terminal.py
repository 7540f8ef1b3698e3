"""Run memctl on a pseudo-terminal."""

import os
import re
import subprocess
import sys

import pytest

from memctl.hooks import runs


def on_terminal(*arguments, typed="", env=None, piped=None, meanwhile=None):
    """The exit status, and everything that reached the screen.

    `piped` goes to stdin in the terminal's place. `meanwhile` is called once a question is asked,
    and only then is the answer typed.
    """
    ours, theirs = pytest.importorskip("pty").openpty()
    unwanted = (*runs.AGENT_SIGNS, "LINES", "PAGER", "LESS")
    inherited = {name: value for name, value in os.environ.items() if name not in unwanted}
    env = inherited | {"TERM": "xterm", "COLUMNS": "80"} | (env or {})
    command = [sys.executable, "-m", "memctl", *arguments]
    stdin = theirs if piped is None else subprocess.PIPE
    with subprocess.Popen(command, stdin=stdin, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        if piped is not None:
            process.stdin.write(piped.encode())
            process.stdin.close()
        seen = b""
        if meanwhile:
            while b"[y/N]" not in seen:
                seen += os.read(ours, 65536)
            meanwhile()
        os.write(ours, typed.encode())
        try:
            while chunk := os.read(ours, 65536):
                seen += chunk
        except OSError:  # Linux ends a terminal's output this way
            pass
    os.close(ours)
    return process.returncode, seen.decode().replace("\r\n", "\n")


def uncoloured(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)
