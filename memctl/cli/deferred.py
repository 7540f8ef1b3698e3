"""Import a library, but put off some of its own imports until it uses them.

Start-up is most of a command's time, and this saves about a tenth of it.
"""

import sys
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class _StandIn(ModuleType):
    """Takes a module's place, and loads that module when one of its names is asked for."""

    def __getattr__(self, name: str) -> object:
        self.step_aside()
        return getattr(import_module(self.__name__), name)

    def step_aside(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


def import_without(library: str, deferred: Iterable[str]) -> None:
    """Only the library keeps the stand-ins. Any later import gets the real module."""
    stand_ins = [_StandIn(name) for name in deferred if name not in sys.modules]
    for stand_in in stand_ins:
        sys.modules[stand_in.__name__] = stand_in
    try:
        import_module(library)
    finally:
        for stand_in in stand_ins:
            stand_in.step_aside()
