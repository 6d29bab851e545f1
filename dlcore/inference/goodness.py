"""Whether a fit explains the covariances as well as sampling allows."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Literal

import numpy as np
from scipy.special import stdtr

from dlcore.base.errors import typed
from dlcore.base.parallel import in_parallel, workers_for
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.resampling import gaussian_covariances, square_roots
from dlcore.data.study import Moments
from dlcore.fitting import Fit
from dlcore.model import Model
from dlcore.model.thresholds import LEVEL
from dlcore.wording import fit_in_words

# A variance within this many standard errors of its bound is simulated as lying on it.
_NEAR_BOUND = 2.0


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
    misfit: float = 1.0
    """`Fit.misfit`."""

    @property
    def ratio(self) -> float:
        return self.statistic / max(self.expected, 1e-9)

    @property
    def grade(self) -> Literal["good", "imperfect", "bad", "untestable"]:
        """`bad` is the fit's own verdict, which the caveats and the statuses go by too."""
        if self.misfit > 1:
            return "bad"
        if self.expected < 0.3:
            return "untestable"
        return "good" if self.p_value >= LEVEL else "imperfect"

    def __str__(self) -> str:
        return fit_in_words(
            self.grade, self.misfit if self.misfit > 1 else self.ratio, self.p_value
        )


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
        model = fit.refitted(Moments(covariances))
        return _distances(model, covariances, study.sizes, singular)

    rounds, draws = int(np.clip(3e6 // observed.size // len(study.variables), 20, 100)), []
    workers = workers_for(len(study.variables))
    for draw in in_parallel(simulate, generator(seed).spawn(rounds), workers):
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
    return FitTest(
        float(actual.sum()), float(expected.sum()), float(stdtr(rounds - 1, -t)), parts, fit.misfit
    )


def _null_model(fit: Fit) -> Model:
    """The fit, with each variance that may well be at its bound put there.

    Half the estimates of an unchanged variance lie above the bound. Simulated from there, data
    would fit too well and true models be rejected (Andrews 2000).
    """
    model, sizes = fit.standardized, np.array(fit.study.sizes)[:, None] - 1
    if fit.settings.model.may_fall or fit.settings.model.shared_rise:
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
