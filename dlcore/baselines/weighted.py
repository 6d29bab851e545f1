"""The answer of a method that also estimates how strong its edges are."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from dlcore.graph import Edge, Link, MixedGraph


@dataclass(frozen=True)
class WeightedGraph(MixedGraph):
    """Directed edges with their strengths. Cycles are allowed.

    Attributes
    ----------
    variables, links : tuple
        As in `MixedGraph`.
    strengths : dict
        The signed effect of each (cause, effect) in pooled standard deviations, the strongest
        first.

    Examples
    --------
    >>> import dlcore as dl
    >>> effects = {("A", "B"): 0.2, ("B", "A"): -0.5}
    >>> dl.baselines.WeightedGraph.from_strengths(("A", "B"), effects).strengths
    {('B', 'A'): -0.5, ('A', 'B'): 0.2}
    """

    strengths: Mapping[Edge, float] = field(hash=False)

    @classmethod
    def from_effects(cls, variables: tuple[str, ...], effects: np.ndarray) -> "WeightedGraph":
        """From standardised effects: row = effect, column = cause, zero where there is no edge."""
        entries = np.argwhere(effects).tolist()
        strengths = {(variables[j], variables[k]): float(effects[k, j]) for k, j in entries}
        return cls.from_strengths(variables, strengths)

    @classmethod
    def from_strengths(
        cls, variables: tuple[str, ...], strengths: Mapping[Edge, float]
    ) -> "WeightedGraph":
        """From the standardised effect of each (cause, effect), in any order."""
        ordered = dict(sorted(strengths.items(), key=lambda entry: -abs(entry[1])))
        return cls(variables, tuple(sorted(Link(*edge) for edge in ordered)), ordered)
