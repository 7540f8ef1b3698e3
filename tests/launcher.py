"""Start `python -m memctl` without paying for its imports each time.

Imports are most of a command's work. The launcher does them once, and forks for each command. The
child is a real process with its own pipes, folder and environment. Start-up itself is tested by
test_imports.py, test_docs.py, test_installation.py and the hooks' tests, which do without this.
"""

import gc
import importlib
import os
import pickle
import runpy
import select
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

LIBRARIES = ("psycopg", "yaml", "locket", "tomlkit")
# These would bring in large libraries that few commands need, and make each fork slower.
LEFT_OUT = ("memctl.__main__", "memctl.anthropic", "memctl.mcp", "memctl.recall.semantic")
PACKAGE = Path(__file__).parent.parent / "memctl"
TIMEOUT = 120


def interpreter_settings(environment):
    """The variables that Python reads when it starts, which a forked child cannot change."""
    names = [name for name in environment if name.startswith(("PYTHON", "LC_", "LANG"))]
    return {name: environment[name] for name in names}


class Launcher:
    """The tests' end of the launcher. Several threads may run commands at once."""

    def __init__(self):
        self.settings = interpreter_settings(os.environ)
        self.folder = tempfile.TemporaryDirectory(prefix="memctl-launcher-")
        # A socket's path has to be short, however long that of the temporary folder is.
        self.handle = os.open(self.folder.name, os.O_RDONLY)
        self.address = f"/proc/{os.getpid()}/fd/{self.handle}/socket"
        # A child inherits Python's view of these three, so they are pipes as its own will be.
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__, self.address],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert self.process.stdout.readline(), self.process.stderr.read().decode()

    def run(self, arguments, stdin, environment, folder):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.address)
            connection.sendall(pickle.dumps((arguments, stdin, environment, folder)))
            with connection.makefile("rb") as reply:
                status, out, err = pickle.load(reply)
        if status is None:
            raise subprocess.TimeoutExpired(arguments, TIMEOUT, out, err)
        return subprocess.CompletedProcess(arguments, status, out, err)

    def close(self):
        self.process.communicate()
        os.close(self.handle)
        self.folder.cleanup()


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        request = pickle.load(self.rfile)
        self.wfile.write(pickle.dumps(launch(*request)))


def preload():
    names = list(LIBRARIES)
    for file in sorted(PACKAGE.rglob("*.py")):
        parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        if "assets" not in parts and not name.startswith(LEFT_OUT):
            names.append(name)
    for name in names:
        with suppress(ImportError):  # the command that needs it will report that
            importlib.import_module(name)
    gc.freeze()


def serve(address):
    """Answer requests until the tests close the launcher's standard input, or end."""

    class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):  # Windows has neither
        request_queue_size = 64

    preload()
    with Server(address, Handler) as server:
        os.write(1, b"ready\n")
        while server in select.select([server, 0], [], [])[0]:
            server.handle_request()
            server.collect_children()


def launch(arguments, stdin, environment, folder):
    """Run one command. Return its status, which is None after a timeout, and its two outputs."""
    its_input, our_input = os.pipe()
    our_output, its_output = os.pipe()
    our_errors, its_errors = os.pipe()
    its_ends = (its_input, its_output, its_errors)
    child = os.fork()
    if child == 0:
        for number, end in enumerate(its_ends):
            os.dup2(end, number)
        for end in (*its_ends, our_input, our_output, our_errors):
            os.close(end)
        become_memctl(arguments, environment, folder)
    for end in its_ends:
        os.close(end)
    with ThreadPoolExecutor(4) as pool:
        pool.submit(write_all, our_input, stdin)
        out = pool.submit(read_all, our_output)
        err = pool.submit(read_all, our_errors)
        ending = pool.submit(os.waitpid, child, 0)
        try:
            status = os.waitstatus_to_exitcode(ending.result(TIMEOUT)[1])
        except TimeoutError:
            os.kill(child, signal.SIGKILL)
            status = None
    return status, out.result(), err.result()


def become_memctl(arguments, environment, folder):
    """Run the command in this process. This never returns."""
    status = 1
    try:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        time.tzset()
        sys.argv[1:] = arguments
        runpy.run_module("memctl", run_name="__main__", alter_sys=True)
    except SystemExit as stop:  # only shell completion ends so; otherwise memctl calls os._exit
        sys.stdout.flush()
        status = stop.code
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def write_all(end, data):
    with suppress(BrokenPipeError), open(end, "wb") as pipe:
        pipe.write(data)


def read_all(end):
    with open(end, "rb") as pipe:
        return pipe.read()


if __name__ == "__main__":
    serve(sys.argv[1])
