"""Values that follow from one frozen object, and so live and die with it."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Value = TypeVar("Value")


def derived(owner: object, key: Hashable, compute: Callable[[], Value]) -> Value:
    """A `cached_property` that takes a key, and that a higher layer can put on the object."""
    known = vars(owner).setdefault("_derived", {})
    if key not in known:
        known[key] = compute()
    return known[key]


def inherit(owner: object, key: Hashable, source: object) -> None:
    """Give `owner` the value of `source`, if that has been derived."""
    if key in (known := vars(source).get("_derived", {})):
        derived(owner, key, lambda: known[key])
