"""The loss and its derivatives against independent references."""

import numba
import numpy as np
import pytest
from scipy import optimize, stats

import dlcore as dl
from dlcore.data.simulation import sample
from dlcore.fitting.compiled.arrays import list_inputs
from dlcore.fitting.variances.compiled.derivatives import differentiate
from dlcore.fitting.variances.compiled.em import expect, workspace
from dlcore.fitting.variances.compiled.newton import list_edges
from dlcore.fitting.variances.problem import problem_of

SMALL = {"graph": "random", "variables": 5, "hidden": 2, "shifts": "uneven", "conditions": 4}


@numba.njit
def derivatives(problem, adjacency, theta, h, e, out):
    inputs, work = list_inputs(adjacency, h), workspace(problem, h)
    expect(problem, inputs, theta, work, h >= 0)
    differentiate(problem.covariances, list_edges(inputs, h), theta, work, e, out)


@pytest.mark.parametrize("condition", [0, 1, 3])
def test_gradient_and_hessian_match_finite_differences(condition):
    simulation = dl.simulate(dl.Design(**SMALL, do_targets=1), seed=3)
    fit = dl.fit(
        simulation.study, simulation.dag, dl.Settings(2, 1.0, "shift", hidden_covariance="full")
    )
    problem, adjacency, (p, h, m) = fit.scorer.problem, fit.dag.adjacency.copy(), (5, 2, 4)
    rng = np.random.default_rng(0)
    effects, causes = np.nonzero(adjacency.T)
    noise, roots = rng.uniform(0.5, 1, (m, p)), rng.normal(size=(m, h, h))
    hidden = roots @ roots.transpose(0, 2, 1) + np.eye(h)
    point = np.concatenate([noise[condition], rng.normal(0, 0.5, p * h + len(causes))])

    def model(x):
        weights, variances = np.zeros((p, p)), noise.copy()
        weights[effects, causes], variances[condition] = x[p + p * h :], x[:p]
        loadings = x[p : p + p * h].reshape(h, p).T
        return dl.Model(weights, loadings, variances, hidden, simulation.study.held)

    def loss(x):
        return model(x).losses(problem.covariances.T[:m])[condition]

    theta, at = fit.solution.arrays[0].copy(), model(point)
    theta[:p, : p + h + m] = np.hstack([at.effects, at.loadings, noise.T])
    theta[p:, p + h : p + h + m] = hidden.reshape(m, -1).T
    out = np.zeros((len(point), len(point) + 2))
    derivatives(problem, adjacency, theta, h, condition, out)

    steps = 1e-4 * np.eye(len(point))
    slope = [(loss(point + d) - loss(point - d)) / 2e-4 for d in steps]
    curve = [
        [sum(a * b * loss(point + a * c + b * d) for a in (1, -1) for b in (1, -1)) for c in steps]
        for d in steps
    ]
    np.testing.assert_allclose(out[:, -2], slope, atol=1e-5)
    np.testing.assert_allclose(np.triu(out[:, :-2]), np.triu(curve) / 4e-8, atol=1e-4)


@pytest.mark.parametrize("noise", ["shift", "equal", "free"])
@pytest.mark.parametrize("covariance", ["scaled", "full"])
@pytest.mark.parametrize("do_targets", [0, 2])
def test_loss_is_scipys_log_density(noise, covariance, do_targets):
    design = dl.Design(**SMALL | {"conditions": 11}, do_targets=do_targets, condition_size=40)
    simulation = dl.simulate(design, seed=1)
    study = simulation.study
    settings = dl.Settings(2, 1.0, noise, hidden_covariance=covariance)
    fit = dl.fit(study, simulation.dag, settings)
    expected = 0.0
    for rows, sigma, live in zip(study.samples, fit.model.covariances(), ~study.held, strict=True):
        n = len(rows)
        centred = (rows - rows.mean(axis=0))[:, live] * np.sqrt(n / (n - 1))
        density = stats.multivariate_normal(cov=sigma[np.ix_(live, live)]).logpdf(centred).sum()
        expected += -2 * density - n * live.sum() * np.log(2 * np.pi)
    assert fit.converged
    assert fit.loss == pytest.approx(expected / study.total_size, abs=1e-8)


