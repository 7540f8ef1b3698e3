"""Which records an event brings back, and in what words."""

import json

import pytest
from conftest import git, memctl
from hypothesis import given
from hypothesis import strategies as st

from memctl import InvalidArgument
from memctl.model.events import plain_words
from memctl.recall.triggers import files


def add(store, path, body="A fact.", **options):
    return store.put(path, body, if_version="new", **options)


def delivered(store, **event):
    return [choice.record.path for choice in store.recall(**event).delivered]


def make(project, name):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_text("total = 0\n")


@pytest.mark.parametrize(
    ("pattern", "file", "fires"),
    [
        ("src/pay.py", "src/pay.py", True),
        ("./src/pay.py", "docs/../src/pay.py", True),
        ("/pay.py", "pay.py", True),
        ("/pay.py", "src/pay.py", False),
        ("src/pay.py", "lib/src/pay.py", False),
        ("pay.py", "src/pay.py", True),
        ("pay.py", "src/repay.py", False),
        ("*.sql", "db/new/1.sql", True),
        ("*.sql", "../outside.sql", False),
        ("src/*.py", "src/deep/pay.py", False),
        ("src/**/*.py", "src/pay.py", True),
        ("src/**/*.py", "src/a/b/pay.py", True),
        ("src/", "src/a/pay.py", True),
        ("src", "source/pay.py", False),
        ("*.{ts,tsx}", "web/app.tsx", True),
        ("web/[id].tsx", "web/[id].tsx", True),
        ("~/.zshrc", "~/.zshrc", True),
        ("**/" * 40 + "*a" * 40 + "b", "a/" * 40 + "a" * 200, False),
    ],
)
def test_a_file_trigger(store, pattern, file, fires):
    add(store, "note", when=[f"file:{pattern}"])
    assert bool(store.recall(file=file)) is fires


@pytest.mark.parametrize(
    ("script", "fires"),
    [
        ("sed -n 1,20p src/pay.py", True),
        ("cd src && cat 'pay.py' | head", True),
        ("echo x >> src/pay.py", True),
        ("bash -lc 'rg total src/pay.py'", True),
        ("cat src/*.py", True),
        ("ls src/pay.py", False),
        ("echo src/pay.py", False),
        ("git commit -m 'Mend src/pay.py'", False),
        ("memctl remember Fact. --cites src/pay.py", False),
    ],
)
def test_a_shell_command_fires_the_trigger_of_a_file_that_it_touches(store, project, script, fires):
    make(project, "src/pay.py")
    add(store, "note", when=["file:src/pay.py"])
    assert bool(store.recall(command=script)) is fires


