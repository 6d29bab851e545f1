"""Screens of knock-downs and drugs, from the simulator to the evidence for an edge."""

import json
from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.ui import focusing, link
from dlcore.ui.graphs import editor

DESIGN = dl.Design.screen(variables=5)
MADE = dl.simulate(DESIGN, 1)
FIRST = MADE.study.conditions[1]


@pytest.fixture
def screen(open_app):
    query, whole = link.query_of(dl.Analysis.of_simulation(DESIGN, 1))
    assert whole
    return lambda page="explore": open_app(page, **query)


def traces(app):
    spec = json.loads(app.get("plotly_chart")[0].proto.spec)
    return {trace["name"]: trace for trace in spec["data"]}


def untouched(condition):
    return next(name for name in MADE.study.variables if name not in MADE.hits[condition])


def test_the_simulator_makes_a_screen_with_a_condition_for_each_variable(open_app):
    app = open_app("data").tab("source", "Simulate")
    app.selectbox(key="design perturbation").set_value("knockout").run()
    assert "design shifts" not in [box.key for box in app.selectbox]
    app.number_input(key="design variables").set_value(4).run()
    app.selectbox(key="design declared").set_value(False).run()
    app.slider(key="design offsets").set_value(0.1).run()
    design = dl.Design.screen("knockout", 4, declared=False, offsets=0.1)
    assert app.click("Simulate").analysis.study == dl.simulate(design).study
    assert "knock-outs of unnamed targets and offsets of 0.1 SD" in app.words
    assert "do not come from this design" not in app.words
    assert link.analysis_of(link.query_of(app.analysis)[0]).study == app.analysis.study
    app.number_input(key="design condition_size").set_value(1).run()
    app.selectbox(key="design perturbation").set_value("broad").run()
    assert app.click("Simulate").analysis.study == dl.simulate(dl.Design(offsets=0.1)).study


def test_a_wrong_target_can_be_declared_and_is_reported_as_missed(screen):
    app, wrong = screen("data"), untouched(FIRST)
    assert app.dataframe[0].value.Targets.tolist()[1:] == [hit for (hit,) in MADE.hits.values()]
    app.selectbox(key="study held in").set_value(FIRST).run()
    app.multiselect(key=f"study aimed {FIRST}").set_value([wrong]).run()
    assert app.analysis.study.targets == MADE.hits | {FIRST: (wrong,)}
    assert link.analysis_of(link.query_of(app.analysis)[0]).study == app.analysis.study
    assert f"1 declared target: {wrong} under {FIRST}" in app.go("explore").words
    rows = app.click(":orange[A target is in doubt]").dataframe(key="hits").value
    own = rows[rows.Condition == FIRST].set_index("Variable").Status
    assert own.to_dict() == {wrong: "missed", MADE.hits[FIRST][0]: "clear"}
    assert app.click("Undo").analysis.study == MADE.study


def test_corrected_sachs_targets_outlast_a_change_of_scale(open_app):
    app = open_app("data", conditions="cd3cd28,pma,ly", hidden="0").tab("source", "Examples")
    app.selectbox(key="study held in").set_value("ly").run()
    app.multiselect(key="study aimed ly").set_value([]).run()
    app.segmented_control(key="sachs scale").set_value("raw").run()
    app.multiselect(key="sachs conditions").select("u0126").run()
    assert app.analysis.study.targets == {"u0126": ("Mek",), "pma": ("PKC",)}


def test_the_evidence_names_the_witness_and_marks_it(screen):
    app = screen().tab("details", "Evidence")
    edge = app.analysis.rank().edge_table().iloc[2]
    app.selectbox(key="evidence edge").set_value((edge.cause, edge.effect)).run()
    assert edge.reason in app.words and MADE.hits[edge.witness] == (edge.cause,)
    assert traces(app)[f"Witness: {edge.witness}"]["x"][0] < -0.3


