"""The command line: each command parses its arguments, calls the Store and renders the result."""

import sys

from memctl.cli.deferred import import_without, later

_OF_PLATFORM = {}
if sys.platform == "linux":
    _OF_PLATFORM["system"] = lambda: "Linux"  # `uuid` asks this while it is imported

# Typer needs these only for help, for errors, to open a browser, and to install completion.
# `pathlib` needs the last one only for a URL.
import_without(
    "typer",
    deferred={
        "platform": _OF_PLATFORM,
        "subprocess": {},
        "shellingham": {},
        "shutil": {"get_terminal_size": later("shutil", "get_terminal_size")},
        "difflib": {"get_close_matches": later("difflib", "get_close_matches")},
        "urllib.parse": {"quote_from_bytes": later("urllib.parse", "quote_from_bytes")},
    },
)
