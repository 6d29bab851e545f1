"""What each condition changed: noise variances, and means beyond what parents explain."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtr, fdtrc, stdtr

from dlcore.base.errors import typed
from dlcore.data.study import Study
from dlcore.fitting import Fit, score_for
from dlcore.inference.leftovers import residual_rows
from dlcore.inference.residuals import excess_kurtosis
from dlcore.inference.significance import holm
from dlcore.model import Model
from dlcore.model.thresholds import DIFFERENCE_CAUTION, LEAST_NOISE_SHARE, LEVEL


@dataclass(frozen=True, eq=False)
class Hits:
    """Tables of perturbed conditions × variables, each against the control.

    P-values are adjusted for all the cells of their table. A do-target's cell is NaN under the
    paper's models. Each field is described beside it.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> dl.condition_hits(fit).variance_ratio.shape
    (6, 10)
    """

    variance_ratio: pd.DataFrame
    """The variable's own noise variance, over the control's."""
    variance_p: pd.DataFrame
    mean_shift: pd.DataFrame
    """The shift that parents do not explain, in the control's residual standard deviations.

    A shift in a hidden cause's mean shows here too. NaN for a study of covariances. The targeted
    model tells the two apart, and its unit is that of `Ranking.target_table`."""
    mean_p: pd.DataFrame
    held: pd.DataFrame
    """True for the do-targets that the fit takes on trust."""
    model: Model = field(repr=False)
    """The standardized parameters, fitted with no constraint on the noise."""
    log_errors: np.ndarray = field(repr=False)
    """The standard error of each log noise variance, the control's included."""
    inputs_kept: pd.DataFrame | None = None
    """Under the targeted model, the share of its causes' effects that a variable keeps."""
    outputs_kept: pd.DataFrame | None = None
    """Likewise, the share of its effects on others."""

    def table(self) -> pd.DataFrame:
        """A row for each condition and variable with a significant change or a do-target."""
        gains = ["inputs_kept", "outputs_kept"] * (self.inputs_kept is not None)
        names = ("variance_ratio", "variance_p", "mean_shift", "mean_p", "held", *gains)
        cells = pd.MultiIndex.from_product(self.held.axes, names=["condition", "variable"])
        table = pd.DataFrame(
            {name: getattr(self, name).to_numpy().ravel() for name in names}, cells
        )
        changed = (table.variance_p < LEVEL) | (table.mean_p < LEVEL) | table.held
        return table[changed | (table[gains] != 1).any(axis=1)].reset_index()


@typed
def condition_hits(fit: Fit) -> Hits:
    """Test every variable in every condition against the control, given the graph.

    The targeted model has chosen its hits already, so there these are tested, by Wald's test.

    Parameters
    ----------
    fit
        Such as `ranking.best`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design.screen(variables=5, declared=False), seed=1)
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(2, 1.0, "targeted"))
    >>> table = dl.condition_hits(fit).table()
    >>> table.groupby("condition").variable.agg(tuple).to_dict() == made.hits
    True
    """
    if fit.hits:
        return _fitted_hits(fit)
    study = fit.study
    # A variance that the fit's own noise model may not lower would hide an inhibitor.
    score = score_for(study, replace(fit.settings, noise="free"))
    model = score.parameters(score.polish(fit.graph.adjacency, fit.solution))
    tested = ~study.held[1:] & ~study.held[0]
    ratios, variance_p, log_errors = _variance_changes(model, fit)
    ratios, variance_p, shifts, mean_p = np.where(
        tested, [ratios, variance_p, *_mean_shifts(fit)], np.nan
    )
    tables = (ratios, holm(variance_p), shifts, holm(mean_p), study.held[1:])
    ratio, ratio_p, shift, shift_p, held = (_by_condition(study, table) for table in tables)
    return Hits(ratio, ratio_p, shift, shift_p, held, model, log_errors)


