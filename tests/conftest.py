import os
import sys
from itertools import pairwise

import pytest

# Tests run side by side, and BLAS threads on small matrices only contend with each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a `dlcore` command in an empty folder and checks its exit code. Returns (out, err)."""
    from dlcore.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line, *more, code=0):
        monkeypatch.setattr(sys, "argv", ["dlcore", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert stop.value.code == code, output.err
        return output

    return run


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test, and no server that one starts, touches the analyses of whoever runs the tests."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def wired():
    """Makes an analysis of a screen with known weights, whose true graph is its only candidate.

    Each variable but the last is shifted in a condition of its own.
    """
    import numpy as np
    import pandas as pd

    import dlcore as dl
    from dlcore.graph import graph_with

    def made(names, weights, rows=400):
        rng, p = np.random.default_rng(0), len(names)
        effects = np.zeros((p, p))
        for (cause, effect), weight in weights.items():
            effects[names.index(effect), names.index(cause)] = weight
        shifts = dict(
            zip(["control", *(f"si{n}" for n in names[:-1])], -3 * np.eye(p, k=-1), strict=True)
        )
        paths = np.linalg.inv(np.eye(p) - effects)
        samples = {
            name: pd.DataFrame((rng.normal(size=(rows, p)) + shift) @ paths.T, columns=names)
            for name, shift in shifts.items()
        }
        study = dl.Study.from_samples(samples, targets={f"si{n}": [n] for n in names[:-1]})
        candidate = dl.Candidate("Mine", graph_with(names, weights))
        return dl.Analysis(study, candidates=(candidate,), settings=dl.Settings(0, 1.0, "targeted"))

    return made


@pytest.fixture(scope="session")
def looped(wired):
    """A ⇄ B → C → D → E → C, and B → F."""
    sizes = {"AB": 0.7, "BA": -0.5, "BC": 0.6, "CD": 0.6, "DE": -0.5, "EC": 0.5, "BF": 0.4}
    return wired(list("ABCDEF"), {tuple(edge): size for edge, size in sizes.items()})


@pytest.fixture(scope="session")
def large(wired):
    """G0 ⇄ G1, G0 acts on G2 to G15, and a chain runs from G15 to G31, with one short cut."""
    names = [f"G{k}" for k in range(32)]
    weights = {("G0", name): 0.9 - 0.03 * k for k, name in enumerate(names[1:16])}
    weights |= dict.fromkeys(pairwise(names[15:]), -0.5) | {("G1", "G0"): -0.4, ("G2", "G17"): 0.4}
    return wired(names, weights, rows=100)
