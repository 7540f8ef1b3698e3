"""The lab's second scenario: a correction is learnt, recalled on a file, and undone.

It goes round twice. The first time nobody saves the correction, and the notes of the conversation
bring it back. The second time the agent saves it as a record.
"""

from __future__ import annotations

import shlex

from lab_agents import Conversation
from lab_report import Report
from lab_workspace import Process, Workspace

_INVOICE = "src/invoice.py"
_GATEWAY = "src/gateway.py"
_UNRELATED = "src/logo.py"
_UNSAVED_CORRECTION = "No, always round invoice totals down. The ledger rejects them otherwise."
_SAVED_CORRECTION = "No, never retry a 409 from the gateway. It means the charge went through."
_QUOTE = "never retry a 409 from the gateway"
_RULE = "Never retry a 409: the charge went through."


def play(workspace: Workspace, report: Report) -> None:
    print("\nThe loop, in a new project. A script plays the agent.")
    done = workspace.install()
    report.check("init sets up the project", done.returncode == 0, done.stderr)
    (workspace.project / "src").mkdir()
    for path in (_INVOICE, _GATEWAY, _UNRELATED):
        (workspace.project / path).touch()

    monday = _correct_without_saving(workspace, report)
    _recall_from_the_notes(workspace, report)
    _forget(workspace, report, monday)

    thursday = _correct_and_save(workspace, report)
    _recall_the_record(workspace, report)
    _rewind(workspace, report, thursday)


def _correct_without_saving(workspace: Workspace, report: Report) -> Conversation:
    print("\nMonday: the user corrects the agent, which saves nothing")
    agent = Conversation(workspace)
    briefing = agent.start()
    report.check("the agent starts with no memory", "No memory records." in briefing, briefing)
    _user_says(agent, "Add the discount to the invoice total.")
    _agent_edits(agent, _INVOICE)
    _agent_says(agent, "Done. The total is rounded to the nearest cent.")

    invitation = _user_says(agent, _UNSAVED_CORRECTION)
    report.check("the agent is invited to save that", "--quote" in invitation, invitation)
    _agent_edits(agent, _INVOICE)
    _agent_says(agent, "Totals are now rounded down.")

    records = _user_runs(workspace, "memctl list").stdout
    report.check("no record was saved", "No memory records." in records, records)
    notes = _user_runs(workspace, "memctl learn --list").stdout
    is_noted = f"id={agent.id} " in notes and "turns=2 " in notes
    report.check("the hooks have taken notes", is_noted, notes)
    return agent


def _recall_from_the_notes(workspace: Workspace, report: Report) -> None:
    print("\nTuesday: a new conversation")
    agent = Conversation(workspace)
    briefing = agent.start()
    says_where = "Agent: Totals are now rounded down." in briefing
    report.check("the briefing says where Monday left off", says_where, briefing)
    handed = _agent_reads(agent, _UNRELATED)
    report.check("an unrelated file brings nothing", handed == "", handed)
    handed = _agent_reads(agent, _INVOICE)
    report.check("the file brings the correction", _UNSAVED_CORRECTION in handed, handed)


def _forget(workspace: Workspace, report: Report, monday: Conversation) -> None:
    print("\nWednesday: the user erases Monday's notes, and starts a new conversation")
    done = _user_runs(workspace, f"memctl learn --forget {monday.id}")
    report.check("the notes are erased", done.returncode == 0, done.stdout + done.stderr)
    agent = Conversation(workspace)
    briefing = agent.start()
    is_gone = "No memory records." in briefing and "round" not in briefing
    report.check("the briefing no longer has them", is_gone, briefing)
    handed = _agent_reads(agent, _INVOICE)
    report.check("the file no longer brings the correction", handed == "", handed)


def _correct_and_save(workspace: Workspace, report: Report) -> Conversation:
    print("\nThursday: another correction, which the agent saves with the user's words")
    agent = Conversation(workspace)
    agent.start()
    _user_says(agent, _SAVED_CORRECTION)
    words = ["memctl", "remember", _RULE, "--when", f"file:{_GATEWAY}", "--quote", _QUOTE]
    command = shlex.join(words)
    print(f"  The agent runs: {command}")
    done = agent.execute(command)
    is_stored = done.stdout.startswith("stored ")
    report.check("the record is stored", is_stored, done.stdout + done.stderr)
    _agent_says(agent, "I have saved that.")
    log = _user_runs(workspace, "memctl log").stdout
    report.check("its history names the conversation", f"run={agent.id}" in log, log)
    return agent


def _recall_the_record(workspace: Workspace, report: Report) -> None:
    print("\nFriday: a new conversation")
    agent = Conversation(workspace)
    briefing = agent.start()
    report.check("the briefing has the record", _RULE in briefing, briefing)
    handed = _agent_reads(agent, _GATEWAY)
    report.check("the file brings the record", _RULE in handed, handed)


def _rewind(workspace: Workspace, report: Report, thursday: Conversation) -> None:
    print("\nSaturday: the user takes back what Thursday saved, and starts a new conversation")
    done = _user_runs(workspace, f"memctl rewind --run {thursday.id} --yes")
    is_removed = done.stdout.startswith("removed ")
    report.check("the record is removed", is_removed, done.stdout + done.stderr)
    agent = Conversation(workspace)
    briefing = agent.start()
    is_gone = "No memory records." in briefing
    report.check("the briefing has no record; Thursday's notes stay", is_gone, briefing)
    handed = _agent_reads(agent, _GATEWAY)
    report.check("the file no longer brings the record", handed == "", handed)


# Each of these prints a step and then takes it.


def _user_says(agent: Conversation, prompt: str) -> str:
    print(f"  The user says: {prompt}")
    return agent.hear(prompt)


def _user_runs(workspace: Workspace, command: str) -> Process:
    print(f"  The user runs: {command}")
    return workspace.shell(command)


def _agent_says(agent: Conversation, answer: str) -> None:
    print(f"  The agent says: {answer}")
    agent.answer(answer)


def _agent_edits(agent: Conversation, path: str) -> None:
    print(f"  The agent edits {path}")
    agent.use_file("write_file", path)


def _agent_reads(agent: Conversation, path: str) -> str:
    print(f"  The agent reads {path}")
    return agent.use_file("read_file", path)
