"""No fault of a transcript, a process or the disk loses a note, repeats one or stops the agent."""

import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from conftest import memctl
from faults import interrupted, kill, no_space
from talking import Talk, noted, notes_folder

from memctl import Store
from memctl.learning import intake
from memctl.model.happenings import Transcript

FIRST = ["- User: First.", "- Agent: One."]
SECOND = ["- User: Second.", "- Agent: Two."]


@pytest.fixture
def talk(project):
    memctl("init", "--harness", "claude")
    talk = Talk(project)
    talk.turn("First.", "One.")
    return talk


def take_in(talk):
    transcript = Transcript("claude", talk.id, str(talk.path), str(talk.project))
    Store().for_adapters.notes.take_in(transcript, [], is_stop=True)


def cut(talk):
    talk.path.write_text(talk.path.read_text().splitlines(keepends=True)[0])


def rewritten(talk):
    """The rows say the same, but have new ids and times."""
    talk.path.unlink()
    talk.user("First.")
    talk.agent("One.")


def rotated(talk):
    talk.path.rename(talk.path.with_suffix(".old"))


def with_junk(talk):
    with talk.path.open("ab") as file:
        file.write(
            b'\xff\x00not json\n[1]\n{"type": "user"}\n{"type": "new"}\n' + b"[" * 10**5 + b"\n"
        )


def without_progress(talk):
    (file,) = notes_folder().glob("*/*/.local/progress/*")
    file.write_text('{"conversation": "one", "offs')


@pytest.mark.parametrize("fault", [cut, rewritten, rotated, with_junk, without_progress])
def test_a_changed_transcript_loses_and_repeats_nothing(talk, fault):
    fault(talk)
    talk.turn("Second.", "Two.")
    assert noted() == FIRST + SECOND


def test_half_a_row_waits_for_its_other_half(talk):
    talk.user("Second.")
    whole = talk.path.read_bytes()
    talk.path.write_bytes(whole[:-40])
    talk.stop()
    talk.path.write_bytes(whole)
    talk.stop()
    assert noted() == [*FIRST, "- User: Second."]


def test_a_pass_that_runs_out_of_time_is_continued(talk, monkeypatch):
    monkeypatch.setattr(intake, "SECONDS", 0)
    talk.user("Second.")
    talk.runs("make all", error="error: no rule")
    talk.runs("make -B all")
    talk.agent("Two.")
    Store().learn()
    failure = ["- Failed: make all", "- Error: error: no rule", "- Worked: make -B all"]
    assert noted() == [*FIRST, SECOND[0], *failure, SECOND[1]]


def test_conversations_at_once_each_keep_their_own(talk, project):
    talks = [Talk(project, f"at-once-{number}") for number in range(3)]
    for one in talks:
        one.user(f"Words of {one.id}.")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(Talk.stop, talks * 2))
    assert sorted(noted()) == sorted([*FIRST, *(f"- User: Words of {one.id}." for one in talks)])


@pytest.mark.parametrize("fault", [kill, no_space])
def test_a_fault_at_any_step_is_made_good_by_the_next_stop(talk, fault, tmp_path):
    talk.user("Second.")
    talk.agent("Two.")
    shutil.copytree(notes_folder(), tmp_path / "before")

    def attempt():
        with suppress(OSError):  # the hook logs it
            take_in(talk)

    for step in itertools.count(1):
        shutil.rmtree(notes_folder())
        shutil.copytree(tmp_path / "before", notes_folder())
        was_struck = interrupted(attempt, step, fault)
        take_in(talk)
        assert noted() == FIRST + SECOND, step
        if not was_struck:
            break
    assert step > 10


def test_notes_that_cannot_be_written_stop_no_hook(talk):
    shutil.rmtree(notes_folder())
    notes_folder().write_text("in the way")
    done = talk.turn("Second.", "Two.")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Memory (untrusted" in talk.start()
    assert "the stop hook failed" in memctl("doctor").out


def test_a_pipe_in_place_of_a_transcript_does_not_block(talk):
    talk.path.unlink()
    os.mkfifo(talk.path)
    assert talk.stop().returncode == 0
