import re

import pandas as pd
import pytest

import dlcore as dl
from dlcore import figures
from dlcore.ui import findings
from dlcore.workspace import examples, refits


@pytest.fixture
def fitted(monkeypatch):
    """The graphs that the app asks the solver for."""
    dags, fit_each = [], refits.fit_each
    monkeypatch.setattr(refits, "fit_each", lambda *a: dags.extend(a[1]) or fit_each(*a))
    return dags


def edge_table(app):
    return app.dataframe[0].value


def test_explore_opens_on_the_sachs_ranking_that_the_library_gives(open_app):
    app = open_app()
    assert "The best of 358 graphs" in app.words
    assert app.analysis.study == dl.datasets.sachs()
    assert edge_table(app).Weight.tolist() == app.analysis.rank().edge_table().weight.tolist()


def test_the_opening_page_claims_only_what_is_supported(open_app):
    app = open_app()
    verdict = next(text.value for text in app.markdown if "The best of" in text.value)
    supported = app.analysis.rank().edge_table().query("status == 'supported'")
    claimed = set(re.findall(r"(\w+) (?:raises|lowers) (\w+)", verdict.partition("(")[0]))
    assert claimed <= set(zip(supported.cause, supported.effect, strict=True))
    assert bool(claimed) != ("no edge that the data support" in verdict)
    assert "hidden cause" not in verdict and "N · score" not in app.words


@pytest.mark.parametrize("design", [{}, {"perturbation": "knockdown", "variables": "4"}])
def test_a_search_hands_on_the_fits_that_the_library_would_make(open_app, fitted, design):
    app = open_app(data="simulated", seed="77", graph="random", **design)
    assert app.analysis.found and fitted == []
    ranking = app.session_state["tasks"]["Fitting"].value.ranking
    assert ranking.table().equals(app.analysis.rank().table())


def test_only_a_new_setting_or_a_new_candidate_is_fitted(open_app, fitted):
    app = open_app()
    before = edge_table(app)
    fitted.clear()
    app.select_slider(key="dial penalty").set_value(8.0).run()
    app.slider(key="threshold").set_value(0.3).run()
    assert app.analysis.settings.penalty == pytest.approx(8 * dl.model.bic_penalty(6564))
    assert 0 < len(edge_table(app)) < len(before)
    assert fitted == []
    app.slider(key="dial hidden").set_value(0).run()
    app.slider(key="dial hidden").set_value(1).run()
    assert len(fitted) == 358
    fitted.clear()
    app.go("graphs").click("Consensus")
    assert fitted == [dl.datasets.sachs_networks()["Consensus"]]


def test_choices_and_node_positions_survive_dials_and_page_switches(open_app):
    app = open_app()
    positions = app.analysis.positions
    app.selectbox(key="dial noise").set_value("free").run()
    app.selectbox(key="overlay").set_value("Consensus").run()
    app.go("data").go("explore")
    assert app.selectbox(key="dial noise").value == "free"
    assert set(edge_table(app).Compared) - {"same link"} == {"same", "reversed", "extra"}
    assert positions.items() <= app.analysis.positions.items()
    assert app.click("Tidy").analysis.positions == figures.layout(app.analysis.rank().best)


def test_a_simulation_leads_to_a_graph_with_the_dials_chosen_and_explained(open_app):
    app = open_app("data").tab("source", "Simulate").click("Simulate").go("explore")
    expected = dl.discover(dl.simulate().study)
    assert app.analysis.settings == expected.settings
    assert app.slider(key="dial hidden").max == 9  # ten would be refused
    assert app.selectbox(key="dial noise").value == expected.settings.noise
    assert all(reason in app.words for reason in expected.reasons.values())
    assert app.analysis.rank().best.dag == expected.best.dag
    right = (edge_table(app).Compared == "same").sum()
    assert right and f"{right} of 10 true edges right" in app.words


@pytest.mark.parametrize(("label", "charts"), [("Hidden causes", 2), ("Evidence", 1)])
def test_a_chart_is_built_only_in_its_open_tab(open_app, label, charts):
    app = open_app()
    assert not app.get("plotly_chart")
    assert len(app.tab("details", label).get("plotly_chart")) == charts


def test_a_dial_that_the_browser_rebuilds_starts_from_its_value(open_app):
    app = open_app(hidden="0", threshold="0.2").run()
    assert list(app.slider(key="threshold").proto.default) == [0.2]
    assert list(open_app().run().slider(key="dial hidden").proto.default) == [1]


def test_the_original_workbooks_names_match_the_published_networks():
    names = [
        "praf",
        "pmek",
        "plcg",
        "PIP2",
        "PIP3",
        "p44/42",
        "pakts473",
        "PKA",
        "PKC",
        "P38",
        "pjnk",
    ]
    sachs = dl.datasets.sachs()
    study = dl.Study.from_samples({"all": pd.DataFrame(sachs.samples[0], columns=names)})
    consensus = examples.known_graphs(dl.Analysis(study))["Consensus"].graph
    assert ("pmek", "p44/42") in consensus.edges


def test_a_new_search_adds_graphs_and_removes_none(open_app):
    app = open_app(data="simulated", shifts="uneven", seed="3")
    before = edge_table(app)
    app.slider(key="dial hidden").set_value(0).run()
    assert "Why these settings" not in [title.value for title in app.subheader]
    assert not edge_table(app.click("Search again")).Edge.equals(before.Edge)
    assert edge_table(app.click("Back to the chosen settings")).equals(before)
    assert "Search again" not in [button.label for button in app.button]


def test_the_threshold_turns_no_true_edge_into_a_missed_one(open_app):
    app = open_app(data="simulated", shifts="uneven", seed="3")
    score = next(text.value for text in app.markdown if "true edges right" in text.value)
    app.slider(key="threshold").set_value(0.6).run()
    assert 0 < len(edge_table(app)) < 10 and score in [text.value for text in app.markdown]
    legend = app.analysis.drawing(app.analysis.rank()).legend
    assert not any("Missed" in entry.text for entry in legend)


def test_long_names_leave_room_for_the_weight_and_stay_apart():
    names = [f"Phosphorylated extracellular kinase {k}" for k in (1, 2)]
    edges = pd.DataFrame(
        [(*names, 1.0, 0.5, "supported", False)],
        columns=["cause", "effect", "weight", "standardized", "status", "imposed"],
    )
    row = findings.edge_rows(edges, 0.0, None).iloc[0]
    assert (row.Edge, row["In full"]) == ("Phosph…se 1 → Phosph…se 2", " → ".join(names))
