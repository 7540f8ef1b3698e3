"""The entry point. Hooks run on every tool call, so they bypass the command-line parser."""

import atexit
import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":  # names and arguments are UTF-8 in any locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "memctl", *arguments])
    # Start-up is most of a call. Imports make many objects and no garbage; numpy's threads idle.
    gc.set_threshold(500_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments[:1] == ["hook"] and arguments[1:] and "--help" not in arguments:
        from memctl.hooks import run
    else:
        from memctl.cli.app import run
    status = run(arguments)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            status = status or 1
    atexit._run_exitfuncs()
    os._exit(status)  # every file is closed by now, and freeing each module takes as long as a read


if __name__ == "__main__":
    main()
