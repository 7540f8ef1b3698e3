"""Random operations, hand edits and crashes, checked against a plain list of states."""

import os
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from faults import interrupted, kill
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from memctl import NotFound, Store

PATHS = ["a.md", "b.md", "t/c.md"]
path = st.sampled_from(PATHS)


class Memory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir="."))
        self.store = Store(self.root)
        self.now = datetime(2020, 1, 1, tzinfo=UTC)
        self.states = [(self.now, {})]  # one for each step: its time, and path -> body
        self.acknowledged = {}  # version -> (path, body)
        self.checkpoints = {}
        self.unsaved = set()
        self.tick()

    def teardown(self):
        try:
            for when, state in self.states:
                assert self.seen(as_of=when) == state
            for version, (where, body) in self.acknowledged.items():
                assert self.store.read(where, version=version).body == body
        finally:
            os.environ.pop("MEMCTL_NOW")

    def tick(self):
        self.now += timedelta(hours=1)
        os.environ["MEMCTL_NOW"] = self.now.isoformat()
        return f"line {self.now:%j-%H}"

    @property
    def state(self):
        return self.states[-1][1]

    def step(self, changes, record=None):
        state = {key: body for key, body in (self.state | changes).items() if body is not None}
        self.states.append((self.now, state))
        self.unsaved -= changes.keys()
        if record:
            self.acknowledged[record.version] = (record.path, record.body)

    def token(self, where):
        return self.store.read(where).version if where in self.state else "new"

    def seen(self, **when):
        return {r.path: self.store.read(r.path, **when).body for r in self.store.list(**when)}

    @rule(where=path)
    def put(self, where):
        body = self.tick()
        self.step({where: body}, self.store.put(where, body, if_version=self.token(where)))

    @rule(where=path)
    def append(self, where):
        line = self.tick()
        body = f"{self.state[where]}\n{line}" if where in self.state else line
        self.step({where: body}, self.store.append(where, line))

    @rule(where=path, to=path)
    def move_or_delete(self, where, to):
        self.tick()
        if where in self.state and to in self.state:
            self.store.delete(where, if_version=self.token(where))
            self.step({where: None})
        elif where in self.state:
            record = self.store.move(where, to, if_version=self.token(where))
            self.step({where: None, to: self.state[where]}, record)

    @rule(where=path, remove=st.booleans())
    def by_hand(self, where, remove):
        if where in self.unsaved:
            return  # memctl never saw the earlier edit, so it cannot know of it
        body, file = self.tick(), self.root / "users/ana" / where
        if remove and where in self.state:
            file.unlink()
            self.step({where: None})
            self.checkpoint()  # a missing file has no time of its own until memctl notices
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\nkind: note\nprovenance: stated\n---\n{body}\n")
        os.utime(file, (self.now.timestamp(),) * 2)
        self.step({where: body})
        self.unsaved.add(where)

    @rule(where=path, at=st.integers(1, 70))
    def crash(self, where, at):
        body, token = self.tick(), self.token(where)
        interrupted(lambda: self.store.put(where, body, if_version=token), at, kill)
        if self.seen().get(where) == body:
            self.step({where: body})

    @rule()
    def lose_the_index(self):
        shutil.rmtree(self.root / "_index", ignore_errors=True)

    @rule()
    def checkpoint(self):
        name = f"c{len(self.checkpoints)}"
        self.store.checkpoint(name)
        self.checkpoints[name] = self.state
        self.unsaved.clear()

    @precondition(lambda self: len(self.states) > 1)
    @rule(number=st.integers(0, 3), by_name=st.booleans())
    def rewind(self, number, by_name):
        self.tick()
        if by_name and f"c{number}" in self.checkpoints:
            goal = self.checkpoints[f"c{number}"]
            self.store.rewind(f"c{number}")
        else:
            steps = min(number + 1, len(self.states) - 1)
            goal = self.states[-1 - steps][1]
            self.store.rewind(steps=steps)
        if goal != self.state:
            self.step({key: goal.get(key) for key in PATHS if goal.get(key) != self.state.get(key)})

    @invariant()
    def the_present_matches(self):
        assert self.seen() == self.state
        for where in set(PATHS) - self.state.keys():
            try:
                self.store.read(where)
            except NotFound:
                continue
            raise AssertionError(f"{where} came back")


TestMemory = Memory.TestCase
TestMemory.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 25)), stateful_step_count=25
)
