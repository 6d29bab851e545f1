import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

import dlcore as dl
from dlcore.base import parallel
from dlcore.base.parallel import in_parallel


def slow_draw():
    def draw(seed):  # nested, so that it is sent by value
        time.sleep(0.03)
        return np.random.default_rng(seed).random()

    return draw


def counting_its_copies():
    class Work:
        def __init__(self):
            self.mark = secrets.token_hex()

        def __reduce__(self):  # each arrival gets a new mark
            return type(self), ()

        def __call__(self, item):
            return self.mark

    return Work()


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("options", [{"workers": 3}, {"workers": 1}])
def test_any_workers_give_the_same_results(options):
    expected = [np.random.default_rng(seed).random() for seed in range(6)]
    assert list(in_parallel(slow_draw(), range(6), **options)) == expected


@pytest.mark.filterwarnings("error")
def test_closing_drops_the_remaining_work():
    begun = []
    results = in_parallel(lambda k: (begun.append(k), time.sleep(0.02)), range(500), workers=2)
    next(results)
    results.close()
    time.sleep(0.2)
    assert len(begun) < 100


def test_a_missing_extra_and_a_silent_scheduler_name_the_remedy(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.3)
    with pytest.raises(dl.InputError, match="No Dask scheduler answers"):
        dl.discover(dl.simulate().study, scheduler=free_address())
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(dl.InputError, match=r"directlikelihood\[cluster\]"):
        list(in_parallel(abs, [1], scheduler=free_address()))


def test_a_cluster_equals_the_local_run_even_when_a_worker_dies(large):
    from distributed import Client

    address = free_address()
    worker = ("worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", "1")
    with dask("scheduler", "--host", address), dask(*worker) as doomed, dask(*worker):
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        results = []
        for value in in_parallel(slow_draw(), range(30), scheduler=address):
            results.append(value)
            if len(results) == 8:
                doomed.kill()
        assert results == list(in_parallel(slow_draw(), range(30)))
        loads = list(in_parallel(counting_its_copies(), range(12), scheduler=address))
        assert len(set(loads)) == 1
        study = dl.simulate(dl.Design("random", 5, condition_size=10)).study
        ranking, far = dl.discover(study), dl.discover(study, scheduler=address)
        assert far.table().equals(ranking.table()) and far.settings == ranking.settings
        screen = dl.discover(large.study, scheduler=address)
        assert screen.table().equals(dl.discover(large.study).table())
        assert dl.bootstrap(screen, 1, scheduler=address).winners == dl.bootstrap(screen, 1).winners
        assert (
            dl.bootstrap(ranking, 8, scheduler=address).winners == dl.bootstrap(ranking, 8).winners
        )

        def stop(share, text):
            raise dl.Cancelled

        plan = dl.experiments.own_design(dl.Design("random", 40), ["Direct search"], trials=1)
        assert not dl.experiments.run_experiment(plan, scheduler=address, progress=stop).scores
