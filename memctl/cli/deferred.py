"""Import a library, but put off some of its own imports until it uses them.

Start-up is most of a command's time, and this saves about a tenth of it.
"""

import sys
from collections.abc import Callable, Mapping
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


def later(module: str, function: str) -> Callable[..., object]:
    """Return a function that loads the module only when it is called."""
    return lambda *args, **kwargs: getattr(import_module(module), function)(*args, **kwargs)


def import_without(library: str, deferred: Mapping[str, Mapping[str, object]]) -> None:
    """`deferred` has each module with the names that its stand-in has at hand.

    Only the library keeps the stand-ins. Any later import gets the real module.
    """
    stand_ins = [_StandIn(name) for name in deferred if name not in sys.modules]
    for stand_in in stand_ins:
        vars(stand_in).update(deferred[stand_in.__name__], __path__=[])  # `from` asks for a path
        sys.modules[stand_in.__name__] = stand_in
    try:
        import_module(library)
    finally:
        for stand_in in stand_ins:
            stand_in.step_aside()
