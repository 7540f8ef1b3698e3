"""The entry point. Hooks run on every tool call, so they bypass the command-line parser."""

import atexit
import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":  # names and arguments are UTF-8 in any locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "memctl", *arguments])
    if arguments[:1] != ["mcp"]:
        # Start-up is most of a short call, and imports make many objects but no garbage.
        # A server runs for days, so it collects as usual.
        gc.set_threshold(500_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads would only idle
    if arguments[:1] == ["hook"] and arguments[1:] and "--help" not in arguments:
        from memctl.hooks import run
    else:
        from memctl.cli.app import run
    _exit_quickly(run(arguments))


def _exit_quickly(status: int) -> None:
    """End the process without freeing each module, which takes as long as a read does."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            status = status or 1
    atexit._run_exitfuncs()
    os._exit(status)  # every file is closed by now


if __name__ == "__main__":
    main()
