"""The state of a fit's hidden causes."""

import numpy as np

from dlcore.fitting import Fit

LEAST_LOADING = 0.1
"""A hidden cause with no standardized loading this large is empty."""


def active_hidden(fit: Fit) -> int:
    """How many hidden causes are not empty."""
    return int((np.abs(fit.standardized.loadings) >= LEAST_LOADING).any(axis=0).sum())


def at_bound(fit: Fit) -> list[str]:
    """The conditions whose hidden shift (ψ) sits at a positive bound."""
    bound, shifts = fit.settings.max_hidden_shift, fit.hidden_shifts
    if not (bound > 0 and fit.settings.hidden_covariance == "scaled" and active_hidden(fit)):
        return []
    return list(shifts.index[shifts >= bound * (1 - 1e-4)])
