"""The one error that users can cause, how messages list names, and arguments of the wrong kind."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from os import PathLike
from types import NoneType, UnionType
from typing import ParamSpec, TypeVar, get_args, get_origin, get_type_hints

Given = ParamSpec("Given")
Result = TypeVar("Result")

_PLAIN = (NoneType, str, bytes, PathLike, Iterable, Mapping)
_REMEDIES = {
    "Study": "Make one with read_study or Study.from_samples.",
    "Dag": "Make one with Dag(variables, edges), or take fit.dag.",
    "Fit": "Make one with fit, or take ranking.best.",
    "Ranking": "Make one with rank or discover.",
}


class InputError(ValueError):
    """Input that cannot be used. The text names the cause and the remedy."""


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote names for a message: 'A', 'B' and 'C', cut short after `most`."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def typed(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Refuse an argument that is not of its annotated class, such as a Fit for a Ranking.

    Numbers and choices are left to the function, which knows their range.
    """
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]

    @wraps(function)
    def checked(*args: Given.args, **kwargs: Given.kwargs) -> Result:
        classes = _classes(function)
        for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
            if name in classes and not isinstance(value, classes[name]):
                wanted = [kind.__name__ for kind in classes[name] if kind is not NoneType]
                raise InputError(
                    f"`{name}` must be of type {' or '.join(wanted)}, not {type(value).__name__}. "
                    + _REMEDIES.get(wanted[0], "Check the arguments.")
                )
        return function(*args, **kwargs)

    return checked


@cache
def _classes(function: Callable[..., object]) -> dict[str, tuple[type, ...]]:
    classes = {}
    for name, hint in get_type_hints(function).items():
        options = get_args(hint) if isinstance(hint, UnionType) else (hint,)
        kinds = tuple(get_origin(option) or option for option in options)
        if all(kind in _PLAIN or kind.__module__.startswith("dlcore.") for kind in kinds):
            classes[name] = kinds
    return classes
