from dataclasses import replace

import numpy as np
import pytest
from markupsafe import escape
from scipy import stats

import dlcore as dl
from dlcore.data.simulation import sample
from dlcore.inference.significance import holm

DESIGN = dl.Design("random", 6, shifts="uneven", conditions=4, arbitrary_units=True)


def true_fit(seed=0, **changes):
    design = replace(DESIGN, **changes)
    simulation = dl.simulate(design, seed)
    return dl.fit(simulation.study, simulation.dag, dl.Settings(design.hidden, 1.0, "shift"))


def test_the_statistic_is_the_likelihood_ratio_with_its_degrees_of_freedom():
    fit = true_fit(hidden=0, conditions=1, control_size=5000)
    test, observed = dl.goodness_of_fit(fit), fit.study.covariances[0]
    assert test.statistic == pytest.approx(4999 * (fit.loss - np.linalg.slogdet(observed)[1] - 6))
    freedom = 15 - len(fit.dag.edges)
    assert test.expected == pytest.approx(freedom, abs=1.3)
    assert test.p_value == pytest.approx(stats.chi2.sf(test.statistic, freedom), abs=0.1)


@pytest.mark.parametrize(
    "changes", [{"condition_size": 4}, {"shifts": "sparse"}, {"do_targets": 2}]
)
def test_true_models_are_seldom_rejected(changes):
    p_values = [dl.goodness_of_fit(true_fit(seed, **changes)).p_value for seed in range(20)]
    assert sum(p < 0.05 for p in p_values) <= 3 and min(p_values) < 0.5


def test_a_missing_edge_is_rejected_and_located():
    fit = true_fit(hidden=0)
    cause, effect = next(e for e in fit.dag.edges if not fit.dag.parents(e[0]))
    smaller = dl.Dag(fit.dag.variables, set(fit.dag.edges) - {(cause, effect)})
    wrong = dl.fit(fit.study, smaller, fit.settings)
    assert dl.goodness_of_fit(wrong).grade == "bad"
    worst = dl.residual_correlations(wrong).iloc[0]
    assert {worst["first"], worst.second} == {cause, effect}
    residuals = fit.study.rows(worst.condition) @ (np.eye(6) - wrong.model.effects.T)
    a, b = map(fit.study.variables.index, (cause, effect))
    assert worst.observed == pytest.approx(residuals[a].corr(residuals[b]))


def test_a_do_target_that_varies_must_be_independent_of_the_other_noise():
    simulation = dl.simulate(replace(DESIGN, do_targets=1, arbitrary_units=False), 0)
    model = replace(simulation.model, noise=simulation.model.noise + 3 * simulation.model.held)
    study = sample(model, DESIGN.sizes, 1).study
    assert (
        dl.goodness_of_fit(dl.fit(study, simulation.dag, dl.Settings(1, 1.0, "shift"))).p_value
        > 0.01
    )
    (target,) = study.do["perturbed 2"]
    tables = {name: study.rows(name) for name in study.conditions}
    sink = next(v for v in simulation.dag.causal_order()[::-1] if v != target)
    tables["perturbed 2"] = tables["perturbed 2"].eval(f"{sink} = {sink} + {target}")
    leaky = dl.fit(
        dl.Study.from_samples(tables, do=study.do), simulation.dag, dl.Settings(1, 1.0, "shift")
    )
    assert dl.goodness_of_fit(leaky).p_value < 0.001


def test_a_complete_graph_on_one_condition_cannot_be_tested():
    assert dl.goodness_of_fit(true_fit(variables=2, hidden=0, conditions=1)).grade == "untestable"


def test_held_out_likelihood_is_near_the_truth_s_and_favours_it():
    simulation = dl.simulate(replace(DESIGN, control_size=2000, condition_size=2000), 0)
    table = dl.held_out_likelihood(dl.fit(simulation.study, simulation.dag)).set_index("model")
    pairs = zip(simulation.study.samples, simulation.model.covariances(), strict=True)
    scales = simulation.study.scales
    truth = np.mean(
        [
            stats.multivariate_normal(cov=c / np.outer(scales, scales)).logpdf(x / scales)
            for x, c in pairs
        ]
    )
    assert table.log_likelihood.iloc[0] == pytest.approx(truth - np.log(scales).sum(), abs=0.02)
    assert len(table) == 4 and (table.difference.iloc[1:] < 0).all()


def test_held_out_likelihood_copes_with_do_targets_and_small_conditions():
    with_do = dl.held_out_likelihood(true_fit(do_targets=2))
    assert -0.2 < with_do.difference.iloc[-1] < 0
    small = dl.held_out_likelihood(true_fit(condition_size=3))
    assert len(small) == 3 and np.isfinite(small.log_likelihood).all()


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({}, []),
        ({"nonlinearity": 2}, ["nonlinear"]),
        ({"distribution": "laplace"}, ["heavy_tails"]),
    ],
)
def test_notices_name_what_is_wrong_and_nothing_else(changes, kinds):
    assert [notice.kind for notice in dl.shape_notices(true_fit(hidden=0, **changes))] == kinds


def test_holm_adjusts_in_place_and_skips_gaps():
    adjusted = holm(np.array([[0.04, np.nan], [0.01, 0.03]]))
    np.testing.assert_allclose(adjusted, [[0.06, np.nan], [0.03, 0.06]])


def test_sachs_fits_badly_and_is_told_what_follows():
    ranking = dl.rank(
        dl.datasets.sachs(), dl.datasets.sachs_networks().values(), dl.Settings(1, 1.0, "shift")
    )
    verdict = dl.check(ranking)
    assert verdict.findings[0].level == "bad"
    assert "fits badly" in str(verdict) and "intervals are widened" in str(verdict)
    assert {notice.kind for notice in verdict.notices} == {"nonlinear", "heavy_tails"}
    assert "misfit" in {caveat.kind for caveat in dl.report.caveats(ranking)}
    assert str(escape(verdict.findings[0].text)) in dl.report.html_report(
        dl.Analysis(ranking.study), ranking
    )
