import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from dlcore.ui import server


def test_housekeeping_imports_nothing_while_the_app_is_still_loading(monkeypatch):
    loaded, tidied = Event(), []
    monkeypatch.setattr(server, "_LOADED", loaded)
    monkeypatch.setattr(server, "_TIDY_SECONDS", 0)
    monkeypatch.setattr(server, "_tidy_once", lambda collect: tidied.append(loaded.is_set()))

    async def start():
        tidying = asyncio.create_task(server._tidy())
        await asyncio.sleep(0.05)
        loaded.set()
        while not tidied:
            await asyncio.sleep(0.01)
        tidying.cancel()

    with ThreadPoolExecutor(1) as thread:  # Playwright keeps a loop running in the main one
        thread.submit(asyncio.run, start()).result()
    assert all(tidied)


def test_libraries_are_listed_before_any_thread_can_load_one(monkeypatch):
    events = []

    def thread(**_):
        events.append("thread")
        raise InterruptedError

    monkeypatch.setattr(server, "threadpool_limits", lambda *_: events.append("limits"))
    monkeypatch.setattr(server, "Thread", thread)
    monkeypatch.setattr(server.sys, "setswitchinterval", lambda _: None)
    monkeypatch.setattr(server.os, "environ", {})
    with pytest.raises(InterruptedError):
        server.lifespan(None).__aenter__().send(None)
    assert events == ["limits", "thread"]
