"""The entry point. Hooks run on every tool call, so they bypass the command-line parser."""

import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":  # names and arguments are UTF-8 in any locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "memctl", *arguments])
    if arguments[:1] == ["hook"] and arguments[1:] and "--help" not in arguments:
        from memctl.hooks import run
    else:
        from memctl.cli.app import run
    sys.exit(run(arguments))


if __name__ == "__main__":
    main()
