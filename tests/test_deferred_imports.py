"""The command line puts off some of typer's imports, which still work when they are needed."""

import subprocess
import sys

PROGRAM = """
import sys
import memctl.cli
print(sorted({"difflib", "shutil", "subprocess"} & set(sys.modules)))

import pathlib, typer.core, urllib.parse
print(typer.core.get_close_matches("lst", ["list"]))
print(typer.get_terminal_size().columns > 0)
print(pathlib.Path("/a b").absolute().as_uri().endswith("/a%20b"))
print(urllib.parse.unquote("a%20b"))
"""


def test_they_are_loaded_at_their_first_use():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["[]", "['list']", "True", "True", "a b"]
