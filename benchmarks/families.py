"""The simulated families that the benchmarks share, and how they print."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dlcore import Design

FIRST_SEED = 1000
"""Seeds below this were used to develop the methods."""

_RANDOM = Design(graph="random", hidden=2, shifts="uneven", arbitrary_units=True)

STRONG = {
    "paper, h = 1, ζ = 5, t = 64": Design(),
    "paper, h = 2, ζ = 2, t = 16": Design(hidden=2, shift_size=2, condition_size=80),
    "random, uneven": _RANDOM,
    "random, sparse": replace(_RANDOM, shifts="sparse"),
    "random, even": replace(_RANDOM, shifts="even"),
    "random, uneven, do": replace(_RANDOM, do_targets=2),
}
MILD = {f"{name}, mild": replace(design, strength="mild") for name, design in STRONG.items()}
FAMILIES = STRONG | MILD


def random_design(variables: int, **changes) -> Design:
    """A random graph under uneven shifts and strong hidden effects."""
    return replace(_RANDOM, variables=variables, **changes)


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


SCREENS = {
    "Each variable knocked down, declared": Design.screen(),
    "The same, undeclared": Design.screen(declared=False),
    "p = 20, declared": Design.screen(variables=20),
    "Half of the variables": Design.screen(conditions=6),
    "50 rows a condition": Design.screen(condition_size=50),
    "Offsets of 0.1": Design.screen(offsets=0.1),
    "Knock-outs, undeclared": Design.screen("knockout", declared=False),
    "Drugs, undeclared": Design.screen("drug", declared=False),
    "Inhibitors, declared": Design.screen("inhibitor"),
    "Broad and targeted, undeclared": Design.screen("mixed", declared=False),
    "20% measurement error": Design.screen(measurement_error=0.2),
    "Inhibitors, undeclared": Design.screen("inhibitor", declared=False),
    "Two feedback loops": Design.screen(loops=2),
}


def claims(edges: pd.DataFrame, truth: Iterable[tuple[str, str]]) -> np.ndarray:
    """Supported edges that are right and wrong, and open directions that are real and false."""
    true, pairs = set(truth), list(zip(edges.cause, edges.effect, strict=True))
    right = np.array([pair in true for pair in pairs], dtype=bool)
    linked = right | np.array([pair[::-1] in true for pair in pairs], dtype=bool)
    supported, opened = (edges.status.to_numpy() == s for s in ("supported", "direction_open"))
    counted = supported & right, supported & ~right, opened & linked, opened & ~linked
    return np.sum(counted, axis=1)
