"""Edit a whole record in the person's editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from memctl.backend.encoding import decode
from memctl.cli.options import Session, required
from memctl.core import records
from memctl.core.scope import home
from memctl.core.state import State
from memctl.errors import InvalidArgument, MemctlError, from_os_error, shell_word
from memctl.model.options import Audit
from memctl.model.record import Record


def edit(
    session: Session, path: str, token: str | None, resume: str | None, audit: Audit
) -> Record:
    store, screen = session
    scope = home(store._caller)
    scope.require("write")
    state = scope.backend.view(lambda: State.load(scope, scope.clean(path)))
    if resume:  # the kept text merges with whatever has changed since its version
        token = required(token, path)
    else:
        token = token or (state.version if state.is_live else None) or "new"
        records.expect(state, token)
    text = state.stored.text if state.stored and state.is_live else ""
    data = Path(resume).read_bytes() if resume else text.encode(errors="surrogateescape")
    descriptor, name = tempfile.mkstemp(prefix="memctl-", suffix=".md")
    with open(descriptor, "wb") as file:
        file.write(data)
    draft = Path(name)
    try:
        _run_editor(draft)
        if not (edited := decode(draft.read_bytes())).strip():
            raise InvalidArgument(
                "the text is empty, so nothing was saved", "to remove a record, use `memctl delete`"
            )
        record = screen.overruling(
            lambda ok: records.rewrite(
                scope, path, edited, token, bool(resume), audit | {"false_alarm": ok}
            )
        )
    except (MemctlError, OSError) as failure:
        error = from_os_error(failure) if isinstance(failure, OSError) else failure
        if draft.exists() and draft.read_bytes().strip() not in (
            text.strip().encode(errors="replace"),
            b"",
        ):
            again = (
                f"`memctl edit {shell_word(path)} --resume {shell_word(name)} --if-version {token}`"
            )
            error.hint = f"your text is kept in {name} and {again} reopens it; {error.hint}"
        else:
            draft.unlink(missing_ok=True)
        raise error from None
    draft.unlink()
    if not (record.changed or record.id):
        screen.warn("nothing was changed")
    return record


def _run_editor(draft: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    editor = editor or ("notepad" if os.name == "nt" else "vi")
    quoted = f'"{draft}"' if os.name == "nt" else shlex.quote(str(draft))
    # The variable is a shell command by convention, as in `code --wait`.
    if status := subprocess.run(f"{editor} {quoted}", shell=True).returncode:
        message = f"the editor ({editor}) exited with status {status}, so nothing was saved"
        raise InvalidArgument(message, "check $EDITOR, or see `memctl edit --help`")


def edited(text: str) -> str:
    with tempfile.TemporaryDirectory(prefix="memctl-") as folder:
        (draft := Path(folder, "draft.md")).write_text(text + "\n", "utf-8")
        _run_editor(draft)
        return decode(draft.read_bytes()).strip("\n")
