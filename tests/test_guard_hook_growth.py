"""The guard's work grows no faster than its input. Work is counted in calls, not in seconds."""

import sys

import pytest

from memctl import hooks
from memctl.hooks.call import Call

# Each makes a script of about `n` steps.
SHAPES = {
    "words": lambda n: "rm " + " ".join(f"a{i}" for i in range(n)),
    "folders": lambda n: "cat " + " ".join(f"a{i}/b/c" for i in range(n)),
    "commands": lambda n: "make;" * n,
    "cd": lambda n: "cd a;touch b;" * n,
    "variables": lambda n: "".join(f"v{i}=1;echo $v{i};(true);" for i in range(n)),
    "doubling": lambda n: "a=xx;" + "a=$a$a;" * n,
    "pipeline": lambda n: "python <<<\"'a/b'\" |" * n + "true",
    "xargs": lambda n: "ls " + "memory/a " * n + "|xargs wc" * n,
    "eval": lambda n: f"{'/' * 50}eval " * n + "true",
    "find": lambda n: "find . -exec " * n + "true",
    "copy": lambda n: "cp " + " ".join(f"a{i}" for i in range(n)) + " " + "d/" * n,
    "git": lambda n: "git " + "-C a " * n + "rm b",
    "globs": lambda n: "ls " + " ".join(f"*/*{i}" for i in range(n)),
    "heredocs": lambda n: "".join(f"cat <<E{i}\n$(" for i in range(n)),
    "memctl": lambda n: "".join(f"v{i}=1;memctl list --user ana;" for i in range(n)),
    "powershell": lambda n: "Remove-Item a, 'b' `\n -Force;" * n,
}


def judge(script):
    payload = {"tool_name": "Bash", "tool_input": {"command": script}}
    return hooks.answer(Call("guard", {"wiring": "2"}, payload))


def calls_for(script):
    count = 0

    def profile(frame, event, argument):
        nonlocal count
        count += 1

    sys.setprofile(profile)
    try:
        judge(script)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_script_is_at_most_five_times_the_work(store, shape):
    small = calls_for(SHAPES[shape](400))
    assert calls_for(SHAPES[shape](1600)) < 5 * small


@pytest.mark.parametrize("shape", ["doubling", "eval", "heredocs"])
def test_a_script_that_cannot_be_followed_cheaply_is_refused(store, shape):
    assert "Simplify or split it" in judge(SHAPES[shape](2000)).err


@pytest.mark.parametrize("shape", ["words", "folders", "commands", "variables"])
def test_a_long_plain_script_passes_and_hides_nothing(store, shape):
    script = SHAPES[shape](10_000)
    assert judge(script).status == 0
    assert "Direct changes" in judge(f"{script}\nrm -r memory").err
