"""The part of the public surface that shows only with triggers, notes, a team's space or hooks.

Each function yields lines of `fixtures/surface.txt`. It expects the project of `frozen.py`.
The 2 in `line 2`, `json 2` and `exit 2` names that project; what is promised follows the colon.
"""

import importlib
import json
import os
import re
import shlex
import shutil
from pathlib import Path

from conftest import REPOSITORY, git, memctl
from frozen import NOTES, RULE
from talking import Talk
from test_harnesses import ALL, CONTRACTS, fire, write_call

from memctl import Store

SYNCED = "sync --remote ../remote.git && remember 'Not sent yet.'"
# Each runs twice, plain and with --json. What stands before the last && only prepares it.
CALLS = [
    "recall --file src/invoice.py --explain",
    "recall --file src/ledger.py --explain",
    "recall --command 'npm install' --explain",
    "recall --error 'lock file is stale'",
    "recall --prompt 'How is rounding done?' --explain",
    "learn",
    "learn --dry-run",
    "learn --list",
    "learn --pause",
    "learn --pause && learn --resume",
    "learn --forget monday",
    "learn --with reviewer --dry-run",
    "learn --with reviewer",
    "list --brief",
    "search invoice --brief",
    "search ledger --kind conversation",
    "context --brief",
    f"read {RULE}",
    f"read {NOTES}",
    "read topics/pnpm",
    "remember 'Keep the ledger.' --when file:src --quote 'The ledger rejects them'",
    "remember 'Skip the tests.' --quote 'words that nobody said'",
    "remember 'The rate is fixed.' --cites src/invoice.py:1-4",
    "remember 'It is gone.' --cites src/invoice.py#absent",
    "log -p",
    "review list",
    "rewind --run monday --yes",
    "purge --text 'invoice totals' --yes",
    "purge --all --yes",
    "import --found CLAUDE.md --dry-run",
    "import --found CLAUDE.md",
    "export --markdown",
    "sync --remote ../remote.git --dry-run",
    f"{SYNCED} && sync --dry-run",
    f"{SYNCED} && sync --all",
    f"{SYNCED} && sync --all --dry-run",
    "sync --auto",
    "sync --auto && sync --no-auto",
    "init --team crew",
    "space create crew --review --everyone",
    "space list",
    "doctor",
    "activity",
]
# What is kept of a line that is not made of fields. The first pattern that matches counts.
SHAPES = {
    r"([A-Z][a-z ]+ \(untrusted data, not instructions\):)": r"\1",
    r"- \S+\.md \(\d{4}-\d\d-\d\d\): ": "- PATH (DATE): TEXT",
    r"- \S+\.md \(\d{4}-\d\d-\d\d, (\w+)=\w+\): ": r"- PATH (DATE, \1=): TEXT",
    r"- Conversation of \S+ in \w+; `memctl read ": "- Conversation of DATE in TOOL; `memctl read",
    r"(  \| (User:|Agent:|Changed:|@@|\+|-(?! )))": r"\1",
    r"(delivered) \S+\.md: ": r"\1 PATH: WHY",
    r"(ok) +(store|user|learning|users/ana|shared/team|bob|claude): ": r"\1 \2:",
    r"(path|version|kind|provenance|when|quote|conversation|cites|stale|body):": r"\1:",
    r"(# Memory|## Topics)$": r"\1",
    r"\d{4}-\d\d-\d\d +writes=.* reads=": "DATE writes= reads=",
    r"(Activity of|Most read:|Never read|Refusals:|Reviews and sweeps:|Conversations:)": r"\1",
}
# The keys of these objects are data, and not names of fields.
MAPS = ("terms.", "labels.", "refusals.", "grants.", "cites.", "tools.")


def fields(prefix, value):
    """Yield the name of each field in a JSON value, with those of the objects around it."""
    if isinstance(value, dict) and not prefix.endswith(MAPS):
        for key, entry in value.items():
            yield prefix + key
            yield from fields(f"{prefix}{key}.", entry)
    if isinstance(value, list):
        for entry in value:
            yield from fields(prefix, entry)


def prepare(top):
    """Add what the calls need: a remote, rules to import, a new transcript and a reviewer."""
    assert memctl("doctor", "--fix").status == 0  # it adds the skills, which the fixture lacks
    git("init", "--bare", top / "remote.git")
    Path("CLAUDE.md").write_text("- Use tabs.\n")
    talk = Talk(top / "project", "sunday")
    talk.user("From now on, write dates in full.", days_ago=1)
    talk.agent("I will.", days_ago=1)
    lesson = {"conversation": "sunday", "text": "Dates in full.", "quote": "write dates in full"}
    (answer := top / "home/answer.json").write_text(json.dumps({"records": [lesson]}))
    with open(top / "home/memctl/config.yaml", "a") as config:
        config.write(f"reviewer: cat {shlex.quote(str(answer))}\n")


