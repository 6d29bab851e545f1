"""Inversion: the conditions as instrumental variables.

A condition that is not aimed at k moves k's mean only through k's causes. So k's means, regressed
over such conditions on the means of the other targets, give their effects on k, whatever is hidden.
That is two-stage least squares. With one condition a variable it solves the equations exactly, and
equals inverting the matrix of mean shifts and scaling each row by its diagonal.
"""

import numpy as np
from scipy.special import stdtr

from dlcore.base.errors import InputError, typed
from dlcore.base.progress import Progress, silent
from dlcore.baselines.perturbed import require_targets, standardized_means
from dlcore.baselines.pooling import require_level
from dlcore.baselines.weighted import WeightedGraph
from dlcore.data.study import Study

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
    effects = np.zeros((count, count))
    for k in range(count):
        progress(k / count, "Inversion is finding each variable's causes")
        used = _separating(moved & ~aimed[:, [k]])
        if len(causes := np.flatnonzero(moved[used].any(axis=0))):
            used[0] = True
            slopes, p_values = _two_stage_least_squares(study, means, used, causes, k)
            effects[k, causes] = slopes * (p_values < alpha)
    return WeightedGraph.from_effects(study.variables, effects)


def _shifted(study: Study, means: np.ndarray) -> np.ndarray:
    """m × p, true where the mean clearly differs from the control's."""
    sizes = np.array(study.sizes)[:, None]
    own = study.variances / study.scales**2
    # Shrunk toward the pooled variance, which is all that a tiny condition has to go by.
    errors = (own * (sizes - 1) + 5) / (sizes + 4) / sizes
    return means**2 > _WEAKEST_INSTRUMENT * (errors + errors[0])


def _separating(moved: np.ndarray) -> np.ndarray:
    """The conditions whose targets can all be told apart, unlike two that only move together.

    A target is open if some largest matching of targets to conditions leaves it out.
    """
    from scipy.sparse import csgraph, csr_array

    partner = csgraph.maximum_bipartite_matching(csr_array(moved), perm_type="row")
    mixed = np.zeros(len(moved), dtype=bool)
    while (fresh := moved[:, (partner < 0) | mixed[partner]].any(axis=1) & ~mixed).any():
        mixed |= fresh
    return moved.any(axis=1) & ~mixed


def _two_stage_least_squares(
    study: Study, means: np.ndarray, used: np.ndarray, causes: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The standardized effects of `causes` on k, and their p-values."""
    sizes, means = np.array(study.sizes)[used], means[used]
    centred = (means - np.average(means, axis=0, weights=sizes)) * np.sqrt(sizes)[:, None]
    solver = np.linalg.pinv(centred[:, causes])
    slopes = solver @ centred[:, k]
    residual = np.zeros(len(study.variables))
    residual[k], residual[causes] = 1, -slopes
    raw = residual / study.scales
    within = (sizes - 1) @ (study.covariances @ raw @ raw)[used]
    freedom = sizes.sum() - len(causes) - 1
    if freedom < 1:
        raise InputError(
            "Inversion cannot judge its errors from one row a target. Add replicates or control "
            "rows, or choose another method."
        )
    variance = (within + np.square(centred @ residual).sum()) / freedom
    errors = np.sqrt(np.maximum(variance, 1e-24) * np.square(solver).sum(axis=1))
    return slopes, 2 * stdtr(freedom, -np.abs(slopes) / errors)
