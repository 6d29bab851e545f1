"""Two-stage deconfounding: take the hidden part out of each condition, then score graphs."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.base.progress import Progress, portion, silent
from dlcore.base.seeds import generator
from dlcore.baselines.classical import boss
from dlcore.baselines.greedy import ges
from dlcore.baselines.pooling import require_few
from dlcore.baselines.weighted import WeightedGraph
from dlcore.data.study import Study
from dlcore.graph import Dag, orientations
from dlcore.model import PAPER_SETTINGS, Settings

MIN_ROWS = 5
MAX_CLASS_FITS = 300
_LASSO_PENALTIES = np.array([0.25, 0.5, 1.0, 2.0])
"""In units of 1 / √rows, the sampling error of a correlation."""
_TRACE_RATIOS = np.geomspace(1, 1 / 16, 24)
"""The trace penalty over the lasso's, in units of the number of variables."""


@typed
def two_stage(
    study: Study,
    candidates: Iterable[Dag] | None = None,
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> WeightedGraph:
    """The best candidate by DirectLikelihood with no hidden causes, on the deconfounded study.

    Parameters
    ----------
    study : Study
        The data, with at least five rows a condition.
    candidates : list of Dag, optional
        By default the classes that GES and BOSS find on the deconfounded study.
    settings : Settings, optional
        Its `hidden` bounds the rank of what is removed. The rest scores the candidates.
    seed : int
        Draws the rows that are held out to tune the split.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    WeightedGraph

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design("random", variables=4, conditions=3))
    >>> found = dl.baselines.two_stage(made.study, [made.dag, dl.Dag(made.dag.variables)])
    >>> dl.wrong_edges(found, made.dag)
    0
    """
    from dlcore.fitting import Fit, fit_each

    settings = (settings or Settings()).filled_from(PAPER_SETTINGS)
    clean = deconfound(study, settings.hidden, seed, portion(progress, 0, 0.6))
    walk = candidates is None
    if candidates is None:
        stage = portion(progress, 0.6, 0.7)
        classes = ges(clean, progress=stage), boss(clean, seed=seed, progress=stage)
        candidates = [next(orientations(pattern)) for pattern in classes]
    pending = [dag.over(study.variables) for dag in candidates]
    if not pending:
        raise InputError("There is no candidate graph. Give at least one, or None to search.")
    settings = replace(settings, hidden=0)
    fits: dict[Dag, Fit] = {}
    frontier: list[tuple[float, int, Dag]] = []
    budget = MAX_CLASS_FITS if walk else len(pending)
    while pending and len(fits) < budget:
        if (dag := pending.pop()) not in fits:
            progress(0.7 + 0.3 * len(fits) / budget, "Scoring graphs on the deconfounded data")
            (fits[dag],) = fit_each(clean, [dag], settings)
            heapq.heappush(frontier, (fits[dag].score, len(fits), dag))
        # A class is walked from its best graphs outward, so a huge one spends its budget well.
        while walk and frontier and not pending:
            pending = list(_covered_reversals(heapq.heappop(frontier)[2]))
    best = min(fits.values(), key=lambda one: one.score)
    effects = best.model.rescaled(1 / study.scales).effects
    return WeightedGraph.from_effects(study.variables, effects)


def _covered_reversals(dag: Dag) -> Iterator[Dag]:
    """The equivalent graphs one reversal away. Such steps reach the whole class."""
    for edge in dag.edges:
        cause, effect = edge
        if {cause, *dag.parents(cause)} == set(dag.parents(effect)):
            yield Dag(dag.variables, [e[::-1] if e == edge else e for e in dag.edges])


def deconfound(study: Study, hidden: int, seed: int = 0, progress: Progress = silent) -> Study:
    """The study's covariances given up to `hidden` hidden causes, as far as they can be told.

    Each condition's precision matrix is split into a sparse part less one of low rank
    (Chandrasekaran, Parrilo and Willsky 2012), and the sparse part is inverted.

    Parameters
    ----------
    study : Study
        The data, with at least five rows a condition.
    hidden : int
        The largest rank of what is removed.
    seed : int
        Draws the rows that are held out to tune the split.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    Study
        It holds covariances only.

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.simulate(dl.Design("random", variables=4, conditions=3)).study
    >>> dl.baselines.deconfound(study, hidden=1).covariances.shape
    (3, 4, 4)
    """
    require_few(len(study.variables), "Two-stage deconfounding")
    rng, hidden = generator(seed), Settings(hidden=hidden).hidden
    sizes = dict(zip(study.conditions, study.sizes, strict=True))
    if tiny := [name for name, size in sizes.items() if size < MIN_ROWS]:
        raise InputError(
            f"Two-stage deconfounding holds out rows, so it needs {MIN_ROWS} in each condition. "
            f"Leave out {listed(tiny)}, or choose another method."
        )
    covariances = np.zeros_like(study.covariances)
    for e, name in enumerate(study.conditions):
        spread = np.sqrt(np.diag(study.covariances[e]))
        if len(varying := np.flatnonzero(spread > 1e-100)):
            rows = rng.permutation(study.rows(name).to_numpy()[:, varying] / spread[varying])
            stage = portion(progress, e / len(sizes), (e + 1) / len(sizes))
            block, units = np.ix_(varying, varying), np.outer(spread, spread)
            covariances[e][block] = (
                np.linalg.inv(_best_sparse_part(rows, hidden, stage)) * units[block]
            )
    return replace(study, within=covariances, means=None, samples=None)


def _best_sparse_part(rows: np.ndarray, hidden: int, progress: Progress) -> np.ndarray:
    """The sparse part that best predicts the last 20% of the rows, among ranks up to `hidden`."""
    cut, p = int(0.8 * len(rows)), rows.shape[1]
    centred = rows - rows[:cut].mean(axis=0)
    # The ridge keeps a column that is flat in the training rows from an infinite precision.
    train, test = (
        part.T @ part / len(part) + 1e-6 * np.eye(p) for part in np.split(centred, [cut])
    )
    lasso = _LASSO_PENALTIES / np.sqrt(cut)
    state = np.zeros((3, len(lasso), p, p))
    state[0] = np.eye(p)
    least, best = np.inf, state[0, 0]
    # The first ratio leaves no low-rank part. Each later one starts from the one before it.
    for done, ratio in enumerate(_TRACE_RATIOS):
        progress(done / len(_TRACE_RATIOS), "Separating the hidden part of each condition")
        state = sparse_plus_low_rank(train, lasso, lasso * ratio * p, state)
        allowed = (np.linalg.eigvalsh(state[1]) > 1e-6).sum(axis=1) <= hidden
        for sparse, low_rank in zip(*state[:2, allowed], strict=True):
            values = np.linalg.eigvalsh(sparse - low_rank)
            if values[0] > 0:
                error = np.sum((sparse - low_rank) * test) - np.log(values).sum()
                least, best = (error, sparse) if error < least else (least, best)
        lasso, state = lasso[allowed], state[:, allowed]
        if not len(lasso):
            break
    return best


def sparse_plus_low_rank(
    covariance: np.ndarray, lasso: np.ndarray, trace: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Minimise tr(Σ K) − log det K + lasso · |S off its diagonal|₁ + trace · tr L, with K = S − L.

    By ADMM (Ma, Xue and Zou 2013), for k pairs of penalties at once. `start` and the result stack
    S, L ⪰ 0 and the multiplier of K = S − L: 3 × k × p × p.
    """
    sparse, low_rank, dual = start
    off_diagonal = lasso[:, None, None] * (1 - np.eye(len(covariance)))
    rate = 2 * lasso[:, None, None]
    for _ in range(500):
        values, vectors = np.linalg.eigh(sparse - low_rank - (dual + covariance) / rate)
        precision = _from_spectrum((values + np.sqrt(values**2 + 4 / rate[:, 0])) / 2, vectors)
        target, before = precision + dual / rate, sparse
        sparse = target + low_rank
        sparse = sparse - np.clip(sparse, -off_diagonal / rate, off_diagonal / rate)
        values, vectors = np.linalg.eigh(sparse - target)
        low_rank = _from_spectrum(np.maximum(values - trace[:, None] / rate[:, 0], 0), vectors)
        gap = precision - sparse + low_rank
        dual = dual + rate * gap
        if max(np.abs(gap).max(), np.abs(sparse - before).max()) < 1e-4 * np.abs(sparse).max():
            break
    return np.array([sparse, low_rank, dual])


def _from_spectrum(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (vectors * values[:, None, :]) @ vectors.transpose(0, 2, 1)
