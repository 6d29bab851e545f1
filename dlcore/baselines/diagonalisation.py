"""backShift (Rothenhäusler, Heinze, Peters and Meinshausen 2015).

If conditions only add independent noise, then A S_e Aᵀ, with A = I − B, changes between them on
its diagonal alone. So A jointly diagonalises the differences of the covariances, which fixes it
up to the order and the scale of its rows.
"""

import numpy as np

from dlcore.base.errors import InputError, require_amount, typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.base.seeds import generator
from dlcore.baselines.pooling import require_few
from dlcore.baselines.weighted import WeightedGraph
from dlcore.data.study import Study

_SUBSAMPLES = 40
_MAX_STEPS = 300


@typed
def backshift(
    study: Study,
    threshold: float = 0.25,
    stability: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
    strongest: int | None = None,
) -> WeightedGraph:
    """backShift (Rothenhäusler et al. 2015): edges from how the covariances change.

    Parameters
    ----------
    study : Study
        The data. Conditions with do-targets are left out, and three must remain.
    threshold : float
        An edge is kept if its standardized effect is above this.
    stability : float, optional
        An edge must also pass in this share of random halves of the rows. The paper has 0.75.
    seed : int
        Draws the halves.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.
    strongest : int, optional
        Only this many edges pass in each half, as in Meinshausen and Bühlmann's error bound.

    Returns
    -------
    WeightedGraph
        It may have cycles.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0, shifts="uneven"))
    >>> dl.wrong_edges(dl.baselines.backshift(made.population()), made.dag)
    0
    """
    require_amount("threshold", threshold)
    if stability is not None:
        require_amount("stability", stability)
        if stability > 1:
            raise InputError(f"stability is a share from 0 to 1, such as 0.75, not {stability!r}.")
    if strongest is not None and not (stability and isinstance(strongest, int) and strongest > 0):
        raise InputError("strongest must be a whole number of 1 or more, and needs `stability`.")
    require_few(len(study.variables), "backShift")
    usable = [name for name in study.conditions if name not in study.do]
    if len(usable) < 3:
        raise InputError(
            f"backShift needs 3 conditions without do-targets, and this study has {len(usable)}. "
            "Add conditions or choose another method."
        )
    study, rng = study.select(usable), generator(seed)
    sizes = np.array(study.sizes)
    marks = np.linspace(0, 1, 2 if stability is None else 2 + _SUBSAMPLES).tolist()
    effects = _effects(study.moments.covariances, sizes, portion(progress, *marks[:2]))
    kept = np.abs(effects) > threshold
    if stability is not None:
        tables = [study.rows(name).to_numpy() for name in usable]
        halves, votes = np.maximum(sizes // 2, 2), np.zeros_like(effects)
        for draw in range(_SUBSAMPLES):
            stage = portion(progress, marks[draw + 1], marks[draw + 2])
            drawn = (rng.choice(t, n, replace=False) for t, n in zip(tables, halves, strict=True))
            covariances = np.array([np.cov(rows.T) for rows in drawn])
            found = np.abs(_effects(study.standardize(covariances), halves, stage))
            weakest = np.sort(found, axis=None)[-(strongest or found.size) :][0]
            votes += (found > threshold) & (found >= weakest)
        kept &= votes >= stability * _SUBSAMPLES
    return WeightedGraph.from_effects(study.variables, effects * kept)


def _effects(covariances: np.ndarray, sizes: np.ndarray, progress: Progress) -> np.ndarray:
    """B: the row order with the largest diagonal product is the one with no cycle above 1."""
    from scipy.optimize import linear_sum_assignment

    rows = _joint_diagonaliser(covariances, sizes, progress)
    _, order = linear_sum_assignment(np.log(np.abs(rows.T) + 1e-300), maximize=True)
    rows = rows[order]
    return np.eye(len(rows)) - rows / np.diag(rows)[:, None]


def _joint_diagonaliser(
    covariances: np.ndarray, sizes: np.ndarray, progress: Progress
) -> np.ndarray:
    """W such that C_e = W S_e Wᵀ is, off its diagonal, as nearly the same in all e as can be.

    Gauss-Newton steps W ← (I − E) W, as in FFDIAG: for each pair, C_e[i, j] is regressed over the
    conditions on a constant, C_e[j, j] (giving E[i, j]) and C_e[i, i] (giving E[j, i]). Each
    condition is weighted by the precision of its entry.
    """
    identity, sizes = np.eye(covariances.shape[1]), sizes[:, None]
    pooled, rows = np.average(covariances, axis=0, weights=sizes[:, 0]), identity
    for number in range(_MAX_STEPS):
        progress(number / _MAX_STEPS, "backShift is diagonalising the covariances")
        rows = rows / np.sqrt(((rows @ pooled) * rows).sum(axis=1, keepdims=True) + 1e-12)
        mixed = rows @ covariances @ rows.T
        variances = np.diagonal(mixed, axis1=1, axis2=2)
        # Shrunk toward the pooled variance, so a tiny condition cannot win a huge weight.
        precisions = np.sqrt(sizes - 1) * (sizes + 5) / (sizes * variances + 5)
        weights = precisions[:, :, None] * precisions[:, None, :]
        slopes = variances[:, None, :] - (precisions.T @ (precisions * variances)) / weights.sum(0)
        weighted = weights * slopes
        own = (weighted * slopes).sum(axis=0) + 1  # the 1 steadies pairs that the data leave open
        shared = (weighted * slopes.transpose(0, 2, 1)).sum(axis=0)
        misfit = (weighted * mixed).sum(axis=0)
        step = (own.T * misfit - shared * misfit.T) / (own * own.T - shared**2 + identity)
        np.fill_diagonal(step, 0)
        size = np.linalg.norm(step, 2)
        rows = rows - step @ rows / max(1, 2 * size)
        if size < 1e-5:
            break
    return rows