def test_the_evidence_follows_an_edge_that_is_reversed_or_gone(screen):
    app = screen().tab("details", "Evidence")
    edges = app.analysis.rank().edge_table()[["cause", "effect"]].to_numpy().tolist()
    for noted, shown in ((edges[1][::-1], edges[1]), (["X1", "gone"], edges[0])):
        app.session_state["session"].record.notes[focusing.EDGE] = noted
        assert app.run().selectbox(key="evidence edge").value == tuple(shown)


def test_a_direct_hit_is_told_apart_from_what_followed(screen):
    app = screen().tab("details", "Perturbations")
    cause, effect = MADE.dag.edges[0]
    condition = next(name for name, hit in MADE.hits.items() if hit == (cause,))
    app.selectbox(key="acted on").set_value(condition).run()
    assert f"{condition} acted directly on {cause}. By this graph" in app.words
    direct, downstream = (
        dict(zip(trace["y"], trace["x"], strict=True)) for trace in [*traces(app).values()][:2]
    )
    assert [name for name, size in direct.items() if size] == [cause]
    assert downstream[effect] and not downstream[cause]


def test_under_a_misfit_only_a_declared_target_is_stated_as_hit(open_app):
    app = open_app().tab("details", "Perturbations")
    words = app.selectbox(key="acted on").set_value("u0126").run().words
    assert "u0126 acted directly on Mek, and perhaps on" in words and "missing edge" in words


def test_conditions_are_drawn_on_request_and_saved(screen):
    app = screen()
    before = app.analysis.positions
    analysis = app.toggle(key="show conditions").set_value(True).run().analysis
    assert before.items() < analysis.positions.items()
    assert dl.open_analysis(dl.workspace.analysis_bytes(analysis)) == analysis
    assert link.analysis_of(link.query_of(analysis)[0]).show_conditions


def test_the_dials_never_lead_to_a_model_that_cannot_be_fitted(screen):
    app = screen()
    app.selectbox(key="dial noise").set_value("free").run()
    app.session_state["more settings"] = True
    app.run().session_state["more settings"] = True
    app.segmented_control(key="dial hidden_covariance").set_value("full").run()
    app.session_state["more settings"] = True
    app.selectbox(key="dial noise").set_value("targeted").run()
    assert app.analysis.settings.hidden_covariance == "scaled" and not app.error
    assert not app.segmented_control and not app.sidebar.expander
    rows = {name: MADE.study.rows(name) for name in MADE.study.conditions}
    rows[FIRST] = rows[FIRST].assign(X1=0.0)
    app.load(dl.Analysis(dl.Study.from_samples(rows)))
    assert app.selectbox(key="dial noise").options == ["Hit targets (targeted)"]
    assert f"does not vary at all: X1 under {FIRST}" in app.words
    bare = replace(MADE.study, means=None, samples=None)
    app.load(dl.Analysis(bare, candidates=(dl.Candidate("mine", MADE.dag),)))
    assert len(app.selectbox(key="dial noise").options) == 3
    assert not app.tab("details", "Evidence").tab("details", "Perturbations").error


def test_the_editor_scores_a_graph_under_the_targeted_model(screen):
    app = screen("graphs").click("True graph").go("explore")
    assert app.analysis.settings.noise == "targeted"
    app.slider(key="dial hidden").set_value(1).run()
    weights = app.analysis.rank().edge_table().weight
    assert np.allclose(sorted(app.dataframe(key="edges").value.Weight), sorted(weights))
    assert not app.go("graphs").tab(editor.TABS, "Editor").error


def test_the_sachs_page_shows_the_targeted_analysis_beside_the_papers(open_app):
    app = open_app("sachs", notes={"protocol conditions": ["u0126", "pma"]})
    rows = app.tab("sachs part", "With the reagents' targets").dataframe[0].value
    assert [text.partition(":")[0] for text in rows["On its target"]] == ["Mek", "PKC"]
    assert "The paper's analysis" in app.words
    analysis = app.click("Open in Explore").analysis
    assert analysis.settings.noise == "targeted" and analysis.show_conditions
