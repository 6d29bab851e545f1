"""backShift and two-stage deconfounding, on data where their own assumptions hold."""

from dataclasses import replace

import numpy as np
import pytest

from dlcore import Dag, Design, InputError, Settings, Study, equivalent_dags, simulate, wrong_edges
from dlcore.baselines import backshift, deconfound, two_stage
from dlcore.baselines.deconfounding import sparse_plus_low_rank
from dlcore.data.simulation import sample


def unperturbed_hidden(seed, rows):
    model = simulate(Design(graph="random", hidden=2, shifts="uneven"), seed).model
    return sample(replace(model, hidden=model.hidden[[0] * 7]), [rows] * 7, seed)


def dense_hidden(seed):
    design = Design(graph="random", variables=20, conditions=3, shifts="uneven")
    rng = np.random.default_rng(seed)
    loadings = rng.uniform(0.6, 1.2, (20, 1)) * rng.choice([-1, 1], (20, 1))
    return sample(replace(simulate(design, seed).model, loadings=loadings), [2000] * 3, seed)


@pytest.mark.parametrize("seed", range(5))
def test_backshift_is_exact_on_the_population(seed):
    made = unperturbed_hidden(seed, 100)
    study = made.population()
    found, effects = backshift(study, 0.01), made.model.rescaled(1 / study.scales).effects
    index = study.variables.index
    expected = {(a, b): effects[index(b), index(a)] for a, b in made.dag.edges}
    assert found.strengths == pytest.approx(expected, abs=1e-3)


def test_backshift_finds_a_cycle():
    total = np.linalg.inv(np.eye(3) - [[0, 0, 0.5], [0.6, 0, 0], [0, -0.7, 0]])
    noises = np.random.default_rng(0).uniform(1, 5, (4, 3))
    covariances = {e: total @ (np.diag(noise) + 1) @ total.T for e, noise in enumerate(noises)}
    found = backshift(Study.from_covariances(covariances, dict.fromkeys(covariances, 1000)), 0.01)
    assert set(found.strengths) == {("X1", "X2"), ("X2", "X3"), ("X3", "X1")}


def test_backshift_finds_the_graph_from_samples():
    trials = [unperturbed_hidden(seed, 3000) for seed in range(10)]
    assert np.mean([wrong_edges(backshift(made.study), made.dag) for made in trials]) <= 0.5


def test_stability_selection_removes_false_edges():
    trials = [unperturbed_hidden(seed, 320) for seed in range(4)]
    plain, stable = (
        sum(wrong_edges(backshift(made.study, stability=share), made.dag) for made in trials)
        for share in (None, 0.75)
    )
    assert stable <= plain / 2


def test_backshift_leaves_out_conditions_with_do_targets():
    study = unperturbed_hidden(0, 500).study
    marked = study.with_do({study.conditions[-1]: ["X1"]})
    assert backshift(marked) == backshift(study.select(study.conditions[:-1]))
    with pytest.raises(InputError, match="share from 0 to 1"):
        backshift(study, stability=75)


def test_the_decomposition_meets_its_optimality_conditions():
    correlation = np.corrcoef(dense_hidden(1).study.samples[0].T)
    lasso, trace, state = np.array([0.03]), np.array([0.12]), np.zeros((3, 1, 20, 20))
    for _ in range(100):
        state = sparse_plus_low_rank(correlation, lasso, trace, state)
    sparse, low_rank, _ = state[:, 0]
    slope = np.linalg.inv(sparse - low_rank) - correlation
    active = (sparse != 0) & ~np.eye(20, dtype=bool)
    np.testing.assert_allclose(slope[active], 0.03 * np.sign(sparse[active]), atol=1e-3)
    assert np.abs(slope).max() < 0.031 and np.abs(np.diag(slope)).max() < 1e-3
    assert np.linalg.eigvalsh(-slope)[-1] == pytest.approx(0.12, abs=1e-3)


@pytest.mark.parametrize("seed", [1, 2])
def test_deconfounding_removes_a_dense_hidden_cause(seed):
    made = dense_hidden(seed)
    truth = replace(made.model, loadings=0 * made.model.loadings).covariances()

    def divergence(study):
        ratio = np.linalg.solve(truth, study.covariances)
        return np.mean(np.trace(ratio, axis1=1, axis2=2) - np.linalg.slogdet(ratio)[1] - 20)

    assert divergence(deconfound(made.study, 1)) < divergence(made.study) / 10


def test_two_stage_finds_the_graph_with_or_without_candidates():
    made = dense_hidden(1)
    rivals = [*equivalent_dags(made.dag), Dag(made.dag.variables, made.dag.edges[1:])]
    found = two_stage(made.study, rivals[::-1], Settings(1, 1.0, "shift"))
    assert set(found.strengths) == set(made.dag.edges)
    assert wrong_edges(two_stage(made.study), made.dag) <= 3


def test_stability_selection_can_pass_only_the_strongest_edges():
    made = unperturbed_hidden(0, 3000)
    few = backshift(made.study, stability=0.75, strongest=4).strengths
    assert 0 < len(few) <= 5 and set(few) <= set(made.dag.edges)
    with pytest.raises(InputError, match="needs `stability`"):
        backshift(made.study, strongest=4)
