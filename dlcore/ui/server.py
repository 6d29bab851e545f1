"""What the server does beside running pages: start-up, housekeeping and the graph library."""

import asyncio
import gc
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import distribution
from threading import Thread

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from streamlit import net_util

from dlcore.base.errors import InputError

_VIS = "vis-network-9.1.2.js"
_TIDY_SECONDS = 60


async def _vis(request: Request) -> FileResponse:
    path = distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
    return FileResponse(str(path), headers={"Cache-Control": "max-age=31536000, immutable"})


# To vet a foreign origin, or to print a URL, Streamlit would ask an outside site for our address.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]

ROUTES = [Route("/{base:path}" + _VIS, _vis)]


def vis_address() -> str:
    """Where the browser finds pyvis's own copy of vis-network."""
    return "/".join(["", *filter(None, st.get_option("server.baseUrlPath").split("/")), _VIS])


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    # The fits already fill the cores, and BLAS threads on small matrices only contend with them.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    # A rerun gives up the interpreter lock many times, and waits this long for a job each time.
    sys.setswitchinterval(0.0005)
    Thread(target=_prepare, name="dlcore-start", daemon=True).start()
    tidying = asyncio.create_task(_tidy())
    yield
    tidying.cancel()


def _prepare() -> None:
    from threadpoolctl import threadpool_limits

    from dlcore.ui import shell

    threadpool_limits(1, "blas")
    shell.prepare()
    # What is loaded by now stays for good, so no later collection need look at it.
    gc.collect()
    gc.freeze()


async def _tidy() -> None:
    """Free the data of users who have left, which an idle server would otherwise keep."""
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        from dlcore.workspace.cache import CACHE

        CACHE.trim()
        gc.collect()


def explain_error(error: Exception) -> bool:
    """Show a sentence in place of the traceback, which Streamlit logs."""
    from dlcore.ui.widgets import show_error
    from dlcore.workspace.jobs import UNEXPECTED

    show_error(error if isinstance(error, InputError) else UNEXPECTED)
    return True
