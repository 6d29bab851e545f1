"""DirectLiNGAM on the pooled rows. causal-learn selects the edges, given the order."""

import numpy as np

from dlcore.base.errors import InputError, typed
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.baselines.pooling import require_few
from dlcore.baselines.weighted import WeightedGraph
from dlcore.data.study import Study

MAX_ROWS = 20_000


@typed
def direct_lingam(study: Study, seed: int = 0, progress: Progress = silent) -> WeightedGraph:
    """DirectLiNGAM (Shimizu et al. 2011): a causal order from noise that is not Gaussian.

    Parameters
    ----------
    study : Study
        The data, with rows. Each condition is centred, and its targets are ignored.
    seed : int
        Draws 20,000 rows where there are more.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    WeightedGraph

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> dose, noise = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    >>> study = dl.Study.from_samples({"control": {"growth": dose + noise, "dose": dose}})
    >>> list(dl.baselines.direct_lingam(study).strengths)
    [('dose', 'growth')]
    """
    rng, count = generator(seed), len(study.variables)
    require_few(count, "DirectLiNGAM")
    if study.total_size <= count + 1:
        raise InputError(
            f"DirectLiNGAM needs over {count + 1} rows for {count} variables. Add rows."
        )
    tables = (study.rows(name).to_numpy() for name in study.conditions)
    rows = np.vstack([table - table.mean(axis=0) for table in tables]) / study.scales
    if len(rows) > MAX_ROWS:
        rows = rng.choice(rows, MAX_ROWS, replace=False)

    from causallearn.search.FCMBased.lingam.utils import predict_adaptive_lasso

    order, effects = _causal_order(rows.T, progress), np.zeros((count, count))
    for position, k in enumerate(order[1:], 1):
        effects[k, order[:position]] = predict_adaptive_lasso(rows, order[:position], k)
    return WeightedGraph.from_effects(study.variables, effects)


def _causal_order(series: np.ndarray, progress: Progress) -> list[int]:
    """Take out the most exogenous row, regress the others on it, and repeat."""
    count, order = len(series), []
    series, left = series - series.mean(axis=1, keepdims=True), list(range(count))
    while left:
        progress(1 - (len(left) / count) ** 3, "DirectLiNGAM is ordering the variables")
        first = _most_exogenous(series)
        order.append(left.pop(first))
        cause, series = series[first], np.delete(series, first, axis=0)
        series -= np.outer(series @ cause / (cause @ cause), cause)
    return order


def _most_exogenous(series: np.ndarray) -> int:
    """The row that Hyvärinen and Smith's pairwise likelihood ratios least show as an effect."""
    series = series / series.std(axis=1, keepdims=True)
    correlation = series @ series.T / series.shape[1]
    np.fill_diagonal(correlation, 0)
    # [i, j]: how non-Gaussian i and the residual of j on i are together
    merit = _negentropy(series)[:, None] + [
        _negentropy((series - r * cause) / np.sqrt(1 - r**2))
        for cause, r in zip(series, correlation[:, :, None], strict=True)
    ]
    return int(np.square(np.minimum(merit - merit.T, 0)).sum(axis=1).argmin())


def _negentropy(series: np.ndarray) -> np.ndarray:
    """Hyvärinen's (1998) approximation, for each standardised row."""
    even = np.log(np.cosh(series)).mean(axis=1) - 0.37457
    odd = (series * np.exp(-(series**2) / 2)).mean(axis=1)
    return 79.047 * even**2 + 7.4129 * odd**2
