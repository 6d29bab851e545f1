import pytest

import dlcore as dl
from dlcore.experiments import own_design, run_experiment, running
from dlcore.workspace import Analysis, Candidate


def change(app, **values):
    for key, value in values.items():
        app.session_state[key.replace("_", " ")] = value
    return app.run()


@pytest.fixture
def sachs(open_app):
    app = open_app("data")
    app.session_state["protocol conditions"] = ["pma", "ly"]
    return app.go("sachs")


@pytest.fixture
def experiments(open_app):
    """Opens one part of the page, with one trial in place of ten."""

    def opened(part, **values):
        app = open_app("data")
        app.session_state["experiments part"] = part
        for name in ("figure 2", "figure 3", "table 2", "own"):
            app.session_state[f"{name} trials"] = 1
        for key, value in values.items():
            app.session_state[key.replace("_", " ")] = value
        return app.go("experiments")

    return opened


def test_the_sachs_page_follows_its_settings(sachs):
    study = dl.experiments.sachs_study(["cd3cd28", "ly", "pma"])
    assert sachs.dataframe[0].value.Weight.equals(
        dl.experiments.sachs_protocol(study).readable().Weight
    )
    shown = sachs.dataframe[0].value
    assert shown.Edge.str.contains("→").tolist() == (shown.Status != "direction open").tolist()
    assert "fits badly" in sachs.words and " times " not in sachs.words
    assert "(changed)" in sachs.words
    change(sachs, protocol_hidden=0, protocol_scale="raw")
    assert "No hidden cause is fitted" in sachs.words and "raw scale" in sachs.words
    change(sachs, protocol_conditions=[])
    assert "Choose more conditions" in sachs.words and not sachs.dataframe


@pytest.mark.parametrize(
    ("part", "text"),
    [
        ("Hidden cause", "What is hidden acts on "),
        ("Literature", "in a published network"),
        ("Direct search", "The model fits badly"),
        ("The data", "floored at 1"),
    ],
)
def test_each_part_of_the_sachs_page(sachs, part, text):
    assert text in sachs.tab("sachs part", part).words


@pytest.mark.parametrize(
    ("part", "text"),
    [
        ("Recovery (Figure 2)", "for Direct search"),
        ("Rivals (Table 2)", "for Two-stage deconfounding"),
        ("Broken assumptions (Figure 3)", "for Direct search"),
        ("Worst-case risk", "the safest model is “The causal graph”"),
    ],
)
def test_each_experiment_opens_on_a_result(experiments, part, text):
    app = experiments(part)
    assert text in app.words and app.get("plotly_chart") and app.get("download_button")


def test_own_design_shows_refusals_and_repeats_no_run(experiments, monkeypatch):
    methods = ["PC", "backShift"]
    app = experiments("Your design", own_methods=methods, own_variables=4, **{"own seed": 7})
    design = dl.Design("random", 4, shifts="uneven")
    assert (
        run_experiment(own_design(design, methods, [320], trials=1, seed=7)).verdict() in app.words
    )
    calls, find = [], running.find_graph
    monkeypatch.setattr(running, "find_graph", lambda *a: calls.append(a) or find(*a))
    change(app, own_trials=2)
    assert len(calls) == 4
    app.number_input("own do_targets").set_value(1).run()
    assert "backShift refused 4 of 4 data sets" in app.words
    change(app, own_methods=["backShift"])
    assert "No method has given a graph" in app.words
    change(app, own_methods=[])
    assert "No method is chosen" in app.words


def test_a_rival_runs_on_the_current_data(experiments):
    app = experiments("Rivals on your data", rival="PC")
    assert "of DirectLikelihood's 17 links" in app.words
    made = dl.simulate(dl.Design(do_targets=1))
    app.session_state["session"].analysis = Analysis(made.study, None, (Candidate("T", made.dag),))
    assert "of DirectLikelihood's 10 links" in app.run().words
    assert "backShift refused these data" in change(app, rival="backShift").words
    assert "GIES finds" in change(app, rival="GIES").words
    app.session_state["session"].analysis = Analysis(
        dl.simulate().study, None, (Candidate("T", made.dag),)
    )
    assert "Declare the targets" in change(app, rival="Inversion").words


def test_a_rival_explains_one_variable_among_chosen_candidates(experiments):
    app = experiments("Rivals on your data", rival="Causal Dantzig")
    app.selectbox("rival outcome").set_value("Akt").run()
    app.multiselect("rival candidates").set_value(["Erk"]).run()
    assert "The Causal Dantzig names 1 cause of Akt: Erk." in app.words
    made = dl.simulate()
    app.session_state["session"].analysis = Analysis(made.study, None, (Candidate("T", made.dag),))
    app = change(app, rival="ICP")
    assert "ICP names no cause of X8" in app.words


def test_a_rival_meets_the_best_graph_whichever_is_selected(experiments):
    app, made = experiments("Rivals on your data", rival="PC"), dl.simulate()
    sparse = dl.Dag(made.dag.variables, made.dag.edges[:3])
    candidates = (Candidate("T", made.dag), Candidate("S", sparse))
    app.session_state["session"].analysis = Analysis(made.study, None, candidates, selected=sparse)
    assert "of DirectLikelihood's 10 links" in app.run().words
