"""The state of a fit's hidden causes."""

import numpy as np

from dlcore.fitting import Fit

LEAST_LOADING = 0.1
"""A hidden cause with no standardized loading this large is empty."""


def active_hidden(fit: Fit) -> int:
    """How many hidden causes are not empty."""
    return int((np.abs(fit.standardized.loadings) >= LEAST_LOADING).any(axis=0).sum())


def shift_bounds(fit: Fit) -> tuple[float, ...]:
    """The bounds that C_ψ puts on ψ: an upper one, and under free noise a lower one."""
    settings, most = fit.settings, fit.settings.max_hidden_shift
    if not settings.hidden or settings.hidden_covariance == "full":
        return ()
    return (most, 1 / (1 + most) - 1) if settings.noise == "free" else (most,)


def at_bound(fit: Fit) -> list[str]:
    """The conditions whose hidden shift (ψ) is held back by a positive C_ψ."""
    if not (fit.settings.max_hidden_shift > 0 and active_hidden(fit)):
        return []
    bounds, shifts = shift_bounds(fit), fit.hidden_shifts.iloc[1:].items()
    return [str(name) for name, shift in shifts if any(abs(shift - b) < 1e-4 for b in bounds)]
