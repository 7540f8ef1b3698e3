"""Ask the person at the terminal for what a script has to spell out: a version, or a whole path.

Where nobody can be asked, each function here leaves its argument as strict as it was.
"""

import sys
from collections.abc import Sequence

from memctl.cli import views
from memctl.cli.opening import Opened
from memctl.cli.options import Str, required
from memctl.model import lines
from memctl.model.errors import ConfirmationRequired, NotFound
from memctl.model.hints import Command, Message
from memctl.model.record import Record

_MOST_LISTED = 15


def whole_path(opened: Opened, typed: str, *, gone_too: bool = False) -> str:
    """Return the path of the record that is meant. `gone_too` also offers deleted records."""
    matches = _matches(opened, typed, gone_too)
    if not matches:
        return typed
    if len(matches) > 1:
        _list(matches)
        message = f"there is no record at {typed}, and {len(matches)} have that in their names"
        raise NotFound(message, "give more of the name")
    if _is_meant(opened, typed, matches[0]):
        return matches[0]
    hint = Message("run ", Command("list"), " to see what there is")
    raise NotFound(f"there is no record at {typed}", hint)


def whole_or_new_path(opened: Opened, typed: str) -> str:
    """Like `whole_path`, for a command that creates the record if no other is meant."""
    matches = _matches(opened, typed, gone_too=False)
    if len(matches) == 1 and _is_meant(opened, typed, matches[0]):
        return matches[0]
    if len(matches) > 1:
        _list(matches)
    if matches:
        agree(opened, f"Create a new record at {typed}?")
    return typed


def _matches(opened: Opened, typed: str, gone_too: bool) -> list[str]:
    if not opened.screen.can_ask:
        return []
    return opened.store.for_adapters.paths_with(typed, gone_too=gone_too)


def _is_meant(opened: Opened, typed: str, path: str) -> bool:
    return opened.screen.confirm(f"There is no record at {typed}. Do you mean {path}?")


def _list(paths: list[str]) -> None:
    rows = [f"  {lines.one_line(path)}" for path in paths[:_MOST_LISTED]]
    if len(paths) > _MOST_LISTED:
        rows.append(f"  and {len(paths) - _MOST_LISTED} more")
    print("Several records match:", *rows, sep="\n", file=sys.stderr)


def version_for(
    opened: Opened, path: str, token: Str, question: str, *, expired_too: bool = False
) -> str:
    """Return the version that was given, or else the one that the person saw and agreed to."""
    if token or not opened.screen.can_ask:
        return required(token, path)
    record = opened.store.for_adapters.record_to_change(path, expired_too=expired_too)
    return agreed_version(opened, record, question)


def agreed_version(opened: Opened, record: Record, question: str) -> str:
    """Show the record and ask. A write with the version that was shown fails if it has changed."""
    views.show_record(opened.screen, record)
    print()
    agree(opened, question)
    return record.version or "new"


def with_versions(opened: Opened, supersedes: Sequence[str] | None) -> list[str]:
    """Return each value of --supersedes as PATH@VERSION."""
    found = []
    for given in supersedes or ():
        if "@" in given or not opened.screen.can_ask:
            found.append(given)
            continue
        path = whole_path(opened, given)
        version = version_for(opened, path, None, "Retire this record in favour of the new text?")
        found.append(f"{path}@{version}")
    return found


def agree(opened: Opened, question: str) -> None:
    """Anything but a yes ends the command."""
    if not opened.screen.confirm(question):
        raise ConfirmationRequired("nothing was changed", "run the command again to go ahead")
