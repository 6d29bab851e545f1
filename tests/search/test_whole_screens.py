"""The search above 30 variables."""

import tracemalloc

import numpy as np
import pytest

import dlcore as dl
from benchmarks import large
from dlcore.data.study import study_of_arrays
from dlcore.fitting import is_whole_screen


@pytest.fixture(scope="module")
def screen():
    return large.screen(40, 0)


@pytest.fixture(scope="module")
def ranking(screen):
    return dl.discover(screen[0])


def changed(study, change, targets=True):
    rows = {name: change(study.samples[e]) for e, name in enumerate(study.conditions)}
    return study_of_arrays(study.variables, rows, None, study.targets if targets else None, {})


def simulated(effects, rows, rng, shift=-2.0, error=0.0, noise=1.0):
    """Each gene is hit once, beside two hidden causes."""
    p, total = len(effects), np.linalg.inv(np.eye(len(effects)) - effects)
    names, loadings = tuple(f"G{k}" for k in range(p)), rng.normal(0, 0.3, (2, p))
    samples = {}
    for name, shifts in zip(("control", *names), shift * np.eye(p + 1, p, -1), strict=True):
        inputs = noise * (rng.normal(size=(rows, p)) + rng.normal(size=(rows, 2)) @ loadings)
        samples[name] = (inputs + shifts) @ total.T + error * rng.normal(size=(rows, p))
    study = study_of_arrays(names, samples, None, {name: [name] for name in names}, {})
    return study, dl.Graph.from_adjacency(names, effects.T != 0)


def test_it_finds_the_loops_the_hidden_causes_and_the_hits(screen, ranking):
    study, truth = screen
    assert truth.loops and ranking.best.graph == truth
    assert ranking.settings.hidden == 5 and ranking.best.misfit == 1 and ranking.best.converged
    assert (ranking.best.hits.mean == study.declared).all()
    assert (ranking.edge_table().status == "supported").mean() > 0.8


def test_a_fit_of_the_winner_is_the_winner(screen, ranking):
    again = dl.fit(screen[0], ranking.best.graph)
    assert again.settings == ranking.settings and again.score == ranking.best.score


def test_intervals_cover_the_true_weights(screen, ranking):
    true = large.network(40, np.random.default_rng(0))
    edges, place = ranking.edge_table(), screen[0].variables.index
    weights = true[edges.effect.map(place), edges.cause.map(place)]
    assert 0.85 < ((edges.low < weights) & (weights < edges.high)).mean() < 1


def test_units_and_undeclared_targets_change_nothing(screen):
    study, truth = screen
    other = changed(study, lambda rows: rows * np.logspace(-3, 3, 40) + 7, targets=False)
    best = dl.discover(other).best
    assert best.graph == truth and (best.hits.mean == study.declared).all()


def test_measurement_error_is_found_and_costs_few_edges():
    rng = np.random.default_rng(1)
    study, truth = simulated(large.network(40, rng), 200, rng, error=0.9)
    best = dl.discover(study).best
    assert dl.wrong_edges(best.graph, truth) <= 3
    assert np.median(best.model.errors) == pytest.approx(0.81, abs=0.15)


def test_a_gene_with_many_effects_is_no_hidden_cause():
    effects, rng = np.zeros((40, 40)), np.random.default_rng(2)
    effects[1:21, 0] = 0.4
    study, truth = simulated(effects, 150, rng)
    ranking = dl.discover(study)
    assert ranking.best.graph == truth and ranking.settings.hidden == 2


def test_a_cause_that_two_genes_share_is_no_edge(screen):
    (study, truth), rng = screen, np.random.default_rng(3)
    lone = np.flatnonzero(~truth.adjacency.any(axis=1))[:2]
    shared = np.isin(np.arange(40), lone)
    other = changed(study, lambda rows: rows + np.outer(rng.normal(size=len(rows)), shared))
    assert dl.discover(other).best.graph == truth


def test_single_rows_link_effects_to_the_hit_gene_and_not_to_each_other():
    effects, rng = np.zeros((60, 60)), np.random.default_rng(4)
    effects[2:10, 0], effects[10:16, 1] = 1.0, -1.0
    study, truth = simulated(effects, 1, rng, shift=-10.0, error=1.0, noise=0.0)
    found = dl.discover(study).best.graph
    assert set(found.edges) >= set(truth.edges) and not found.adjacency[2:16, 2:16].any()


