"""A throw-away PostgreSQL server on loopback, for the tests and the benchmark.

Run by itself, it exits 0 if the server's programs are installed.
"""

from __future__ import annotations

import glob
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

_PLACES = (
    os.environ.get("PGBIN", ""),
    f"{sys.prefix}/postgresql/bin",
    "/usr/lib/postgresql/*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)


def programs() -> Path | None:
    places = [place for pattern in _PLACES for place in sorted(glob.glob(pattern), reverse=True)]
    found = shutil.which("initdb", path=os.pathsep.join([*places, *os.get_exec_path()]))
    return Path(found).resolve().parent if found else None


class Server:
    """Every role has the same password. `settings` go into postgresql.conf."""

    def __init__(self, **settings: str) -> None:
        if not (found := programs()):
            raise RuntimeError("PostgreSQL is not installed; scripts/test.sh installs it")
        self.programs, self.password = found, secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix="memctl-pg-"))
        self._user = "nobody" if os.name != "nt" and os.geteuid() == 0 else None  # it refuses root
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (self.folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self.folder, self._user)
        start = "--username owner --pwfile password --auth scram-sha-256 --no-sync"
        self._call("initdb", *start.split(), "--encoding", "UTF8", "--no-locale", "data")
        settings |= {"port": str(self.port), "listen_addresses": "127.0.0.1"}
        with open(self.folder / "data/postgresql.conf", "a") as file:
            for name, value in (settings | {"unix_socket_directories": ""}).items():
                file.write(f"{name} = '{value}'\n")
        self.start()

    def url(self, role: str = "owner", database: str = "postgres") -> str:
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}"

    def sql(self, query: str, *values: object, role: str = "owner") -> list[Any]:
        import psycopg

        with psycopg.connect(self.url(role), password=self.password, autocommit=True) as database:
            cursor = database.execute(query.encode(), values or None)
            return cursor.fetchall() if cursor.description else []

    def add_roles(self, *names: str) -> None:
        self.sql(";".join(f"CREATE ROLE \"{n}\" LOGIN PASSWORD '{self.password}'" for n in names))

    def start(self) -> None:
        self._call("pg_ctl", "-D", "data", "-l", "log", "-w", "start")

    def crash(self) -> None:
        self._call("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def close(self) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def _call(self, program: str, *arguments: str) -> None:
        command = [str(self.programs / program), *arguments]
        subprocess.run(
            command, cwd=self.folder, user=self._user, stdout=subprocess.DEVNULL, check=True
        )


if __name__ == "__main__":
    sys.exit(programs() is None)
