"""Real git hosts on loopback: OpenSSH's server, and `git http-backend` behind a password."""

import base64
import getpass
import os
import shutil
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from conftest import git

from memctl.exchange.sync import run
from memctl.exchange.sync.running import GitSettings
from memctl.model.errors import RemoteFailed

PASSWORD = "quiet-otter"
AUTHORIZATION = "Basic " + base64.b64encode(f"ana:{PASSWORD}".encode()).decode()
PASSPHRASE = "open sesame"


def sync_unattended(store, remote=None, seconds=30):
    settings = GitSettings(seconds=seconds, unattended=True)
    return run.sync(store._caller, remote, run.SyncOptions(git=settings))


def failure(function, *arguments, **keywords):
    with pytest.raises(RemoteFailed) as caught:
        function(*arguments, **keywords)
    return caught.value


def branches(remote):
    return git("for-each-ref", "--format=%(refname:short)", cwd=remote).split()


def script(path, text):
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)
    return str(path)


def make_key(path, passphrase=""):
    command = ["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path]
    subprocess.run(command, check=True)
    return Path(path)


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return True
        time.sleep(0.01)
    return False


@contextmanager
def ssh_agent(folder, key):
    """Yield the socket of an agent that has the key, which may be locked with PASSPHRASE."""
    socket = str(folder / "agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            assert wait_until(lambda: os.path.exists(socket))
            answer = script(folder / "answer", f"echo {PASSPHRASE}")
            asking = {
                "SSH_AUTH_SOCK": socket,
                "SSH_ASKPASS": answer,
                "SSH_ASKPASS_REQUIRE": "force",
            }
            subprocess.run(["ssh-add", "-q", key], env=os.environ | asking, check=True)
            yield socket
        finally:
            agent.kill()


@contextmanager
def serving(server):
    """Yield the port. At the end, each connection's thread is waited for."""
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield server.server_address[1]
    finally:
        server.shutdown()
        server.server_close()
        thread.join()


class Sshd(socketserver.ThreadingTCPServer):
    """Starts sshd for each connection, as inetd would, so that no daemon is left."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        assert self.program, "sshd is missing; scripts/test.sh installs it"
        if os.getuid() == 0:
            with suppress(OSError):
                os.mkdir("/run/sshd", 0o755)  # root's sshd needs this empty folder
        self.folder = folder
        self.port = self.server_address[1]
        self.key = make_key(folder / "key")
        self.locked_key = make_key(folder / "locked", PASSPHRASE)
        self.unknown_key = make_key(folder / "unknown")
        public = [Path(f"{key}.pub").read_text() for key in (self.key, self.locked_key)]
        (folder / "authorized").write_text("".join(public))
        host_key = Path(f"{make_key(folder / 'host')}.pub").read_text()
        (folder / "known").write_text(f"[127.0.0.1]:{self.port} {host_key}")
        (folder / "sshd_config").write_text(
            f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/authorized\nStrictModes no\n"
            "UsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"PermitUserRC no\nKexAlgorithms curve25519-sha256\nSetEnv HOME={folder}\n"
        )

    def finish_request(self, request, client_address):
        command = [self.program, "-i", "-f", self.folder / "sshd_config", "-E", self.folder / "log"]
        subprocess.run(command, stdin=request, stdout=request, timeout=60)

    def url(self, path):
        return f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{path}"

    def command(self, key, known="known"):
        """Return an ssh command that reads none of the files of whoever runs the tests."""
        return (
            f"ssh -F /dev/null -i {key} -o IdentitiesOnly=yes "
            f"-o UserKnownHostsFile={self.folder}/{known}"
        )


class HttpHost(HTTPServer):
    """Serves the repositories in a folder to ana."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _GitRequest)
        self.folder = folder
        self.base = f"http://127.0.0.1:{self.server_address[1]}/"
        self.url = f"{self.base}remote.git"
        self.authorization = AUTHORIZATION
        self.may_push = True
        self.on_request = lambda: None


class _GitRequest(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.on_request()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given = self.headers.get_all("Authorization")
        if given != [self.server.authorization]:  # a double one is refused too
            self._answer(401, b'WWW-Authenticate: Basic realm="git"\r\n\r\n')
        elif "receive-pack" in self.path and not self.server.may_push:
            self._answer(403, b"Content-Type: text/plain\r\n\r\nana may only look\n")
        else:
            output = self._backend(body)
            self._answer(404 if output.startswith(b"Status: 404") else 200, output)

    do_POST = do_GET

    def _backend(self, body):
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "ana",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        command = ["git", "http-backend"]
        return subprocess.run(command, input=body, env=variables, capture_output=True).stdout

    def _answer(self, status, rest):
        self.wfile.write(b"HTTP/1.0 %d -\r\n%s" % (status, rest))

    def log_message(self, *arguments):
        pass


class SilentHost(socketserver.ThreadingTCPServer):
    """Takes connections and never answers. A connection closes only when its client ends."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.was_called = threading.Event()
        self.was_left = threading.Event()

    def finish_request(self, request, client_address):
        self.was_called.set()
        request.settimeout(30)
        with suppress(ConnectionError):
            while request.recv(4096):
                pass
        self.was_left.set()
