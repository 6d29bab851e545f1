"""What a search looks for: a graph, and what each condition hit. Parameters are counted here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dlcore.model.settings import Settings


class Hits(NamedTuple):
    """What differs from the control. Each is true or false by condition, and by variable."""

    mean: np.ndarray
    variance: np.ndarray
    inputs: np.ndarray
    """The incoming weights and loadings shrink: a knock-out."""
    outputs: np.ndarray
    """The outgoing weights shrink: an inhibitor."""
    hidden: np.ndarray
    """By condition alone: the hidden causes' variance."""
    broad: np.ndarray
    """By condition alone: every mean and variance is its own."""

    @property
    def any(self) -> np.ndarray:
        return np.asarray(self.mean | self.variance | self.inputs | self.outputs)


@dataclass(frozen=True, eq=False)
class Structure:
    adjacency: np.ndarray
    """Row = cause."""
    hidden: int
    hits: Hits | None = None
    """None under the paper's models, where any condition may change any variance."""


class Counts(NamedTuple):
    """The free parameters that shape the covariances."""

    edges: int
    loadings: int
    """Less those that a rotation of the hidden causes would undo."""
    hidden_shifts: int
    noise: int
    gains: int


def count_parameters(structure: Structure, settings: Settings, held: np.ndarray) -> Counts:
    """`held` marks the do-targets, by condition and variable."""
    (m, p), h, hits = held.shape, structure.hidden, structure.hits
    edges, loadings = int(structure.adjacency.sum()), p * h - h * (h - 1) // 2
    if hits is not None:
        gains = int(hits.inputs.sum() + hits.outputs.sum())
        return Counts(edges, loadings, int(hits.hidden.sum()), p + int(hits.variance.sum()), gains)
    each = h * (h + 1) // 2 if settings.hidden_covariance == "full" else min(h, 1)
    noise = p + m - 1 if settings.model.shared_rise else int((~held).sum())
    return Counts(edges, loadings, (m - 1) * each, noise, 0)
