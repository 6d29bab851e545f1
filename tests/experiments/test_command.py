import json
import signal

import pandas as pd
import platformdirs
import pytest

import dlcore as dl
from dlcore.base import parallel
from dlcore.experiments import own_design, run_experiment, running
from tests.inference.test_cluster import dask, free_address

OWN = "own --variables 5 --shifts uneven -m backshift,pc --trials 12"


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    return lambda line, code=0: command(f"experiment {line}", code=code)


def test_json_and_csv_hold_the_library_s_results(run):
    design = dl.Design("random", 5, shifts="uneven")
    expected = run_experiment(own_design(design, ["backShift", "PC"], trials=12))
    document = json.loads(run(f"{OWN} --json -o trials.csv").out)
    wrong = expected.trials().wrong_edges.tolist()
    assert [row["wrong_edges"] for row in document["trials"]] == wrong
    assert pd.read_csv("trials.csv").wrong_edges.tolist() == wrong
    assert document["verdict"] == expected.verdict()


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("figure2 -m backshift --rows 20 --trials 1", "backShift refused 1 of 4 data sets"),
        ("figure3 -m pc --rows 20 --trials 1 --strength strong", "(d) Non-linear"),
        ("table2 -m directlikelihood --rows 50 --trials 1 --fit-hidden 0", "Published false"),
        ("sachs --hidden 0 --conditions pma,ly --transform none", "Eaton and Murphy"),
    ],
)
def test_each_experiment_prints_its_tables(run, line, text):
    assert text in run(line).out
    assert json.loads(run(f"{line} --json").out)["verdict"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("table2 -m lasso", "Unknown method 'lasso'"),
        ("table2 --rows 1,000", "separator of thousands"),
        ("table2 --results missing/trials", "Cannot keep the trials"),
        ("table2 --results a.csv -o a.csv", "named twice"),
        ("own --variables 30 --conditions 1 --control-size 20", "too few for 30 variables"),
        ("table2 -o a.png", "End it with '.csv'"),
        ("sachs --conditions pma", "at least two"),
        ("sachs --conditions pmb,ly", "Unknown Sachs condition 'pmb'"),
    ],
)
def test_mistakes_name_their_remedy(run, line, message):
    assert message in run(line, code=2).err


def test_the_same_command_resumes_after_ctrl_c(run, monkeypatch, tmp_path):
    expected, calls, find = run(OWN).out, [], running.find_graph

    def counted(*arguments):
        calls.append(arguments)
        if arguments[0] == "PC" and arguments[3] == 4 and interrupts:
            signal.raise_signal(interrupts.pop())
        return find(*arguments)

    interrupts = [signal.SIGINT]
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    monkeypatch.setattr(running, "find_graph", counted)
    assert "same command again" in run(OWN, code=130).err
    (file,) = (tmp_path / "cache" / "trials").iterdir()
    kept = len(file.read_text().splitlines()) - 1
    calls.clear()
    assert run(OWN).out == expected
    assert kept > 0 and len(calls) == 24 - kept and not file.exists()


def test_a_cluster_gives_the_local_results_even_when_a_worker_dies(run, monkeypatch):
    from distributed import Client

    from dlcore.cli import terminal

    address, sachs = free_address(), "sachs --hidden 0 --conditions pma,ly --json"
    worker = ("worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", "1")
    local = run(f"{OWN} --json").out, run(sachs).out
    with dask("scheduler", "--host", address), dask(*worker) as doomed, dask(*worker):
        with Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        monkeypatch.setattr(running, "find_graph", None)  # nothing may be computed here
        monkeypatch.setattr(terminal, "show_progress", lambda x, _: x > 0.3 and doomed.kill())
        assert run(f"{OWN} --json --scheduler {address}").out == local[0]
        assert doomed.wait(10) != 0
        assert run(f"{sachs} --scheduler {address}").out == local[1]
