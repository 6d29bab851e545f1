from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.baselines import WeightedGraph
from dlcore.experiments import (
    METHODS,
    Results,
    figure_2,
    figure_3,
    own_design,
    risk_study,
    run_experiment,
    running,
    table_2,
)
from dlcore.experiments.results import Run, Score
from dlcore.experiments.running import score_graph
from dlcore.graph import Link

SMALL = dl.Design("random", 5, shifts="uneven", control_size=100, condition_size=100)


def test_the_figures_have_the_paper_s_settings():
    scenarios = figure_2("strong").scenarios
    settings = [(s.design.hidden, s.design.shift_size, s.design.do_targets) for s in scenarios[::5]]
    assert settings == [(1, 5, 0), (2, 5, 0), (1, 2, 0), (1, 5, 2)]
    assert [s.rows for s in scenarios] == [5 * t for t in (1, 2, 4, 16, 64)] * 4
    assert all(
        s.settings == dl.Settings(s.design.hidden + 1, 0.5, "shift", complexity="moral")
        for s in scenarios
    )
    assert figure_2("mild").scenarios[0].settings.max_hidden_shift == 1
    scenarios = figure_3("strong").scenarios
    assert [s.settings.hidden for s in scenarios] == [3] * 10 + [1] * 6
    hidden = scenarios[5].draw(3).model.hidden
    assert np.allclose(hidden[:, 0, 1], 0.2) and 1 < hidden.max() <= 1.2
    assert hidden[1, 0, 0] != hidden[1, 1, 1]


def test_table_2_has_sparse_hidden_causes_and_the_paper_s_candidates():
    scenario = table_2().scenarios[0]
    made = scenario.draw(4)
    assert made.study.sizes == (1000, 50, 50, 50, 50)
    assert np.argwhere(made.model.loadings[:, :2]).tolist() == [[4, 0], [5, 1]]
    candidates = scenario.candidates(made.dag, 4)
    assert sorted(len(dag.edges) for dag in set(candidates)) == [10] * 9 + [13] + [14] * 11
    assert made.dag in candidates


def test_table_2_favours_directlikelihood_beside_the_published_counts():
    plan = table_2(["DirectLikelihood", "backShift"], rows=[1000], trials=3)
    ours, theirs = run_experiment(plan).summary().itertuples()
    assert ours.true_positives >= 9 and ours.false_positives <= 1 and theirs.false_positives > 20
    assert (ours.published_true, theirs.published_false) == (10, 50.1)


def test_a_trial_is_the_library_s_own_result_on_its_data():
    plan = figure_2("strong", ["algorithm 2", "direct-search"], rows=[80], trials=1, seed=2)
    plan = replace(plan, scenarios=plan.scenarios[:1])
    paper, direct = run_experiment(plan).trials().itertuples()
    made = dl.simulate(dl.Design(condition_size=80), paper.data_seed)
    best = dl.algorithm_2(made.study, dl.Settings(2, 0.5, "shift", complexity="moral")).best
    edges = best.edge_table().sort_values("weight", key=abs, ascending=False)
    true = [pair in made.dag.edges for pair in zip(edges.cause, edges.effect, strict=True)]
    assert [mark == "T" for mark in paper.by_strength] == true
    found = dl.discover(made.study, seed=direct.data_seed).best.dag
    assert direct.wrong_edges == dl.wrong_edges(found, made.dag)


def test_reversed_edges_are_false_and_open_links_are_neither():
    made = dl.simulate()
    links = Link("X2", "X1"), Link("X2", "X10"), Link("X10", "X3", "--"), Link("X1", "X9", "--")
    assert score_graph(dl.MixedGraph(made.dag.variables, links), made) == Score(1, 2, 1, 10)
    effects = np.zeros((10, 10))
    effects[0, 1], effects[1, 0] = 0.2, -0.9
    cycle = WeightedGraph.from_effects(made.dag.variables, effects)
    assert score_graph(cycle, made, own_units=False).by_strength == "FT"


def test_curves_average_the_true_edges_before_each_false_one():
    plan = own_design(SMALL, ["backShift", "GES"], trials=3)
    scores = {
        ("backShift", 0): Score(3, 2, 0, 2, "TTFTF"),
        ("backShift", 1): Score(1, 0, 0, 5, "T"),
        ("backShift", 2): Score(refused="Too few rows."),
        ("GES", 0): Score(2, 1, 3, 4),
    }
    results = Results(plan, {Run("Own design", 100, *key): x for key, x in scores.items()})
    points = results.curves()[["false_positives", "true_positives", "ranked"]]
    assert points.to_numpy().tolist() == [[0, 1.5, True], [1, 2, True], [2, 2, True], [1, 2, False]]
    assert results.summary().wrong_edges.tolist() == [3.5, 4]
    assert results.refusals() == ["backShift refused 1 of 3 data sets: Too few rows."]
    assert results.verdict().endswith("3.5 for backShift, 4.0 for GES.") and not results.complete


