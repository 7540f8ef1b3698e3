"""What only a database has: roles, restarts, lost connections, and the way in and out."""

import itertools
import json
import multiprocessing
import os
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from conftest import holders, memctl
from fakes import INJECTION

from memctl import CrossScope, InvalidPath, StorageError, Store, VersionMismatch
from memctl.index import entries

TABLES = ("scopes", "records", "revisions", "notes", "receipts")


def test_init_creates_the_schema_once_and_refuses_a_newer_one(database):
    database.sql("DROP SCHEMA memctl CASCADE")
    memctl("list", "--root", database.url("ana")).refused("no_store")
    memctl("init", "--root", database.url("ana")).refused("cross_scope")
    made = [memctl("init", "--root", database.url()).out.split()[0] for _ in range(2)]
    assert made == ["created", "unchanged"]
    assert os.listdir() == []
    database.sql("UPDATE memctl.store SET migrations = 99")
    for command in ("init", "list"):
        assert "upgrade" in memctl(command, "--root", database.url()).refused("invalid_config")


def test_a_role_cannot_reach_another_users_rows_even_with_psql(database, monkeypatch):
    monkeypatch.delenv("MEMCTL_USER")
    ana, ben = Store(database.url("ana")), Store(database.url("ben"))
    ana.put("a", "Her plan.", if_version="new")
    ana.checkpoint("c")
    ben.append("b", "His.")
    ana.space_create("team")
    Store(ana.root, space="team").append("t", "Their plan.")

    def psql(query):
        command = [database.programs / "psql", "-XAtc", query, database.url("ben")]
        return subprocess.run(command, capture_output=True, text=True)

    shadow = (
        "CREATE TEMP TABLE pg_roles AS SELECT oid, 'ana'::name rolname FROM pg_catalog.pg_roles"
    )
    seen = psql(";".join([shadow, *(f"SELECT t::text FROM memctl.{name} t" for name in TABLES)]))
    assert "users/ben" in seen.stdout
    assert "users/ana" not in seen.stdout
    assert "plan" not in seen.stdout
    for query in (
        "INSERT INTO memctl.records VALUES ('users/ana', 'x.md', 'x.md', now(), DEFAULT, 'x')",
        "INSERT INTO memctl.scopes VALUES ('users/kim', 'users/kim', '{ben}', '{ben}')",
        "UPDATE memctl.scopes SET name = 'users/kim'",
        "UPDATE memctl.revisions SET text = ''",
        "UPDATE memctl.store SET config = ''",
        "TRUNCATE memctl.records",
    ):
        assert psql(query).returncode, query
    ana.space_grant("team", "ben")
    assert "Their plan" in psql("SELECT text FROM memctl.records").stdout
    psql("UPDATE memctl.scopes SET writers = NULL WHERE name = 'shared/team'")
    assert psql("DELETE FROM memctl.records").stdout == "DELETE 1\n"
    assert len(ana.list()) == 1
    ana.space_grant("team", "ben", access="write")
    ben.space_revoke("team", "ben")
    for who in ({"user": "ana"}, {"space": "team"}):
        with pytest.raises(CrossScope):
            Store(ben.root, **who).list()


def test_a_change_made_with_sql_counts_as_a_hand_edit(database):
    store = Store(database.url("ana"))
    first = store.put("a", "one", if_version="new")
    store.list()
    database.sql("UPDATE memctl.records SET text = %s", INJECTION, role="ana")
    assert store.list() == []
    assert store.read("a").status == "withheld"
    with pytest.raises(VersionMismatch):
        store.put("a", "two", if_version=first.version)


def test_a_folder_has_one_spelling(database):
    Store(database.url("ana")).append("topics/deep/a", "x")
    with pytest.raises(InvalidPath, match=r"topics/deep/b\.md"):
        Store(database.url("ana")).append("topics/DEEP/b", "x")


