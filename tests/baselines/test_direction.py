from collections import Counter

import numpy as np
import pytest
from scipy.stats import norm, rankdata

from dlcore import InputError
from dlcore.baselines import causal_direction, hsic

MODELS = ["linear", "additive", "post-nonlinear"]
ROWS = 400
ANGLES = np.random.default_rng(0).uniform(0, 2 * np.pi, ROWS)


def pair(kind, seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    (g, noise), (u, v, w) = rng.normal(size=(2, rows)), rng.uniform(-1.7, 1.7, (3, rows))
    return {
        "uniform": (u, u + v),
        "cubic": (u, u**3 + noise),
        "square": (g, g**2 + noise),
        "distorted": (u, np.exp(0.5 * (u**2 + 0.5 * u + 0.5 * noise))),
        "gaussian": (g, g + noise),
        "independent": (u, noise),
        "confounded": (u + v, u + w),
        "log-normal": (g, np.exp(g + noise)),
        "floor": (g, np.maximum(g + noise, 0)),
        "binary": (g, g + noise > 0),
    }[kind]


def verdicts(kind, model):
    return Counter(causal_direction(*pair(kind, seed), model).verdict for seed in range(30))


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("uniform", "linear"),
        ("cubic", "additive"),
        ("square", "additive"),
        ("distorted", MODELS[2]),
    ],
)
def test_each_model_finds_its_own_direction(kind, model):
    found = verdicts(kind, model)
    assert found["forward"] >= 27 and not found["backward"]
    assert causal_direction(*pair(kind, 0)[::-1], model).verdict == "backward"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", ["gaussian", "independent", "confounded", "log-normal", "floor"])
def test_undecided_where_that_is_the_truth(kind, model):
    assert verdicts(kind, model)["undecided"] >= 29


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (pair("gaussian", 0), "independent in both directions"),
        ((np.cos(ANGLES), np.sin(ANGLES)), "fits neither"),
        (pair("independent", 0), "no clear dependence"),
        (pair("uniform", 0, 12), "too few"),
        (([1, 2], [3, 5]), "too few"),
        (pair("binary", 0), "One value fills"),
        (pair("floor", 0), "One value fills"),
        ((np.ones(ROWS), np.arange(ROWS)), "fills 100%"),
        ((np.arange(ROWS), 2 * np.arange(ROWS)), "no noise"),
    ],
)
def test_the_reason_is_given(values, reason, model):
    found = causal_direction(*values, model)
    assert found.verdict == "undecided" and reason in found.reason
    assert np.isfinite([found.forward.fitted, found.backward.residuals]).all()


def test_fits_are_in_the_users_units_and_large_data_are_subsampled():
    x, y = pair("uniform", 0, 50_000)
    found = causal_direction(1e6 * x, 1e-6 * y, seed=1, names=("dose", "growth"))
    fit = found.forward
    assert found.reason.startswith("dose → growth") and len(fit.cause) == 2000
    np.testing.assert_allclose(fit.fitted + fit.residuals, fit.effect)
    assert np.polyfit(fit.cause, fit.fitted, 1)[0] * 1e12 == pytest.approx(1, abs=0.1)
    assert fit.p_value == pytest.approx(causal_direction(x, y, seed=1).forward.p_value)


@pytest.mark.parametrize("dependence", [0, 0.1, 0.2, 0.3])
def test_hsic_agrees_with_a_permutation_test_on_full_kernels(dependence):
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=(2, 100))
    y = dependence * x**2 + noise
    scores = (norm.ppf((rankdata(values) - 0.5) / 100) for values in (x, y))
    centre = np.eye(100) - 0.01
    a, b = (centre @ np.exp(-((z[:, None] - z) ** 2) / 2) @ centre for z in scores)
    null = [np.sum(a * b[order][:, order]) for order in (rng.permutation(100) for _ in range(2000))]
    assert hsic(x, y) == pytest.approx(np.mean(null >= np.sum(a * b)), rel=0.15, abs=0.01)


def test_hsic_keeps_its_level_with_ties_and_heavy_tails():
    rng = np.random.default_rng(0)
    p_values = [hsic(rng.poisson(2, 150), rng.standard_cauchy(150)) for _ in range(1000)]
    assert 0.03 < np.mean(np.less(p_values, 0.05)) < 0.07


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1, 2, 3]), "in pairs"),
        (([1, np.nan], [1, 2]), "gaps"),
        ((["a", "b"], [1, 2]), "not numbers"),
        (([], []), "at least 2"),
        (([1, 2], [1, 2], "cubic"), "model must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        causal_direction(*arguments)
