"""Thirty users on one server, on loopback: 28 move dials while two run searches.

The users speak Streamlit's protocol, since thirty browsers would themselves fill the cores.
Each has a secret and a simulation of their own, and checks that no other one appears.
"""

import asyncio
import random
import re
import sys
import time
import urllib.request

import numpy as np
import psutil
import websockets
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.browser import served
from benchmarks.families import FIRST_SEED, print_table
from dlcore.search import warm_up

DIALLERS, SEARCHERS, SECONDS = 28, 2, 300
PAUSE = (1, 3)


def new_cookie(url):
    request = urllib.request.Request(url, headers={"Accept": "text/html"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as page:
        return page.headers["Set-Cookie"].partition(";")[0]


class User:
    def __init__(self, url, seed, design="", cookie=None):
        self.cookie = cookie or new_cookie(url)
        self.url, self.seed, self.query = url, seed, f"data=simulated&seed={seed}{design}"

    async def __aenter__(self):
        address = self.url.replace("http", "ws", 1) + "/_stcore/stream"
        self.socket = await websockets.connect(
            address,
            subprotocols=["streamlit"],
            origin=self.url,
            additional_headers={"Cookie": self.cookie},
            max_size=None,
            proxy=None,
        )
        await self.show()
        return self

    async def __aexit__(self, *_):
        await self.socket.close()

    async def show(self, hidden=None):
        """Move the dial and wait for the result. Returns the seconds that this took."""
        start = time.perf_counter()
        while "The best" not in (text := await self.rerun(hidden)):
            hidden = None
            await asyncio.sleep(0.3)
        assert set(re.findall(r"seed (\d+)", text)) == {str(self.seed)}, "another user's data"
        return time.perf_counter() - start

    async def rerun(self, hidden):
        """The page's text, or none while it still shows a progress bar."""
        request, text, busy = BackMsg(), "", False
        request.rerun_script.query_string = self.query
        if hidden is not None:
            dial = request.rerun_script.widget_states.widgets.add(id=self.dial)
            dial.double_array_value.data.append(hidden)
        await self.socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(await self.socket.recv())
            element = message.delta.new_element
            assert not element.HasField("exception") and element.alert.format != Alert.ERROR
            text, busy = text + element.markdown.body, busy or element.HasField("progress")
            if element.slider.label.startswith("Hidden causes"):
                self.dial = element.slider.id
            if message.WhichOneof("type") == "script_finished" and not message.script_finished:
                return "" if busy else text


async def move_dials(url, seed, seconds, pause):
    """The times of the reruns whose setting this user has seen before."""
    await asyncio.sleep(random.uniform(0, 10 * pause[0]))
    times, end = [], time.monotonic() + seconds
    async with User(url, seed) as user:
        while time.monotonic() < end:
            await asyncio.sleep(random.uniform(*pause))
            times.append(await user.show((len(times) + 2) % 3))
    return times[3:]


async def search(url, seed, seconds):
    count, end, cookie = 0, time.monotonic() + seconds, new_cookie(url)
    while time.monotonic() < end:
        async with User(url, seed + count, "&graph=random&variables=30&shifts=uneven", cookie):
            count += 1
    return count


async def memory(process, seconds):
    sizes = []
    for _ in range(5):
        await asyncio.sleep(seconds / 5)
        sizes.append(process.memory_info().rss / 1e6)
    return sizes


async def hold_class(url, process, seconds):
    await asyncio.sleep(8)  # the server is still warming up
    lone = await move_dials(url, FIRST_SEED, 20, (0.1, 0.3))
    lone_size = process.memory_info().rss / 1e6
    dials = [move_dials(url, FIRST_SEED + 1 + k, seconds, PAUSE) for k in range(DIALLERS)]
    searches = [search(url, 10_000 * (k + 1), seconds) for k in range(SEARCHERS)]
    groups = asyncio.gather(*dials), asyncio.gather(*searches), memory(process, seconds)
    times, counts, sizes = await asyncio.wait_for(asyncio.gather(*groups), seconds + 90)
    many = np.concatenate(times)
    for name, each, megabytes in (("One user", lone, [lone_size]), ("The class", many, sizes)):
        typical, slow = 1000 * np.percentile(each, [50, 95])
        ratio = f"{slow / 1000 / np.percentile(lone, 95):.1f}"
        searched = sum(counts) if each is many else 0
        memory_use = ", ".join(f"{size:.0f}" for size in megabytes)
        yield name, len(each), f"{typical:.0f}", f"{slow:.0f}", ratio, searched, memory_use


async def main(seconds):
    warm_up()
    with served() as (url, pid):
        rows = [row async for row in hold_class(url, psutil.Process(pid), seconds)]
    header = ["", "Cached reruns", "Median (ms)", "95% (ms)", "Ratio", "Searches", "Memory (MB)"]
    print_table(f"A class, for {seconds} seconds", header, rows)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else SECONDS))
