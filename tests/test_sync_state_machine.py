"""Two machines in random everyday use. No acknowledged line goes missing unless it was purged."""

import itertools
import os
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from conftest import git, holders
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from memctl import NotFound, Store

MACHINES = st.sampled_from([0, 1])
CHOICES = st.integers(0, 20)
GIT_COMMANDS = ["clean -fd", "clean -fdx", "stash --all", "switch old", "switch main", "add -A"]


class TwoMachines(RuleBasedStateMachine):
    """Each line is unique. It is live until a step archives, deletes or purges it."""

    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp(dir=".")).resolve()
        self.now = datetime.now(UTC)
        self.numbers = itertools.count()
        self.live, self.purged = set(), set()
        git("init", "--bare", self.top / "remote.git")
        self.stores = [self.set_up(self.top / name) for name in ("one", "two")]

    def set_up(self, project):
        git("init", project)
        git("commit", "--allow-empty", "-m", "before init", cwd=project)
        git("branch", "old", cwd=project)
        store = Store(project / "memory", warn=lambda _: None)
        store.append("start", self.new_line())
        git("add", "-A", cwd=project)
        git("commit", "-m", "memctl", cwd=project)
        store.sync(remote=str(self.top / "remote.git"))
        return store

    def new_line(self):
        self.now += timedelta(minutes=1)
        os.environ["MEMCTL_NOW"] = self.now.isoformat()
        line = f"line{next(self.numbers)}x"
        self.live.add(line)
        return line

    def pick(self, machine, choice, status="active"):
        store = self.stores[machine]
        records = store.list(status=status)
        return store.read(records[choice % len(records)].path) if records else None

    def lines_of(self, record):
        return {line for line in self.live if line in record.body}

    @rule(machine=MACHINES, choice=CHOICES)
    def append(self, machine, choice):
        record = self.pick(machine, choice)
        self.stores[machine].append(record.path if record else "start", self.new_line())

    @rule(machine=MACHINES)
    def remember(self, machine):
        self.stores[machine].remember(f"The user prefers that the agent says {self.new_line()}.")

    @rule(machine=MACHINES, choice=CHOICES)
    def put(self, machine, choice):
        if record := self.pick(machine, choice):
            body = f"{self.new_line()}\n{record.body}"
            self.stores[machine].put(record.path, body, if_version=record.version)

    @rule(machine=MACHINES, choice=CHOICES)
    def edit_by_hand(self, machine, choice):
        if record := self.pick(machine, choice):
            with open(Path(self.stores[machine].root, "users/ana", record.path), "a") as file:
                file.write(f"{self.new_line()}\n")

    @rule(machine=MACHINES, choice=CHOICES, by_hand=st.booleans())
    def move(self, machine, choice, by_hand):
        if not (record := self.pick(machine, choice)):
            return
        scope, to = Path(self.stores[machine].root, "users/ana"), f"moved{next(self.numbers)}.md"
        if by_hand:
            (scope / record.path).rename(scope / to)
        else:
            self.stores[machine].move(record.path, to, if_version=record.version)

    @rule(machine=MACHINES, choice=CHOICES)
    def archive(self, machine, choice):
        if record := self.pick(machine, choice):
            self.stores[machine].archive(record.path, if_version=record.version)
            self.live -= self.lines_of(record)

    @rule(machine=MACHINES, choice=CHOICES)
    def restore_and_work(self, machine, choice):
        if record := self.pick(machine, choice, "archived"):
            self.stores[machine].restore(record.path, if_version=record.version)
            self.stores[machine].append(record.path, self.new_line())

    @rule(machine=MACHINES, choice=CHOICES)
    def delete(self, machine, choice):
        if record := self.pick(machine, choice):
            self.stores[machine].delete(record.path, if_version=record.version)
            self.live -= self.lines_of(record)

    @rule(machine=MACHINES, choice=CHOICES)
    def purge_text(self, machine, choice):
        if not self.live:
            return
        line = sorted(self.live)[choice % len(self.live)]
        try:
            self.stores[machine].purge(text=line)
        except NotFound:
            return  # it is only on the other machine
        self.live.remove(line)
        self.purged.add(line)

    @rule(machine=MACHINES, choice=CHOICES)
    def purge_record(self, machine, choice):
        self.sync_both()  # or else the purge also takes what the other machine has added
        if not (record := self.pick(machine, choice)):
            return
        store = self.stores[machine]
        drafts = [held.id for held in store.review() if held.path == record.path]
        drafted = "".join(store.review_show(one).body for one in drafts)
        store.purge(record.path)
        self.live -= self.lines_of(record) | {line for line in self.live if line in drafted}
        self.sync_both()

    @rule(machine=MACHINES, days=st.sampled_from([0, 100]))
    def sweep(self, machine, days):
        self.now += timedelta(days)
        os.environ["MEMCTL_NOW"] = self.now.isoformat()
        self.stores[machine].sweep()

    @rule(machine=MACHINES, command=st.sampled_from(GIT_COMMANDS))
    def run_git(self, machine, command):
        git(*command.split(), cwd=Path(self.stores[machine].root).parent)

    @rule(machine=MACHINES)
    def sync(self, machine):
        self.stores[machine].sync()

    def sync_both(self):
        for machine in (0, 1, 0):
            self.sync(machine)

    def teardown(self):
        self.sync_both()
        for store in self.stores:
            records = store.list() + store.list(status="archived") + store.list(status="superseded")
            texts = [store.read(record.path).body for record in records]
            texts += [store.review_show(held.id).body for held in store.review()]
            assert {line for line in self.live if line not in "".join(texts)} == set()
            assert {line for line in self.purged if holders(store.root, line)} == set()
            project = Path(store.root).parent
            assert "users/" not in git("log", "--all", "--reflog", "--stat", cwd=project)
            assert "users/" not in git("ls-files", cwd=project)
        shutil.rmtree(self.top)


def test_no_acknowledged_line_goes_missing(monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", datetime.now(UTC).isoformat())
    for name in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{name}_NAME", "Test")
    count = int(os.environ.get("SEEDS", 5))
    # A failure is reported as it is found, since to shrink it would take many minutes.
    runs = settings(max_examples=count, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(TwoMachines, settings=runs)
