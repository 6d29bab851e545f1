"""How much further the data lie from a fit than sampling alone would put them."""

import numpy as np

from dlcore.fitting.compiled.layout import EQUAL, Problem
from dlcore.fitting.problem import unpack


def overdispersion(problem: Problem, adjacency: np.ndarray, theta: np.ndarray) -> float:
    """Pearson's statistic a degree of freedom if that is clearly above 1, and otherwise 1.

    Unlike the deviance, it needs no inverse of a sample covariance, so any n ≥ 2 will do.
    """
    model, m = unpack(problem, theta), problem.conditions
    (p, h), live = model.loadings.shape, ~model.held
    observed, expected = model.residual_pair(problem.covariances.T[:m])
    whiten = np.linalg.inv(np.linalg.cholesky(expected))
    excess = whiten @ observed @ whiten.transpose(0, 2, 1) - live[:, :, None] * np.eye(p)
    statistic = (problem.weights[:m] * problem.total_size - 1) @ (excess**2).sum(axis=(1, 2)) / 2
    counts = live.sum(axis=1)
    variances = p + m - 1 if problem.noise == EQUAL else counts.sum()
    hidden = (
        p * h - h * (h - 1) // 2 + (m - 1) * (h * (h + 1) // 2 if problem.full_hidden else h > 0)
    )
    freedom = (counts * (counts + 1) // 2).sum() - adjacency.sum() - variances - hidden
    if freedom < 1 or statistic < freedom * (1 + max(0.5, 5 * np.sqrt(2 / freedom))):
        return 1.0
    return float(statistic / freedom)
