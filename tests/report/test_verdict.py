import re

import numpy as np
import pandas as pd

import dlcore as dl
from dlcore import report


def test_the_verdict_names_the_strongest_supported_edges():
    ranking = dl.discover(dl.simulate(dl.Design(shifts="uneven")).study)
    table = ranking.edge_table().query("status == 'supported'")
    top = table.loc[table.standardized.abs().idxmax()]
    claim = f"that {top.cause} {'raises' if top.weight > 0 else 'lowers'} {top.effect} and "
    assert claim in report.verdict(ranking)


def test_the_verdict_names_no_cause_that_is_undecided_or_imposed():
    study = dl.simulate(dl.Design(hidden=0, conditions=1)).study
    edge = dl.simulate().dag.edges[0]
    dag, settings = dl.Dag(study.variables, [edge]), dl.Settings(1, 1.0, "shift")
    for knowledge in (None, dl.Knowledge([edge])):
        verdict = report.verdict(dl.rank(study, [dag], settings, knowledge))
        assert "has no edge that the data support" in verdict and "hidden" not in verdict
        assert (f"Add a condition that raises or lowers {edge[0]} alone" in verdict) == (
            not knowledge
        )


def test_a_screen_too_small_to_tell_asks_for_more_rows():
    made = dl.simulate(dl.Design.screen(variables=6, condition_size=1, control_size=1), 1)
    verdict = report.verdict(dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "targeted")))
    assert "no edge that the data support" in verdict and "More rows, or a stronger" in verdict


def test_a_required_edge_never_leads_the_verdict():
    made = dl.simulate(dl.Design.screen(variables=4))
    settings = dl.Settings(1, 1.0, "targeted")
    top = dl.rank(made.study, [made.dag], settings).edge_table().iloc[0]
    ranking = dl.rank(made.study, [made.dag], settings, dl.Knowledge([(top.cause, top.effect)]))
    verdict = report.verdict(ranking)
    assert top.status == "supported" and "1 imposed" in verdict
    assert not re.search(f"{top.cause} (raises|lowers) {top.effect}", verdict)


def test_a_search_that_finds_no_edge_does_not_ask_for_a_search():
    rows = np.random.default_rng(0).normal(size=(2, 300, 2))
    tables = {name: pd.DataFrame(x, columns=["A", "B"]) for name, x in zip("cd", rows, strict=True)}
    ranking = dl.discover(dl.Study.from_samples(tables))
    assert report.verdict(ranking).startswith("The best") and not ranking.best.dag.edges
    assert "one_candidate" not in {caveat.kind for caveat in report.caveats(ranking)}
