"""Standard errors from the Fisher information, which is the Hessian at the model's covariances."""

import numpy as np

from dlcore.fitting.variances.compiled.descent import newton_steps
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.problem import unpack, with_covariances
from dlcore.model.thresholds import FEW_ROWS_INFORMATION


def effect_covariance(problem: Problem, adjacency: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """The covariance of the standardized weights, with edges ordered by cause and then effect."""
    expected = with_covariances(problem, unpack(problem, theta).covariances())
    # Weighting by variances that were estimated from few rows loses information.
    # The ones that `equal` estimates are shared, and so well known.
    # The inverse of a sample variance swings wildly until there are more than four rows.
    m, spare = problem.conditions, np.maximum(problem.weights * problem.total_size - 4, 1)
    loss = 0 if problem.shared_rise else FEW_ROWS_INFORMATION * (m - 1) / m
    expected = expected._replace(weights=problem.weights / (1 + loss / spare))
    if problem.most_hidden > 1:  # a ψ that only happens to lie on its bound is not known
        expected = expected._replace(least_hidden=0.0, most_hidden=np.inf)
    system = newton_steps(expected, adjacency.copy(), theta.copy(), 0, 0.0)[2]
    p, count = len(adjacency), int(adjacency.sum())
    first = p * (1 + theta.shape[1] - sum(problem.live.shape))
    # B comes last in the factor, so its block has every other parameter profiled out.
    root = np.linalg.inv(np.triu(system[first : first + count, -2 - count : -2]))
    effects, causes = np.nonzero(adjacency.T)
    root = root[np.lexsort((effects, causes))]
    return 2 / (problem.total_size - problem.conditions) * root @ root.T