def test_every_method_answers_and_a_refusal_is_not_zero_edges():
    results = run_experiment(own_design(replace(SMALL, do_targets=1), METHODS, trials=1))
    table = results.summary().set_index("method")
    refused = table[table.refused == 1]
    assert list(refused.index) == ["backShift", "backShift with stability"]
    assert (
        refused.true_positives.isna().all() and table.drop(refused.index).wrong_edges.notna().all()
    )
    assert not set(results.curves().method) & set(refused.index)
    bars = dl.figures.wrong_edges_chart(results.summary(), ["backShift"], [100])
    assert list(bars.data[0]["text"]) == ["refused"]


def test_a_cancelled_run_keeps_its_trials_and_can_be_finished():
    plan, seen = own_design(SMALL, ["backShift", "Direct search"], trials=4), []

    def stop(share, text):
        if share >= 0.25:
            raise dl.Cancelled

    part = run_experiment(plan, progress=stop, on_results=seen.append)
    assert 2 <= len(part.scores) < 8 and len(seen[0].scores) == 1
    assert run_experiment(plan, earlier=part).scores == run_experiment(plan).scores
    with pytest.raises(dl.InputError, match="other settings"):
        run_experiment(replace(plan, seed=1), earlier=part)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["DirectLikelihood"]}, "Unknown method"),
        ({"methods": []}, "No method"),
        ({"rows": []}, "No sample size"),
        ({"trials": 0}, "trials must be"),
        ({"seed": -1}, "seed must be"),
        ({"changes": {"hiden": 1}}, "Unknown setting 'hiden'"),
        ({"trials": 10_000, "rows": range(2, 100)}, "limited to"),
    ],
)
def test_a_bad_plan_is_refused(options, message):
    with pytest.raises(dl.InputError, match=message):
        own_design(SMALL, **options)


def test_the_causal_graph_has_the_least_risk():
    risks = risk_study(dl.Design(control_size=5000, condition_size=5000)).iloc[-1]
    assert risks.idxmin() == "The causal graph" and len(risks) == 4


PLAN = own_design(SMALL, ["backShift"], trials=4)


@pytest.fixture
def computed(monkeypatch):
    """The methods that have been run, with a line for each run."""
    calls, find = [], running.find_graph
    monkeypatch.setattr(running, "find_graph", lambda *a: calls.append(a[0]) or find(*a))
    return calls


def test_a_file_cut_off_anywhere_resumes_to_the_same_results(tmp_path, computed):
    file = tmp_path / "trials.jsonl"
    whole, content = run_experiment(PLAN, file=file), file.read_bytes()
    header = content.index(b"\n") + 1
    for end in (0, 10, header - 1, header, header + 5, len(content) - 1, len(content)):
        file.write_bytes(content[:end])
        computed.clear()
        assert run_experiment(PLAN, file=file).scores == whole.scores
        assert len(computed) == 4 - content[header:end].count(b"\n")
        assert sorted(file.read_bytes().splitlines()) == sorted(content.splitlines())


def test_a_file_is_extended_by_trials_and_methods(tmp_path, computed):
    run_experiment(replace(PLAN, trials=3), file=tmp_path / "trials")
    computed.clear()
    run_experiment(replace(PLAN, methods=("backShift", "PC")), file=tmp_path / "trials")
    assert sorted(computed) == ["PC"] * 4 + ["backShift"]
    assert len(run_experiment(replace(PLAN, trials=2), file=tmp_path / "trials").scores) == 2


@pytest.mark.parametrize(
    ("plan", "edit", "message"),
    [
        (replace(PLAN, seed=1), bytes, "differs in 'seed'"),
        (replace(PLAN, changes={"noise": "equal"}), bytes, "differs in 'fit settings'"),
        (own_design(replace(SMALL, shifts="even")), bytes, "differs in 'shifts'"),
        (table_2(), bytes, "differs in 'experiment'"),
        (PLAN, lambda text: text.replace(b'"version": "', b'"version": "9'), "'version'"),
        (PLAN, lambda text: text + b"{oops\n", "Line 6 of .* is damaged"),
        (PLAN, lambda text: b"condition,A,B", "not a file of trials"),
    ],
)
def test_any_other_file_is_refused_and_left_alone(tmp_path, plan, edit, message):
    run_experiment(PLAN, file=(file := tmp_path / "trials"))
    file.write_bytes(content := edit(file.read_bytes()))
    with pytest.raises(dl.InputError, match=message):
        run_experiment(plan, file=file)
    assert file.read_bytes() == content


def test_a_design_with_loops_is_scored_against_its_graph():
    design = dl.Design.screen(variables=5, loops=1)
    plan = own_design(design, ["Inversion"], trials=1)
    (score,) = run_experiment(plan).scores.values()
    made = dl.simulate(design)
    assert plan.true_edges == len(made.graph.edges) == 7
    assert score.wrong_edges == dl.wrong_edges(dl.baselines.inversion(made.study), made.graph)
