"""Independent trials through joblib: on local threads or processes, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from dlcore.base.errors import InputError
from dlcore.base.parallel import cores, mark_worker

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 5.0


def run_trials(
    trial: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    processes: bool = False,
    scheduler: str | None = None,
) -> Generator[tuple[Item, Result], None, None]:
    """Yield `(item, trial(item))` as trials finish. Closing the generator drops the rest.

    An item carries its trial's seed, so results do not depend on where or when they are computed.
    Local `workers` (one a core by default) are threads, which start at once and share memory.
    `processes` cost seconds and some 200 MB each to start, and pay off on long jobs that hold the
    interpreter. With the address of a Dask `scheduler`, its workers run the trials.
    """
    if workers is not None and not (isinstance(workers, int) and workers >= 1):
        raise InputError(f"workers must be a whole number of 1 or more, not {workers!r}.")
    items, count = list(items), workers or cores()
    if scheduler is None and (count == 1 or len(items) < 2):
        yield from ((item, trial(item)) for item in items)
        return
    with _backend(min(count, len(items)), processes, scheduler) as options:
        with parallel_config(**options):
            parallel = Parallel(return_as="generator_unordered", batch_size=1)
        results = parallel(delayed(_run)(trial, k, item) for k, item in enumerate(items))
        try:
            for position, result in results:
                yield items[position], result
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of dropped work
                results.close()


def _run(trial: Callable[[Item], Result], position: int, item: Item) -> tuple[int, Result]:
    mark_worker()
    return position, trial(item)


@contextmanager
def _backend(count: int, processes: bool, scheduler: str | None) -> Iterator[dict[str, Any]]:
    if scheduler is None:
        yield {"backend": "loky" if processes else "threading", "n_jobs": count}
        return
    with _connect(scheduler) as client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at '{scheduler}' has no worker. "
                f"Start one with: dask worker {scheduler}"
            ) from None
        # With one job joblib would run the trials here.
        threads = max(2, sum(client.nthreads().values()))
        yield {"backend": "dask", "client": client, "n_jobs": threads}


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install it with: pip install 'directlikelihood[cluster]'"
        ) from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}'. Check the address, which looks like "
            "tcp://HOST:8786, or leave it out to work on this machine."
        ) from None