def _fitted_hits(fit: Fit) -> Hits:
    assert fit.hits
    study, model = fit.study, fit.standardized
    worth, means = fit.scorer.hit_worth(fit.solution)[1:], model.means()
    moved = means[1:] - means[0]
    shifts = (moved - moved @ model.effects.T) * fit.hits.mean[1:]
    # Offsets already allow for the misfit of the means.
    mean_p, variance_p = chdtrc(1, worth[:, 0]), chdtrc(1, worth[:, 1] / fit.misfit)
    # A constant has no spread left to test.
    variance_p[(study.constant & fit.hits.variance)[1:]] = 0
    tables = (model.noise[1:] / model.noise[0], holm(variance_p), shifts, holm(mean_p))
    cuts = model.held, model.input_gains, model.output_gains
    ratio, ratio_p, shift, shift_p, held, inputs, outputs = (
        _by_condition(study, table)
        for table in (*tables, *(np.broadcast_to(each, model.noise.shape)[1:] for each in cuts))
    )
    freedom = np.maximum(np.array(study.sizes)[:, None] - 1, 1)
    if fit.scorer.pooled:  # all conditions share each variance
        log_errors = np.broadcast_to(np.sqrt(2 / study.total_size), model.noise.shape)
    else:
        log_errors = np.sqrt(_log_noise_variances(model, study, full=False) / freedom)
    return Hits(ratio, ratio_p, shift, shift_p, held, model, log_errors, inputs, outputs)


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
    own = np.maximum(estimated[1:] * ratios**2, unchanged[1:])
    control = np.maximum(estimated[0], (2 + tails) / freedom[0] * ratios**2)
    by_difference = stdtr(
        np.minimum(freedom[1:], freedom[0]),
        -abs(ratios - 1) / np.sqrt(DIFFERENCE_CAUTION * (own + control)),
    )
    return ratios, 2 * np.minimum(by_ratio, by_difference), np.sqrt(estimated)


def _by_condition(study: Study, table: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(table, list(study.conditions[1:]), list(study.variables), copy=True)


def _log_noise_variances(model: Model, study: Study, full: bool) -> np.ndarray:
    """n · Var(log w), from each condition's information on (w, Ψ)."""
    p, h = model.loadings.shape
    live = ~model.held[:, :, None] & ~model.held[:, None, :]
    precisions = np.linalg.inv(model.residual_pair(study.moments.covariances)[1]) * live
    noise = np.where(model.held, 1, model.noise)
    # The directions in which Ω can move are sums of v vᵀ, whose information is (vᵀ K v')² / 2.
    a, b = np.triu_indices(h)
    loadings = model.loadings_by_condition()
    shared = loadings[:, :, a] + loadings[:, :, b] if full else loadings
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
    shares = np.maximum(model.noise / (whole + 1e-300), LEAST_NOISE_SHARE)
    return np.maximum(excess_kurtosis(residual_rows(fit), shares)[0], 0)


def _mean_shifts(fit: Fit) -> np.ndarray:
    """(shift, p-value) by perturbed condition and variable: Welch's test on the residuals."""
    study, model = fit.study, fit.model
    if study.means is None:
        return np.full((2, *study.held[1:].shape), np.nan)
    moved, sizes = study.means[1:] - study.means[0], np.array(study.sizes)[:, None]
    shifts = moved - moved @ model.effects.T
    spread = np.einsum("eii->ei", model.residual_pair(study.covariances)[0])
    spread = np.maximum(spread, 1e-18 * study.scales**2)
    wells = (
        study.well_errors
        * study.scales**2
        @ ((np.eye(len(study.variables)) - model.effects) ** 2).T
    )
    own = spread / sizes + wells
    variances = own[1:] + own[0]
    # An error in a weight leaves part of a parent's shift unexplained.
    causes, effects = np.nonzero(fit.graph.adjacency)
    for k in np.unique(effects):
        into = np.flatnonzero(effects == k)
        parents = moved[:, causes[into]]
        variances[:, k] += (parents @ fit.weight_covariance[np.ix_(into, into)] * parents).sum(1)
    parts = (own[1:] / variances) ** 2 / (sizes[1:] - 1) + (own[0] / variances) ** 2 / (
        sizes[0] - 1
    )
    p_values = 2 * stdtr(1 / parts, -np.abs(shifts) / np.sqrt(variances))
    return np.array([shifts / np.sqrt(spread[0]), p_values])
