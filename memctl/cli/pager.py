"""Keep a command's output, and show it through a pager if it is longer than the screen."""

import io
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

_AS_GIT_SETS_THEM = {"LESS": "FRX", "LV": "-c"}
_COULD_NOT_RUN = (1, 126, 127)  # the pager failed, or the shell could not start it


class KeptOutput(io.StringIO):
    """Stands in for the terminal, so that what is printed to it keeps its colours."""

    encoding = "utf-8"

    def __init__(self) -> None:
        super().__init__()
        self._terminal = sys.stdout
        sys.stdout = self

    def isatty(self) -> bool:
        return True

    def release(self) -> None:
        """Give the terminal back, and show what was printed in the meantime."""
        sys.stdout = self._terminal
        text = self.getvalue()
        if _is_longer_than_screen(text) and _show_in_pager(text):
            return
        sys.stdout.write(text)
        sys.stdout.flush()


def _is_longer_than_screen(text: str) -> bool:
    """A terminal that tells no size, or cannot move its cursor, is no place for a pager."""
    from rich.cells import cell_len

    width, height = shutil.get_terminal_size(fallback=(80, 0))
    if not height or os.environ.get("TERM") == "dumb":
        return False
    rows = 1  # for the shell's next prompt
    for line in text.splitlines()[:height]:
        cells = cell_len(re.sub(r"\x1b\[[0-9;]*m", "", line))
        rows += 1 + max(cells - 1, 0) // width
    return rows > height


def _show_in_pager(text: str) -> bool:
    """Wait until the person leaves the pager. Return False if there is none that runs."""
    command = os.environ.get("MEMCTL_PAGER", os.environ.get("PAGER", "less"))
    if not _is_installed(command):
        return False
    if os.name != "nt":
        command = f"trap : INT; {command}"  # the shell has to outlast a Ctrl-C as well
    # Ctrl-C is the pager's to answer. If memctl ended first, the two would share the keyboard.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        data = text.encode(errors="backslashreplace")
        pager = subprocess.run(command, shell=True, input=data, env=_AS_GIT_SETS_THEM | os.environ)
    except OSError:
        return False
    finally:
        signal.signal(signal.SIGINT, before)
    return pager.returncode not in _COULD_NOT_RUN


def _is_installed(command: str) -> bool:
    """The variable is a shell command by convention. An empty one turns the pager off."""
    with suppress(ValueError):
        for word in shlex.split(re.sub("[;|&]", " ", command), posix=os.name != "nt"):
            if not re.match(r"\w+=", word):
                program = os.path.expanduser(os.path.expandvars(word.strip('"')))
                return shutil.which(program) is not None
    return False
