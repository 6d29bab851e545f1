"""How rows vary within conditions: a covariance for each, or one for all of a whole screen."""

from typing import NamedTuple, TypeAlias

import numpy as np

from dlcore.base.errors import InputError

MOST_VARIABLES_APART, MOST_ENTRIES_APART = 200, 20_000_000


class Pooled(NamedTuple):
    """It takes p² + m p numbers, where a covariance for each condition takes m p²."""

    covariance: np.ndarray
    """p × p, averaged by the conditions' degrees of freedom."""
    variances: np.ndarray
    """m × p."""


Within: TypeAlias = np.ndarray | Pooled
"""An array is m × p × p."""


class Moments(NamedTuple):
    """What a score reads of a study, for variables divided by their `scales`."""

    within: Within
    means: np.ndarray | None = None
    """m × p."""

    @property
    def covariances(self) -> np.ndarray:
        """m × p × p."""
        return covariances_in(self.within)

    @property
    def variances(self) -> np.ndarray:
        """m × p."""
        return variances_in(self.within)


def kept_apart(variables: int, conditions: int) -> bool:
    """Whether a study of this shape keeps each condition's covariance."""
    return variables <= MOST_VARIABLES_APART and conditions * variables**2 <= MOST_ENTRIES_APART


def covariances_in(within: Within) -> np.ndarray:
    if isinstance(within, Pooled):
        raise InputError(
            "This needs the covariances of each condition, and a study as large as this one keeps "
            f"only their average. Choose fewer conditions, and at most {MOST_VARIABLES_APART} "
            "variables."
        )
    return within


def variances_in(within: Within) -> np.ndarray:
    return within.variances if isinstance(within, Pooled) else np.einsum("eii->ei", within)


def average_of(within: Within, weights: np.ndarray) -> np.ndarray:
    """One covariance for all conditions."""
    if isinstance(within, Pooled):
        return within.covariance
    return np.tensordot(weights / max(weights.sum(), 1), within, 1)


def in_units(within: Within, units: np.ndarray) -> Within:
    """For the variables divided by `units`."""
    if isinstance(within, Pooled):
        return Pooled(within.covariance / np.outer(units, units), within.variances / units**2)
    return within / np.outer(units, units)


def part_of(within: Within, conditions: np.ndarray, variables: np.ndarray) -> Within:
    """A pooled covariance stands for any of its conditions."""
    if isinstance(within, Pooled):
        return Pooled(
            within.covariance[np.ix_(variables, variables)],
            within.variances[np.ix_(conditions, variables)],
        )
    return within[np.ix_(conditions, variables, variables)]


def robust_spread(deviations: np.ndarray) -> np.ndarray:
    """Each column's standard deviation, from the median size of its deviations from the median.

    Where most are zero, as at a floor, that would make any other value a discovery. There it is the
    plain one. (scipy.stats has the first part, and takes half a second to import.)
    """
    robust = 1.4826 * np.median(np.abs(deviations), axis=0)
    return np.where(robust > 0, robust, deviations.std(axis=0))
