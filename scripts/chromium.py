"""Start the system's Chromium, headless. As a program, exit 1 if there is none."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files/Google/Chrome/Application/chrome.exe",
)
_NO_NETWORK = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def find() -> str | None:
    names = [os.environ.get("CHROMIUM", ""), *_NAMES]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launched() -> Iterator[Browser]:
    from playwright.sync_api import sync_playwright

    program = find()
    if program is None:
        raise FileNotFoundError("no Chromium is on PATH; install it, or name it in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_NO_NETWORK)


if __name__ == "__main__":
    sys.exit(find() is None)
