"""The command that starts the browser view."""

import gc
import sys
from typing import Annotated

from typer import Option

from memctl.cli.opening import Reader


def ui_command(
    *,
    no_open: Annotated[bool, Option("--no-open", help="Only print the link.")] = False,
    port: Annotated[
        int, Option("--port", metavar="N", min=0, max=65535, help="By default, any free one.")
    ] = 0,
    opened: Reader,
) -> None:
    """See and correct your memory in the browser.

    It serves on 127.0.0.1 and prints a link, which works once. It ends on Ctrl-C, or after an
    hour without use.

    Example: memctl ui
    """
    from memctl.web.serve import serve

    store, screen = opened
    gc.set_threshold(50_000)  # a short command hardly collects garbage, but a server has to

    def show_link(link: str) -> None:
        screen.show({"url": link}, link)
        sys.stdout.flush()
        if screen.interactive:
            print("The link works once. Enter gives a new one, and Ctrl-C ends.", file=sys.stderr)

    serve(store, port, open_browser=not no_open, show_link=show_link)
