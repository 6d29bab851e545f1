import pytest

import dlcore as dl
from dlcore.experiments import own_design, run_experiment, running
from dlcore.workspace import Analysis, Candidate


def change(app, **values):
    for key, value in values.items():
        app.session_state["notes"][key.replace("_", " ")] = value
    return started(app.run())


def started(app):
    waits = any(button.label == "Run the experiment" for button in app.button)
    return app.click("Run the experiment") if waits else app


@pytest.fixture
def sachs(open_app):
    return open_app("sachs", notes={"protocol conditions": ["pma", "ly"]})


@pytest.fixture
def experiments(open_app):
    """Opens one part of the page, with one trial in place of ten."""

    def opened(part, **values):
        notes = {f"{name} trials": 1 for name in ("figure 2", "figure 3", "table 2", "own")}
        notes |= {key.replace("_", " "): value for key, value in values.items()}
        return started(open_app("experiments", notes=notes | {"experiments part": part}))

    return opened


def test_the_sachs_page_follows_its_settings(sachs):
    study = dl.experiments.sachs_study(["cd3cd28", "ly", "pma"])
    assert sachs.dataframe[0].value.Weight.equals(
        dl.experiments.sachs_protocol(study).readable().Weight
    )
    shown = sachs.dataframe[0].value
    assert shown.Edge.str.contains("→").tolist() == (shown.Status != "direction open").tolist()
    assert "fits badly" in sachs.words
    assert "Changed: " in sachs.words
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
    started(app.number_input("own do_targets").set_value(1).run())
    assert "backShift refused 4 of 4 data sets" in app.words
    change(app, own_methods=["backShift"])
    assert "No method has given a graph" in app.words
    change(app, own_methods=[])
    assert "No method is chosen" in app.words


def test_a_rival_runs_on_the_current_data(experiments):
    app = experiments("Rivals on your data", rival="PC")
    assert "of DirectLikelihood's 17 links" in app.words
    made = dl.simulate(dl.Design(do_targets=1))
    app.load(Analysis(made.study, None, (Candidate("T", made.dag),)))
    assert "of DirectLikelihood's 10 links" in app.run().words
    assert "backShift refused these data" in change(app, rival="backShift").words
    assert "GIES finds" in change(app, rival="GIES").words
    app.load(Analysis(dl.simulate().study, None, (Candidate("T", made.dag),)))
    assert "Declare the targets" in change(app, rival="Inversion").words


def test_a_rival_explains_one_variable_among_chosen_candidates(experiments):
    app = experiments("Rivals on your data", rival="Causal Dantzig")
    app.selectbox("rival outcome").set_value("Akt").run()
    app.multiselect("rival candidates").set_value(["Erk"]).run()
    assert "The Causal Dantzig names 1 cause of Akt: Erk." in app.words
    made = dl.simulate()
    app.load(Analysis(made.study, None, (Candidate("T", made.dag),)))
    app = change(app, rival="ICP")
    assert "ICP names no cause of X8" in app.words


def test_a_rival_meets_the_best_graph_whichever_is_selected(experiments):
    app, made = experiments("Rivals on your data", rival="PC"), dl.simulate()
    sparse = dl.Dag(made.dag.variables, made.dag.edges[:3])
    candidates = (Candidate("T", made.dag), Candidate("S", sparse))
    app.load(Analysis(made.study, None, candidates, selected=sparse))
    assert "of DirectLikelihood's 10 links" in app.run().words


def test_an_experiment_waits_to_be_run_and_its_tables_record_the_settings(open_app, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(running, "find_graph", None)
        assert "400 runs" in open_app("experiments").words
    results = run_experiment(own_design(dl.Design("random", 4), ["PC"], [50], trials=1, seed=3))
    row = results.with_settings(results.summary()).iloc[0]
    assert (row.seed, row.design_variables, row.design_condition_size) == (3, 4, 50)


@pytest.mark.parametrize("method", ["Direct search", "Algorithm 2", "backShift"])
def test_a_run_opens_in_explore_with_the_graph_that_was_scored(experiments, method):
    app = experiments("Your design", own_methods=[method], own_variables=4, own_rows=[1000])
    plan = own_design(dl.Design("random", 4, shifts="uneven"), [method], [1000], trials=1)
    (score,) = run_experiment(plan).scores.values()
    analysis = app.click("Open in Explore").analysis
    assert app.title[0].value == "What causes what?"
    assert analysis.comparison(analysis.rank()).wrong_edges == score.wrong_edges


@pytest.mark.parametrize(
    "part", ["The paper's graph", "Hidden cause", "Literature", "Direct search"]
)
def test_each_result_of_the_sachs_page_opens_in_explore(sachs, part):
    sachs.tab("sachs part", part)
    assert "This is the paper's Figure 4" not in sachs.words
    table = sachs.dataframe[0].value if part == "Direct search" else None
    analysis = sachs.click("Open in Explore").analysis
    assert analysis.study == dl.experiments.sachs_study(["cd3cd28", "ly", "pma"])
    if table is not None:
        assert sachs.dataframe[0].value.equals(table)
        return
    protocol = dl.experiments.sachs_protocol(analysis.study) if part == "Literature" else None
    assert analysis.compare == bool(protocol) and analysis.settings.complexity == "moral"
    assert not protocol or {*analysis.rank().best.dag.edges} == {*protocol.edges}


def test_the_sachs_settings_outlast_a_reload(open_app):
    app = open_app("sachs", browser="mine", notes={"sachs part": "The data"})
    app.segmented_control(key="protocol scale").set_value("raw").run()
    open_app.restart()
    assert "raw scale" in open_app("sachs", browser="mine").words


@pytest.mark.parametrize("part", ["Worst-case risk", "Rivals on your data"])
def test_the_other_experiments_open_in_explore(experiments, part):
    app = experiments(part).click("Open in Explore")
    assert app.title[0].value == "What causes what?" and not app.error
    assert app.analysis.graphs[app.analysis.selected] in ("The causal graph", "GES")
