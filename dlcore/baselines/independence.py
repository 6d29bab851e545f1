"""The Hilbert-Schmidt independence criterion (Gretton et al. 2008), in linear time."""

from functools import cache

import numpy as np
from scipy.special import chdtrc, ndtri

_GRID = np.linspace(-4.2, 4.2, 15)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The Gaussian quantile of each value's rank. Ties share their middle rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((counts.cumsum() - counts / 2) / len(values))[which]


def hsic(x: np.ndarray, y: np.ndarray) -> float:
    """The p-value that x and y are independent, by Gaussian kernels on their normal scores.

    Under independence the statistic is a weighted sum of χ² variables, whose first three
    cumulants are matched (Buckley and Eagleson 1988).

    Parameters
    ----------
    x, y : array
        Two variables of equal length.

    Returns
    -------
    float

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> x = np.linspace(-1, 1, 200)
    >>> dl.baselines.hsic(x, x**2) < 0.001  # dependent, though uncorrelated
    True
    """
    a, b = _features(x), _features(y)
    spectra = [np.linalg.eigvalsh(f.T @ f / len(f)) for f in (a, b)]
    mean, square, cube = (np.sum(np.outer(*spectra) ** k) for k in (1, 2, 3))
    if mean < 1e-12:
        return 1.0
    statistic, freedom = np.square(a.T @ b).sum() / len(a), square**3 / cube**2
    return float(chdtrc(freedom, max(freedom + (statistic - mean) * square / cube, 0)))


def _features(values: np.ndarray) -> np.ndarray:
    """Centred Nyström features: their inner products are the kernel's."""
    features = _kernel(normal_scores(values)) @ _whitener()
    return features - features.mean(axis=0)


def _kernel(points: np.ndarray) -> np.ndarray:
    return np.exp(-np.square(points[:, None] - _GRID) / 2)


@cache
def _whitener() -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(_kernel(_GRID))).T
