"""What a study's conditions change, as far as that shows without any graph."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtr, fdtrc

from dlcore.base.derived import derived
from dlcore.data.resampling import standardized_rows
from dlcore.data.study import Study
from dlcore.data.suspects import suspects
from dlcore.data.within import robust_spread
from dlcore.model.thresholds import (
    BROAD_DIRECTIONS,
    BROAD_RISE,
    CHANGE_LEVEL,
    LEAST_ROWS_FOR_SPREAD,
    MOST_REPLICATES,
    SIGNAL_LEVEL,
    SMALL_CONDITION,
)


def why_variances_lack(study: Study) -> str | None:
    """Why some condition has no variances to learn from, if so."""
    if 1 in study.sizes:
        return f"condition '{study.conditions[study.sizes.index(1)]}' has a single row"
    if study.freedom < len(study.variables):
        return f"{study.total_size} rows are too few to show those of so many variables"
    if len(flat := np.argwhere(study.constant & ~study.held)):
        e, k = flat[0]
        return f"'{study.variables[k]}' is constant in condition '{study.conditions[e]}'"
    return None


class Changes(NamedTuple):
    """By condition and variable, what clearly differs from the control."""

    mean_p: np.ndarray
    """P-values, multiplied by the number of tests."""
    variance_p: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.mean_p < CHANGE_LEVEL

    @property
    def variance(self) -> np.ndarray:
        return self.variance_p < CHANGE_LEVEL

    @property
    def any(self) -> np.ndarray:
        return np.asarray(self.mean | self.variance)

    @property
    def strength(self) -> np.ndarray:
        """0 for no change, and larger for a clearer one."""
        return -np.log(np.minimum(self.mean_p, self.variance_p) + 1e-300) * self.any


def changed_variables(study: Study) -> Changes:
    return derived(study, "changed variables", lambda: Changes(_mean_p(study), _variance_p(study)))


def _mean_p(study: Study) -> np.ndarray:
    """Welch's test, with the wells' offsets. A small condition borrows the variance of all."""
    if (means := study.moments.means) is None:
        return np.ones(study.held.shape)
    sizes, usual = np.array(study.sizes)[:, None], np.ones(1)
    if not study.freedom:  # most conditions leave a variable alone
        usual = robust_spread(means - np.median(means, axis=0)) ** 2
    small = sizes < LEAST_ROWS_FOR_SPREAD
    own = np.where(small, usual, study.moments.variances) / sizes
    freedoms = np.where(small, study.freedom or len(sizes), sizes - 1)
    wells = study.well_errors + study.well_errors[0]
    both = own + own[0] + wells + 1e-300
    parts = (own, freedoms), (own[0], freedoms[0]), (wells, study.well_spread.freedom or 1)
    freedom = 1 / (sum((part / both) ** 2 / degrees for part, degrees in parts) + 1e-9)
    return np.asarray(fdtrc(1, freedom, means**2 / both) * means.size)


def _variance_p(study: Study) -> np.ndarray:
    """The F test, with fewer degrees of freedom where the tails are heavy."""
    variances, freedoms = study.variances, np.array(study.sizes)[:, None] - 1
    freedoms = freedoms * 2 / (2 + excess_kurtosis(study))
    ratios, degrees = variances / (variances[0] + 1e-300), (freedoms + 1e-9, freedoms[0] + 1e-9)
    p_values = 2 * np.minimum(fdtr(*degrees, ratios), fdtrc(*degrees, ratios)) * variances.size
    return np.where((freedoms > 0) & (freedoms[0] > 0) & (ratios != 1), p_values, 1.0)


def excess_kurtosis(study: Study) -> np.ndarray:
    """By variable, how much heavier than normal its tails are within conditions. 0 without rows."""

    def compute() -> np.ndarray:
        total, count = np.zeros(len(study.variables)), 0
        for rows in standardized_rows(study) if study.samples is not None else ():
            squares, count = rows**2, count + len(rows)
            total += len(rows) * (squares**2).mean(0) / (squares.mean(0) ** 2 + 1e-300)
        return np.asarray((total / max(count, 1) - 3).clip(0))

    return derived(study, "excess kurtosis", compute)


def shift_errors(
    study: Study, variances: np.ndarray | float, rows: np.ndarray | float, wells: np.ndarray
) -> np.ndarray:
    """Of the mean of so many `rows` less the control's, which varies too. `wells` add to it."""
    sampling = variances * (1 / rows + 1 / study.sizes[0])
    return np.sqrt(sampling + wells + study.well_errors[0])


