"""Inversion: the conditions as instrumental variables.

A condition that is not aimed at k moves k's mean only through k's causes. So k's means, regressed
over such conditions on the means of the other targets, give their effects on k, whatever is hidden.
That is two-stage least squares. With one condition a variable it solves the equations exactly, and
equals inverting the matrix of mean shifts and scaling each row by its diagonal.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtr

from dlcore.base.errors import InputError, typed
from dlcore.base.progress import Progress, silent
from dlcore.baselines.perturbed import require_targets, standardized_means
from dlcore.baselines.pooling import require_level
from dlcore.baselines.weighted import WeightedGraph
from dlcore.data.study import Study
from dlcore.data.within import average_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WEAKEST_INSTRUMENT = 10
"""The least squared t statistic of a target's shift: Staiger and Stock's rule of thumb."""


@typed
def inversion(
    study: Study, alpha: float | None = None, progress: Progress = silent
) -> WeightedGraph:
    """Edges from how the means move, with each targeted condition as an instrument.

    Hidden causes and loops are allowed. A variable that no condition moves directly can be an
    effect but not a cause, so an edge may stand for a path through such variables. Conditions
    with no target, or whose targets' means stay put, are left out.

    Parameters
    ----------
    study : Study
        The data, with `targets` or `do`.
    alpha : float, optional
        An edge is kept if its two-sided p-value is below this. By default 0.5 / p², which lets
        one false edge into about every second graph.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    WeightedGraph

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> a, b = np.random.default_rng(0).normal(size=(2, 2, 500))
    >>> a[1] -= 3  # the second condition knocks A down
    >>> tables = {name: {"A": a[e], "B": a[e] + b[e]} for e, name in enumerate(["mock", "siA"])}
    >>> study = dl.Study.from_samples(tables, targets={"siA": ["A"]})
    >>> list(dl.baselines.inversion(study).strengths)
    [('A', 'B')]
    """
    require_targets(study, "Inversion")
    count, means = len(study.variables), standardized_means(study, "Inversion")
    alpha = 0.5 / count**2 if alpha is None else alpha
    require_level(alpha)
    # Shifts are measured from the control, so they carry its targets too.
    aimed = study.declared | study.declared[0]
    moved = aimed & _shifted(study, means)
    if not moved.any():
        raise InputError(
            "Inversion needs conditions that move their targets' means, and none clearly does. "
            "Check the targets and the control, or choose another method."
        )
    from scipy.sparse import csr_array

    pairs, effects = csr_array(moved), np.zeros((count, count))
    regression = _Regression(study, means, _separating(pairs), moved)
    for k in range(count):
        progress(k / count, "Inversion is finding each variable's causes")
        used = _separating(csr_array(pairs.multiply(~aimed[:, [k]])))
        if len(causes := np.flatnonzero(used @ pairs)):
            slopes, p_values = regression.of(k, used, causes)
            effects[k, causes] = slopes * (p_values < alpha)
    return WeightedGraph.from_effects(study.variables, effects)


def _shifted(study: Study, means: np.ndarray) -> np.ndarray:
    """m × p, true where the mean clearly differs from the control's."""
    sizes = np.array(study.sizes)[:, None]
    own = study.variances / study.scales**2
    # Shrunk toward the pooled variance, which is all that a tiny condition has to go by.
    errors = (own * (sizes - 1) + 5) / (sizes + 4) / sizes
    return means**2 > _WEAKEST_INSTRUMENT * (errors + errors[0])


def _separating(moved: "csr_array") -> np.ndarray:
    """The conditions whose targets can all be told apart, unlike two that only move together.

    A target is open if some largest matching of targets to conditions leaves it out.
    """
    from scipy.sparse import csgraph

    moved.eliminate_zeros()
    partner = csgraph.maximum_bipartite_matching(moved, perm_type="row")
    mixed = np.zeros(moved.shape[0], dtype=bool)
    while (fresh := (moved @ ((partner < 0) | mixed[partner])) & ~mixed).any():
        mixed |= fresh
    return np.asarray((np.diff(moved.indptr) > 0) & ~mixed)


class _Regression:
    """Two-stage least squares on all usable conditions and causes, inverted once.

    Each variable leaves out a few of both. Taking those off the inverse costs p², and not p³.
    """

    def __init__(
        self, study: Study, means: np.ndarray, used: np.ndarray, moved: np.ndarray
    ) -> None:
        self.study, self.causes = study, np.flatnonzero(moved[used].any(axis=0))
        self.used = used | (np.arange(len(used)) == 0)
        self.sizes = np.array(study.sizes) * self.used
        self.means = means * np.sqrt(self.sizes)[:, None]
        self.design = np.c_[self.means[:, self.causes], np.sqrt(self.sizes)]
        solver = np.linalg.pinv(self.design)
        self.inverse, self.products = solver @ solver.T, self.means.T @ self.design
        self.within = average_of(study.moments.within, (self.sizes - 1) * self.used)

    def of(self, k: int, used: np.ndarray, causes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standardized effects of `causes` on k in the conditions `used`, with p-values."""
        rows = np.flatnonzero((self.used & ~used)[1:]) + 1
        kept = np.append(np.isin(self.causes, causes), True)
        # The inverse without some columns is less columns @ across, by the Schur complement.
        columns = self.inverse[~kept].T
        across = np.linalg.pinv(columns[~kept]) @ columns.T
        gone = self.design[rows].T
        right = np.c_[self.products[k] - gone @ self.means[rows, k], gone]
        solved = self.inverse @ right - columns @ (across @ right)
        # Without some rows it gains pulls @ back, by Woodbury's identity.
        pulls = solved[:, 1:]
        back = np.linalg.pinv(np.eye(len(rows)) - gone.T @ pulls) @ pulls.T
        slopes = (solved[:, 0] + pulls @ (back @ right[:, 0])) * kept
        spread = self.inverse.diagonal() - (columns * across.T).sum(1) + (pulls * back.T).sum(1)
        misses = np.delete(self.means[:, k] - self.design @ slopes, rows)
        slopes, spread = slopes[kept][:-1], spread[kept][:-1]
        freedom = self.sizes.sum() - self.sizes[rows].sum() - len(causes) - 1
        if freedom < 1:
            raise InputError(
                "Inversion cannot judge its errors from one row a target. Add replicates or "
                "control rows, or choose another method."
            )
        residual = np.zeros(len(self.study.variables))
        residual[k], residual[causes] = 1, -slopes
        variance = (self._squares_within(residual, rows) + misses @ misses) / freedom
        errors = np.sqrt(np.maximum(variance * spread, 1e-24))
        return slopes, 2 * stdtr(freedom, -np.abs(slopes) / errors)

    def _squares_within(self, residual: np.ndarray, without: np.ndarray) -> float:
        freedom, each = (self.sizes - 1) * self.used, residual @ self.within @ residual
        if not self.study.is_pooled:
            own = self.study.moments.covariances[without] @ residual @ residual
            return float(freedom.sum() * each - freedom[without] @ own)
        return float((freedom.sum() - freedom[without].sum()) * each)
