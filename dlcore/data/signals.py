"""What a study's conditions change, as far as that shows without any graph."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from dlcore.base.derived import derived
from dlcore.data.study import Study
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD, SIGNAL_LEVEL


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


def moved_means(study: Study) -> np.ndarray:
    """By condition, whether some mean clearly differs from the control's (Welch's test)."""
    if study.means is None:
        return np.zeros(len(study.sizes), dtype=bool)
    sizes = np.array(study.sizes)[:, None]
    own = np.einsum("eii->ei", study.covariances) / sizes
    both = own + own[0] + 1e-300
    freedom = 1 / ((own / both) ** 2 / (sizes - 1) + (own[0] / both) ** 2 / (sizes[0] - 1) + 1e-9)
    p_values = fdtrc(1, freedom, (study.means - study.means[0]) ** 2 / both)
    return np.asarray((p_values < SIGNAL_LEVEL / p_values.size).any(axis=1))


def changed_covariances(study: Study) -> np.ndarray:
    """By condition, whether its covariance seems to differ from the control's. A lenient test."""
    return derived(study, "changed covariances", lambda: _changed_covariances(study))


def _changed_covariances(study: Study) -> np.ndarray:
    p, rows = len(study.variables), np.array(study.sizes) - 1
    if study.freedom <= p:
        return np.zeros(len(rows), dtype=bool)
    covariances, pooled = study.moments.covariances, study.standardize(study.pooled)
    # A small control borrows from the others, or its inverse would be mostly noise.
    control = (rows[0] * covariances[0] + 5 * p * pooled) / (rows[0] + 5 * p)
    whiten = np.linalg.inv(np.linalg.cholesky(control))
    excess = whiten @ (covariances - covariances[0]) @ whiten.T
    statistic = (excess**2).sum(axis=(1, 2)) / 2 / (1 / rows.clip(1) + 1 / max(rows[0], 1))
    return np.asarray((chdtrc(p * (p + 1) / 2, statistic) < 0.01) & (rows >= LEAST_ROWS_FOR_SPREAD))
