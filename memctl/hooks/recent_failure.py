"""A mark that a command has failed in a conversation's present turn, or in the one before.

Only then may a command that works be the variant of one that failed. The mark is an empty file
among those of `conversation`, and expires with them.
"""

import os

from memctl import locate
from memctl.hooks.conversation import checksum, make_private_folder


class RecentFailure:
    def __init__(self, conversation: str) -> None:
        name = checksum(conversation, "failure")
        self._folder = os.path.join(locate.user_folder("cache"), "conversations", name)
        self._in_this_turn = os.path.join(self._folder, "this-turn")
        self._in_last_turn = os.path.join(self._folder, "last-turn")

    def exists(self) -> bool:
        return os.path.exists(self._in_this_turn) or os.path.exists(self._in_last_turn)

    def mark(self) -> None:
        make_private_folder(self._folder)
        os.close(os.open(self._in_this_turn, os.O_WRONLY | os.O_CREAT, 0o600))

    def end_turn(self) -> None:
        if os.path.exists(self._in_this_turn):
            os.replace(self._in_this_turn, self._in_last_turn)
        elif os.path.exists(self._in_last_turn):
            os.unlink(self._in_last_turn)
