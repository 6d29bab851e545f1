"""What the search moves in: a score, the graphs allowed, and fitted graphs as bare arrays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dlcore.data.study import Study
from dlcore.fitting.compiled.descent import relax
from dlcore.fitting.compiled.layout import Problem
from dlcore.fitting.problem import pose
from dlcore.graph import Knowledge, reachable
from dlcore.graph.knowledge import obeys
from dlcore.model import Complexity, Settings, complexity
from dlcore.search.compiled.orders import reorder

# A second parent also marries the first, so in the order search it costs more than λ.
_LATER_PARENT_PRICE = 1.4


@dataclass(frozen=True, eq=False)
class Point:
    """A graph (row = cause) with parameters at or near its optimum."""

    adjacency: np.ndarray
    theta: np.ndarray
    loss: float
    score: float

    @property
    def key(self) -> bytes:
        return self.adjacency.tobytes()


@dataclass(frozen=True, eq=False)
class Space:
    problem: Problem
    penalty: float
    complexity: Complexity
    allowed: np.ndarray
    required: np.ndarray
    precedes: np.ndarray
    checkpoint: Callable[[], None]
    """Called before each piece of work. It raises to stop the search."""

    @classmethod
    def of(
        cls,
        study: Study,
        settings: Settings,
        knowledge: Knowledge,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> Space:
        penalty, rules = settings.penalty_for(study.total_size), knowledge.matrices(study.variables)
        return cls(pose(study, settings), penalty, settings.complexity, *rules, checkpoint)

    @property
    def least_gain(self) -> float:
        """Smaller gains in score are not worth a move."""
        return 0.05 / self.problem.total_size

    def stricter(self, factor: float) -> Space:
        return replace(self, penalty=self.penalty * factor)

    def point(self, adjacency: np.ndarray, theta: np.ndarray, loss: float) -> Point:
        cost = self.penalty * float(complexity(adjacency, self.complexity))
        return Point(adjacency, theta, loss, loss + cost)

    def relaxed(self, adjacency: np.ndarray, start: np.ndarray, steps: int = 31) -> Point:
        """The graph, fitted by EM from `start`."""
        self.checkpoint()
        theta = start.copy()
        loss = relax(self.problem, adjacency[None], theta[None], steps)[0][0]
        return self.point(adjacency, theta, float(loss))

    def moments(self, point: Point) -> np.ndarray:
        return relax(self.problem, point.adjacency[None], point.theta[None], 0)[1]

    def admits(self, adjacency: np.ndarray) -> bool:
        acyclic = not reachable(adjacency).diagonal().any()
        return acyclic and obeys(adjacency, self.allowed, self.required, self.precedes)

    def order_of(self, adjacency: np.ndarray) -> np.ndarray:
        """A causal order of an admitted graph that also respects the tiers."""
        return np.argsort(reachable(adjacency | self.precedes).sum(axis=0), kind="stable")

    def order_near(self, preferred: np.ndarray) -> np.ndarray:
        """`preferred`, with each variable delayed until after those that must come before it."""
        reach, place = reachable(self.required | self.precedes), np.argsort(preferred)
        latest = np.maximum(place, (reach * place[:, None]).max(axis=0))
        return np.lexsort((reach.sum(axis=0), latest))

    def reordered(
        self,
        moments: np.ndarray,
        order: np.ndarray,
        adjacency: np.ndarray,
        theta: np.ndarray,
        pending: np.ndarray | None = None,
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """(score, adjacency, theta) after an order search with H held fixed. Updates `order`."""
        self.checkpoint()
        adjacency, theta = adjacency.copy(), theta.copy()
        pending = np.ones(len(order), dtype=bool) if pending is None else pending.copy()
        prices = (float(self.penalty), self.penalty * _LATER_PARENT_PRICE)
        rules = (self.allowed, self.required, self.precedes | self.required)
        score = reorder(self.problem, moments, *rules, prices, order, adjacency, theta, pending)
        return score, adjacency, theta


def lowest(points: list[Point]) -> list[Point]:
    """The distinct graphs, best first. Rounding keeps exact ties in their given order."""
    first: dict[bytes, Point] = {}
    for point in sorted(points, key=lambda point: round(point.score, 9)):
        first.setdefault(point.key, point)
    return list(first.values())
