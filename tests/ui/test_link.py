from dataclasses import replace

import pytest

import dlcore as dl
from dlcore.ui import link
from dlcore.workspace import Candidate, SachsSource, SimulatedSource
from dlcore.workspace.examples import example


def test_the_opening_analysis_has_a_bare_address():
    assert link.query_of(example(SachsSource())) == ({}, True)


@pytest.mark.parametrize(
    "source",
    [
        SachsSource(("pma", "ly", "cd3cd28"), log=False),
        SimulatedSource(
            dl.Design("random", 5, 2, shift_size=2.5, arbitrary_units=True, nonlinearity=0.3), 7
        ),
    ],
)
def test_a_link_reproduces_the_analysis(source):
    start = example(source)
    study = start.study
    a, b, c = study.variables[:3]
    own = dl.Dag(study.variables, [(a, b), (b, c)])
    analysis = replace(
        start.with_search(dl.rank(study, [own, dl.Dag(study.variables)])),
        study=study.with_do({study.conditions[1]: [a]}),
        candidates=(Candidate("Mine & <more>", own, whole_class=True),),
        knowledge=dl.Knowledge(forbidden=[(c, a)]),
        settings=dl.Settings(2, 0.25, "free", 3 * dl.model.bic_penalty(study.total_size), "moral"),
        threshold=0.1,
        selected=own,
    )
    query, whole = link.query_of(analysis)
    assert whole
    assert link.analysis_of(query) == analysis


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"hidden": "two"}, "hidden must be a whole number"),
        ({"penalty": "nan"}, "penalty must be a finite number"),
        ({"noise": "loud"}, "'loud'"),
        ({"data": "mine"}, "'mine'"),
        ({"conditions": "pma,tea"}, "'tea'"),
        ({"data": "simulated", "seed": "-1"}, "seed"),
        ({"data": "simulated", "control_size": "9000000"}, "at most 5,000,000 values"),
        ({"graphs": "eJyrVipOzUlN"}, "cut short"),
    ],
)
def test_a_bad_link_gives_a_message_above_the_sachs_result(open_app, query, cause):
    app = open_app(**query)
    assert cause in app.words
    assert "The best of 358 graphs" in app.words


def test_a_link_with_dials_searches_under_those_dials(open_app):
    app = open_app(data="simulated", seed="2", hidden="2", noise="free")
    assert app.analysis.own_settings == dl.Settings(hidden=2, noise="free")
    assert list(app.analysis.reasons) == ["max_hidden_shift"]
    assert app.analysis.found[0].complete
