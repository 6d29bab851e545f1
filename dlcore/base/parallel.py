"""Work on all cores. The kernels release the interpreter lock, so threads are enough."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from threading import local
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = local()
cores = cache(cpu_count)


def on_all_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order. Work not yet begun is dropped when the caller stops.

    Nested calls run in turn, since the outer one already fills the cores.
    """
    items = list(items)
    if len(items) < 2 or cores() == 1 or getattr(_thread, "is_worker", False):
        yield from map(work, items)
        return
    with ThreadPoolExecutor(cores(), initializer=mark_worker) as pool:
        yield from pool.map(work, items)


def mark_worker() -> None:
    """Tell `on_all_cores` that this thread is one of several that already fill the cores."""
    _thread.is_worker = True


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
