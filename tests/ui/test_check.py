import pytest

import dlcore as dl
from dlcore import inference

TABS = ["Fit", "Perturbations", "What was hit", "Stability", "Dials", "What if", "Next experiment"]


def test_sachs_gets_its_verdict_and_a_part_is_computed_only_when_opened(open_app, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("bootstrap", "dial_path", "next_experiments", "held_out_likelihood"):
            patch.setattr(inference, name, None)
        app = open_app("check")
    assert "fits badly" in app.words and "intervals are too narrow" in app.words
    ranking = app.analysis.rank()
    assert app.dataframe[0].value.Why.tolist() == ranking.edge_table().reason.tolist()
    assert inference.advice(dl.next_experiments(ranking)) in app.tab("checks", TABS[-1]).words


@pytest.mark.parametrize("kind", ["rows", "covariances", "one condition", "no edge"])
def test_every_part_opens(open_app, kind):
    simulation = dl.simulate(dl.Design("random", 4, conditions=3, do_targets=1), 0)
    studies = {
        "covariances": simulation.population(),
        "one condition": simulation.study.select(["control"]),
    }
    dag = dl.Dag(simulation.dag.variables) if kind == "no edge" else simulation.dag
    app = open_app("check")
    app.session_state["session"].analysis = dl.Analysis(
        studies.get(kind, simulation.study), candidates=(dl.Candidate("Mine", dag),)
    )
    pages = {app.tab("checks", label).words for label in TABS if not app.error}
    assert len(pages) == len(TABS) and not app.error
