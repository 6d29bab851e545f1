"""Whether a fit explains the data as well as sampling allows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt
from typing import Literal

import numpy as np
from scipy.special import chdtrc, stdtr

from dlcore.base.errors import typed
from dlcore.base.parallel import in_parallel, workers_for
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.resampling import gaussian_covariances, square_roots
from dlcore.data.within import Moments
from dlcore.fitting import Fit
from dlcore.inference.leftovers import (
    has_residual,
    mean_misses,
    pearson,
    pooled,
    residual_scatters,
    with_identity,
)
from dlcore.inference.screens import leftovers_of
from dlcore.inference.significance import holm
from dlcore.model import Model
from dlcore.model.thresholds import LEAST_TESTABLE, LEVEL, NEAR_BOUND
from dlcore.wording import fit_in_words


@dataclass(frozen=True)
class FitTest:
    """A fit against the saturated model, which gives each condition any covariance and mean.

    Print it for a sentence. Each field is described beside it.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"), seed=1)
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> dl.goodness_of_fit(fit).grade
    'good'
    """

    statistic: float
    """The deviance. Where a covariance is singular, squared correlations stand in for log det."""
    expected: float
    """Its mean on data simulated from the fit."""
    p_value: float
    by_condition: dict[str, tuple[float, float]]
    """(statistic, expected) of each condition. In a whole screen, of its means."""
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
        if self.expected < LEAST_TESTABLE:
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
    Under the targeted model the means are tested too, with the hits taken as given. A whole screen
    has rows enough for χ², and is tested by Pearson's statistic with no simulation.

    Parameters
    ----------
    fit
        Such as `ranking.best`.
    seed
        The same seed gives the same result.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"), seed=1)
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> print(dl.goodness_of_fit(fit))
    The model fits, as far as these data can show (p = ...).
    """
    if fit.scorer.pooled:
        return _test_of_screen(fit)
    study, observed = fit.study, fit.study.moments.covariances
    singular = np.array(study.sizes) <= len(study.variables) + 1
    singular |= np.linalg.eigvalsh(_whitened(fit, fit.standardized, observed))[:, 0] < 1e-9
    draw_moments = _simulator(fit)

    def simulate(rng: np.random.Generator) -> np.ndarray:
        moments = draw_moments(rng)
        return _distances(fit, fit.refitted(moments), moments, singular)

    rounds, draws = int(np.clip(3e6 // observed.size // len(study.variables), 20, 100)), []
    workers = workers_for(len(study.variables))
    for draw in in_parallel(simulate, generator(seed).spawn(rounds), workers):
        draws.append(draw)
        progress(len(draws) / rounds, "Simulating from the fit")
    actual, expected = (
        _distances(fit, fit.standardized, study.moments, singular),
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


def _test_of_screen(fit: Fit) -> FitTest:
    """Two tests at half the level: of the one covariance, and of the worst condition's means."""
    left = leftovers_of(fit)
    statistic, _, chance, tails = (float(a[0]) for a in pearson(fit, residual_scatters(fit)))
    together = chdtrc(max(chance, 1) / tails, statistic / tails)
    p_value = min(1.0, 2 * together, 2 * holm(chdtrc(left.chance, left.misses)).min())
    pairs = zip(left.misses.tolist(), left.chance.astype(float).tolist(), strict=True)
    parts = dict(zip(fit.study.conditions, pairs, strict=True))
    return FitTest(statistic, chance, float(p_value), parts, fit.misfit)


def _simulator(fit: Fit) -> Callable[[np.random.Generator], Moments]:
    """Draws the moments of Gaussian data from the fit. A constant stays constant."""
    model, sizes = _null_model(fit), fit.study.sizes
    roots = square_roots(model.covariances())
    if not fit.hits:
        return lambda rng: Moments(gaussian_covariances(roots, sizes, rng))
    roots *= has_residual(fit)[:, :, None]
    levels, spreads = model.means(), square_roots(model.mean_covariances(sizes))

    def draw(rng: np.random.Generator) -> Moments:
        means = levels + np.einsum("eij,ej->ei", spreads, rng.standard_normal(levels.shape))
        return Moments(gaussian_covariances(roots, sizes, rng), means)

    return draw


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
        model.noise < base * np.exp(NEAR_BOUND * np.sqrt(2 / sizes + 2 / sizes[0]))
    )
    pooled = (model.noise * near * sizes).sum(axis=0) / np.maximum((near * sizes).sum(axis=0), 1)
    return replace(model, noise=np.where(near, pooled, model.noise))


def _whitened(fit: Fit, model: Model, covariances: np.ndarray) -> np.ndarray:
    """The covariances in coordinates in which the model expects the identity.

    Do-targets may have any covariance, but must be uncorrelated with the other residuals.
    """
    maps, set_pairs = model.residual_maps(), model.held[:, :, None] & model.held[:, None, :]
    ridge = 1e-6 * set_pairs * np.eye(len(model.effects))
    observed = maps @ covariances @ maps.transpose(0, 2, 1) + ridge
    expected = np.where(set_pairs, observed, model.residual_covariances())
    live = has_residual(fit) | model.held
    whiten = np.linalg.inv(np.linalg.cholesky(with_identity(expected, live)))
    return whiten @ with_identity(observed, live) @ whiten.transpose(0, 2, 1)


def _distances(fit: Fit, model: Model, moments: Moments, singular: np.ndarray) -> np.ndarray:
    """Each condition's part of the statistic."""
    whitened, small = _whitened(fit, model, moments.covariances), pooled(fit)
    freedom, distances = np.array(fit.study.sizes) - 1, np.zeros(len(small))
    distances[~small] = freedom[~small] * _deviances(whitened[~small], singular[~small])
    if not fit.hits:
        return distances
    # A mean, like a few rows, shows next to nothing alone: the fitted offsets match its size. So
    # these are also tested together, for misses that run the same way in many conditions.
    misses = mean_misses(model, moments, fit.study.sizes)
    scatters = misses[:, :, None] * misses[:, None, :] + (freedom * small)[:, None, None] * whitened
    counts = 1 + freedom * small
    excess = scatters - counts[:, None, None] * np.eye(misses.shape[1])
    together = (excess * excess.sum(axis=0)).sum(axis=(1, 2)) / (2 * counts.sum())
    return distances + (misses**2).sum(axis=1) + together


def _deviances(whitened: np.ndarray, singular: np.ndarray) -> np.ndarray:
    """From the identity, for each row."""
    variances = np.einsum("eii->ei", whitened)
    distances = (variances - 1 - np.log(variances)).sum(axis=1)
    correlations = whitened / np.sqrt(variances[:, :, None] * variances[:, None, :])
    distances[~singular] -= np.linalg.slogdet(correlations[~singular])[1]
    # The first term of −log det's series, which needs no inverse.
    distances[singular] += (np.triu(correlations[singular], 1) ** 2).sum(axis=(1, 2))
    return np.maximum(distances, 0)
