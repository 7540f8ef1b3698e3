"""Work that no command asks for, and that the next one therefore does.

Each check is a look at a folder or two. The module that does the work is loaded only if it is due.
"""

import os

from memctl import locate
from memctl.core.scope import Caller
from memctl.storage.files import FileStorage


def at_opening(caller: Caller) -> None:
    """Prepare a clone for merges, make up for those that are past, and finish a move."""
    if locate.is_trial_run():
        return
    if storage := _folder_with_spaces(caller):
        from memctl.storage.files import driver

        driver.register(storage.root)
    before_each_call(caller)


def before_each_call(caller: Caller) -> None:
    """Erase purged text that git has brought back, and finish interrupted moves.

    A server keeps its Store for days, while git and other processes come and go.
    """
    if locate.is_trial_run():
        return
    if storage := _folder_with_spaces(caller):
        _erase_purged_text(caller, storage)
    if os.path.isdir(os.path.join(locate.state_folder(), locate.MOVES)):
        from memctl.records import finish_moves

        finish_moves.finish_all(caller)


def _folder_with_spaces(caller: Caller) -> FileStorage | None:
    storage = caller.storage
    if isinstance(storage, FileStorage) and os.path.isdir(f"{storage.root}/shared"):
        return storage
    return None


def _erase_purged_text(caller: Caller, storage: FileStorage) -> None:
    from memctl.storage.files import purge_marks

    for space, mark_of_git in purge_marks.unchecked(storage.root).items():
        from memctl.exchange.team import after_git

        after_git.check(caller, storage, space, mark_of_git)
