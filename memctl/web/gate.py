"""Let in only the browser that has opened the link, and only through this server's own pages.

The link's code works once. It is exchanged for a cookie and for a random first part of every
path. A browser sends a cookie to all ports of a host, so this one is tied to that path, which no
other program knows.
"""

import re
import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "memctl"
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(?::[0-9]{1,5})?")  # a tunnel has another port
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_REFUSAL = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>memctl</title><main><h1>This page is locked</h1>
<p>The link that <code>memctl ui</code> prints opens it, and works once.
For a new link, press Enter in that terminal, or start it again.</p></main></html>"""


class Keys:
    """The secrets of one run of the server."""

    def __init__(self) -> None:
        self.prefix = f"/{secrets.token_urlsafe(12)}"
        self.cookie = secrets.token_urlsafe(32)
        self.form_token = secrets.token_urlsafe(32)
        self._code: str | None = None
        self.last_use = time.monotonic()

    def new_code(self) -> str:
        """Return a code for a link. An earlier one that is unused stops working."""
        self._code = secrets.token_urlsafe(24)
        return self._code

    def use_code(self, given: str) -> bool:
        if self._code is None or not is_same(given, self._code):
            return False
        self._code = None
        return True

    def note_use(self) -> None:
        self.last_use = time.monotonic()


def is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Gate:
    """Stands before every route, the static files included."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._own_answer(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """Return the gate's answer, or None for a request that may pass."""
        if not _is_from_own_page(request):
            return HTMLResponse(_REFUSAL, 403)
        path = request.scope["path"]
        is_link = request.method == "GET" and path == "/"
        if is_link and self._keys.use_code(request.query_params.get("code", "")):
            return self._welcome()
        prefix = self._keys.prefix + "/"
        if is_same(path[: len(prefix)], prefix) and self._has_cookie(request):
            return None
        return HTMLResponse(_REFUSAL, 403)

    def _welcome(self) -> Response:
        home = self._keys.prefix + "/"
        response = RedirectResponse(home, 303)
        response.set_cookie(_COOKIE, self._keys.cookie, path=home, httponly=True, samesite="lax")
        return response

    def _has_cookie(self, request: Request) -> bool:
        """A page on another port can add a cookie of the same name, so each one is tried."""
        cookies = ";".join(request.headers.getlist("cookie")).split(";")
        return any(is_same(one.strip(), f"{_COOKIE}={self._keys.cookie}") for one in cookies)


def _is_from_own_page(request: Request) -> bool:
    """Refuse another host's name, and a request that another site or port has made."""
    host = request.headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return False
    site = request.headers.get("sec-fetch-site")
    if site not in (None, "same-origin", "none") and not _opens_a_page(request):
        return False
    origin = request.headers.get("origin")
    if origin == "null":  # a browser sends this with a form, since the pages give no referrer
        return site == "same-origin"
    return origin in (None, f"http://{host}")


def _opens_a_page(request: Request) -> bool:
    """The link may be clicked in a terminal that is a web page. To open a page changes nothing."""
    return request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
