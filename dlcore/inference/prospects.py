"""What one more condition might achieve, whichever kind it is."""

from typing import NamedTuple

import numpy as np

from dlcore.graph import Edge

SIZES = np.geomspace(1 / 16, 16, 33)
"""The rows that are weighed, in multiples of a usual condition's."""
USUAL = len(SIZES) // 2


class Prospect(NamedTuple):
    """Of perturbing one variable."""

    edges: tuple[Edge, ...]
    """Those in doubt."""
    chances: np.ndarray
    """That each is settled, by edge and by `SIZES`."""
    rows: np.ndarray
    """The rows to ask for, by `SIZES`."""
    separation: float
    """The share of the lacking evidence that a condition of the usual size adds."""
