"""Drawing lots among graphs that the data cannot tell apart."""

import numpy as np

from dlcore.model.thresholds import TIE
from dlcore.search.moves import challengers
from dlcore.search.space import Point, Space

_STEPS_AN_EDGE = 6


def any_tied_with(
    space: Space, point: Point, rivals: list[Point], rng: np.random.Generator
) -> Point:
    """`point`, or the end of a random walk through the graphs that tie with it exactly.

    A search keeps the first of tied graphs that it meets, so its start would else decide.
    """
    close = [rival for rival in rivals if _is_close(space, rival, point)]
    point = _polished(space, point) if close else point
    tied = [rival for rival in close if not space.is_better(point, _polished(space, rival))]
    if not tied:
        return point
    undecided = np.any([rival.adjacency != point.adjacency for rival in tied], axis=0)
    undecided, best = undecided | undecided.T, point
    # Steps come in a random number, or two tied graphs would simply take turns.
    for _ in range(rng.poisson(_STEPS_AN_EDGE * (point.adjacency & undecided).sum())):
        edges = np.argwhere(point.adjacency & undecided)
        if not len(edges):
            break
        one = np.zeros_like(undecided)
        one[tuple(rng.choice(edges))] = True
        # Beside a hidden cause, tied graphs can differ in their links too.
        nearby = challengers(space, point, one, removals=True)
        for rival in (nearby[i] for i in rng.permutation(len(nearby))):
            if _is_close(space, rival, best):
                rival = _polished(space, rival)
                best = rival if space.is_better(rival, best) else best
                if not space.is_better(best, rival):
                    changed = rival.adjacency != point.adjacency
                    point, undecided = rival, undecided | changed | changed.T
    return point


def _is_close(space: Space, rival: Point, point: Point) -> bool:
    """Quick fits are too rough to tell a tie, but they rule most rivals out."""
    return (rival.score - point.score) * space.score.study.total_size < TIE


def _polished(space: Space, point: Point) -> Point:
    space.checkpoint()
    return space.point(space.score.polish(point.adjacency, point.solution))
