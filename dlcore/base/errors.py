"""The one error that users can cause, and the checks of arguments that raise it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import ParamSpec, TypeVar, get_args, get_origin, get_type_hints

from dlcore.base.phrases import listed

Given = ParamSpec("Given")
Result = TypeVar("Result")

LARGEST = 1e100
"""No number that a user gives may reach this. Sums of squares of larger ones overflow."""
_PLAIN = (NoneType, str, bytes, PathLike, Iterable, Mapping)
_REMEDIES = {
    "Study": "Make one with read_study or Study.from_samples.",
    "Dag": "Make one with Dag(variables, edges), or take fit.dag.",
    "Graph": "Make one with Dag(variables, edges), or take fit.dag or fit.graph.",
    "Fit": "Make one with fit, or take ranking.best.",
    "Ranking": "Make one with rank or discover.",
}


class InputError(ValueError):
    """Input that cannot be used. The text names the cause and the remedy.

    Examples
    --------
    >>> import dlcore as dl
    >>> try:
    ...     dl.Design(conditions=0)
    ... except dl.InputError as error:
    ...     print(error)
    conditions must be a whole number from 1 to 5,000, not 0.
    """


def require_amount(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < LARGEST:
        raise InputError(
            f"{name} must be a finite number of 0 or more, below 1e100, not {value!r}."
        )


def require_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    if not isinstance(value, Integral) or value < least or (most is not None and int(value) > most):
        span = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}.")


def require_choice(name: str, value: object, literal: object) -> None:
    if value not in get_args(literal):
        raise InputError(f"{name} must be one of {listed(get_args(literal))}, not {value!r}.")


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
