"""Take pictures of the browser view on a made-up project. Without a view, make the README's."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chromium
import example_store

_README_PICTURE = Path(__file__).resolve().parent.parent / "docs/ui.png"


@contextmanager
def served() -> Iterator[str]:
    """Run `memctl ui` in the working folder, and give its link."""
    command = [sys.executable, "-m", "memctl", "ui", "--no-open"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", nargs="*", help="such as home, inbox or 'memories?q=node'")
    parser.add_argument("--into", type=Path, default=Path(), help="the folder for the pictures")
    parser.add_argument("--looks", nargs="+", default=["1280-light"], help="such as 380-dark")
    parser.add_argument("--empty", action="store_true", help="of a store with nothing in it")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    into = arguments.into.resolve()
    with tempfile.TemporaryDirectory() as folder, chromium.launched() as browser:
        example_store.make(Path(folder), empty=arguments.empty)
        with served() as link:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(link)
            home = page.url
            if not arguments.views:
                page.screenshot(path=_README_PICTURE)
            for view in arguments.views:
                for look in arguments.looks:
                    width, scheme = look.split("-")
                    page.set_viewport_size({"width": int(width), "height": 700})
                    page.emulate_media(color_scheme=scheme)
                    page.goto(home + view.removeprefix("home"))
                    path = into / f"{re.sub(r'[^a-z0-9]+', '-', view)}-{look}.png"
                    page.screenshot(path=path, full_page=True)
                    print(path)


if __name__ == "__main__":
    main()
