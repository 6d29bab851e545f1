"""The simulated families that the benchmarks share, and how they print."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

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
