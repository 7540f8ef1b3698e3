"""Run the server on loopback, until Ctrl-C or until nobody has used it for long."""

import os
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from memctl.api import Store
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Flag, Message
from memctl.web.app import build_app
from memctl.web.gate import Keys

_HOST = "127.0.0.1"
_IDLE_MINUTES = 60
_IDLE_VARIABLE = "MEMCTL_UI_IDLE_MINUTES"


def serve(store: Store, port: int, *, open_browser: bool, show_link: Callable[[str], None]) -> None:
    """Serve until the end. With port 0 the system chooses one."""
    idle_seconds = _idle_minutes() * 60
    keys = Keys()
    config = uvicorn.Config(
        build_app(store, keys),
        log_config=None,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    with _listening(port) as listener:

        def new_link() -> str:
            link = f"http://{_HOST}:{listener.getsockname()[1]}/?code={keys.new_code()}"
            show_link(link)
            return link

        link = new_link()
        _in_background(lambda: _end_when_idle(server, keys, idle_seconds))
        _in_background(lambda: _warm_up(store))
        if _is_in_foreground_of_terminal():
            _in_background(lambda: _on_each_enter(new_link))
        if open_browser:
            _in_background(lambda: webbrowser.open(link))
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _idle_minutes() -> float:
    given = os.environ.get(_IDLE_VARIABLE) or _IDLE_MINUTES
    with suppress(ValueError):
        if float(given) > 0:
            return float(given)
    hint = Message("correct or unset it, then run ", Command("ui"))
    raise InvalidArgument(f"{_IDLE_VARIABLE} must be a number above zero", hint)


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        cause = os.strerror(getattr(error, "errno", None) or 22)
        hint = Message("leave out ", Flag("port"), ", and a free one is chosen")
        raise InvalidArgument(f"port {port} cannot be used: {cause}", hint) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _in_background(work: Callable[[], object]) -> None:
    threading.Thread(target=work, daemon=True).start()


def _warm_up(store: Store) -> None:
    with closing(store.for_owner) as owner:
        owner.warm_up()


def _end_when_idle(server: uvicorn.Server, keys: Keys, seconds: float) -> None:
    while (left := keys.last_use + seconds - time.monotonic()) > 0:
        time.sleep(min(left, 60))
    print("memctl ui has ended, as it was not used for a long time.", file=sys.stderr)
    server.should_exit = True


def _is_in_foreground_of_terminal() -> bool:
    """A shell stops a background job that reads from its terminal."""
    if not os.isatty(0):
        return False
    if sys.platform == "win32":
        return True
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def _on_each_enter(new_link: Callable[[], object]) -> None:
    with suppress(OSError):
        while os.read(0, 1024):
            new_link()
