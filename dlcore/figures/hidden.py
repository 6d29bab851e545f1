"""What is worth showing of a fit's hidden causes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from dlcore.fitting import Fit

_LEAST, _SHARE = 0.1, 0.3


def hidden_id(name: str) -> str:
    """A hidden cause's key among nodes and positions, where a variable may be called H1 too."""
    return f"hidden cause {name}"


def shift_bounds(fit: Fit) -> tuple[float, ...]:
    """The bounds that C_ψ puts on ψ: an upper one, and under free noise a lower one."""
    settings, most = fit.settings, fit.settings.max_hidden_shift
    if not settings.hidden or settings.hidden_covariance == "full":
        return ()
    return (most, 1 / (1 + most) - 1) if settings.noise == "free" else (most,)


def notable_loadings(fit: Fit) -> dict[str, dict[str, float]]:
    """Each hidden cause's standardized loadings, strongest first. Empty causes are left out.

    A loading is notable from 0.1 and from 30% of that cause's strongest.
    """
    found = {}
    for k, loadings in enumerate(fit.standardized.loadings.T, 1):
        sizes = abs(loadings)
        order = np.argsort(-sizes, kind="stable")
        notable = order[sizes[order] >= max(_LEAST, _SHARE * sizes.max())]
        if len(notable):
            found[f"H{k}"] = {fit.study.variables[i]: float(loadings[i]) for i in notable}
    return found
