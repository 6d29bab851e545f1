"""Whose browser this is, and where its analyses are kept."""

import os
import re
import secrets
import zlib
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
IN_MEMORY = "memory"
_SECRET = re.compile(r"[\w-]{43}", re.ASCII)
_COOKIE_SECONDS = 400 * 86400
"""The longest that browsers allow. Each visit starts it again."""
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


class GiveSecret:
    """Middleware that gives each browser a secret, in a cookie that no script can read."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Set-Cookie", _cookie(HTTPConnection(scope)))
                headers["Cache-Control"] = "private, no-cache"  # a proxy must not hand it to others
            await send(message)

        asked = HTTPConnection(scope).headers if scope["type"] == "http" else {}
        is_page = "text/html" in asked.get("accept", "")
        is_page &= asked.get("sec-fetch-dest", "document") in ("document", "iframe")
        await self.app(scope, receive, with_cookie if is_page else send)


def _cookie(request: HTTPConnection) -> str:
    known = request.cookies.get(name := _cookie_name(), "")
    value = known if _SECRET.fullmatch(known) else secrets.token_urlsafe(32)
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    rules = f"Path=/{_base_path()}; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Lax"
    return f"{name}={value}; {rules}" + "; Secure" * secure


def _cookie_name() -> str:
    """Apps under different paths of one host must not take each other's secrets."""
    return f"dlcore_{zlib.crc32(_base_path().encode()):x}"


def _base_path() -> str:
    return st.get_option("server.baseUrlPath").strip("/")


def secret() -> str | None:
    """None for a browser that refuses cookies."""
    value = st.context.cookies.get(_cookie_name())
    return value if isinstance(value, str) and _SECRET.fullmatch(value) else None


def folder() -> Path | None:
    """Where this visitor's analyses go: as the operator asks, else to the disk only for oneself."""
    if asked := os.environ.get("DLCORE_KEEP_IN"):
        return None if asked == IN_MEMORY else Path(asked).expanduser().absolute()
    return None if is_served() else platformdirs.user_data_path("dlcore", False) / "analyses"


def is_served() -> bool:
    """Whether others may be at the far end. A proxy on loopback shows in at least one of these."""
    headers = st.context.headers
    hosts = [
        st.get_option("server.address"),
        *(st.get_option("server.allowedHosts") or ()),
        urlsplit(headers.get("origin") or "").hostname,
    ]
    proxied = _base_path() or any(headers.get(name) for name in _PROXY_HEADERS)
    return bool(proxied) or any(host not in LOOPBACK for host in hosts)
