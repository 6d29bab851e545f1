"""What a newcomer meets: examples, and no control that the data have no use for."""

import numpy as np
import pytest

import dlcore as dl
from dlcore.workspace.examples import GALLERY, example


@pytest.mark.parametrize("name", ["A knock-down screen", "A drug panel", "A whole screen"])
def test_an_example_opens_with_one_click_on_supported_and_true_edges(open_app, name):
    app = open_app("data").tab("source", "Examples")
    app.button(key=f"open {name}").click()
    assert app.run().title[0].value == "What causes what?" and name in app.words
    assert app.analysis.study == example(GALLERY[name].source).study
    assert "says above all" in app.words and "true edges right" in app.words
    assert ("eedback loop" in app.words) == (name == "A whole screen")
    assert "Try other data" not in [button.label for button in app.button]


def test_the_opening_page_leads_to_other_data_and_needs_no_greek(open_app):
    app = open_app()
    assert not {*"ψλΓζξ\u0304"} & {*app.words}
    assert "A drug panel" in app.click("Try other data").words


def test_one_condition_has_nothing_to_compare_and_no_perturbations(open_app):
    rows = np.random.default_rng(0).normal(size=(200, 3)) @ np.triu(np.ones((3, 3)))
    study = dl.Study.from_samples({"only": dict(zip("ABC", rows.T, strict=True))})
    app = open_app().load(dl.Analysis(study))
    assert "Perturbations" not in [tab.label for tab in app.tabs] and not app.toggle
    assert "bound on hidden shifts" not in app.words


def test_a_target_that_moved_with_its_cause_is_not_said_to_have_failed():
    made = dl.simulate(dl.Design.screen(variables=4, hidden=0), seed=0)
    cause, effect = made.graph.edges[0]
    condition = next(name for name, hit in made.hits.items() if hit == (cause,))
    study = made.study.with_targets(made.hits | {condition: (cause, effect)})
    ranking = dl.rank(study, [made.graph], dl.Settings(0, 1.0, "targeted"))
    (text,) = (each.text for each in dl.report.caveats(ranking) if each.kind == "missed")
    assert text.startswith("The level of 1 declared target moved") and "failed" not in text
