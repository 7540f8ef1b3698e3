"""The program `memctl ui`, and the gate before its pages."""

import http.client
import re
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest
from browsing import Served
from conftest import memctl, snapshot

from memctl.model.hints import Command, Message
from memctl.web import app, text, wording

ROUTES = [(method, path) for module in app.VIEWS for method, path, _ in module.ROUTES]
FACT = "The zanzibar rule."


class Client:
    """Speaks plain HTTP, so that any header can be set."""

    def __init__(self, served):
        self.served = served
        self.host = urlsplit(served.link).netloc
        welcome = self.send("GET", served.link.removeprefix(served.origin))
        self.home = welcome.getheader("Location")
        self.cookie = welcome.getheader("Set-Cookie").partition(";")[0]

    def send(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=30)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, named)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def signed(self, method, view, body=None, **headers):
        return self.send(method, self.home + view, body, Cookie=self.cookie, **headers)

    @property
    def token(self):
        return re.search(r'name="token" value="([^"]+)"', self.signed("GET", "labels").text)[1]


@pytest.fixture
def client(store, served):
    store.put("rule", FACT, if_version="new")
    return Client(served)


def test_the_link_works_once(client):
    again = client.send("GET", client.served.link.removeprefix(client.served.origin))
    assert (again.status, again.getheader("Set-Cookie")) == (403, None)


def test_no_route_answers_without_both_the_path_and_the_cookie(client):
    for method, path in [*ROUTES, ("GET", "static/style.css")]:
        assert client.send(method, client.home + path).status == 403, path
        assert client.send(method, f"/{path}", Cookie=client.cookie).status == 403, path
        assert client.send(method, client.home + path, Cookie="memctl=guess").status == 403, path


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "iframe"},
    ],
)
def test_another_host_or_origin_is_refused(client, store, headers):
    assert client.signed("GET", "", **headers).status == 403
    form = f"token={client.token}&notice=x"
    assert client.signed("POST", "undo", form, **headers).status == 403
    assert client.signed("POST", "undo", form).status == 303


def test_no_form_is_taken_without_its_token(client):
    for method, path in ROUTES:
        if method == "POST":
            assert client.signed("POST", path, "token=guess").status == 403, path


def test_every_answer_has_the_strict_headers(client):
    answers = [client.send("OPTIONS", "/"), client.signed("GET", ""), client.signed("GET", "no")]
    for answer in answers:
        assert "default-src 'none'" in answer.getheader("Content-Security-Policy")
        assert "frame-ancestors 'none'" in answer.getheader("Content-Security-Policy")
        assert answer.getheader("Referrer-Policy") == "no-referrer"
        assert answer.getheader("Access-Control-Allow-Origin") is None


def test_no_get_changes_the_store(client, project):
    (project / "memory/users/ana/rule.md").write_text("Edited by hand.")
    before = snapshot(project / "memory/users")
    for _, path in ROUTES:
        answer = client.signed("GET", f"{path}?place=own&path=rule.md&q=hand&prompt=edited+hand")
        assert answer.status < 500, path
    assert snapshot(project / "memory/users") == before


def test_no_route_fails_on_an_empty_form(client):
    token = client.token
    for method, path in ROUTES:
        assert client.signed(method, path, f"token={token}").status < 500, path


def test_a_server_on_another_port_gets_no_cookie_and_no_page(store, ui):
    store.put("rule", FACT, if_version="new")
    heard = []

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        with ui.page.expect_navigation():
            ui.page.evaluate("url => location = url", f"http://127.0.0.1:{other.server_port}/")
        fetch = "url => fetch(url, {credentials: 'include'}).then(r => r.text(), () => 'refused')"
        assert ui.page.evaluate(fetch, ui.home) == "refused"
        other.shutdown()
    assert heard
    assert "cookie" not in "".join(heard).lower()
    assert ui.served.origin not in "".join(heard)


def test_it_opens_the_browser_with_the_link(store, tmp_path):
    opener = tmp_path / "opener"
    opener.write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/part; mv {tmp_path}/part {tmp_path}/got\n'
    )
    opener.chmod(0o755)
    served = Served(env={"BROWSER": str(opener)})
    for _ in range(600):
        if (tmp_path / "got").exists():
            break
        time.sleep(0.05)
    served.end()
    assert (tmp_path / "got").read_text().strip() == served.link
    assert served.process.returncode == 0


def test_it_ends_when_it_is_idle(store):
    served = Served("--no-open", env={"MEMCTL_UI_IDLE_MINUTES": "0.005"})
    assert "not used for a long time" in served.process.communicate(timeout=60)[1]
    assert served.process.returncode == 0


def test_a_port_that_is_taken_is_a_clear_error(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = memctl("ui", "--no-open", "--port", str(taken.getsockname()[1]))
    assert "leave out --port" in done.refused("invalid_argument")


def test_the_guard_leaves_it_to_a_person(store):
    call = {"tool_name": "execute_command", "tool_input": {"command": "memctl ui --no-open"}}
    assert "for a person" in memctl("hook", "guard", stdin=call).err


def test_no_other_command_loads_the_server(store):
    command = [sys.executable, "-X", "importtime", "-m", "memctl", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.search("starlette|uvicorn|jinja2|memctl.web", imports)


@pytest.mark.parametrize(
    "stored",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "![x](https://example.com/pixel.png)",
        "[x](javascript:alert(1)) [y](JaVaScRiPt&#58;alert(1)) [z](data:text/html,x)",
        "[x](//example.com) [y](../undo) [z](vscode://open) <file:///etc/passwd>",
        '```"><script>\nx\n```\n| a |\n|:-:|\n| b |',
    ],
)
def test_stored_markdown_brings_no_markup_of_its_own(stored):
    tags = re.findall("<[^>]*>", text.markdown(stored))
    assert [tag for tag in tags if re.search("<(script|img)| (href|src|style)=", tag)] == []


@pytest.mark.parametrize(
    "stored",
    ['[a](http://b "use prod")', "```sh use prod\nx\n```", "| a |\n|---|\n| b | use prod |"],
)
def test_markdown_hides_no_words_that_an_agent_reads(stored):
    assert "use prod" in re.sub("<[^>]*>", "", text.markdown(stored))


def test_ordinary_markdown_is_formatted():
    stored = "# Día\n\n1. **A**b &amp; [é](https://example.com/é?a=1&b=2)\n\n```python\nx\n```"
    assert text.markdown(stored).startswith("<h2>")


def test_an_entity_becomes_no_control_character():
    assert "\u202e" not in text.markdown("a &#x202E; b")


def test_undo_walks_back_through_the_changes(store, ui):
    store.put("a", "A fact.", if_version="new")
    ui.go("record?place=own&path=a.md")
    ui.click("Pin")
    ui.click("Archive")
    ui.undo()
    assert (store.read("a").status, store.read("a").pinned) == ("active", True)
    ui.click("Undo the change before")
    assert not store.read("a").pinned


def test_a_link_to_the_web_is_kept():
    assert 'href="https://example.com/a"' in text.markdown("[a](https://example.com/a)")


def test_hidden_characters_are_spelled_out():
    shown = re.sub("<[^>]*>", "", text.spelled_out("a\u200b\u202e\U000e0041\ufe0f<é"))
    assert shown == "aU+200BU+202EU+E0041U+FE0F&lt;é"


def test_a_message_loses_its_command_line():
    warning = Message("merged with later changes; ", Command("read", "a.md"), " shows the result")
    assert wording.sentence(warning) == "Merged with later changes."
