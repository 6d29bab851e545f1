"""One cache for all users, keyed on content and bounded in bytes.

A key holds every input of its value, names included, so a user can reach only what their own
data would give. Values are shared: never change one.
"""

import hashlib
import sys
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, partial, wraps
from threading import Lock
from typing import Any, NamedTuple, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from cachetools import TTLCache

from dlcore.base.derived import derived
from dlcore.data.study import Study
from dlcore.figures import Drawing
from dlcore.fitting import Fit
from dlcore.graph import Graph
from dlcore.inference.ranking import Ranking
from dlcore.workspace.searches import Search
from dlcore.workspace.traffic import let_others_pass

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

MAX_BYTES = 150_000_000
MAX_IDLE_SECONDS = 3600
MISSING: Any = object()


@dataclass
class _Share:
    """The room that a study or a whole screen's fit takes, as long as some entry refers to it."""

    size: int


class _Entry(NamedTuple):
    value: Any
    size: int
    shares: list[_Share]


class Cache:
    """Drops what was used least recently. A study that many values refer to is counted once."""

    def __init__(self, max_bytes: int, max_idle_seconds: float = MAX_IDLE_SECONDS) -> None:
        self._entries: TTLCache[Hashable, _Entry] = TTLCache(
            max_bytes, max_idle_seconds, getsizeof=lambda entry: entry.size
        )
        self._shares: WeakValueDictionary[int, _Share] = WeakValueDictionary()
        self._max_bytes, self._lock = max_bytes, Lock()

    @property
    def size(self) -> float:
        return self._entries.currsize + sum(share.size for share in self._shares.values())

    def get(self, key: Hashable) -> Any:
        """The value, or MISSING."""
        with self._lock:
            if (entry := self._entries.get(key)) is None:
                return MISSING
            self._entries[key] = entry  # its idle time starts again
            return entry.value

    def put(self, key: Hashable, value: Any) -> None:
        seen: dict[int, Any] = {}
        if (size := footprint((key, value), seen)) > self._max_bytes // 2:
            return
        with self._lock:
            shares = [
                self._shares.setdefault(id(held), _Share(room))
                for held, room in filter(None, map(self._shared, seen.values()))
            ]
            self._entries[key] = _Entry(value, size, shares)
            while self._entries and self.size > self._max_bytes:
                self._entries.popitem()

    def _shared(self, part: Any) -> tuple[object, int] | None:
        """A part that is counted once for all entries, and the room that it takes.

        Its user holds a huge one anyway, and it must leave room for what is computed from it.
        """
        if isinstance(part, Study):
            return part, min(study_bytes(part), self._max_bytes // 2)
        if isinstance(part, Fit) and part.scorer.pooled:
            return part.solution, min(_fit_bytes(part, {}), self._max_bytes // 6)
        return None

    def expire(self) -> None:
        """Drop what has lain idle for too long."""
        with self._lock:
            self._entries.expire()


CACHE = Cache(MAX_BYTES)


def cached(
    function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Value:
    """`function(*args, **kwargs)`, computed once for each content of the arguments.

    For quick calls, such as building a chart. Give long ones to `tasks.background`.
    """
    key = call_key(function, args, kwargs)
    if (value := CACHE.get(key)) is MISSING:
        let_others_pass()
        value = function(*args, **kwargs)
        CACHE.put(key, value)
    return value


def always_cached(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Send every call of a function through `cached`."""
    return wraps(function)(lambda *args, **kwargs: cached(function, *args, **kwargs))


def call_key(function: Callable[..., Any], args: Any, kwargs: Any) -> Hashable:
    """What identifies a call. The function must be defined at the top of a module."""
    if isinstance(function, partial):
        return call_key(function.func, (*function.args, *args), function.keywords | kwargs)
    if "<" in function.__qualname__ or hasattr(function, "__self__"):
        raise TypeError(f"{function.__qualname__} may depend on more than its arguments.")
    name = function.__module__, function.__qualname__
    return _Key((name, content_key(args), content_key(kwargs) if kwargs else ()))


class _Key(tuple[Hashable, ...]):
    """A tuple that is hashed once. A look-up asks several times, and keys can be long."""

    _hash = 0

    def __hash__(self) -> int:
        self._hash = self._hash or super().__hash__()
        return self._hash


def content_key(value: Any) -> Hashable:
    """A hashable stand-in that is equal for equal content, and keeps no study alive."""
    kind: type = type(value)
    return value if kind in _PLAIN else _keying(kind)(value)


@cache
def _keying(kind: type) -> Callable[[Any], Hashable]:
    key_of = next((key for kinds, key in _KEYS if issubclass(kind, kinds)), None)
    if key_of is None and is_dataclass(kind):
        key_of = partial(_fields_key, [field.name for field in fields(kind) if field.compare])
    if key_of and issubclass(kind, Ranking | Search | Drawing):  # large, and met in every rerun
        return lambda value: derived(value, "key", lambda: _Key([key_of(value)]))
    return key_of or (lambda value: value)


def _fields_key(names: list[str], value: Any) -> Hashable:
    return type(value).__qualname__, *[content_key(getattr(value, name)) for name in names]


def _ranking_key(ranking: Ranking) -> Hashable:
    graphs = hashlib.sha256(b"".join(fit.graph.adjacency.tobytes() for fit in ranking.fits))
    rest = ranking.settings, ranking.knowledge, ranking.complete, content_key(ranking.reasons)
    return ranking.study.digest, graphs.digest(), *rest


def _table_key(table: pd.DataFrame | pd.Series) -> Hashable:
    return content_key([axis.tolist() for axis in table.axes]), content_key(table.to_numpy())


_PLAIN = frozenset([type(None), str, int, float, bool, bytes])
_KEYS: tuple[tuple[Any, Callable[[Any], Hashable]], ...] = (
    (Graph, lambda graph: (graph.variables, graph)),
    (Study, lambda study: study.digest),
    (Fit, lambda fit: (fit.study.digest, fit.graph, fit.settings)),
    (Ranking, _ranking_key),
    (tuple | list, lambda items: tuple(map(content_key, items))),
    (Mapping, lambda items: (tuple(items), tuple(map(content_key, items.values())))),
    (set | frozenset, frozenset),
    (np.ndarray, lambda a: (a.shape, tuple(a.flat) if a.dtype == object else a.tobytes())),
    (pd.DataFrame | pd.Series, _table_key),
)


def study_bytes(study: Study) -> int:
    moments = (*study.within_arrays, *([] if study.means is None else [study.means]))
    # The moments are held twice: as they are, and standardized.
    return sum(array.nbytes for array in (*2 * moments, *(study.samples or ())))


def _fit_bytes(fit: Fit, seen: dict[int, Any]) -> int:
    shared = sum(footprint(part, seen) for part in (fit.study, fit.scorer, fit.graph))
    return 700 + fit.nbytes + shared


def footprint(value: Any, seen: dict[int, Any]) -> int:
    """Roughly the bytes that a value keeps alive, apart from studies and fits of whole screens.

    Collects what it has seen.
    """
    if value is None or isinstance(value, str | int | float | bytes):
        return sys.getsizeof(value)
    if id(value) in seen:
        return 0
    seen[id(value)] = value
    if isinstance(value, Study):
        return 0
    if isinstance(value, Graph):
        return 500 + 60 * len(value.edges) + len(value.variables) ** 2
    if isinstance(value, Fit):
        return footprint(value.study, seen) if value.scorer.pooled else _fit_bytes(value, seen)
    if isinstance(value, pd.DataFrame):
        return 5000 + 32 * value.size
    if isinstance(size := getattr(value, "nbytes", None), int):
        return 100 + size
    if hasattr(value, "to_plotly_json"):
        return 100_000 + footprint(value.to_plotly_json()["data"], seen)
    if isinstance(value, Mapping):
        value = list(value.values())
    elif is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, tuple | list | set | frozenset):
        return sys.getsizeof(value) + sum(footprint(item, seen) for item in value)
    return sys.getsizeof(value)
