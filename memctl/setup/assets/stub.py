"""Runs `memctl hook EVENT`. Written by `memctl init`, which replaces any edits."""

import os
import sys

HOOK = "EVENT"
HERE = os.path.dirname(os.path.abspath(__file__))
PROJECT = os.path.dirname(os.path.dirname(HERE))
ARGUMENTS = ["hook", HOOK, *sys.argv[1:]]
if "--root" in ARGUMENTS[:-1] and "://" not in ARGUMENTS[-1]:
    AT = ARGUMENTS.index("--root") + 1
    ARGUMENTS[AT] = os.path.join(PROJECT, os.path.expanduser(ARGUMENTS[AT]))


def main() -> None:
    # This machine's installation, which git ignores: interpreter, its version, import paths.
    record = os.path.join(HERE, ".memctl", "installation")
    if not os.path.isfile(record) and os.path.isfile(f"{PROJECT}/.git"):  # a linked worktree
        with open(f"{PROJECT}/.git", "rb") as file:
            private = os.fsdecode(file.read()).strip()[len("gitdir: ") :]
        record = os.path.join(PROJECT, private, "../../..", os.path.relpath(record, PROJECT))
    if os.path.isfile(record):
        with open(record, "rb") as file:
            python, version, *paths = os.fsdecode(file.read()).splitlines()
        present = os.path.isdir(f"{paths[0]}/memctl")
        if (
            present
            and version == sys.implementation.cache_tag
            and sys.getfilesystemencoding() == "utf-8"
        ):
            sys.path[:] = [path for path in sys.path if path not in ("", HERE)] + paths
            sys.argv[1:] = ARGUMENTS
            from memctl.__main__ import main as run  # a second interpreter would double the time

            run()
        if present and os.path.isfile(python):
            launch([python, "-P", "-m", "memctl"])
    environment = os.path.join(PROJECT, ".venv")
    for folder in [*os.get_exec_path(), f"{environment}/bin", f"{environment}/Scripts"]:
        program = os.path.join(folder, "memctl.exe" if os.name == "nt" else "memctl")
        if os.path.isabs(folder) and os.path.isfile(program) and os.access(program, os.X_OK):
            launch([program])
    message = "Memory is unavailable: memctl is not installed. Install it, then run `memctl init`."
    if HOOK == "guard":
        sys.exit(message)  # status 1 warns, where 2 would block every tool call
    if HOOK == "session-start":
        print(message)


def launch(command: "list[str]") -> None:
    if os.name == "nt":  # where exec returns to the caller before the program ends
        import subprocess

        sys.exit(subprocess.call(command + ARGUMENTS))
    os.execv(command[0], command + ARGUMENTS)


if __name__ == "__main__":
    main()