def not_following(study: Study) -> np.ndarray:
    """True where the row's mean once moved far while the column's stayed. A guide, not a test."""
    assert study.moments.means is not None
    shifts, stayed = np.abs(study.moments.means), np.zeros(study.pooled.shape, dtype=bool)
    errors = shift_errors(study, 1.0, np.array(study.sizes)[:, None], study.well_errors)
    for moved, error in zip(shifts, errors, strict=True):
        stayed |= (moved > 8 * error)[:, None] & (
            moved < np.maximum(2.5 * error, moved[:, None] / 20)
        )
    return stayed


def why_targeted(study: Study) -> str | None:
    """Why the targeted model suits the study better than the paper's, if it does."""
    if study.means is None:
        return None
    if lack := why_variances_lack(study):
        return lack
    if study.is_pooled:
        return "a study this large is fitted through its means"
    if study.targets:
        return "the conditions name their targets"
    if len(study.sizes) == 1 or _widens_most(study):
        return None
    if np.median(study.sizes[1:]) <= MOST_REPLICATES:
        return "a few replicates show a condition's means, and hardly its variances"
    moved = (changed_variables(study).mean_p < SIGNAL_LEVEL).any(axis=1)
    if 4 * (moved & ~_broad(study)).sum() >= len(study.sizes) - 1:
        return "conditions move means, and leave most variables' spread alone"
    if 4 * suspects(study).inhibited.sum() >= len(study.sizes) - 1:
        return "conditions change how one variable drives the others, as inhibitors do"
    if np.median(study.sizes[1:]) <= SMALL_CONDITION and _means_differ(study):
        return "the conditions are small, and taken together their means clearly differ"
    return None


def _means_differ(study: Study) -> bool:
    """Lawley and Hotelling's test among the perturbed conditions, whose spreads are most alike."""
    assert study.moments.means is not None
    sizes, p = np.array(study.sizes[1:]), len(study.variables)
    if len(sizes) < 2 or (freedom := (sizes - 1).sum() - p - 1) < p:
        return False
    means = study.moments.means[1:] - np.average(study.moments.means[1:], 0, sizes)
    within = np.tensordot(sizes - 1, study.moments.covariances[1:], 1)
    within += np.diag(sizes @ study.well_errors[1:]) * freedom / len(sizes)
    between, count = means.T * sizes @ means, p * (len(sizes) - 1)
    ratio = np.trace(np.linalg.pinv(within) @ between) * freedom / count
    # The denominator's degrees of freedom are too few, which errs on the safe side.
    return bool(fdtrc(count, freedom * np.sqrt(min(p, len(sizes) - 1)), ratio) < SIGNAL_LEVEL)


def _widens_most(study: Study) -> bool:
    """Whether most variances rise, over all conditions. This shows even where each is small."""
    variances = study.variances
    rises = (variances[1:] > BROAD_RISE * variances[0])[~study.held[1:]]
    return bool(2 * rises.sum() > rises.size)


def broad_count(variables: int) -> float:
    """A condition that changes so many spreads is broad."""
    return max(BROAD_DIRECTIONS, variables / 3)


def _broad(study: Study) -> np.ndarray:
    """By condition, whether its covariance changes in more directions than a few hits explain."""
    p, rows = len(study.variables), np.array(study.sizes) - 1
    values = np.linalg.eigvalsh(_against_control(study)) + 1
    # Chance spreads the eigenvalues this far (Marchenko and Pastur). Small changes do not count.
    reach = np.sqrt(p / rows + p / rows[0]).clip(0.2)[:, None]
    directions = ((values > (1 + reach) ** 2) | (values < (1 - reach.clip(max=1)) ** 2 - 1e-9)).sum(
        axis=1
    )
    return np.asarray(directions - study.held.sum(axis=1) >= broad_count(p))


def _against_control(study: Study) -> np.ndarray:
    """Each covariance less the control's, in coordinates that whiten the control."""
    covariances, rows, borrowed = (
        study.moments.covariances,
        study.sizes[0] - 1,
        len(study.variables),
    )
    # A small control borrows from the others, or its inverse would be mostly noise.
    control = (rows * covariances[0] + borrowed * study.standardize(study.pooled)) / (
        rows + borrowed
    )
    whiten = np.linalg.inv(np.linalg.cholesky(control))
    return whiten @ (covariances - control) @ whiten.T


def changed_covariances(study: Study) -> np.ndarray:
    """By condition, whether its covariance seems to differ from the control's. A lenient test."""
    return derived(study, "changed covariances", lambda: _changed_covariances(study))


def _changed_covariances(study: Study) -> np.ndarray:
    p, rows = len(study.variables), np.array(study.sizes) - 1
    if study.freedom <= p:
        return np.zeros(len(rows), dtype=bool)
    excess = _against_control(study)
    statistic = (excess**2).sum(axis=(1, 2)) / 2 / (1 / rows.clip(1) + 1 / max(rows[0], 1))
    return np.asarray((chdtrc(p * (p + 1) / 2, statistic) < 0.01) & (rows >= LEAST_ROWS_FOR_SPREAD))