@pytest.mark.parametrize("noise", ["shift", "equal", "free"])
def test_a_general_optimiser_cannot_improve_the_fit(noise):
    simulation = dl.simulate(dl.Design(**SMALL | {"shifts": "sparse"}, do_targets=1), seed=2)
    study, settings = simulation.study, dl.Settings(2, 0.3, noise)
    fit = dl.fit(study, simulation.dag, settings)
    model, edges = fit.model, simulation.dag.adjacency.T
    floors = problem_of(study, settings).floors.T[:4] * study.scales**2
    added = np.where(study.held, 0, model.noise - model.noise[0])[1:]
    own, own_bounds = {
        "shift": (added.ravel(), np.zeros(15)),
        "equal": (added.max(axis=1), np.zeros(3)),
        "free": (np.maximum(model.noise, floors)[1:].ravel(), floors[1:].ravel()),
    }[noise]
    parts = [
        model.effects[edges],
        model.loadings.ravel(),
        model.noise[0],
        own,
        model.hidden[1:, 0, 0],
    ]
    bounds = [(None, None)] * (edges.sum() + 10) + [(b, None) for b in (*floors[0], *own_bounds)]
    bounds += [(1 / 1.3 if noise == "free" else 1, 1.3)] * 3

    def loss(x):
        weights, loadings, base, own, sizes = np.split(x, np.cumsum([len(p) for p in parts])[:-1])
        effects = np.zeros((5, 5))
        effects[edges] = weights
        variances = np.vstack([base, own.reshape(3, -1) + base * (noise != "free")])
        hidden = np.array([1, *sizes])[:, None, None] * np.eye(2)
        other = dl.Model(effects, loadings.reshape(5, 2), variances, hidden, study.held)
        return study.weights @ other.losses(study.covariances)

    start = np.concatenate(parts)
    assert all(low is None or x >= low - 1e-12 for x, (low, _) in zip(start, bounds, strict=True))
    assert loss(start) == pytest.approx(fit.loss, abs=1e-8)
    assert optimize.minimize(loss, start, bounds=bounds).fun > fit.loss - 1e-7


def test_one_condition_without_hidden_causes_is_least_squares():
    simulation = dl.simulate(dl.Design(hidden=0, conditions=1, arbitrary_units=True))
    rows = simulation.study.rows("control")
    table = dl.fit(simulation.study, simulation.dag, dl.Settings(0, 1.0, "shift")).edge_table()
    for edge in table[table.effect != "X8"].itertuples():
        line = stats.linregress(rows[edge.cause], rows[edge.effect])
        assert edge.weight == pytest.approx(line.slope)
        assert edge.std_error == pytest.approx(line.stderr, rel=0.005)


def test_standard_errors_match_the_spread_over_new_samples():
    simulation = dl.simulate(dl.Design(**SMALL | {"hidden": 1}, arbitrary_units=True), seed=4)
    fits = [
        dl.fit(
            sample(simulation.model, [4000] * 4, seed).study,
            simulation.dag,
            dl.Settings(1, 1.0, "shift"),
        )
        for seed in range(200)
    ]
    spread = np.std([fit.model.effects.T[fit.dag.adjacency] for fit in fits], axis=0)
    claimed = np.mean([np.sqrt(fit.weight_covariance.diagonal()) for fit in fits], axis=0)
    np.testing.assert_allclose(claimed, spread, rtol=0.17)


def test_intervals_cover_with_five_rows_a_condition():
    design, covered = dl.Design(**SMALL | {"conditions": 7, "condition_size": 5}), []
    for seed in range(120):
        made = dl.simulate(design, seed)
        fit = dl.fit(made.study, made.dag, dl.Settings(2, 1.0, "shift"))
        misses = (fit.model.effects - made.model.effects).T[made.dag.adjacency]
        covered.extend(np.abs(misses) < 1.96 * fit.weight_errors)
    assert 0.92 < np.mean(covered) < 0.98
