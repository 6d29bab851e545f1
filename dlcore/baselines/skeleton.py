"""The search for independent pairs that PC and FCI share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np

from dlcore.base.progress import Progress

MAX_SETS = 5_000
"""Sets of neighbours stop growing where one size would take more tests than this."""

Test: TypeAlias = Callable[[np.ndarray], np.ndarray]
"""From rows (a, b, *given) of variable numbers to the p-values of independence."""


class PairTests(NamedTuple):
    """All the tests of one pair, given sets of one size."""

    a: int
    b: int
    queries: np.ndarray
    p_values: np.ndarray
    separator: set[int] | None
    """Every variable of a set that made the pair independent. None if no set did."""


def conditioning_queries(a: int, b: int, pools: Sequence[Sequence[int]], size: int) -> np.ndarray:
    """A row (a, b, *given) for each set of this size within one of the pools."""
    usable = [pool for pool in pools if comb(len(pool), min(size, len(pool) // 2)) <= MAX_SETS]
    sets = dict.fromkeys(given for pool in usable for given in combinations(pool, size))
    return np.array([(a, b, *given) for given in sets], dtype=int).reshape(-1, size + 2)


def remove_independent_links(
    linked: np.ndarray, test: Test, alpha: float, progress: Progress
) -> Iterator[PairTests]:
    """Remove independent pairs from `linked` in place, given ever larger sets of neighbours.

    Neighbours are fixed for each size, and all its sets are tried, so the order of the variables
    does not matter (Colombo and Maathuis 2014).
    """
    for size in range(len(linked) - 1):
        neighbours = [np.flatnonzero(row).tolist() for row in linked]
        if max(map(len, neighbours)) <= size:
            return
        pairs = np.argwhere(np.triu(linked)).tolist()
        for done, (a, b) in enumerate(pairs):
            progress(1 - (1 - done / len(pairs) / 2) / 2**size, f"Testing pairs given {size} more")
            pools = [[k for k in neighbours[end] if k not in (a, b)] for end in (a, b)]
            if not len(queries := conditioning_queries(a, b, pools, size)):
                continue
            p_values = test(queries)
            separating = queries[p_values > alpha, 2:]
            separator = set(separating.ravel().tolist()) if len(separating) else None
            linked[a, b] = linked[b, a] = separator is None
            yield PairTests(a, b, queries, p_values, separator)
