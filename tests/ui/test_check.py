import pytest

import dlcore as dl
from dlcore import inference
from dlcore.ui.widgets import literal

TABS = [
    "Fit",
    "Perturbations",
    "Stability",
    "Negative control",
    "Dials",
    "What if",
    "Next experiment",
]


def test_sachs_gets_its_verdict_and_a_part_is_computed_only_when_opened(open_app, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("bootstrap", "dial_path", "next_experiments", "held_out_likelihood"):
            patch.setattr(inference, name, None)
        app = open_app("check")
    assert "fits badly" in app.words and "intervals are widened" in app.words
    ranking = app.analysis.rank()
    assert app.table[0].value.Why.tolist() == ranking.edge_table().reason.map(literal).tolist()
    assert inference.advice(dl.next_experiments(ranking)) in app.tab("checks", TABS[-1]).words


def test_a_whole_screen_repeats_nothing_unasked_and_says_what_it_leaves_out(open_app, large):
    app = open_app("check").load(dl.Analysis(large.study))
    assert [dial.key for dial in app.sidebar.select_slider] == ["dial hidden", "dial penalty"]
    words = {tab: app.tab("checks", tab).words for tab in TABS if not app.error}
    assert len(words) == len(TABS) and not app.error
    assert "Held-out rows are not predicted" in words["Fit"]
    assert "repeats the analysis 20 times" in words["Stability"]
    assert (
        "no edge is claimed" in app.tab("checks", "Negative control").click("Run the check").words
    )


@pytest.mark.parametrize("kind", ["rows", "covariances", "one condition", "no edge", "single rows"])
def test_every_part_opens(open_app, kind):
    simulation = dl.simulate(dl.Design("random", 4, conditions=3, do_targets=1), 0)
    studies = {
        "covariances": simulation.population(),
        "one condition": simulation.study.select(["control"]),
    }
    if kind == "single rows":
        design = dl.Design.screen(variables=4, conditions=21, condition_size=1, control_size=1)
        simulation = dl.simulate(design, 0)
    dag = dl.Dag(simulation.dag.variables) if kind == "no edge" else simulation.dag
    app = open_app("check")
    app.load(
        dl.Analysis(studies.get(kind, simulation.study), candidates=(dl.Candidate("Mine", dag),))
    )
    refused = kind in ("covariances", "one condition", "single rows")
    for label in (each for each in TABS if (kind, each) != ("single rows", "Stability")):
        app.tab("checks", label)
        assert bool(app.error) == (refused and label == "Negative control"), label


def test_a_screen_is_told_which_knock_down_to_make_and_passes_the_negative_control(open_app):
    made = dl.simulate(dl.Design.screen(variables=5, conditions=3), seed=1)
    settings, candidates = dl.Settings(2, 1.0, "targeted"), (dl.Candidate("Mine", made.dag),)
    app = open_app("check").load(dl.Analysis(made.study, settings=settings, candidates=candidates))
    assert "Knock down" in app.tab("checks", "Next experiment").words
    assert "for 2 of 5" in app.tab("checks", "Perturbations").words
    assert app.selectbox(key="identified").index == 0 and not app.get("plotly_chart")
    assert "no edge is claimed" in app.tab("checks", "Negative control").words


def test_what_if_keeps_its_value_and_shows_a_small_change_of_a_large_mean(open_app):
    made = dl.simulate(dl.Design("random", 3, 0, shifts="uneven"), 1)
    study = dl.Study.from_samples({c: made.study.rows(c) + 12345.6 for c in made.study.conditions})
    app = open_app("check").load(dl.Analysis(study, candidates=(dl.Candidate("T", made.dag),)))
    cause = app.tab("checks", "What if").selectbox(key="set variable").value
    app.number_input[0].set_value(12346.0).run().go("explore").go("check")
    assert app.number_input[0].value == 12346.0
    levels = inference.predict_setting(app.analysis.rank(), cause, 12346.0)
    shown = app.dataframe[0].value
    assert shown["Mean now"].astype(float).tolist() == pytest.approx(list(levels.control), abs=0.01)
