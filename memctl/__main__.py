"""The entry point. Hooks run on every tool call, so they bypass the command-line parser."""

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
    gc.freeze()  # spares the collections at exit
    sys.exit(status)


if __name__ == "__main__":
    main()
