"""One cache for all users, keyed on content and bounded in bytes.

A key holds every input of its value, names included, so a user can reach only what their own
data would give. Values are shared: never change one.
"""

import hashlib
import sys
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from threading import Lock
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from dlcore.data.study import Study
from dlcore.fitting import Fit
from dlcore.graph import Dag
from dlcore.inference.ranking import Ranking

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

MAX_BYTES = 150_000_000
MAX_IDLE_SECONDS = 3600
MISSING: Any = object()


@dataclass
class _Entry:
    value: Any
    size: int
    studies: dict[int, Study]
    used: float


class Cache:
    """Drops what was used least recently. A study that many values refer to is counted once."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.size = max_bytes, 0
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._holders: dict[int, int] = {}
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        """The value, or MISSING."""
        with self._lock:
            if (entry := self._entries.get(key)) is None:
                return MISSING
            self._entries.move_to_end(key)
            entry.used = time.monotonic()
            return entry.value

    def put(self, key: Hashable, value: Any) -> None:
        seen: dict[int, Any] = {}
        size = _footprint((key, value), seen)
        studies = {address: part for address, part in seen.items() if isinstance(part, Study)}
        entry = _Entry(value, size, studies, time.monotonic())
        if entry.size > self.max_bytes // 2:
            return
        with self._lock:
            if key in self._entries:
                self._count(self._entries.pop(key), -1)
            self._entries[key] = entry
            self._count(entry, +1)
        self.trim()

    def trim(self, max_idle_seconds: float = MAX_IDLE_SECONDS) -> None:
        """Drop entries until all fit, and those that have lain idle for too long."""
        oldest = time.monotonic() - max_idle_seconds
        with self._lock:
            while self._entries and (
                self.size > self.max_bytes or next(iter(self._entries.values())).used <= oldest
            ):
                self._count(self._entries.popitem(last=False)[1], -1)

    def _count(self, entry: _Entry, sign: int) -> None:
        self.size += sign * entry.size
        for address, study in entry.studies.items():
            before = self._holders.pop(address, 0)
            if before + sign:
                self._holders[address] = before + sign
            if not before or not before + sign:
                # Its user holds a huge study anyway, and it must leave room for its own fits.
                arrays = (study.covariances, study.covariances, *(study.samples or ()))
                self.size += sign * min(sum(a.nbytes for a in arrays), self.max_bytes // 2)


CACHE = Cache(MAX_BYTES)


def cached(
    function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Value:
    """`function(*args, **kwargs)`, computed once for each content of the arguments.

    For quick calls, such as building a chart. Give long ones to `tasks.background`.
    """
    key = call_key(function, args, kwargs)
    if (value := CACHE.get(key)) is MISSING:
        value = function(*args, **kwargs)
        CACHE.put(key, value)
    return value


def call_key(function: Callable[..., Any], args: Any, kwargs: Any) -> Hashable:
    """What identifies a call. The function must be defined at the top of a module."""
    if isinstance(function, partial):
        return call_key(function.func, (*function.args, *args), function.keywords | kwargs)
    if "<" in function.__qualname__ or hasattr(function, "__self__"):
        raise TypeError(f"{function.__qualname__} may depend on more than its arguments.")
    return function.__module__, function.__qualname__, content_key(args), content_key(kwargs)


def content_key(value: Any) -> Hashable:
    """A hashable stand-in that is equal for equal content, and keeps no study alive."""
    if value is None or isinstance(value, str | int | float | bytes):
        return value
    if isinstance(value, Dag):
        return value.variables, value
    if isinstance(value, Study):
        return value.digest
    if isinstance(value, Fit):
        return value.study.digest, value.dag, value.settings
    if isinstance(value, Ranking):
        graphs = hashlib.sha256(b"".join(fit.dag.adjacency.tobytes() for fit in value.fits))
        rest = value.settings, value.knowledge, value.complete, content_key(value.reasons)
        return value.study.digest, graphs.digest(), *rest
    if isinstance(value, tuple | list):
        return tuple(map(content_key, value))
    if isinstance(value, Mapping):
        return tuple((key, content_key(item)) for key, item in value.items())
    if isinstance(value, set | frozenset):
        return frozenset(value)
    if isinstance(value, np.ndarray):
        return value.shape, tuple(value.flat) if value.dtype == object else value.tobytes()
    if isinstance(value, pd.DataFrame | pd.Series):
        return content_key([axis.tolist() for axis in value.axes]), content_key(value.to_numpy())
    if is_dataclass(value):
        parts = (getattr(value, field.name) for field in fields(value) if field.compare)
        return type(value).__qualname__, tuple(map(content_key, parts))
    return value


def _footprint(value: Any, seen: dict[int, Any]) -> int:
    """Roughly the bytes that a value keeps alive, apart from studies. Collects what it has seen."""
    if value is None or isinstance(value, str | int | float | bytes):
        return sys.getsizeof(value)
    if id(value) in seen:
        return 0
    seen[id(value)] = value
    if isinstance(value, Study):
        return 0
    if isinstance(value, Dag):
        return 500 + 60 * len(value.edges) + len(value.variables) ** 2
    if isinstance(value, Fit):
        shared = sum(_footprint(part, seen) for part in (value.study, value.problem, value.dag))
        return 700 + value.optimum.theta.nbytes + shared
    if isinstance(value, pd.DataFrame):
        return 5000 + 32 * value.size
    if isinstance(size := getattr(value, "nbytes", None), int):
        return 100 + size
    if hasattr(value, "to_plotly_json"):
        return 100_000 + _footprint(value.to_plotly_json()["data"], seen)
    if isinstance(value, Mapping):
        value = list(value.values())
    elif is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, tuple | list | set | frozenset):
        return sys.getsizeof(value) + sum(_footprint(item, seen) for item in value)
    return sys.getsizeof(value)
