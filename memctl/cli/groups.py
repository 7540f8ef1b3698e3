"""Options that several commands share, declared once as a function that combines them."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple


class Group(NamedTuple):
    """In `Annotated[T, Group(build)]`: offer `build`'s parameters, and pass on its result."""

    build: Callable[..., Any]


def expand(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` in one whose signature has each group's options, for typer to read."""
    parameters: dict[str, inspect.Parameter] = {}
    groups: dict[str, Callable[..., Any]] = {}
    own = inspect.signature(function).parameters
    for name, parameter in own.items():
        marks = getattr(parameter.annotation, "__metadata__", ())
        if marks and isinstance(marks[0], Group):
            groups[name] = expand(marks[0].build)
            offered = dict(inspect.signature(groups[name]).parameters)
        else:
            offered = {name: parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)}
        assert not offered.keys() & parameters.keys(), "one option would hide another"
        parameters |= offered

    def call(**given: Any) -> Any:
        arguments = {}
        for name in own:
            if name in groups:
                arguments[name] = groups[name](**given)
            else:
                arguments[name] = given[name]
        return function(**arguments)

    call.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    call.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    call.__doc__ = function.__doc__
    return call
