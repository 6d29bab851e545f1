"""The targeted solver against scipy's densities, exact moments and least squares."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import dlcore as dl
from dlcore.data.simulation import sample

SETTINGS = dl.Settings(1, 1.0, "targeted")


def screen(perturbation="knockdown", **changes):
    return dl.Design.screen(perturbation, 5, **{"hidden": 1} | changes)


DESIGNS = {
    "shifts": screen(),
    "knock-outs": screen("knockout"),
    "inhibitors": screen("inhibitor"),
    "drugs": screen("drug", declared=False),
    "mixed": screen("mixed", conditions=8),
    "offsets": screen(offsets=0.2),
    "error": screen(measurement_error=0.2, condition_size=2000),
    "three rows": screen(condition_size=3, conditions=21),
    "single rows": screen(condition_size=1, control_size=1, conditions=41),
    "loops": screen(loops=2),
    "loops, knock-outs": screen("knockout", loops=2),
    "loops, inhibitors": screen("inhibitor", loops=1),
}


@cache
def fitted(name):
    simulation = dl.simulate(DESIGNS[name], 1)
    return dl.fit(simulation.study, simulation.graph, SETTINGS)


def deviance(study, model):
    """−2 log density of all rows: that of each mean, and of the rows given their mean."""
    model = model.rescaled(1 / study.scales)  # scipy takes far-apart units for a singular matrix
    laws = model.means(), model.covariances(), model.mean_covariances(study.sizes)
    total = -study.total_size * np.log(study.scales * (2 * np.pi) ** -0.5).sum()
    for rows, mean, within, of_mean in zip(study.samples, *laws, strict=True):
        rows = rows / study.scales
        centre = rows.mean(axis=0)
        total += np.sum(multivariate_normal.logpdf(rows, centre, within))
        total -= multivariate_normal.logpdf(centre, centre, within / len(rows))
        total += multivariate_normal.logpdf(centre, mean, of_mean)
    return -2 * total


@pytest.mark.parametrize("name", DESIGNS)
def test_the_loss_is_the_density_of_the_rows(name):
    fit = fitted(name)
    assert fit.converged
    assert fit.loss * fit.study.total_size == pytest.approx(
        deviance(fit.study, fit.model), abs=1e-5
    )


def test_those_fits_use_every_kind_of_parameter():
    assert fitted("shifts").hits.mean.any()
    assert fitted("knock-outs").hits.inputs.any()
    assert fitted("inhibitors").hits.outputs.any()
    assert fitted("mixed").hits.variance.any()
    assert fitted("drugs").model.wander > 0
    assert fitted("offsets").model.offsets.all()
    assert fitted("error").model.errors.all()


def nudged(fit, step):
    """Standardized models with one free parameter changed. Those at a bound can only rise."""
    model, hits, study = fit.standardized, fit.hits, fit.study
    columns = np.eye(len(study.variables), dtype=bool)

    def singly(free):
        return [np.arange(free.size).reshape(free.shape) == i for i in np.flatnonzero(free)]

    added = {
        "effects": singly(fit.graph.adjacency.T),
        "loadings": singly(model.loadings != 0),
        "intercepts": [*columns, *singly(hits.mean)],
        "input_gains": singly(hits.inputs & (model.input_gains > -0.5)),
        "output_gains": singly(hits.outputs & (model.output_gains > -0.5)),
    }
    for name, masks in added.items():
        for mask in masks:
            yield name, replace(model, **{name: getattr(model, name) + step * mask})
    for mask in [*columns, *singly(hits.variance)] if step > 0 else singly(hits.variance):
        yield "noise", replace(model, noise=model.noise * (1 + step * mask))
    for name in ("wander", "offsets", "errors") if study.freedom else ():
        yield name, replace(model, **{name: np.maximum(getattr(model, name) + step / 10, 0)})


@pytest.mark.parametrize("name", DESIGNS)
def test_no_small_change_of_a_free_parameter_raises_the_density(name):
    fit = fitted(name)
    study, least = fit.study, deviance(fit.study, fit.model)
    gains = [
        (least - deviance(study, model.rescaled(study.scales, study.means[0])), changed)
        for step in (-0.003, 0.003)
        for changed, model in nudged(fit, step)
    ]
    assert max(gains)[0] < 0.02, max(gains)


@pytest.mark.parametrize("perturbation", ["knockdown", "knockout", "inhibitor"])
@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("loops", [0, 2])
def test_exact_moments_give_back_the_model(perturbation, declared, loops):
    design = dl.Design.screen(perturbation, 8, hidden=1, declared=declared, loops=loops)
    simulation = dl.simulate(design, 1)
    study = replace(simulation.population(), sizes=(10**6,) * 9)
    found = dl.fit(study, simulation.graph, SETTINGS).model.rescaled(1 / study.scales)
    truth = simulation.model.rescaled(1 / study.scales)
    np.testing.assert_allclose(
        found.effects_by_condition(), truth.effects_by_condition(), atol=1e-3
    )
    np.testing.assert_allclose(found.means(), truth.means(), atol=1e-3)
    np.testing.assert_allclose(found.covariances(), truth.covariances(), atol=1e-3)


def test_one_condition_without_hidden_causes_is_least_squares():
    simulation = dl.simulate(dl.Design("random", 5, hidden=0, conditions=1), 0)
    study, rows = simulation.study, simulation.study.samples[0]
    fit = dl.fit(study, simulation.graph, dl.Settings(0, 1.0, "targeted"))
    assert not fit.model.errors.any()
    for k, parents in enumerate(simulation.graph.adjacency.T):
        causes = np.column_stack([rows[:, parents], np.ones(len(rows))])
        weights, (squares,), *_ = np.linalg.lstsq(causes, rows[:, k])
        assert fit.model.effects[k, parents] == pytest.approx(weights[:-1], abs=1e-3)
        assert fit.model.intercepts[0, k] == pytest.approx(weights[-1], abs=1e-3)
        assert fit.model.noise[0, k] == pytest.approx(squares / len(rows), rel=5e-3)


@pytest.mark.parametrize("name", DESIGNS)
def test_units_levels_and_column_order_do_not_matter(name):
    first, rng = fitted(name), np.random.default_rng(0)
    study, units = first.study, 10 ** rng.uniform(-6, 6, 5)
    levels, order = rng.normal(0, 1000, 5) * study.scales, rng.permutation(study.variables)
    tables = {c: ((study.rows(c) + levels) * units)[order] for c in study.conditions}
    second = dl.fit(dl.Study.from_samples(tables, targets=study.targets), first.graph, SETTINGS)
    assert second.score - first.score == pytest.approx(
        2 * np.log(units).sum(), abs=0.05 / study.total_size
    )
    weights = [f.edge_table().set_index(["cause", "effect"]).standardized for f in (first, second)]
    assert (weights[0] - weights[1]).abs().max() < 5e-3


@pytest.mark.parametrize(
    ("perturbation", "variables", "seed"),
    [("knockdown", 4, 13), ("knockdown", 5, 1), ("knockout", 4, 2), ("knockout", 5, 13)],
)
def test_false_hits_do_not_trap_weights_that_stand_in_for_a_hidden_cause(
    perturbation, variables, seed
):
    truth = dl.simulate(dl.Design.screen(perturbation, variables, hidden=1), seed)
    assert truth.study.names_of(dl.fit(truth.study, truth.graph, SETTINGS).hits.any) == truth.hits


@pytest.mark.parametrize("name", ["shifts", "offsets", "loops"])
def test_standard_errors_match_the_spread_over_fresh_samples(name):
    truth, deviations = dl.simulate(DESIGNS[name], 3), []
    causes, effects = np.nonzero(truth.graph.adjacency)
    for seed in range(30):
        made = sample(truth.model, truth.study.sizes, seed, conditions=truth.study.conditions)
        study = made.study.with_targets(truth.hits)
        fit = dl.fit(study, truth.graph, SETTINGS)
        misses = (fit.model.effects - truth.model.effects)[effects, causes]
        deviations.append(misses / np.sqrt(fit.weight_covariance.diagonal()))
    assert np.sqrt(np.mean(np.square(deviations))) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_constants_leave_the_other_estimates_alone(seed):
    truth = dl.simulate(screen("knockout", arbitrary_units=False), seed)
    flat = replace(truth.model, noise=truth.model.noise * truth.model.input_gains)
    study = sample(flat, truth.study.sizes, seed).study
    fit = dl.fit(study, truth.graph, SETTINGS)
    assert study.constant.sum() == 5
    assert fit.misfit == 1
    np.testing.assert_allclose(fit.model.effects, flat.effects, atol=0.1)
    # So few variables do not tell noise from a hidden cause, but they do show the sum.
    found, true = (each.residual_covariances()[0].diagonal() for each in (fit.model, flat))
    np.testing.assert_allclose(found, true, rtol=0.2)
    assert fit.standardized.errors.max() < 0.1


@pytest.mark.parametrize(("back", "runaway"), [(-0.4, ()), (-1.0, ("X1", "X2"))])
def test_a_loop_with_no_stable_equilibrium_is_marked(back, runaway):
    plain = dl.simulate(dl.Design.screen(variables=2, hidden=0, arbitrary_units=False))
    model = replace(plain.model, effects=np.array([[0, back], [1.5, 0]]))
    made = sample(model, [500] * 3, conditions=plain.study.conditions)
    study = made.study.with_targets(plain.hits)
    fit = dl.fit(study, made.graph, dl.Settings(0, 1.0, "targeted"))
    assert fit.degenerate_variables == runaway
