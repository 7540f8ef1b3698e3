"""Runs `memctl hook stop`. Written by `memctl init`, which replaces any edits."""

import os
import sys

HOOK = "stop"
HERE = os.path.dirname(os.path.abspath(__file__))
PROJECT = os.path.dirname(os.path.dirname(HERE))


def main() -> None:
    arguments = hook_arguments()
    python, version, *paths = installation()
    if os.path.isdir(f"{paths[0]}/memctl"):
        is_this_python = version == sys.implementation.cache_tag
        # Only the first release has this file. It must run as a process of its own, so that
        # `launch` can see its complaint about a hook that it does not know.
        is_first_release = os.path.isfile(f"{paths[0]}/memctl/harnesses.py")
        if is_this_python and sys.getfilesystemencoding() == "utf-8" and not is_first_release:
            run_here(paths, arguments)
        launch([python, "-P", "-m", "memctl", *arguments])
    environment = os.path.join(PROJECT, ".venv")
    for folder in [*os.get_exec_path(), f"{environment}/bin", f"{environment}/Scripts"]:
        if os.path.isabs(folder):
            program = os.path.join(folder, "memctl.exe" if os.name == "nt" else "memctl")
            launch([program, *arguments])
    answer_without_memctl()


def hook_arguments() -> "list[str]":
    """What an older memctl would refuse as a flag goes into the environment instead."""
    os.environ["MEMCTL_HOOK_PROJECT"] = PROJECT
    arguments = ["hook", HOOK]
    rest = iter(sys.argv[1:])
    for word in rest:
        if word == "--wiring":
            os.environ["MEMCTL_HOOK_WIRING"] = next(rest, "")
        elif word == "--no-learn":
            os.environ["MEMCTL_HOOK_NO_LEARN"] = "1"
        elif word == "--root":
            root = next(rest, "")
            if "://" not in root:
                root = os.path.join(PROJECT, os.path.expanduser(root))
            arguments += [word, root]
        elif word != "--no-allow":  # a note for the next `memctl init`
            arguments.append(word)
    return arguments


def installation() -> "list[str]":
    """Return this machine's record, which git ignores: interpreter, its version, import paths."""
    record = os.path.join(HERE, ".memctl", "installation")
    if not os.path.isfile(record):  # a linked worktree uses that of its main checkout
        private = "".join(read_lines(f"{PROJECT}/.git"))[len("gitdir: ") :]
        if private:
            record = os.path.join(PROJECT, private, "../../..", os.path.relpath(record, PROJECT))
    lines = read_lines(record)
    if len(lines) < 3:
        return ["", "", os.devnull]
    return lines


def read_lines(path: str) -> "list[str]":
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).splitlines()
    except OSError:
        return []


def run_here(paths: "list[str]", arguments: "list[str]") -> None:
    """Run the hook in this interpreter and exit. A second one would double the time."""
    sys.path[:] = [path for path in sys.path if path not in ("", HERE)] + paths
    try:
        from memctl.__main__ import main as run
    except ImportError:
        return
    sys.argv[1:] = arguments
    run()


def launch(command: "list[str]") -> None:
    """Run the hook and exit with its status. Return if that installation is gone or broken."""
    if not os.path.isfile(command[0]):
        return
    try:
        status, complaint = run_program(command)
    except OSError:
        return
    if status not in (0, 2) and not complaint.startswith(b"error="):
        return
    if f"does not know '{HOOK}'".encode() in complaint:  # the first release's words
        answer_without_memctl()
        sys.exit(0)
    os.write(2, complaint)
    sys.exit(status)


def run_program(command: "list[str]") -> "tuple[int, bytes]":
    """Return the exit status and stderr. `subprocess` is slow to import, so only Windows has it."""
    if os.name == "nt":
        import subprocess

        done = subprocess.run(command, stderr=subprocess.PIPE)
        return done.returncode, done.stderr
    source, sink = os.pipe()
    redirect = [(os.POSIX_SPAWN_DUP2, sink, 2)]
    process = os.posix_spawn(command[0], command, os.environ, file_actions=redirect)
    os.close(sink)
    with open(source, "rb") as stream:
        complaint = stream.read()
    return os.WEXITSTATUS(os.waitpid(process, 0)[1]), complaint


def answer_without_memctl() -> None:
    """Exit 0, because some tools deny a call on any other status."""
    if HOOK == "session-start":
        print("Memory is unavailable: memctl is not installed. Install it, then run `memctl init`.")
    elif HOOK == "guard" and ("cursor" in sys.argv or "CURSOR_VERSION" in os.environ):
        print('{"permission": "allow"}')  # Cursor takes silence for a refusal
    elif HOOK == "note-prompt":
        print('{"continue": true}')


if __name__ == "__main__":
    main()
