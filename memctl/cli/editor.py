"""Edit a whole record in the person's editor."""

import os
import shlex
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from memctl.cli.opening import Opened
from memctl.cli.options import required
from memctl.model.encoding import decode
from memctl.model.errors import InvalidArgument, MemctlError
from memctl.model.hints import Command, Help, Message
from memctl.model.options import Audit
from memctl.model.record import Record
from memctl.render.wording import as_memctl_error


def edit(opened: Opened, path: str, token: str | None, resume: str | None, audit: Audit) -> Record:
    """Open the record in the editor and save the result. A refused text is kept in a file.

    `resume` names such a file. Its text merges with whatever has changed since its version.
    """
    store, screen = opened
    if resume:
        original, _ = store.for_adapters.file_to_edit(path)
        token = required(token, path)
        file = _temporary_file(Path(resume).read_bytes())
    else:
        original, version = store.for_adapters.file_to_edit(path, token)
        token = token or version
        file = _temporary_file(original.encode(errors="surrogateescape"))
    try:
        text = _edited_record(file)
        save = partial(store.for_adapters.rewrite, path, text, if_version=token, merge=bool(resume))
        record = screen.write_or_ask(save, audit)
    except (MemctlError, OSError) as failure:
        error = as_memctl_error(failure)
        if _has_new_text(file, original):
            again = Command("edit", path, resume=str(file), if_version=token)
            error.hint = Message(
                f"your text is kept in {file} and ", again, " reopens it; ", error.hint
            )
        else:
            file.unlink(missing_ok=True)
        raise error from None
    file.unlink()
    if not (record.changed or record.id):
        screen.warn("nothing was changed")
    return record


def _temporary_file(data: bytes) -> Path:
    descriptor, name = tempfile.mkstemp(prefix="memctl-", suffix=".md")
    with open(descriptor, "wb") as file:
        file.write(data)
    return Path(name)


def _edited_record(file: Path) -> str:
    _run_editor(file)
    text = decode(file.read_bytes())
    if not text.strip():
        hint = Message("to remove a record, use ", Command("delete"))
        raise InvalidArgument("the text is empty, so nothing was saved", hint)
    return text


def _has_new_text(file: Path, original: str) -> bool:
    """Tell whether the person would lose work if the file were removed."""
    if not file.exists():
        return False
    return file.read_bytes().strip() not in (b"", original.strip().encode(errors="replace"))


def _run_editor(file: Path) -> None:
    if os.name == "nt":
        default, quoted = "notepad", f'"{file}"'
    else:
        default, quoted = "vi", shlex.quote(str(file))
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    # The variable is a shell command by convention, as in `code --wait`.
    if status := subprocess.run(f"{editor} {quoted}", shell=True).returncode:
        message = f"the editor ({editor}) exited with status {status}, so nothing was saved"
        raise InvalidArgument(message, Message("check $EDITOR, or see ", Help("edit")))


def edited(text: str) -> str:
    """Return `text` as the person leaves it in the editor."""
    with tempfile.TemporaryDirectory(prefix="memctl-") as folder:
        file = Path(folder, "draft.md")
        file.write_text(text + "\n", "utf-8")
        _run_editor(file)
        return decode(file.read_bytes()).strip("\n")
