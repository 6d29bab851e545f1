"""One file gives one answer through the library, the command and the app."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.workspace import searches


def skewed():
    study = dl.simulate(dl.Design("random", 6, shifts="uneven", conditions=4), 2).study
    return {name: np.exp(study.rows(name) / 3) for name in study.conditions}


def sachs():
    study = dl.datasets.sachs(["cd3cd28", "pma", "u0126"], log=False)
    return {name: study.rows(name).iloc[:300, :7] for name in study.conditions}


@pytest.mark.parametrize("samples", [skewed, sachs])
def test_the_same_graph_settings_and_statuses(samples, command, open_app):
    table = pd.concat(samples(), names=["condition"]).reset_index(level=0)
    table.to_csv("data.csv", index=False)
    ranking = dl.discover(dl.read_study("data.csv"))
    edges = ranking.edge_table()
    claims = list(zip(edges.cause, edges.effect, edges.status, strict=True))

    printed = json.loads(command("discover data.csv --json").out)
    assert [(e["cause"], e["effect"], e["status"]) for e in printed["edges"]] == claims
    assert printed["settings"] | {"penalty": None} == asdict(ranking.settings)
    assert printed["reasons"] == ranking.reasons

    app = open_app("data").upload({"data.csv": Path("data.csv").read_bytes()}).go("explore")
    assert app.analysis.study == ranking.study and app.analysis.settings == ranking.settings
    supported = edges.status == "supported"  # these come first on screen
    edges = edges.loc[[*edges.index[supported], *edges.index[~supported]]]
    assert app.dataframe[0].value.Status.str.replace(" ", "_").tolist() == edges.status.tolist()
    assert app.dataframe[0].value.Weight.tolist() == pytest.approx(edges.weight.tolist())


def test_a_command_chooses_what_is_left_out_in_one_search(command, monkeypatch):
    calls, discover = [], searches.discover
    monkeypatch.setattr(searches, "discover", lambda *a, **k: calls.append(a) or discover(*a, **k))
    made = dl.simulate(dl.Design("random", 5, shifts="uneven"))
    dl.write_study(made.study, "data.csv")
    printed = json.loads(command("discover data.csv --hidden 2 --json").out)
    expected = dl.discover(dl.read_study("data.csv"), dl.Settings(hidden=2))
    assert len(calls) == 1 and printed["reasons"] == expected.reasons
    assert printed["settings"] | {"penalty": None} == asdict(expected.settings)

    dl.write_graph(made.dag, "truth.txt")
    printed = json.loads(command("score data.csv -g truth.txt --json").out)
    expected = dl.rank(dl.read_study("data.csv"), [made.dag])
    assert printed["settings"] | {"penalty": None} == asdict(expected.settings)