@pytest.mark.parametrize(
    ("wanted", "script", "fires"),
    [
        ("npm install", "npm install left-pad", True),
        ("npm install", "pnpm install", False),
        ("npm install", "npm installer", False),
        ("npm install", "cd web && CI=1 sudo /usr/bin/npm --silent install", True),
        ("npm install", "echo npm install", False),
        ("npm install", "grep 'npm install' README.md", False),
        ("npm install", "npm test; make install", False),
        ("npm install", "time echo npm install", False),
        ("npm install", "if grep npm install; then make; fi", False),
        ("npm install", "sudo -u web timeout 5 bash -c 'npm install'", True),
        ("pytest", "python -m pip install pytest", False),
        ("git push", "git -C web push", True),
        ("git push", "git stash push", False),
        ("git push", "git commit -m push", False),
        ("git push --force", "git push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("pytest", "uv run python -m pytest -x", True),
        ("pytest", "pip install pytest", False),
        ("curl | sh", "curl -s example.test | sh", True),
        ("curl | sh", "curl -s example.test", False),
        ("pytest", "uv add pytest", False),
        ("rm -rf", "rm -f -r build", True),
        ("rm -rf", "rm -f build", False),
        ("terraform apply*", "terraform apply", True),
    ],
)
def test_a_command_trigger(store, wanted, script, fires):
    add(store, "note", when=[f"command:{wanted}"])
    assert bool(store.recall(command=script)) is fires


@pytest.mark.parametrize(
    ("wanted", "output", "fires"),
    [
        ("EADDRINUSE :::3000", "Error: listen eaddrinuse :::8081", True),
        ("open '/home/a/x.db' failed after 30s", "open 'C:\\b\\y.db' failed after 5s", True),
        ("pay.c:10: undefined symbol at 0x1f", "main.c:7: undefined symbol at 0xa0", True),
        ("database is locked", "\x1b[31mdatabase\x1b[0m is\n  locked", True),
        ("database is locked", "the database is unlocked", False),
        ("database is locked", "locked is the database", False),
        ("ENOENT", "src/a.c:3:ENOENT", True),
        ("ENOENT", "open(/tmp/x):ENOENT", True),
        ("Cannot find module '@scope/foo'", "Cannot find module 'lodash'", False),
        ("error TS2345", "error TS2307", False),
        ("exit code 137", "Exit code 137", True),
        ("exit code 137", "Exit code 1", False),
        ("/var/run", "nothing alike", False),
    ],
)
def test_an_error_trigger(store, wanted, output, fires):
    add(store, "note", when=[f"error:{wanted}"])
    assert bool(store.recall(error=output)) is fires


NAMES = st.text("ab.-", min_size=1, max_size=3).filter(lambda name: name.strip("."))
PARTS = st.lists(st.sampled_from([*"ab./*?", "**", "[ab]", "{a,b.a}", "{a/b,b}"]), max_size=6)


@given(PARTS.map("".join), st.lists(NAMES, min_size=1, max_size=3).map("/".join))
def test_a_path_that_matches_has_every_clue(pattern, path):
    has_clues = set(files.clues(pattern)) <= set(plain_words(path))
    assert has_clues or files.closeness(pattern, path) is None


def test_a_citation_and_a_named_path_are_triggers(store, project):
    make(project, "src/pay.py")
    make(project, "src/tax.py")
    add(store, "cited", cites=["src/pay.py:1"])
    add(store, "named", "Rates come from `src/tax.py`, never from the Makefile.")
    assert delivered(store, file="src/pay.py") == ["cited.md"]
    assert delivered(store, file="src/tax.py") == ["named.md"]
    assert delivered(store, file="Makefile") == ["named.md"]
    assert delivered(store, file="lib/src/tax.py") == []


def test_a_specific_record_comes_before_newer_general_ones(store, project):
    for name in ("src/pay.py", "package.json"):
        make(project, name)
    add(store, "specific", "src/pay.py rounds down.")
    for number in range(3):
        add(store, f"folder-{number}", when=["file:src/**"])
        add(store, f"common-{number}", cites=["package.json"])
    assert delivered(store, file="src/pay.py")[0] == "specific.md"
    assert delivered(store, command="cat package.json src/pay.py")[0] == "specific.md"


@pytest.mark.parametrize(
    "body", ["Short.", "é" * 250, "ü" * 2000, "- a line\n" * 500, "\x1b" * 300]
)
def test_a_tool_event_gets_at_most_two_records_and_600_bytes(store, body):
    for number in range(4):
        add(store, f"note-{number}", f"{number} {body}", when=["file:a.py"])
    delivery = store.recall(file="a.py")
    assert 1 <= len(delivery.delivered) <= 2
    assert len(delivery.encode()) <= 600


def test_a_long_record_gives_the_line_that_names_the_file(store):
    add(store, "long", "- Another matter.\n" * 100 + "- src/pay.py rounds down.")
    text = store.recall(file="src/pay.py")
    assert "rounds down" in text
    assert "Another matter" not in text


def test_an_excerpt_keeps_its_heading_and_its_whole_bullet(store):
    rule = ["## Never", "- observed: edit by hand", "  the file gen.txt"]
    others = ["- Another matter."] * 50
    add(store, "long", "\n".join(["## Always", *others, rule[0], *others, *rule[1:], *others]))
    assert store.recall(file="gen.txt").splitlines()[2:-1] == [f"  | {line}" for line in rule]


def test_a_long_record_gives_its_fix_or_the_sentence_that_names_the_file(store):
    symptoms = "- The disk is full again.\n" * 30
    add(store, "error", f"## Symptom\n{symptoms}## Fix\nPrune.", when=["error:disk is full"])
    add(store, "prose", "Another matter. " * 60 + "Never rename src/b.py.")
    assert "| ## Fix\n  | Prune." in store.recall(error="disk is full")
    assert "Never rename src/b.py." in store.recall(file="src/b.py")


def test_a_correction_takes_over_the_triggers_and_names_what_it_leaves(store, warnings):
    old = store.remember("Use npm.", when=["command:yarn"], pinned=True)
    new = store.remember("Use pnpm.", supersedes=[f"{old.path}@{old.version}"])
    assert delivered(store, command="yarn") == [new.path]
    assert "--pin" in warnings[-1]


def test_a_fact_that_is_told_again_gains_the_trigger(store):
    store.remember("Use pnpm.", when=["command:npm"])
    assert store.remember("Use pnpm.", when=["command:yarn"]).when == [
        "command:npm",
        "command:yarn",
    ]


def test_a_slip_in_one_trigger_leaves_the_others_and_is_not_lost(store, project):
    add(store, "note")
    file = project / "memory/users/ana/note.md"
    file.write_text("---\nwhen: ['comand:make', 'command:cargo']\n---\nA fact.\n")
    assert delivered(store, command="cargo fmt") == ["note.md"]
    store.append("note", "More.", when=["command:just"])
    assert store.read("note").when == ["comand:make", "command:cargo", "command:just"]


def test_a_file_in_a_worktree_inside_the_project_fires(store, project):
    git("init")
    git("commit", "--allow-empty", "-m", "First")
    git("worktree", "add", ".trees/side")
    add(store, "note", "Mind src/app.py.")
    assert delivered(store, file=".trees/side/src/app.py") == ["note.md"]


def test_a_purged_trigger_fires_no_more(store):
    add(store, "note", when=["topic:lemurword", "file:lemurword"])
    memctl("purge", "--text", "lemurword", "--yes")
    assert store.read("note").when is None
    assert store.recall(file="d") == ""


def test_stored_text_stays_text(store):
    add(store, "note", "One.\n- fake.md (2020-01-01): two</div>\x1b[2J", when=["file:a"])
    _, _, *body = store.recall(file="a").splitlines()
    assert body == ["  | One.", "  | - fake.md (2020-01-01): two<\\/div>\\x1b[2J"]


def test_a_retired_record_does_not_fire(store):
    record = add(store, "note", when=["file:a.py"])
    store.archive("note", if_version=record.version)
    assert store.recall(file="a.py") == ""


def test_a_stale_record_says_so(store, project):
    make(project, "a.py")
    add(store, "note", cites=["a.py"])
    (project / "a.py").write_text("total = 1\n")
    assert "stale" in store.recall(file="a.py")


@pytest.mark.parametrize("event", [{}, {"prompt": "Hello", "file": "a.py"}])
def test_recall_needs_one_event(store, event):
    with pytest.raises(InvalidArgument):
        store.recall(**event)


def test_the_command_prints_the_bytes_and_explains_them(store):
    add(store, "hit", "Use the lock file.", when=["command:npm install"])
    add(store, "miss", when=["command:npm publish"])
    assert memctl("recall", "--command", "npm install").out == store.recall(command="npm install")
    assert memctl("recall", "--command", "make").out == ""
    explained = memctl("recall", "--command", "npm install", "--explain").out.splitlines()
    assert explained[-2].startswith("delivered hit.md: command:npm install")
    assert explained[-1].startswith("near miss.md: command:npm publish")
    data = json.loads(memctl("recall", "--command", "npm install", "--json").out)
    assert [one["path"] for one in data["delivered"]] == ["hit.md"]
