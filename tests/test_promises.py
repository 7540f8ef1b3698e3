"""What has been released keeps working: the public surface, and stores of format 1.

Never edit a line of the fixtures. `PROMISE=1 pytest tests/test_promises.py` adds new names to
surface.txt. The store in format-1.json was written by the first release, and the project in
wiring-2.json by the first memctl with that wiring. Neither is ever written again.
"""

import hashlib
import inspect
import json
import os
import re
import shlex
import shutil
import typing
from pathlib import Path

import anyio
import pytest
import surface_of_wiring_2
from conftest import error_classes, git, memctl, snapshot
from frozen import NOTES, RULE, WIRING_2, unpack
from surface_of_wiring_2 import fields
from talking import Talk, noted
from test_harnesses import context_in, fire, refusal_in, write_call
from typer.main import get_command

import memctl as package
from memctl import Store
from memctl.anthropic import AsyncMemoryTool, MemoryTool
from memctl.cli.app import build
from memctl.mcp.server import build as build_server
from memctl.model.options import Filters, WriteOptions
from memctl.storage.postgres.schema import MIGRATIONS

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_1 = json.loads((FIXTURES / "format-1.json").read_text("utf-8"))
# The lines of surface.txt that start like this are read off the project of wiring-2.json.
OF_WIRING_2 = ("line 2 ", "json 2 ", "exit 2 ", "hook ", "user-config ", "python result Store.")
# Each runs twice, plain and with --json, on the format-1 store. V is the version of profile.md.
CALLS = """list; read profile; read gone; search lisbon --explain; context --explain
links topics/deploys; log; diff profile; blame profile; checkpoint; rewind early --dry-run
purge profile --dry-run; purge --text Lisbon --dry-run
review list --space team; sweep --dry-run; space list; labels; activity
todo list; resume; doctor; index; export --history --output out.jsonl; import in.md --dry-run
put profile --if-version V --body x; put profile --if-version 0 --body x; append profile --body x
edit profile --if-version V --pin; remember 'Works in Lisbon.'; append rules --space team --body x
archive profile --if-version V; restore gone; rollup log --keep 1; offload in.md; todo add x
move profile p --if-version V; delete profile --if-version V; sync --remote remote.git; init"""


