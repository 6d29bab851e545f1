"""What the search moves in: a score, and the graphs that are allowed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dlcore.base.parallel import Item, in_parallel
from dlcore.data.study import Study
from dlcore.fitting import Score, Solution, score_for
from dlcore.fitting.score import USUAL_STEPS
from dlcore.graph import Knowledge
from dlcore.graph.knowledge import obeys
from dlcore.graph.reach import on_loops
from dlcore.model import Settings
from dlcore.model.thresholds import EXACT_TIE

# More than any edge gains. It is finite, so that a search which starts beyond it finds a way back.
_BARRIER = 100.0


class Point(NamedTuple):
    """A solution with its score."""

    solution: Solution
    score: float

    @property
    def adjacency(self) -> np.ndarray:
        return self.solution.adjacency

    @property
    def loss(self) -> float:
        return self.solution.loss

    @property
    def key(self) -> bytes:
        return self.adjacency.tobytes()


class Move(NamedTuple):
    """Add or delete an edge, or with `reverse` turn it round."""

    cause: int
    effect: int
    reverse: bool

    def applied_to(self, adjacency: np.ndarray) -> np.ndarray:
        edited = adjacency.copy()
        edited[self.cause, self.effect] ^= True
        edited[self.effect, self.cause] |= self.reverse
        return edited


@dataclass(frozen=True, eq=False)
class Space:
    score: Score
    penalty: float
    allowed: np.ndarray
    required: np.ndarray
    precedes: np.ndarray
    checkpoint: Callable[[], None]
    """Called before each piece of work. It raises to stop the search."""
    scheduler: str | None = None
    """The address of the Dask cluster that runs the starts."""
    searching: bool = False
    """Whether it serves to find a graph, and not to weigh a given one against its rivals."""

    def __getstate__(self) -> dict[str, object]:
        """A worker of the cluster has nobody to report to, and hands nothing on."""
        return vars(self) | {"checkpoint": lambda: None, "scheduler": None}

    def each(self, work: Callable[[Item], Point], items: Iterable[Item]) -> list[Point]:
        return list(in_parallel(work, items, None, self.scheduler, self.checkpoint))

    @classmethod
    def of(
        cls,
        study: Study,
        settings: Settings,
        knowledge: Knowledge,
        checkpoint: Callable[[], None] = lambda: None,
        scheduler: str | None = None,
    ) -> Space:
        penalty, rules = settings.penalty_for(study.total_size), knowledge.matrices(study.variables)
        return cls(score_for(study, settings), penalty, *rules, checkpoint, scheduler)

    @property
    def least_gain(self) -> float:
        """Smaller gains in score are not worth a move."""
        return EXACT_TIE / self.score.study.total_size

    @property
    def rules(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.allowed, self.required, self.precedes

    def stricter(self, factor: float) -> Space:
        return replace(self, penalty=self.penalty * factor)

    def under(self, **changes: object) -> Space:
        """The same space with these settings changed."""
        settings = replace(self.score.settings, **changes)  # type: ignore[arg-type]
        space = replace(self, score=score_for(self.score.study, settings))
        return space.for_search() if self.searching else space

    def for_search(self) -> Space:
        return replace(self, score=self.score.for_search(), searching=True)

    def insisting_on(self, move: Move) -> Space:
        """The graphs in which an edge stays deleted, or reversed."""
        allowed, required = self.allowed.copy(), self.required.copy()
        allowed[move.cause, move.effect] = False
        allowed[move.effect, move.cause] = required[move.effect, move.cause] = move.reverse
        return replace(self, allowed=allowed, required=required)

    def edge_cost(self, adjacency: np.ndarray) -> np.ndarray:
        """Of one graph, or of each in a stack."""
        return self.penalty * self.score.settings.complexity_of(adjacency)

    def point(self, solution: Solution) -> Point:
        barrier = _BARRIER * int(self.doubtful(solution).sum())
        return Point(solution, self.plain_score(solution) + barrier)

    def plain_score(self, solution: Solution) -> float:
        """Without the barrier that keeps a search from `doubtful` edges."""
        return solution.loss + (solution.hit_cost + float(self.edge_cost(solution.adjacency)))

    def doubtful(self, solution: Solution) -> np.ndarray:
        """The edges that the score rules out, unless prior knowledge imposes them."""
        return np.asarray(self.score.doubtful_edges(solution) & ~self.required)

    def is_unfit_rival(self, rival: Point, point: Point) -> bool:
        """Whether `rival` has a doubtful edge, or a loop through more variables than `point`."""
        looped, before = (on_loops(each.adjacency).any(axis=0) for each in (rival, point))
        return bool((looped & ~before).any() or self.doubtful(rival.solution).any())

    def refitted(self, adjacency: np.ndarray, start: Point, steps: int = USUAL_STEPS) -> Point:
        self.checkpoint()
        return self.point(self.score.refit(adjacency, start.solution, steps))

    def with_hidden(self, adjacency: np.ndarray, hidden: int, start: Point | None = None) -> Point:
        """The graph with this many hidden causes, grown from `start` or from none."""
        self.checkpoint()
        smaller = start.solution if start else None
        return self.point(self.score.with_hidden(adjacency, hidden, smaller, self.checkpoint))

    def unsettled(self, point: Point) -> np.ndarray:
        """False for the edges that are not worth challenging."""
        return ~self.score.settled_edges(point.solution)

    def is_better(self, point: Point, other: Point) -> bool:
        return point.score < other.score - self.least_gain

    def admits(self, adjacency: np.ndarray) -> bool:
        possible = self.score.settings.model.hits or not on_loops(adjacency).any()
        return possible and obeys(adjacency, *self.rules)


def lowest(points: list[Point]) -> list[Point]:
    """The distinct graphs, best first. Rounding keeps exact ties in their given order."""
    first: dict[bytes, Point] = {}
    for point in sorted(points, key=lambda point: round(point.score, 9)):
        first.setdefault(point.key, point)
    return list(first.values())


def ends_of(edges: np.ndarray) -> np.ndarray:
    """True for the variables at either end of these edges."""
    return np.asarray((edges | edges.T).any(axis=0))
