"""The solver for whole screens, against plain likelihoods and finite differences."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import dlcore as dl
from dlcore.fitting.pooled.compiled.blocks import Blocks, Terms, curvatures, sweep
from dlcore.fitting.pooled.likelihood import evaluate
from dlcore.fitting.pooled.precision import Whitener
from dlcore.fitting.pooled.problem import data_of
from dlcore.fitting.pooled.score import PooledScore
from dlcore.fitting.pooled.starts import effects_from_means, state_with

P = 8


@pytest.fixture(scope="module")
def made():
    return dl.simulate(dl.Design.screen(variables=P, hidden=1, loops=1, measurement_error=0.1), 3)


def fitted(made, hidden):
    score = PooledScore.of(made.study, dl.Settings(hidden, 1.0, "targeted"))
    return score, score.solve(made.graph.adjacency)


@pytest.fixture(scope="module")
def point(made):
    """Near the optimum, with a loop, a pair, errors and a hidden cause."""
    score, solution = fitted(made, 1)
    state = solution.arrays
    noise = np.diag(state.noise.diagonal())
    noise[0, 1] = noise[1, 0] = 0.1 * np.sqrt(noise[0, 0] * noise[1, 1])
    state = state._replace(effects=0.98 * state.effects, noise=noise, errors=np.full(P, 0.09))
    for _ in range(10):
        state = evaluate(score.data, state).state
    return evaluate(score.data, state)


def test_the_loss_is_the_gaussian_one(made, point):
    study, state, total = made.study, point.state, np.linalg.inv(np.eye(P) - point.state.effects)
    residual = state.noise + point.loadings @ point.loadings.T
    covariance = total @ residual @ total.T + np.diag(state.errors)
    expected = (point.means.level + point.means.shifts.toarray()) @ total.T
    shares, log_density = 1 / np.array(study.sizes) + state.offset, 0.0
    for e, rows in enumerate(study.samples):
        # The rows' density, with that of their mean exchanged for one that has the offset.
        mean, zero = study.moments.means[e], np.zeros(P)
        log_density += (
            multivariate_normal(zero, covariance).logpdf((rows - rows.mean(0)) / study.scales).sum()
        )
        log_density -= multivariate_normal(zero, covariance / len(rows)).logpdf(zero)
        log_density += multivariate_normal(expected[e], covariance * shares[e]).logpdf(mean)
    prior = P * (state.errors / (state.errors + state.noise.diagonal())).var() / 0.15**2
    constant = study.total_size * P * np.log(2 * np.pi)
    assert point.loss == pytest.approx(-2 * log_density - constant + prior, abs=1e-3)


def test_the_slopes_match_finite_differences(point):
    of_effects, of_noise, of_errors = point.slopes

    def slope(field, *places):
        losses = []
        for step in (1e-5, -1e-5):
            array = getattr(point.state, field).copy()
            for place in places:
                array[place] += step
            losses.append(evaluate(point.data, point.state._replace(**{field: array})).loss)
        return (losses[0] - losses[1]) / 2e-5

    # The hits and the offset are fitted blind to the hidden causes, so not quite at their best.
    for k, j in product(range(3), range(3, P)):
        assert 2 * of_effects[k, j] == pytest.approx(slope("effects", (k, j)), rel=0.05, abs=15)
    assert 2 * of_noise[0, 1] == pytest.approx(slope("noise", (0, 1), (1, 0)), rel=0.05, abs=15)
    assert of_errors[2] == pytest.approx(slope("errors", 2), rel=0.05, abs=15)


def test_an_unstable_loop_has_no_loss(point):
    effects = np.zeros((P, P))
    effects[0, 1], effects[1, 0] = 1.2, -1.1
    assert evaluate(point.data, point.state._replace(effects=effects)) is None


@pytest.mark.parametrize("size", [5, 120])
def test_the_precision_is_the_inverse(size):
    rng = np.random.default_rng(size)
    own, loadings = np.diag(rng.uniform(1, 2, size)), rng.normal(size=(size, 2))
    own[0, 3] = own[3, 0] = 0.5
    whitener = Whitener.of(own)
    precision, exact = (
        whitener.precision(loadings, 3.0),
        np.linalg.inv(own + 3 * loadings @ loadings.T),
    )
    assert np.allclose(precision @ np.eye(size), exact) and np.allclose(precision.dense, exact)
    assert whitener.log_det == pytest.approx(np.linalg.slogdet(own)[1])
    own[0, 3] = own[3, 0] = 3
    assert Whitener.of(own) is None


@pytest.mark.parametrize("seed", range(5))
def test_a_block_reaches_the_best_of_all_subsets(seed):
    rng, n = np.random.default_rng(seed), 6
    vectors = rng.normal(size=(2 * n, 60))
    gram = (vectors @ vectors.T / 60).astype(np.float32)
    u, slopes, everything = np.arange(n, dtype=np.uint32), rng.normal(size=n), np.arange(n)
    terms = Terms(
        u, u + np.uint32(n), np.zeros(n), slopes.copy(), np.full(n, 0.01), np.full(n, 0.3)
    )
    hessian = curvatures(gram, terms, everything)[:n, :n]
    fall = sweep(
        gram, terms, Blocks(everything, np.ones(n, bool), np.array([0, n])), 0.0, 0.0, True
    )
    falls = [
        slopes[kept] @ np.linalg.solve(hessian[np.ix_(kept, kept)], slopes[kept]) / 2
        - 0.3 * kept.sum()
        for kept in map(np.array, product([False, True], repeat=n))
    ]
    assert fall == pytest.approx(max(falls))
    assert np.allclose(terms.slopes, slopes + hessian @ terms.values, atol=1e-5)


def test_without_hidden_causes_the_weights_and_errors_are_those_of_the_exact_solver():
    made = dl.simulate(dl.Design.screen(variables=P, hidden=0), 1)
    (score, solution), exact = (
        fitted(made, 0),
        dl.fit(made.study, made.dag, dl.Settings(0, 1.0, "targeted")),
    )
    assert np.allclose(score.parameters(solution).effects, exact.standardized.effects, atol=0.02)
    variances = exact.scorer.weight_variances(exact.solution)
    assert np.allclose(np.sqrt(score.weight_variances(solution) / variances), 1, atol=0.25)


def test_exact_means_give_the_weights():
    made = dl.simulate(dl.Design.screen(variables=40), 0)
    study = made.population()
    # Means that mostly tie exactly would be taken for readings at a floor.
    jitter = np.random.default_rng(0).normal(0, 1e-10, study.moments.means.shape)
    data = data_of(study, study.moments._replace(means=study.moments.means + jitter))
    true = made.model.effects * study.scales / study.scales[:, None]
    effects = effects_from_means(data)
    assert np.allclose(effects, true, atol=1e-4)
    assert (state_with(data, effects, 0.0).noise.diagonal() > 0).all()
