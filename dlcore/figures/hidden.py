"""What is worth showing of a fit's hidden causes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from dlcore.inference.hidden import LEAST_LOADING

if TYPE_CHECKING:
    from dlcore.fitting import Fit

_SHARE = 0.3


def hidden_id(name: str) -> str:
    """A hidden cause's key among nodes and positions, where a variable may be called H1 too."""
    return f"hidden cause {name}"


def notable_loadings(fit: Fit) -> dict[str, dict[str, float]]:
    """Each hidden cause's standardized loadings, strongest first. Empty causes are left out.

    A loading is notable from 0.1 and from 30% of that cause's strongest.
    """
    found = {}
    for k, loadings in enumerate(fit.standardized.loadings.T, 1):
        sizes = abs(loadings)
        order = np.argsort(-sizes, kind="stable")
        notable = order[sizes[order] >= max(LEAST_LOADING, _SHARE * sizes.max())]
        if len(notable):
            found[f"H{k}"] = {fit.study.variables[i]: float(loadings[i]) for i in notable}
    return found
