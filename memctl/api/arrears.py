"""Work that no command asks for, and that the next one therefore does.

Each check is a look at a folder or two. The module that does the work is loaded only if it is due.
"""

import os

from memctl import locate
from memctl.core.scope import Caller
from memctl.storage.files import FileStorage


def at_opening(caller: Caller) -> None:
    """Prepare a clone for merges."""
    if locate.is_trial_run():
        return
    storage = caller.storage
    if isinstance(storage, FileStorage) and os.path.isdir(f"{storage.root}/shared"):
        from memctl.storage.files import driver

        driver.register(storage.root)
