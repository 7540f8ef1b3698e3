"""The real `memctl ui` in a process of its own, and the system's Chromium to look at it."""

import os
import signal
import subprocess
import sys

import chromium
import pytest


class Served:
    """A running server. `link` is its first line."""

    def __init__(self, *flags, env=None):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "memctl", "ui", *flags],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | (env or {}),
        )
        self.link = self.process.stdout.readline().strip()
        assert self.link.startswith("http://127.0.0.1:"), self.process.stderr.read()
        self.origin = self.link.partition("/?")[0]

    def end(self):
        """Press Ctrl-C, and return what the server has complained of."""
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=30)[1]


class Ui:
    """A signed-in tab. `page` is Playwright's."""

    def __init__(self, page, served):
        self.page, self.served = page, served
        self.faults = []
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_violation)
        page.on("request", self._note_outside_request)
        page.goto(served.link)
        self.home = page.url

    def _note_violation(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _note_outside_request(self, request):
        if not request.url.startswith("http://127.0.0.1:"):
            self.faults.append(request.url)

    def go(self, view=""):
        self.page.goto(self.home + view)
        return self

    def click(self, name, within=None):
        """Press the button or follow the link of that name, and wait for the next page."""
        within = within or self.page.locator("main")
        button = within.get_by_role("button", name=name, exact=True)
        with self.page.expect_navigation():
            button.or_(within.get_by_role("link", name=name, exact=True)).click()

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)

    def undo(self):
        self.click("Undo", self.page.locator("#notice"))

    @property
    def text(self):
        return self.page.locator("main").inner_text()

    @property
    def notice(self):
        return self.page.locator("#notice").inner_text()


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, beside which other modules could start none."""
    with chromium.launched() as running:
        yield running


@pytest.fixture
def served(store):
    server = Served("--no-open")
    yield server
    assert server.end() == ""


@pytest.fixture
def ui(browser, served):
    with browser.new_context() as context:
        tab = Ui(context.new_page(), served)
        yield tab
        assert tab.faults == []
