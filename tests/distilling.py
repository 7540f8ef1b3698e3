"""A program that stands in for a model, and conversations for it to distil."""

import json
import os
import shutil
import sys
from pathlib import Path

from conftest import memctl
from talking import Talk

SAID = "From now on, round all invoice totals to whole cents."
RULE = "Round invoice totals to whole cents."
QUOTE = "round all invoice totals to whole cents"

_PROGRAM = """\
#!{python} -IS
import json, os, subprocess, sys
here = os.path.dirname(os.path.abspath(__file__))
seen = dict(request=sys.stdin.read(), folder=os.getcwd(), files=os.listdir(), pid=os.getpid())
with open(here + "/calls", "a") as calls:
    calls.write(json.dumps(seen) + "\\n")
plan = json.load(open(here + "/plan"))
subprocess.run(plan["meanwhile"], shell=True, stdout=sys.stderr)
print(plan["printed"])
sys.exit(plan["code"])
"""


class FakeModel:
    """Takes the names of three agent tools, on a PATH that has no real one."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        for name in ("claude", "codex", "gemini"):
            (folder / name).write_text(_PROGRAM.format(python=sys.executable))
            (folder / name).chmod(0o755)
        for name in ("git", "sh", "bash", "sleep", "env"):
            (folder / name).symlink_to(shutil.which(name))
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{Path(sys.executable).parent}")
        self.proposes()

    def prints(self, printed, code=0, meanwhile=""):
        plan = {"printed": printed, "code": code, "meanwhile": meanwhile}
        (self.folder / "plan").write_text(json.dumps(plan))

    def proposes(self, *records, meanwhile=""):
        self.prints(json.dumps({"records": records}), meanwhile=meanwhile)

    @property
    def calls(self):
        log = self.folder / "calls"
        if not log.exists():
            return []
        return [json.loads(line) for line in log.read_text().splitlines()]

    @property
    def requests(self):
        return [json.loads(call["request"]) for call in self.calls]


def record(text=RULE, quote=QUOTE, **fields):
    return {"text": text, "quote": quote, **fields}


def said(project, text=SAID, id="one", days_ago=0):
    """Add a turn to a transcript, without firing a hook."""
    talk = Talk(project, id)
    talk.user(text, days_ago=days_ago)
    talk.agent(f"Noted, {len(text)} times.", days_ago=days_ago)
    return talk


def learn(*flags, tool="claude"):
    return json.loads(memctl("learn", "--with", tool, "--json", *flags).out)


def outcomes(tool="claude"):
    return [(one["status"], one["reason"]) for one in learn(tool=tool)["records"]]


def own_config(text):
    folder = Path(os.environ["MEMCTL_CONFIG_DIR"])
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(text)
