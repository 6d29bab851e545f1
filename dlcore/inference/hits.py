"""What each condition changed: noise variances, and means beyond what parents explain."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import fdtr, fdtrc, stdtr

from dlcore.base.errors import typed
from dlcore.data.resampling import standardized_rows
from dlcore.data.study import Study
from dlcore.fitting import Fit, score_for
from dlcore.inference.residuals import excess_kurtosis
from dlcore.inference.significance import holm
from dlcore.model import Model
from dlcore.model.thresholds import LEVEL


@dataclass(frozen=True, eq=False)
class Hits:
    """Tables of perturbed conditions × variables, each against the control.

    P-values are adjusted for all the cells of their table. A do-target's cell is NaN.
    """

    variance_ratio: pd.DataFrame
    """The variable's own noise variance, over the control's."""
    variance_p: pd.DataFrame
    mean_shift: pd.DataFrame
    """The shift that parents do not explain, in the control's residual standard deviations.

    A shift in a hidden cause's mean shows here too. NaN for a study of covariances."""
    mean_p: pd.DataFrame
    held: pd.DataFrame
    """True for do-targets."""
    model: Model = field(repr=False)
    """The standardized parameters, fitted with no constraint on the noise."""
    log_errors: np.ndarray = field(repr=False)
    """The standard error of each log noise variance, the control's included."""

    def table(self) -> pd.DataFrame:
        """A row for each condition and variable with a significant change or a do-target."""
        names = ("variance_ratio", "variance_p", "mean_shift", "mean_p", "held")
        cells = pd.MultiIndex.from_product(self.held.axes, names=["condition", "variable"])
        table = pd.DataFrame(
            {name: getattr(self, name).to_numpy().ravel() for name in names}, cells
        )
        return table[(table.variance_p < LEVEL) | (table.mean_p < LEVEL) | table.held].reset_index()


@typed
def condition_hits(fit: Fit) -> Hits:
    """Test every variable in every condition against the control, given the graph."""
    study = fit.study
    # A variance that the fit's own noise model may not lower would hide an inhibitor.
    score = score_for(study, replace(fit.settings, noise="free"))
    model = score.parameters(score.polish(fit.dag.adjacency, fit.solution))
    tested = ~study.held[1:] & ~study.held[0]
    ratios, variance_p, log_errors = _variance_changes(model, fit)
    ratios, variance_p, shifts, mean_p = np.where(
        tested, [ratios, variance_p, *_mean_shifts(fit)], np.nan
    )
    tables = (ratios, holm(variance_p), shifts, holm(mean_p), study.held[1:])
    ratio, ratio_p, shift, shift_p, held = (_by_condition(study, table) for table in tables)
    return Hits(ratio, ratio_p, shift, shift_p, held, model, log_errors)


def _variance_changes(model: Model, fit: Fit) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(ratio, p-value) by perturbed condition and variable, and the errors of all log variances."""
    study, noise = fit.study, np.where(model.held, 1, model.noise)
    freedom, tails = np.array(study.sizes)[:, None] - 1, _tail_allowance(model, fit)
    # A chance rise makes a variance look better known than it is if nothing changed.
    estimated, unchanged = (
        (_log_noise_variances(each, study, fit.settings.hidden_covariance == "full") + tails)
        / freedom
        for each in (model, replace(model, noise=np.broadcast_to(noise[0], noise.shape)))
    )
    ratios = noise[1:] / noise[0]
    # A variance known as well as one from ν Gaussian rows has a log with variance 2 / ν.
    degrees = 2 / np.maximum(estimated, unchanged)[1:], 2 / estimated[0]
    by_ratio = np.minimum(fdtr(*degrees, ratios), fdtrc(*degrees, ratios))
    # Beside a hidden cause a variance may be near 0. Its log is then unknown, but not a difference.
    # That test is made stricter by half, since these errors take the loadings as known.
    own = np.maximum(estimated[1:] * ratios**2, unchanged[1:])
    control = np.maximum(estimated[0], (2 + tails) / freedom[0] * ratios**2)
    by_difference = stdtr(
        np.minimum(freedom[1:], freedom[0]), -abs(ratios - 1) / np.sqrt(1.5 * (own + control))
    )
    return ratios, 2 * np.minimum(by_ratio, by_difference), np.sqrt(estimated)


def _by_condition(study: Study, table: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(table, list(study.conditions[1:]), list(study.variables), copy=True)


def _log_noise_variances(model: Model, study: Study, full: bool) -> np.ndarray:
    """n · Var(log w), from each condition's information on (w, Ψ)."""
    p, h = model.loadings.shape
    live = ~model.held[:, :, None] & ~model.held[:, None, :]
    precisions = np.linalg.inv(model.residual_pair(study.standardize(study.covariances))[1]) * live
    noise = np.where(model.held, 1, model.noise)
    # The directions in which Ω can move are sums of v vᵀ, whose information is (vᵀ K v')² / 2.
    a, b = np.triu_indices(h)
    shared = model.loadings[:, a] + model.loadings[:, b] if full else model.loadings
    shared = np.broadcast_to(shared, (len(noise), *shared.shape))
    vectors = np.concatenate([np.sqrt(noise)[:, :, None] * np.eye(p), shared], axis=2)
    information = (vectors.transpose(0, 2, 1) @ precisions @ vectors) ** 2 / 2
    if h and not full:
        sums = np.eye(p + 1)[np.minimum(np.arange(p + h), p)]
        information = sums.T @ information @ sums
    covariance = np.linalg.inv(information + 1e-9 * np.eye(information.shape[1]))
    return np.einsum("eii->ei", covariance)[:, :p]


def _tail_allowance(model: Model, fit: Fit) -> np.ndarray | float:
    """What heavy tails add to n · Var(log w): the noise's own excess kurtosis."""
    if fit.study.samples is None:
        return 0.0
    whole = np.einsum("eii->ei", model.residual_covariances())
    # Where the noise is a small part of the residual, the tails are more likely a hidden cause's.
    shares = np.maximum(model.noise / (whole + 1e-300), 0.2)
    return np.maximum(excess_kurtosis(fit, standardized_rows(fit.study), shares)[0], 0)


def _mean_shifts(fit: Fit) -> np.ndarray:
    """(shift, p-value) by perturbed condition and variable: Welch's test on the residuals."""
    study, model = fit.study, fit.model
    if study.means is None:
        return np.full((2, *study.held[1:].shape), np.nan)
    moved, sizes = study.means[1:] - study.means[0], np.array(study.sizes)[:, None]
    shifts = moved - moved @ model.effects.T
    spread = np.einsum("eii->ei", model.residual_pair(study.covariances)[0])
    spread = np.maximum(spread, 1e-18 * study.scales**2)
    own = spread / sizes
    variances = own[1:] + own[0]
    # An error in a weight leaves part of a parent's shift unexplained.
    causes, effects = np.nonzero(fit.dag.adjacency)
    for k in np.unique(effects):
        into = np.flatnonzero(effects == k)
        parents = moved[:, causes[into]]
        variances[:, k] += (parents @ fit.weight_covariance[np.ix_(into, into)] * parents).sum(1)
    parts = (own[1:] / variances) ** 2 / (sizes[1:] - 1) + (own[0] / variances) ** 2 / (
        sizes[0] - 1
    )
    p_values = 2 * stdtr(1 / parts, -np.abs(shifts) / np.sqrt(variances))
    return np.array([shifts / np.sqrt(spread[0]), p_values])
