"""Thirty users on one server, on loopback: 28 move dials while two run searches.

The users speak Streamlit's protocol, since thirty browsers would themselves fill the cores.
Each has a secret and a simulation of their own, and checks that no other one appears.

    python -m benchmarks.classroom [SECONDS] [--beside CHECKOUT]

With `--beside`, another checkout, such as the last release, holds the same class first.
"""

import argparse
import asyncio
import random
import re
import time
import urllib.request
from pathlib import Path

import numpy as np
import psutil
import websockets
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.browser import ROOT, served
from benchmarks.families import FIRST_SEED, print_table

DIALLERS, SEARCHERS, SECONDS = 28, 2, 300
PAUSE = (1, 3)
RERUNS = 150


def new_cookie(url):
    request = urllib.request.Request(url, headers={"Accept": "text/html"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as page:
        return page.headers.get("Set-Cookie", "none=").partition(";")[0]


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
        while time.monotonic() < end or len(times) < 6:  # also in a short run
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


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


async def lone_rerun_cost(url, process):
    """The server's CPU milliseconds for a cached rerun, once it has nothing else to do."""
    async with User(url, FIRST_SEED) as user:
        for hidden in range(3):
            await user.show(hidden)
        while await asyncio.to_thread(process.cpu_percent, 4) > 5:  # it is still warming up
            pass
        start = cpu_seconds(process)
        for k in range(RERUNS):
            await user.show(k % 3)
    return 1000 * (cpu_seconds(process) - start) / RERUNS


async def hold_class(url, process, seconds):
    cost = await lone_rerun_cost(url, process)
    lone = await move_dials(url, FIRST_SEED, min(seconds / 3, 20), (0.1, 0.3))
    lone_size = process.memory_info().rss / 1e6
    dials = [move_dials(url, FIRST_SEED + 1 + k, seconds, PAUSE) for k in range(DIALLERS)]
    searches = [search(url, 10_000 * (k + 1), seconds) for k in range(SEARCHERS)]
    groups = asyncio.gather(*dials), asyncio.gather(*searches), memory(process, seconds)
    times, counts, sizes = await asyncio.wait_for(asyncio.gather(*groups), seconds + 90)
    many = np.concatenate(times)
    for name, each, megabytes in (("One user", lone, [lone_size]), ("The class", many, sizes)):
        typical, slow = (f"{value:.0f}" for value in 1000 * np.percentile(each, [50, 95]))
        ratio = f"{np.percentile(each, 95) / np.percentile(lone, 95):.1f}"
        cpu, searched = ("", sum(counts)) if each is many else (f"{cost:.1f}", 0)
        memory_use = ", ".join(f"{size:.0f}" for size in megabytes)
        yield name, len(each), cpu, typical, slow, ratio, searched, memory_use


async def main(seconds, checkouts):
    header = ["", "Cached reruns", "CPU (ms)", "Median (ms)", "95% (ms)", "Ratio", "Searches"]
    for checkout in checkouts:
        with served(checkout=checkout) as (url, pid):
            rows = [row async for row in hold_class(url, psutil.Process(pid), seconds)]
        where = "" if checkout == ROOT else f", on {checkout.name}"
        print_table(f"A class, for {seconds} seconds{where}", [*header, "Memory (MB)"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, nargs="?", default=SECONDS)
    parser.add_argument("--beside", type=Path, help="Another checkout of the project.")
    options = parser.parse_args()
    asyncio.run(
        main(options.seconds, [options.beside.resolve(), ROOT] if options.beside else [ROOT])
    )
