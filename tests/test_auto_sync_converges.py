"""Three clones with automatic sync make random edits, while their remote comes and goes."""

import os
import random
import sys

import pytest
from teammates import found_team, until_idle

from memctl import MemctlError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")

# AUTO_SYNC_SEEDS="1 2 3" tries others.
SEEDS = [int(seed) for seed in os.environ.get("AUTO_SYNC_SEEDS", "7").split()]
TURNS = 26
PATHS = ["a.md", "b.md", "c.md", "d.md", "deep/e.md"]


class Work:
    """Makes the edits, and knows what must be there in the end. Workers run all the while."""

    def __init__(self, chance):
        self.chance = chance
        self.count = 0
        self.lines = set()  # each that was acknowledged, or typed into a file
        self.versions = set()
        self.deleted = set()  # the lines that a record had when somebody deleted it

    def edit(self, mate):
        self.count += 1
        edits = [self.write, self.append, self.append, self.type_in, self.move, self.delete]
        edit = self.chance.choice(edits)
        path, other = self.chance.sample(PATHS, 2)
        try:
            record = edit(mate, path, other, f"- Line {self.count} of {mate.name}.")
        except MemctlError as error:  # the path is taken, is free, or has just changed by sync
            assert error.code in ("not_found", "version_mismatch"), error.message
            return
        if record is not None:
            self.versions.add(record.version)

    def write(self, mate, path, other, line):
        record = mate.team.put(f"fact-{self.count}", line, if_version="new")
        self.lines.add(line)
        return record

    def append(self, mate, path, other, line):
        record = mate.team.append(path, line)
        self.lines.add(line)
        return record

    def type_in(self, mate, path, other, line):
        (mate.folder / path).parent.mkdir(exist_ok=True)
        with open(mate.folder / path, "a") as file:
            file.write(f"{line}\n")
        self.lines.add(line)

    def move(self, mate, path, other, line):
        target = self.chance.choice([other, f"moved-{self.count}.md"])
        return mate.team.move(path, target, if_version=mate.team.read(path).version)

    def delete(self, mate, path, other, line):
        seen = mate.team.read(path)
        record = mate.team.delete(path, if_version=seen.version)
        self.deleted |= set(seen.body.splitlines())
        return record


def added_by(difference):
    """Return the lines that approving a draft would put in."""
    return "\n".join(line[1:] for line in difference.splitlines() if line.startswith("+"))


def state(mate):
    """Return the clone's records, its history and its drafts."""
    team = mate.team
    records = {one.path: team.read(one.path).body for one in team.list()}
    drafts = {one.id: added_by(team.review_show(one.id).body) for one in team.review()}
    return records, {entry.version for entry in team.log(limit=None)}, drafts


@pytest.mark.parametrize("seed", SEEDS)
def test_three_clones_converge_with_nothing_lost(tmp_path, remote, seed):
    mates = found_team(tmp_path, remote, "ana", "ben", "cy")
    assert mates[0].run("sync", "--auto").status == 0
    chance = random.Random(seed)
    work = Work(chance)
    places = [remote, f"{remote}.away"]  # where the repository is, and where it goes next
    said = ""
    for turn in range(TURNS):
        if turn % 7 in (3, 5):
            os.rename(*places)
            places.reverse()
        mate = chance.choice(mates)
        if chance.random() < 0.6:
            said += mate.start()
        for _ in range(chance.randint(1, 4)):
            work.edit(mate)
        said += mate.stop()

    until_idle()
    if places[0] != remote:
        os.rename(*places)
    for mate in mates + mates[:-1]:
        said += mate.start()
        until_idle()

    records, versions, drafts = state(mates[0])
    assert [state(mate) for mate in mates[1:]] == [(records, versions, drafts)] * 2
    assert work.versions - versions == set()
    kept = {line for text in [*records.values(), *drafts.values()] for line in text.splitlines()}
    assert work.lines - work.deleted - kept == set()
    assert [mate.team.sync_status()[0].unsent for mate in mates] == [[], [], []]
    assert "could not sync" in said  # so the outages were met