@pytest.fixture
def released(project, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", FORMAT_1["now"])
    for name, text in FORMAT_1["files"].items():
        (path := project / "memory" / name).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.write_bytes(text.encode())
    return Store(project / "memory")


def test_a_store_of_format_1_opens_whole(released):
    for user, space, path, version, body in FORMAT_1["revisions"]:
        assert Store(user=user, space=space).read(path, version=version).body == body
    for command, printed in FORMAT_1["answers"].items():
        assert is_within(printed, memctl(*command.split(), "--json").json), command
    assert memctl("doctor").status == 0
    assert released.rewind("early").effects
    team = Store(space="team")
    assert team.review_approve(team.review()[0].id).status == "active"


@pytest.mark.contract
def test_an_export_of_format_1_imports_whole(store, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", FORMAT_1["now"])
    Path("old.jsonl").write_text("\n".join(map(json.dumps, FORMAT_1["export"])))
    assert {one.action for one in store.import_("old.jsonl", all_users=True)} == {"imported"}
    for user, space, path, version, body in FORMAT_1["revisions"]:
        assert Store(store.root, user=user, space=space).read(path, version=version).body == body


def test_every_command_refuses_a_newer_store_untouched(released, project):
    (project / "memory/config.yaml").write_text("format: 2\nlimits: [laid, out, anew]\n")
    before = snapshot(project)
    for call in re.split("; |\n", CALLS):
        assert "upgrade memctl" in memctl(*shlex.split(call)).refused("invalid_config"), call
    assert "unavailable" in memctl("hook", "session-start").out
    assert memctl("hook", "stop").status == 0
    assert snapshot(project) == before


@pytest.fixture
def wired(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", WIRING_2["now"])
    unpack(tmp_path)
    return Store()


def test_a_store_of_wiring_2_opens_whole_and_answers_the_same(wired):
    for space, path, version, body in WIRING_2["revisions"]:
        assert Store(space=space).read(path, version=version).body == body
    for command, printed in WIRING_2["answers"].items():
        assert is_within(printed, memctl(*command.split(), "--json").json), command
    for command, printed in WIRING_2["recalled"].items():
        assert memctl(*shlex.split(command)).out == printed
    assert memctl("doctor", "--fix").status == 0  # it adds the skills, which the fixture lacks


def test_its_citations_follow_the_cited_parts(wired):
    cited = Path("src/invoice.py")
    cited.write_text("import math\n" + cited.read_text())
    assert wired.list(stale=True) == []
    cited.write_text(cited.read_text().replace("sum(", "max("))
    assert [record.path for record in wired.list(stale=True)] == [RULE]


def test_its_import_is_known_again(wired):
    assert [outcome.action for outcome in wired.import_("old.md")] == ["unchanged"]


def test_its_conversation_can_be_rewound(wired):
    assert [effect.path for effect in wired.rewind(run="monday").effects] == [RULE]


def test_its_sweeps_proposal_can_be_approved(wired):
    (proposal,) = wired.review()
    wired.review_approve(proposal.id)
    assert "topics/ci-runs-on-node-20.md" not in [record.path for record in wired.list()]


def test_its_dates_are_local_days(wired):
    arguments = ("remember", "Soon over.", "--expires", "2027-01-05", "--json")
    stored = memctl(*arguments, env={"TZ": "JST-9"}).json
    assert wired.read(stored["path"]).expires.startswith("2027-01-04T15:00")


def test_its_space_is_a_teams(wired):
    stored = Store(space="team").remember("Each flag has an owner.")
    assert re.fullmatch(r"topics/each-flag-has-an-owner-[0-9a-f]{6}\.md", stored.path)
    assert "memctl" in git("config", "merge.memctl.driver")


def test_its_countdown_goes_on(wired, project):
    talk = Talk(project)
    talk.turn("Go on.")
    assert "topics/freeze.md" in memctl("list").out
    talk.turn("Go further.")
    assert "topics/freeze.md" not in memctl("list").out


def test_its_notes_go_on_without_a_repeat_or_the_purged_passage(wired, project):
    before = noted()
    row = {"type": "user", "message": {"content": "Send it to 12 Elm Street."}}
    with open("monday.jsonl", "a") as transcript:
        transcript.write(json.dumps(row | {"timestamp": "2026-12-20T09:05:30Z"}) + "\n")
    payload = {"session_id": "monday", "transcript_path": str(project / "monday.jsonl")}
    fire(project, "claude", "Stop", payload)
    assert noted() == [*before, "- User: Send it to [purged]."]


@pytest.mark.parametrize(("tool", "read"), [("claude", "Read"), ("bob", "read_file")])
def test_its_settings_and_stubs_still_deliver_and_guard(wired, project, tool, read):
    def handed(event, **payload):
        return context_in(tool, event, fire(project, tool, event, payload | {"session_id": event}))

    assert RULE in handed("SessionStart", source="startup")
    assert RULE in handed("UserPromptSubmit", prompt="How is rounding done?")
    file = {"path": "src/ledger.py", "file_path": "src/ledger.py"}
    assert NOTES in handed("PostToolUse", tool_name=read, tool_input=file)
    blocked = fire(project, tool, "PreToolUse", write_call(tool, "memory/users/ana/x.md"))
    assert "memctl put" in refusal_in(tool, blocked)


def is_within(old, new):
    """Later versions may add fields."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def names(store):
    for name, command in get_command(build()).commands.items():
        yield f"command {name}"
        for one in command.params:
            flags = [flag for flag in one.opts + one.secondary_opts if flag[0] == "-"]
            yield from (f"flag {name} {flag}" for flag in flags or [f"<{one.metavar}>"])
    for error in error_classes():
        yield f"error {error.code} exit={error.exit_code}"
    yield from (f"python {name}" for name in [*package.__all__, "anthropic.MemoryTool"])
    yield f"python anthropic.{AsyncMemoryTool.__name__}"
    methods = [one for name, one in inspect.getmembers(Store, callable) if name[0] != "_"]
    for function in (*methods, Store.__init__, package.compact, MemoryTool.__init__):
        for at, one in enumerate(inspect.signature(function).parameters.values()):
            place = f" at={at}" * (one.kind == one.POSITIONAL_OR_KEYWORD)
            optional = " optional" * (one.default is not one.empty)
            owner = "Store." + function.__name__ if function in methods else function.__qualname__
            yield f"python {owner}({one.name}){place}{optional}"
    yield from (f"python option {key}" for key in typing.get_type_hints(WriteOptions))
    yield from (f"python filter {key}" for key in typing.get_type_hints(Filters))
    for tool in anyio.run(build_server(store).list_tools):
        yield from (f"mcp {tool.name}({key})" for key in tool.input_schema["properties"])
    for number, migration in enumerate(MIGRATIONS):
        yield f"migration {number} {hashlib.sha256(migration.encode()).hexdigest()[:16]}"


def results(store):
    """The fields of what the library returns."""
    found = [
        *(store.search("lisbon")[0].matches, store.list(), store.log(), store.blame("profile")),
        *(store.checkpoints(), store.links("topics/deploys"), store.spaces(), store.labels()),
        *(store.todo_list(), store.import_("in.md", dry_run=True), store.context().parts),
        [store.diff("profile"), store.purge("profile", dry_run=True), store.review_run()],
        [rewind := store.rewind("early", dry_run=True), *rewind.effects],
        [swept := store.sweep(dry_run=True), *swept.findings],
        [synced := store.sync(remote="other.git"), *synced.changes],
    ]
    for one in (one for some in found for one in some):
        yield from (f"python result {type(one).__name__}.{key}" for key in one._fields)


def outputs(store, project):
    start = snapshot(project / "memory")
    for call in re.split("; |\n", CALLS):
        for flags in ([], ["--json"]):
            reset(project / "memory", start)
            words = shlex.split(call.replace(" V", f" {store.read('profile').version}"))
            done = memctl(*words, *flags)
            if flags:
                yield from fields(f"json {call}: ", json.loads(done.out or done.err))
                continue
            for line in (done.out or done.err).splitlines():
                line = re.sub(r"\b(summary|reason|message|hint|text|description)=.*", r"\1=", line)
                if re.match(r"(-|[a-z-]+ )? ?[a-z_]+=", line):
                    yield f"line {call}: " + re.sub(r'=("[^"]*"|\S*)', "=", line)
                elif re.match(
                    r"[A-Z][a-z ]+ \(untrusted|(path|version|kind|provenance|body):", line
                ):
                    yield f"line {call}: {line.partition(':')[0]}:"


def reset(folder, files):
    shutil.rmtree(folder)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        (folder / name).mkdir(0o700) if data is None else (folder / name).write_bytes(data)


def test_the_public_surface_is_as_listed(released, project):
    Path("in.md").write_text("A note.")
    git("init", "--bare", "remote.git")
    present = {*names(released), *outputs(released, project)}
    reset(project / "memory", {name: text.encode() for name, text in FORMAT_1["files"].items()})
    git("init", "--bare", "other.git")
    present |= {*results(released)}
    compare_with_the_list(present, lambda line: not line.startswith(OF_WIRING_2))


def test_the_surface_of_wiring_2_is_as_listed(wired, project, tmp_path):
    surface_of_wiring_2.prepare(tmp_path)
    present = {*surface_of_wiring_2.outputs(tmp_path)}
    present |= {*surface_of_wiring_2.results()}
    present |= {*surface_of_wiring_2.hooks(project)}
    present |= {*surface_of_wiring_2.user_config_keys()}
    compare_with_the_list(present, lambda line: line.startswith(OF_WIRING_2))


def compare_with_the_list(present, is_compared):
    """Compare with the lines of surface.txt that `is_compared` chooses."""
    file = FIXTURES / "surface.txt"
    listed = set(file.read_text("utf-8").splitlines())
    if os.environ.get("PROMISE"):
        listed |= present
        file.write_text("\n".join(sorted(listed)) + "\n")
    listed = set(filter(is_compared, listed))
    assert sorted(listed - present) == [], "this breaks a promise"
    assert sorted(present - listed) == [], "promise these with PROMISE=1, or keep them private"
