"""Run memctl on a pseudo-terminal."""

import os
import re
import subprocess
import sys

import pytest


def on_terminal(*arguments, typed="", env=None):
    """The exit status, and everything that reached the screen."""
    ours, theirs = pytest.importorskip("pty").openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "80"} | (env or {})
    command = [sys.executable, "-m", "memctl", *arguments]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        seen = b""
        try:
            while chunk := os.read(ours, 65536):
                seen += chunk
        except OSError:  # Linux ends a terminal's output this way
            pass
    os.close(ours)
    return process.returncode, seen.decode().replace("\r\n", "\n")


def uncoloured(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)
