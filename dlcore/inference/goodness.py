"""Whether a fit explains the covariances as well as sampling allows."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Literal

import numpy as np
from scipy.special import stdtr

from dlcore.base.errors import typed
from dlcore.base.parallel import on_all_cores
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.resampling import gaussian_covariances, square_roots
from dlcore.fitting import Fit
from dlcore.fitting.problem import unpack
from dlcore.inference.refitting import refitted
from dlcore.model import Model

_BAD_RATIO, _NEAR_BOUND = 1.5, 2.0
CONSEQUENCES = (
    "So its intervals are too narrow, an edge may stand in for something that it lacks, and even a "
    "supported edge is a hypothesis to test."
)


@dataclass(frozen=True)
class FitTest:
    """A fit against the saturated model, which gives each condition any covariance."""

    statistic: float
    """The deviance. Where a covariance is singular, squared correlations stand in for log det."""
    expected: float
    """Its mean on data simulated from the fit."""
    p_value: float
    by_condition: dict[str, tuple[float, float]]
    """(statistic, expected) of each condition."""

    @property
    def ratio(self) -> float:
        return self.statistic / max(self.expected, 1e-9)

    @property
    def grade(self) -> Literal["good", "imperfect", "bad", "untestable"]:
        if self.expected < 0.3:
            return "untestable"
        if self.p_value >= 0.05:
            return "good"
        return "bad" if self.p_value < 1e-3 and self.ratio >= _BAD_RATIO else "imperfect"

    def __str__(self) -> str:
        p = "p < 0.001" if self.p_value < 1e-3 else f"p = {self.p_value:.2g}"
        times = f"{self.ratio:,.{1 + (self.ratio < 2)}f}"
        size = f"its misfit is {times} times what sampling explains ({p})"
        return {
            "untestable": "The fit cannot be tested: the model is flexible enough for any data.",
            "good": f"The model fits, as far as these data can show ({p}).",
            "imperfect": f"The model fits only roughly: {size}. A weak edge or a hidden cause may "
            "be missing.",
            "bad": f"The model fits badly: {size}. {CONSEQUENCES}",
        }[self.grade]


@typed
def goodness_of_fit(fit: Fit, seed: int = 0, *, progress: Progress = silent) -> FitTest:
    """Test the fit against the saturated model.

    The χ² reference fails with few rows or with variances at their bounds, so Gaussian data of the
    same sizes are simulated from the fit and fitted again. The statistic's cube root is close to
    normal (Wilson and Hilferty), which lets a t test read small p-values from few simulations.
    """
    study, observed = fit.study, fit.study.standardize(fit.study.covariances)
    singular = np.array(study.sizes) <= len(study.variables) + 1
    singular |= np.linalg.eigvalsh(_whitened(fit.standardized, observed))[:, 0] < 1e-9
    roots = square_roots(_null_model(fit).covariances())

    def simulate(rng: np.random.Generator) -> np.ndarray:
        covariances = gaussian_covariances(roots, study.sizes, rng)
        model = unpack(fit.problem, refitted(fit, covariances).theta)
        return _distances(model, covariances, study.sizes, singular)

    rounds, draws = int(np.clip(3e6 // observed.size // len(study.variables), 20, 100)), []
    spread = on_all_cores if len(study.variables) >= 16 else map
    for draw in spread(simulate, generator(seed).spawn(rounds)):
        draws.append(draw)
        progress(len(draws) / rounds, "Simulating from the fit")
    actual, expected = (
        _distances(fit.standardized, observed, study.sizes, singular),
        np.mean(draws, 0),
    )
    null = np.cbrt(np.sum(draws, axis=1))
    t = (np.cbrt(actual.sum()) - null.mean()) / (null.std(ddof=1) * sqrt(1 + 1 / rounds) + 1e-12)
    parts = dict(
        zip(study.conditions, zip(actual.tolist(), expected.tolist(), strict=True), strict=True)
    )
    return FitTest(float(actual.sum()), float(expected.sum()), float(stdtr(rounds - 1, -t)), parts)


def _null_model(fit: Fit) -> Model:
    """The fit, with each variance that may well be at its bound put there.

    Half the estimates of an unchanged variance lie above the bound. Simulated from there, data
    would fit too well and true models be rejected (Andrews 2000).
    """
    model, sizes = fit.standardized, np.array(fit.study.sizes)[:, None] - 1
    if fit.settings.noise != "shift":
        return model
    base = np.where(model.held, np.inf, model.noise).min(axis=0)
    near = ~model.held & (
        model.noise < base * np.exp(_NEAR_BOUND * np.sqrt(2 / sizes + 2 / sizes[0]))
    )
    pooled = (model.noise * near * sizes).sum(axis=0) / np.maximum((near * sizes).sum(axis=0), 1)
    return replace(model, noise=np.where(near, pooled, model.noise))


def _whitened(model: Model, covariances: np.ndarray) -> np.ndarray:
    """The covariances in coordinates in which the model expects the identity.

    Do-targets may have any covariance, but must be uncorrelated with the other residuals.
    """
    maps, set_pairs = model.residual_maps(), model.held[:, :, None] & model.held[:, None, :]
    ridge = 1e-6 * set_pairs * np.eye(len(model.effects))
    observed = maps @ covariances @ maps.transpose(0, 2, 1) + ridge
    whiten = np.linalg.inv(
        np.linalg.cholesky(np.where(set_pairs, observed, model.residual_covariances()))
    )
    return whiten @ observed @ whiten.transpose(0, 2, 1)


def _distances(
    model: Model, covariances: np.ndarray, sizes: tuple[int, ...], singular: np.ndarray
) -> np.ndarray:
    whitened = _whitened(model, covariances)
    variances = np.einsum("eii->ei", whitened)
    distances = (variances - 1 - np.log(variances)).sum(axis=1)
    correlations = whitened / np.sqrt(variances[:, :, None] * variances[:, None, :])
    distances[~singular] -= np.linalg.slogdet(correlations[~singular])[1]
    # The first term of −log det's series, which needs no inverse.
    distances[singular] += (np.triu(correlations[singular], 1) ** 2).sum(axis=(1, 2))
    return (np.array(sizes) - 1) * np.maximum(distances, 0)