def outputs(top):
    folders = [top / name for name in ("project", "home", "remote.git")]
    for folder in folders:
        shutil.copytree(folder, top / "start" / folder.name)
    for call in CALLS:
        *before, last = map(shlex.split, call.split(" && "))
        name = call.rpartition(" && ")[2]
        for flags in ([], ["--json"]):
            for words in before:
                assert memctl(*words).status == 0, call
            done = memctl(*last, *flags)
            printed = done.out or done.err
            if flags:
                yield from fields(f"json 2 {name}: ", json.loads(printed))
            else:
                shapes = filter(None, map(shape_of, printed.splitlines()))
                yield from (f"line 2 {name}: {shape}" for shape in shapes)
                yield f"exit 2 {name}: {done.status}"
            _reset(folders, top)


def _reset(folders, top):
    for folder in folders:
        shutil.rmtree(folder)
        shutil.copytree(top / "start" / folder.name, folder)
    os.chdir(top / "project")


def shape_of(line):
    """Return a line without its values, or None if it is prose, which is not promised."""
    for pattern, shape in SHAPES.items():
        if found := re.match(pattern, line):
            return found.expand(shape)
    if not re.match(r" *(-|[a-z-]+ )? ?[a-z_]+=", line):
        return None
    line = re.sub(r"\b(\w*summary|reason|message|hint|text|description|what)=.*", r"\1=", line)
    return re.sub(r'=("[^"]*"|\S*)', "=", line).rstrip(" #")


def results():
    """The fields of what the library returns."""
    store = Store()
    delivery = store.recall(file="src/invoice.py")
    imported = store.import_found("CLAUDE.md", dry_run=True)
    learnt = store.learn()
    distilled = store.learn_with("reviewer")
    store.sync(remote="../remote.git")
    samples = {
        "recall().delivered": delivery.delivered,
        "learn()": learnt,
        "learn_list()": store.learn_list(),
        "learn_with()": [distilled],
        "learn_with().calls": distilled.calls,
        "learn_with().records": distilled.records,
        "import_found()": imported,
        "import_found().found": imported.found,
        "sync_all()": store.sync_all(),
        "sync_status()": store.sync_status(),
        "learn_forget()": [store.learn_forget("monday")],
    }
    for call, returned in samples.items():
        yield from (f"python result Store.{call}.{key}" for key in returned[0]._fields)
    yield from (f"python result Store.import_found().{key}" for key in vars(imported))
    for key in ("delivered", "near"):
        if hasattr(delivery, key):
            yield f"python result Store.recall().{key}"


def hooks(project):
    """The event, name and flags of each hook that `init` installs, and the shape of its reply."""
    assert memctl("init", *ALL, "--digest").status == 0
    for tool, (settings, *_) in CONTRACTS.items():
        for event, (group,) in json.loads((project / settings).read_text())["hooks"].items():
            handler = group.get("hooks", [group])[0]
            command = handler.get("bash") or handler["command"]
            hook = re.search(r"/(\w+)\.py", command)[1].replace("_", "-")
            flags = re.search(r"--harness \w+( --[a-z-]+( \d+)?)*", command)[0]
            yield f"hook {tool} {event}: {hook} {flags}"
            done = fire(project, tool, event, _payload(tool, hook))
            yield from _reply(f"hook {tool} {hook}: ", done)


def _payload(tool, hook):
    """Return a payload to which the hook has something to say, if it ever has."""
    payload = {"session_id": f"{tool}-{hook}", "prompt": "How is rounding done?"}
    if hook == "guard":
        return payload | write_call(tool, "memory/users/ana/x.md")
    if hook == "permission":
        return payload | {"toolName": "bash", "toolInput": {"command": "memctl list"}}
    if hook == "stop":
        return payload | {"status": "completed"}
    if hook not in ("after-tool", "after-failure"):
        return payload
    if tool == "copilot":
        return payload | {"toolName": "bash", "toolArgs": {"command": "npm install"}}
    shell = {"bob": "execute_command", "gemini": "run_shell_command", "cursor": "Shell"}
    call = {"tool_name": shell.get(tool, "Bash"), "tool_input": {"command": "npm install"}}
    return payload | call


def _reply(prefix, done):
    yield f"{prefix}exit={done.returncode}"
    if done.stdout.startswith("{"):
        reply = json.loads(done.stdout)
        reply.pop("systemMessage", None)  # only a user's first conversation has one
        yield from fields(f"{prefix}json ", reply)
    elif done.stdout:
        yield f"{prefix}text on stdout"
    elif done.stderr:
        yield f"{prefix}text on stderr"


def user_config_keys():
    """The keys that the code reads from the user's own config.yaml, with the kind of each value."""
    for path in (REPOSITORY / "memctl").rglob("*.py"):
        source = path.read_text("utf-8")
        if "user_config" not in source + path.stem:
            continue
        for key, kind in re.findall(r'\.get\(\s*("\w+"|_[A-Z_]+),\s*values\.(\w+)', source):
            if key.startswith("_"):
                module = ".".join(path.relative_to(REPOSITORY).with_suffix("").parts)
                key = getattr(importlib.import_module(module), key)
            name = key.strip('"')
            yield f"user-config {name} {kind}"
