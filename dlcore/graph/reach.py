"""Directed paths in an adjacency matrix (row = cause)."""

import numpy as np

_FEW = 150
"""Up to so many variables, products of matrices are quicker than rows of bits."""


def reachable(adjacency: np.ndarray) -> np.ndarray:
    """True where a directed path leads from the row's variable to the column's."""
    if len(adjacency) > _FEW:  # Warshall's method
        bits = np.packbits(np.ascontiguousarray(adjacency), axis=1)
        for k in np.flatnonzero(adjacency.any(axis=0) & adjacency.any(axis=1)).tolist():
            bits[np.flatnonzero(bits[:, k // 8] & 128 >> k % 8)] |= bits[k]
        return np.unpackbits(bits, axis=1, count=len(adjacency)).view(bool)
    reach, count = adjacency, -1
    while count != (count := int(np.count_nonzero(reach))):  # each round doubles the paths
        paths = reach.astype(np.float32)
        reach = paths @ paths + paths > 0
    return reach


def reached_from(adjacency: np.ndarray, start: int, *avoided: int) -> np.ndarray:
    """True for `start`, and wherever a path from it leads that meets none of the `avoided`."""
    reached = frontier = np.arange(len(adjacency)) == start
    while frontier.any():
        frontier = adjacency[frontier].any(axis=0) & ~reached
        frontier[list(avoided)] = False
        reached = reached | frontier
    return reached


def on_loops(adjacency: np.ndarray) -> np.ndarray:
    """True for each edge that lies on a loop."""
    return np.asarray(adjacency & reachable(adjacency).T)


def loops_in(adjacency: np.ndarray) -> list[list[int]]:
    """Each group of two or more variables that all reach each other, by its first member."""
    from scipy.sparse import csgraph, csr_array  # slow to import, and most commands never ask

    count, group_of = csgraph.connected_components(csr_array(adjacency), connection="strong")
    groups = np.flatnonzero(np.bincount(group_of, minlength=count) > 1)
    return sorted(np.flatnonzero(group_of == group).tolist() for group in groups)


def acyclic_part(strengths: np.ndarray, required: np.ndarray, precedes: np.ndarray) -> np.ndarray:
    """The `required` edges, and the others by falling strength unless they would close a cycle.

    No path may run against `precedes` either.
    """
    graph, reach = (
        required.copy(),
        reachable(required | precedes) | np.eye(len(required), dtype=bool),
    )
    causes, effects = np.nonzero(strengths)
    for i in np.argsort(-strengths[causes, effects], kind="stable").tolist():
        cause, effect = causes[i], effects[i]
        if not reach[effect, cause]:
            graph[cause, effect] = True
            reach[reach[:, cause]] |= reach[effect]
    return graph
