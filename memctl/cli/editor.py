"""Edit a whole record in the person's editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from memctl.cli.options import Session, required
from memctl.core.scope import home
from memctl.core.state import State
from memctl.core.tokens import expect
from memctl.model.encoding import decode
from memctl.model.errors import InvalidArgument, MemctlError, from_os_error
from memctl.model.hints import Command, Help, Message
from memctl.model.options import Audit
from memctl.model.record import Record
from memctl.records.put import rewrite


def edit(
    session: Session, path: str, token: str | None, resume: str | None, audit: Audit
) -> Record:
    store, screen = session
    scope = home(store._caller)
    scope.require("write")
    state = scope.storage.view(lambda: State.load(scope, scope.clean(path)))
    if resume:  # the kept text merges with whatever has changed since its version
        token = required(token, path)
    else:
        token = token or (state.version if state.is_live else None) or "new"
        expect(state, token)
    text = state.file.text if state.file and state.is_live else ""
    data = Path(resume).read_bytes() if resume else text.encode(errors="surrogateescape")
    descriptor, name = tempfile.mkstemp(prefix="memctl-", suffix=".md")
    with open(descriptor, "wb") as file:
        file.write(data)
    draft = Path(name)
    try:
        _run_editor(draft)
        if not (edited := decode(draft.read_bytes())).strip():
            raise InvalidArgument(
                "the text is empty, so nothing was saved",
                Message("to remove a record, use ", Command("delete")),
            )
        record = screen.overruling(
            lambda ok: rewrite(
                scope, path, edited, token, bool(resume), audit | {"false_alarm": ok}
            )
        )
    except (MemctlError, OSError) as failure:
        error = from_os_error(failure) if isinstance(failure, OSError) else failure
        if draft.exists() and draft.read_bytes().strip() not in (
            text.strip().encode(errors="replace"),
            b"",
        ):
            again = Message(Command("edit", path, resume=name, if_version=token))
            error.hint = Message(
                f"your text is kept in {name} and ", again, " reopens it; ", error.hint
            )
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
        raise InvalidArgument(message, Message("check $EDITOR, or see ", Help("edit")))


def edited(text: str) -> str:
    with tempfile.TemporaryDirectory(prefix="memctl-") as folder:
        (draft := Path(folder, "draft.md")).write_text(text + "\n", "utf-8")
        _run_editor(draft)
        return decode(draft.read_bytes()).strip("\n")