@pytest.mark.parametrize("tails", [2, 100])
def test_noise_supports_nothing(screen, tails):
    rng = np.random.default_rng(5)
    ranking = dl.discover(changed(screen[0], lambda rows: rng.standard_t(tails, rows.shape)))
    assert "supported" not in {*ranking.edge_table().status, *ranking.target_table().status}


def test_prior_knowledge_holds(screen):
    study, truth = screen
    names = study.variables
    knowledge = dl.Knowledge(
        required=[(names[0], names[1])], forbidden=truth.edges[-3:], tiers=[names[:10], names[25:]]
    )
    graph = dl.discover(study, knowledge=knowledge).best.graph
    assert knowledge.admitted([graph], names) == [graph]
    assert len(set(graph.edges) & set(truth.edges)) > 30


def test_progress_rises_and_cancel_gives_a_graph(screen):
    shares = []

    def stop(share, text):
        shares.append(share)
        if len(shares) == 4:
            raise dl.Cancelled

    ranking = dl.discover(screen[0], progress=stop)
    assert not ranking.complete and (np.diff(shares) > 0).all() and shares[-1] < 0.5
    assert dl.wrong_edges(ranking.best.graph, screen[1]) < 20 and ranking.settings.hidden <= 6
    assert ranking.best.loadings.shape == (40, ranking.settings.hidden)


def test_only_a_whole_screen_takes_many_hidden_causes(screen):
    settings = dl.Settings(12, 1.0, "targeted")
    assert dl.fit(*screen, settings).loadings.shape == (40, 12)
    with pytest.raises(dl.InputError, match="Only a whole screen takes more than 10"):
        dl.discover(dl.simulate(dl.Design.screen(variables=14)).study, settings)


def test_memory_does_not_grow_with_a_covariance_for_each_condition():
    rng = np.random.default_rng(6)
    study, _ = simulated(np.zeros((250, 250)), 8, rng)
    tracemalloc.start()
    ranking = dl.discover(study)
    ranking.edge_table(), ranking.target_table()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert study.is_pooled and peak < 251 * 250**2 * 8 / 3
    with pytest.raises(dl.InputError, match="keeps only their average"):
        dl.discover(study, dl.Settings(1, 1.0, "shift"))


def test_dense_graphs_keep_their_weak_edges():
    shares = []
    for rng in map(np.random.default_rng, (7, 9, 10)):
        effects = np.triu(rng.choice([-0.15, 0, 0, 0, 0.15], (36, 36)), 1)
        study, truth = simulated(effects, 300, rng)
        shares.append(dl.wrong_edges(dl.discover(study).best.graph, truth) / len(truth.edges))
    assert np.mean(shares) < 0.05


def test_many_small_hidden_causes_do_not_fill_the_graph(screen):
    (study, truth), rng = screen, np.random.default_rng(8)
    programs = rng.normal(0, 0.35, (60, 40)) * (rng.uniform(size=(60, 40)) < 0.1)
    other = changed(study, lambda rows: rows + rng.normal(size=(len(rows), 60)) @ programs)
    edges = dl.discover(other).edge_table()
    false = edges[[edge not in truth.edges for edge in zip(edges.cause, edges.effect, strict=True)]]
    assert len(false) < len(truth.edges) / 2 and "supported" not in set(false.status)


@pytest.mark.parametrize("error", [0.0, 1.2])
def test_a_smaller_screen_is_fitted_as_a_whole_one_if_it_is_noisy(error):
    rng = np.random.default_rng(9)
    study, _ = simulated(large.network(16, rng), 300, rng, error=error)
    assert is_whole_screen(study) == (error > 0)


def reversed_columns(study):
    return study.without_rows(np.arange(len(study.variables))[::-1])


def test_a_borderline_screen_gets_one_solver_whatever_the_order_of_its_columns():
    study = dl.simulate(dl.Design.screen(variables=12, measurement_error=0.25), 6).study
    ranking = dl.discover(study)
    assert ranking.best.scorer.pooled == is_whole_screen(reversed_columns(study))
    assert "supported" in set(ranking.edge_table().status)


def test_the_order_of_the_columns_does_not_decide_weak_edges():
    rng = np.random.default_rng(3)
    study, truth = simulated(
        rng.choice([-0.12, *[0] * 14, 0.12], (32, 32)) * ~np.eye(32, dtype=bool), 40, rng
    )
    first, second = (dl.discover(each).best.graph for each in (study, reversed_columns(study)))
    assert set(first.edges) == set(second.edges) != set(truth.edges)
