"""Directed paths in an adjacency matrix (row = cause)."""

import numpy as np


def reachable(adjacency: np.ndarray) -> np.ndarray:
    """True where a directed path leads from the row's variable to the column's."""
    reach, count = adjacency, -1
    while count != (count := int(np.count_nonzero(reach))):  # each round doubles the paths
        paths = reach.astype(np.float32)
        reach = paths @ paths + paths > 0
    return reach
