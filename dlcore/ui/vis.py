"""Serves pyvis's own copy of vis-network, so that the app needs no network."""

from importlib.metadata import distribution

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

_NAME = "vis-network-9.1.2.js"


async def _script(request: Request) -> FileResponse:
    path = distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
    return FileResponse(str(path), headers={"Cache-Control": "max-age=31536000, immutable"})


ROUTES = [Route("/{base:path}" + _NAME, _script)]


def address() -> str:
    return "/".join(["", *filter(None, st.get_option("server.baseUrlPath").split("/")), _NAME])
