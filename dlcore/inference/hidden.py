"""The state of a fit's hidden causes."""

import numpy as np

from dlcore.fitting import Fit
from dlcore.model.thresholds import LEAST_LOADING


def active_hidden(fit: Fit) -> int:
    """How many hidden causes are not empty."""
    return int((np.abs(fit.standardized.loadings) >= LEAST_LOADING).any(axis=0).sum())


def shift_bounds(fit: Fit) -> tuple[float, ...]:
    """The bounds that C_ψ puts on ψ: an upper one, and under free noise a lower one."""
    settings = fit.settings
    if not settings.bounds_hidden:
        return ()
    least = settings.model.hidden_bounds(settings.max_hidden_shift)[0]
    return (settings.max_hidden_shift, *[least - 1] * settings.model.may_fall)


def at_bound(fit: Fit) -> list[str]:
    """The conditions whose hidden shift (ψ) is held back by a positive C_ψ."""
    if not (fit.settings.max_hidden_shift > 0 and active_hidden(fit)):
        return []
    bounds, shifts = shift_bounds(fit), fit.hidden_shifts.iloc[1:].items()
    return [str(name) for name, shift in shifts if any(abs(shift - b) < 1e-4 for b in bounds)]
