"""What is worth showing of a fit's hidden causes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dlcore.figures import palette
from dlcore.figures.drawing import LegendEntry, Line, Stroke, line_width
from dlcore.model.thresholds import LEAST_LOADING

if TYPE_CHECKING:
    from dlcore.fitting import Fit

LOADING = Stroke(palette.HIDDEN, 1.3, opacity=0.7)
_SHARE, _MOST_LOADINGS = 0.3, 8


def hidden_id(name: str) -> str:
    """A hidden cause's key among nodes and positions, where a variable may be called H1 too."""
    return f"hidden cause {name}"


def notable_loadings(fit: Fit) -> dict[str, dict[str, float]]:
    """Each hidden cause's standardized loadings, strongest first. Empty causes are left out.

    A loading is notable from 0.1 and from 30% of that cause's strongest.

    Parameters
    ----------
    fit
        A fitted graph.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> list(dl.figures.notable_loadings(fit))
    ['H1']
    """
    found = {}
    for k, loadings in enumerate(fit.standardized.loadings.T, 1):
        sizes = abs(loadings)
        order = np.argsort(-sizes, kind="stable")
        notable = order[sizes[order] >= max(LEAST_LOADING, _SHARE * sizes.max())]
        if len(notable):
            found[f"H{k}"] = {fit.study.variables[i]: float(loadings[i]) for i in notable}
    return found


def hidden_lines(fit: Fit, threshold: float = 0.0) -> tuple[dict[str, str], list[Line]]:
    """The labels of the hidden nodes by id, and their lines."""
    labels, lines = {}, []
    for name, loadings in notable_loadings(fit).items():
        for variable, loading in list(loadings.items())[:_MOST_LOADINGS]:
            if abs(loading) >= threshold:
                labels[hidden_id(name)] = name
                stroke = replace(LOADING, width=line_width(loading / 3))
                tooltip = f"Hidden cause {name} → {variable}: standardized loading {loading:.2f}"
                lines.append(Line(hidden_id(name), variable, stroke, tooltip=tooltip))
    return labels, lines


def hidden_legend(lines: Sequence[Line]) -> list[LegendEntry]:
    """For `hidden_lines`, which leave out the weaker arrows of a cause that has many."""
    most = max(Counter(line.source for line in lines).values(), default=0)
    note = f" ({most} strongest arrows)" * (most == _MOST_LOADINGS)
    return [LegendEntry(f"Hidden cause{note}", "hidden")] if lines else []