def increment(url, worker, progress):
    """An error is never a write, so each update is tried until it is acknowledged."""
    failures = 0
    for number in range(4):
        while True:
            try:
                record = (store := Store(url)).read("a")
                store.put("a", f"{record.body}\n{worker}-{number}", if_version=record.version)
                break
            except VersionMismatch:
                time.sleep(0.05)
            except StorageError as error:
                assert error.code == "connection_failed"
                failures += 1
                time.sleep(0.2)
        progress.put(failures)


def test_32_clients_lose_no_update_across_a_crash_of_the_server(database):
    store, context = Store(database.url("ana")), multiprocessing.get_context("fork")
    store.put("a", "start", if_version="new")
    progress = context.Queue()
    clients = [context.Process(target=increment, args=(store.root, n, progress)) for n in range(32)]
    for client in clients:
        client.start()
    failures = [progress.get(timeout=120) for _ in range(40)]
    database.crash()
    database.start()
    failures += [progress.get(timeout=120) for _ in range(88)]
    wanted = [f"{worker}-{number}" for worker in range(32) for number in range(4)]
    assert sorted(store.read("a").body.split()[1:]) == sorted(wanted)
    assert any(failures)


@pytest.fixture
def cut(database):
    """A URL whose connection is cut once, at a COMMIT: before the server has it, or after."""
    listener, plan = socket.create_server(("127.0.0.1", 0)), {}

    def carry(source, target):
        with suppress(OSError), source, target:
            while data := source.recv(65536):
                if b"COMMIT\0" in data and "arrives" in plan:
                    source.shutdown(socket.SHUT_RDWR)
                    target.sendall(data if plan.pop("arrives") else b"")
                    break
                target.sendall(data)
            time.sleep(0.1)
            target.shutdown(socket.SHUT_RDWR)

    def serve():
        with suppress(OSError):
            while client := listener.accept()[0]:
                if plan.get("stays away") and "arrives" not in plan:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", database.port))
                for ends in ((client, server), (server.dup(), client.dup())):
                    threading.Thread(target=carry, args=ends, daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    with listener:
        yield f"postgresql://ana@127.0.0.1:{listener.getsockname()[1]}/postgres", plan


@pytest.mark.parametrize("arrives", [True, False])
def test_an_unknown_commit_is_resolved_and_not_repeated(cut, arrives):
    url, plan = cut
    (store := Store(url)).append("a", "one")
    plan["arrives"] = arrives
    assert store.append("a", "two").version == store.read("a").version
    assert store.read("a").body == "one\ntwo"
    assert plan == {}


def test_a_commit_that_cannot_be_resolved_says_so(cut, database):
    url, plan = cut
    database.sql("UPDATE memctl.store SET config = 'format: 1\nlimits: {lock_seconds: 1}'")
    plan |= {"arrives": True, "stays away": True}
    failed = memctl("append", "a", "--body", "x", "--root", url)
    assert "may have been written" in failed.refused("commit_unknown", status=1)


def test_the_password_is_never_shown_or_saved(database, project, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    word, place = database.password, f"127.0.0.1:{database.port}"
    good = f"postgresql://ana:{word}@{place}/postgres"
    urls = [
        good,
        f"postgresql://ana@{place}/postgres?password={word}&sslmode=disable",
        f"postgresql://ana:wrong{word}@{place}/postgres",
        f"postgresql://ana:{word}@{place}/missing",
        *(f"postgresql://ana:x{odd}{word}@{place}/postgres" for odd in "@/ %?"),
        f"postgresql+psycopg://ana:{word}@{place}/postgres",
        f"postgres:/ana:{word}@{place}/postgres",
        f"host=127.0.0.1 password={word}",
    ]
    runs = [memctl("read", "a", "--root", url) for url in urls]
    assert ["not_found" in run.err for run in runs] == [True] * 2 + [False] * 10
    runs += [memctl("init", "--harness", "claude", "--mcp", "--root", good), memctl(good)]
    runs += [memctl(*words, "--root", good) for words in (["doctor"], ["list", "a", good])]
    assert not any(word in run.out + run.err for run in runs)
    assert holders(project.parent, word) == []
    assert word not in Store(good).root
    assert sorted(os.listdir()) == [".claude", ".mcp.json"]


def test_the_hooks_run_on_a_database(database):
    url = database.url("ana")
    Store(url).remember("Deploys go out on Tuesdays.")
    assert memctl("init", "--harness", "claude", "--recall", "--root", url).status == 0
    assert "ran session-start, guard, prompt, after-tool" in memctl("doctor", "--root", url).out
    hooks = json.loads(Path(".claude/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    assert b"Tuesdays" in subprocess.run(command, shell=True, input=b"{}", stdout=-1).stdout
    Store(url).remember("Ask first.", when=["command:make deploy"])
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": "make deploy"}}).encode()
    after_tool = hooks["PostToolUse"][0]["hooks"][0]["command"]
    assert b"Ask first." in subprocess.run(after_tool, shell=True, input=call, stdout=-1).stdout
    database.crash()
    away = subprocess.run(command, shell=True, input=b"{}", stdout=-1)
    memctl("list", "--root", url).refused("connection_failed", status=1)
    database.start()
    assert away.returncode == 0
    assert b"unavailable (connection_failed)" in away.stdout


def test_the_local_index_misses_no_commit_and_keeps_no_purged_text(database, tmp_path, monkeypatch):
    store, elsewhere = Store(database.url("ana")), {"MEMCTL_CACHE_DIR": str(tmp_path / "other")}
    store.append("a", "x")
    with psycopg.connect(store.root) as slow:  # begins first, commits last
        slow.execute("UPDATE memctl.records SET text = 'quokka one'")
        store.append("b", "quokka two")
        assert [hit.path for hit in store.search("quokka")] == ["b.md"]
    assert len(store.search("quokka")) == 2
    memctl("purge", "--all", "--yes", "--root", store.root, env=elsewhere)
    assert store.search("other") == []
    assert holders(store.root, "quokka") == []


@pytest.mark.contract
def test_a_search_is_not_fooled_by_a_slower_process_that_shares_its_index(store, monkeypatch):
    def then_put_back(scope, index, *rest):
        real(scope, index, *rest)
        if file := index.execute("PRAGMA database_list").fetchone()[2]:
            with sqlite3.connect(file) as other:
                other.execute("DELETE FROM records")

    store.append("a", "needle")
    real = entries._refresh
    monkeypatch.setattr(entries, "_refresh", then_put_back)
    assert len(store.search("needle")) == 1


def test_a_store_moves_to_a_database_and_back(store, database, tmp_path):
    store.put("a", "one", if_version="new")
    store.checkpoint("early")
    store.append("a", "two")
    store.purge(store.remember("To be erased at once.").path)
    ben = Store(store.root, user="ben")
    ben.move("b", "c", if_version=ben.append("b", "His.").version)
    ben.space_create("team")
    team = Store(store.root, user="ben", space="team")
    team.append("rule", "Squash.")
    team.space_set("team", review=True)
    team.append("rule", "Held.")
    roots = [store.root, database.url(), str(tmp_path / "back")]
    for source, target in itertools.pairwise(roots):
        memctl("export", "--history", "--all-users", "--output", "all.jsonl", "--root", source)
        memctl("import", "all.jsonl", "--root", target).refused("cross_scope")
        first, again = (
            memctl("import", "all.jsonl", "--all-users", "--root", target, "--json") for _ in "12"
        )
        assert (first.json["refused"], again.json["imported"], again.json["held"]) == (0, 0, 0)
    exports = [Store(root).export(history=True, all_users=True) for root in roots]
    assert exports[0] == exports[1] == exports[2]
    assert len({row["scope"] for row in exports[0]}) == 3
    with pytest.raises(CrossScope):
        Store(database.url("ana"), space="team").list()
    assert Store(database.url("ana")).rewind("early").effects[0].action == "restore"
