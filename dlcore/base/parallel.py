"""The one way to run work in parallel: threads here, and Dask elsewhere.

The kernels release the interpreter lock, so threads are enough to fill the cores.
"""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from threading import local
from typing import TypeVar

from joblib import cpu_count

from dlcore.base.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 5.0
_THREADED_FROM = 16
_ROOM = 8_000_000
"""Threads × variables². A search holds dozens of p × p matrices, so this is a few GB."""
_POLL_SECONDS = 0.1

_thread = local()
cores = cache(cpu_count)


def in_parallel(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint: Callable[[], None] = lambda: None,
) -> Generator[Result, None, None]:
    """Yield `work(item)` in order. Closing the generator drops the work not yet begun.

    `workers` threads do it, one a core by default, or else the workers of the Dask `scheduler` at
    this address. Nested calls run in turn, since the outer one already fills the cores. `work`
    goes to a cluster once, with its data. `checkpoint` is called while results are awaited.
    """
    if workers is not None and not (isinstance(workers, int) and workers >= 1):
        raise InputError(f"workers must be a whole number of 1 or more, not {workers!r}.")
    items = list(items)
    count = 1 if getattr(_thread, "is_worker", False) else min(workers or cores(), len(items))
    if not items or (scheduler is None and count < 2):
        yield from map(work, items)
        return
    with _threads(work, count) if scheduler is None else _cluster(work, scheduler) as submit:
        futures = list(map(submit, items))[::-1]
        try:
            while futures:
                while not wait(futures[-1:], _POLL_SECONDS).done:
                    checkpoint()
                yield futures.pop().result()
        finally:
            for future in futures:
                future.cancel()


def workers_for(variables: int) -> int:
    """One for a small study, where the interpreter does most of the work and threads slow it.

    For a very large one, no more than its matrices leave room for.
    """
    return 1 if variables < _THREADED_FROM else min(cores(), max(_ROOM // variables**2, 1))


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def _as_worker(work: Callable[[Item], Result], item: Item) -> Result:
    _thread.is_worker = True
    return work(item)


@contextmanager
def _threads(
    work: Callable[[Item], Result], count: int
) -> Iterator[Callable[[Item], Future[Result]]]:
    with ThreadPoolExecutor(count) as executor:
        yield lambda item: executor.submit(_as_worker, work, item)


@contextmanager
def _cluster(
    work: Callable[[Item], Result], scheduler: str
) -> Iterator[Callable[[Item], Future[Result]]]:
    try:
        import cloudpickle
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install it with: pip install 'directlikelihood[cluster]'"
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}'. Check the address, which looks like "
            "tcp://HOST:8786, or leave it out to work on this machine."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at '{scheduler}' has no worker. "
                f"Start one with: dask worker {scheduler}"
            ) from None
        # As a task, unlike scattered data, it is made again if the workers that hold it die.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            sent = client.submit(pickle.loads, cloudpickle.dumps(work), pure=False)
        yield partial(client.get_executor(pure=False).submit, _as_worker, sent)
