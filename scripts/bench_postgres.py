"""What one user pays for sharing a database with many: the same calls, alone and in a crowd."""

from __future__ import annotations

import argparse
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from pg_server import Server
from timing import MEMCTL, Case, note, run

from memctl import Store
from memctl.storage.address import storage_at

# The other users get copies of the first one's rows.
CROWD = """
INSERT INTO memctl.scopes SELECT 'users/u' || n, 'users/u' || n, ARRAY['u' || n], ARRAY['u' || n]
    FROM generate_series(1, {others}) n;
INSERT INTO memctl.records (scope, path, folded, text) SELECT 'users/u' || n, path, folded, text
    FROM memctl.records, generate_series(1, {others}) n;
INSERT INTO memctl.revisions SELECT 'users/u' || n, place, number, version, fields, text
    FROM memctl.revisions, generate_series(1, {others}) n;
"""


def calls(url: str) -> dict[str, Callable[[], float]]:
    """Each returns its seconds."""
    store, member = Store(url), Store(url.replace("u0@", "fleet@"))

    def query() -> str:
        return " ".join(note(random.Random()).split()[1:6])

    def command(*words: str) -> float:
        return run(Case(words[0], lambda: [MEMCTL, *words, "--root", url])).seconds

    def library(call: Callable[[], object]) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    def token() -> str:
        return store.read("note-1").version or ""

    return {
        "read, process": partial(command, "read", "note-2"),
        "put, process": lambda: command(
            "put", "note-1", "--if-version", token(), "--body", query()
        ),
        "search, process": lambda: command("search", query()),
        "read, library": partial(library, partial(store.read, "note-2")),
        "put, library": lambda: library(partial(store.put, "note-1", query(), if_version=token())),
        "search, library": lambda: library(partial(store.search, query())),
        "search, as a member": lambda: library(partial(member.search, query())),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--records", type=int, default=1000, help="of each user")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache, closing(Server()) as server:
        os.environ.update(PGPASSWORD=server.password, MEMCTL_CACHE_DIR=cache, MEMCTL_USER="u0")
        server.add_roles("fleet", *(f"u{number}" for number in range(arguments.users)))
        server.sql("GRANT u0 TO fleet")
        server.sql("CREATE DATABASE alone")
        urls = [server.url("u0", database) for database in ("alone", "postgres")]
        for url in urls:
            storage_at(url.replace("u0@", "owner@")).create()
            store, generator = Store(url), random.Random(0)
            for number in range(arguments.records):
                store.put(f"note-{number}", note(generator), if_version="new")
        server.sql(CROWD.format(others=arguments.users - 1))
        server.sql("VACUUM ANALYZE")
        server.sql("CHECKPOINT")
        ((version, count),) = server.sql("SELECT version(), count(*) FROM memctl.records")
        print(f"{version.partition(' on ')[0]}; {count} records")
        both = list(map(calls, urls))
        print(f"{'case':<20}{'alone, ms':>11}{'crowd, ms':>11}{'ratio':>7}")
        for name in both[0]:
            samples = [[one[name]() for one in both] for _ in range(arguments.rounds + 1)][1:]
            alone, crowd = (1000 * statistics.median(side) for side in zip(*samples, strict=True))
            print(f"{name:<20}{alone:>11.1f}{crowd:>11.1f}{crowd / alone:>7.2f}")


if __name__ == "__main__":
    main()
