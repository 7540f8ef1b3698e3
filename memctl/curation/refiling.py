"""Move several records into one folder.

They move in one step. One by one, mending the links to the first would change the others, whose
versions would then no longer be those that the person saw.
"""

from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.model.errors import InvalidArgument
from memctl.model.names import fold
from memctl.model.record import HELD, Record
from memctl.records.move import move_all

_ADVICE = "choose another folder"


class Refiling:
    def __init__(self, scope: Scope, folder: str) -> None:
        self._scope = scope
        self._folder = folder
        self._moves: dict[str, tuple[str, str, str]] = {}  # by the folded new path

    def add(self, path: str, if_version: str) -> None:
        """Refuse a record that could not move, so that it does not stop the others."""
        scope = self._scope
        scope.require("write")
        path = scope.clean(path)
        to = scope.clean(path_in(self._folder, path))
        readable(existing(scope, path, if_version))
        if to == path:
            raise InvalidArgument(f"{path} is in that folder already", _ADVICE)
        if fold(to) in self._moves or State.load(scope, to).is_live:
            raise InvalidArgument(f"{path} cannot move, as the name {to} is taken", _ADVICE)
        self._moves[fold(to)] = (path, to, if_version)

    def finish(self) -> list[Record]:
        """Return one record for each move: the moved one, or the draft that proposes the move."""
        if not self._moves:
            return []
        written = move_all(self._scope, list(self._moves.values()), {})
        if written[0].status in HELD:
            return [written[0]] * len(self._moves)
        return written[: 2 * len(self._moves) : 2]


def path_in(folder: str, path: str) -> str:
    """Return the path of a record of that name in the folder. "/" is the top."""
    name = path.rpartition("/")[2]
    return f"{folder.strip('/')}/{name}".removeprefix("/")
