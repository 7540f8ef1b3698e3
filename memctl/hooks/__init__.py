"""Hooks that agent tools run. They start without typer, and the guard without the store."""

from __future__ import annotations

from memctl.harnesses import HARNESSES
from memctl.hooks.wire import say

_FLAGS = ("harness", "root", "user", "space", "agent", "budget")
_SWITCHES = ("--json", "--personal", "--digest")
_HOOKS = ("session-start", "guard", "prompt", "stop")


def run(arguments: list[str]) -> int:
    """`arguments` start with `hook` and the event."""
    event, rest = arguments[1], iter(arguments[2:])
    flags: dict[str, str] = {}
    unknown = []
    for argument in rest:
        name, sign, value = argument.partition("=")
        if name.startswith("--") and name[2:] in _FLAGS:
            flags[name[2:]] = value if sign else next(rest, "")
        elif argument in _SWITCHES:
            flags[name[2:]] = ""
        else:
            unknown.append(argument)
    if flags.setdefault("harness", "bob") not in HARNESSES:
        unknown.append(f"--harness {flags['harness']}")
    if event not in _HOOKS:
        unknown.insert(0, event)
    if unknown:
        # Exit 2 would make the tool block every call, over a typing mistake.
        message = f"error=invalid_argument message=memctl hook does not know {unknown[0]!r}"
        if event == "session-start":
            say(1, f"Memory is unavailable: {message}")
            return 0
        say(2, f"{message}\nhint=see `memctl hook --help`")
        return 1
    harness = HARNESSES[flags["harness"]]
    if event == "guard":
        from memctl.hooks import guard

        return guard.run(harness, flags)
    if event == "stop":
        from memctl.hooks import stop

        return stop.run(harness, flags)
    from memctl.hooks import context

    return context.run(event, harness, flags)
