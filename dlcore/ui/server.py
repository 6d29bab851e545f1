"""What the server does beside running pages: start-up and housekeeping."""

import asyncio
import gc
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from itertools import count
from threading import Event, Thread, Timer

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import net_util
from threadpoolctl import threadpool_limits

from dlcore.base.errors import InputError

_EXIT_SECONDS = 3
_TIDY_SECONDS = 5
_TURNS_A_COLLECTION = 12
_LOADED = Event()
"""Two threads that import our packages from different ends can each be handed half a module."""


# A large upload would pass through a temporary file. Streamlit then holds it in memory anyway.
MultiPartParser.spool_max_size = sys.maxsize
# To vet a foreign origin, or to print a URL, Streamlit would ask an outside site for our address.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    # The fits already fill the cores, and BLAS threads on small matrices only contend with them.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    # For those already loaded. Beside a thread that imports an extension, this call can deadlock.
    threadpool_limits(1, "blas")
    # A rerun gives up the interpreter lock many times, and waits this long for a job each time.
    sys.setswitchinterval(0.0005)
    Thread(target=_prepare, name="dlcore-start", daemon=True).start()
    tidying = asyncio.create_task(_tidy())
    yield
    tidying.cancel()
    from dlcore.ui import keeping, tasks

    tasks.POOL.end_all()
    for store in list(keeping.STORES.values()):
        store.save()
    # Python waits for the jobs' threads, and one that is compiling cannot be told to stop.
    (last_resort := Timer(_EXIT_SECONDS, os._exit, [1])).daemon = True
    last_resort.start()


def _prepare() -> None:
    from dlcore.ui import shell

    _LOADED.set()
    shell.prepare()
    # What is loaded by now stays for good, so no later collection need look at it.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)  # about one quick collection a rerun, in place of dozens


async def _tidy() -> None:
    """Free the data of users who have left, which an idle server would otherwise keep."""
    for turn in count(1):
        await asyncio.sleep(_TIDY_SECONDS)
        if _LOADED.is_set():
            await asyncio.to_thread(_tidy_once, collect=turn % _TURNS_A_COLLECTION == 0)


def _tidy_once(collect: bool) -> None:
    # Wait for a slow start: two threads that import by different routes can see half a module.
    import_module("dlcore.ui.shell")
    from dlcore.ui import keeping, tasks

    tasks.POOL.end_abandoned()
    if collect:
        for store in list(keeping.STORES.values()):
            store.tidy()
        tasks.CACHE.expire()
        gc.collect()


def explain_error(error: Exception) -> bool:
    """Show a sentence in place of the traceback, which Streamlit logs."""
    from dlcore.ui.widgets import show_error
    from dlcore.workspace.jobs import UNEXPECTED

    show_error(error if isinstance(error, InputError) else UNEXPECTED)
    return True
