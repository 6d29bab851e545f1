"""Greedy search over equivalence classes: GES, and GIES, which also knows the targets.

A move takes a graph of the class in which a clique of y's neighbours points at y, and adds,
deletes or turns one edge x → y there (Hauser and Bühlmann 2012). With no targets, adding and
deleting are Chickering's (2002) operators.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cache, partial
from math import log
from typing import NamedTuple, TypeAlias

import numpy as np

from dlcore.base.errors import require_amount, typed
from dlcore.base.progress import Progress, silent
from dlcore.baselines.perturbed import require_targets
from dlcore.baselines.pooling import Pooled, require_few
from dlcore.data.study import Study
from dlcore.graph import MixedGraph
from dlcore.graph.equivalence import class_pattern, equivalent_with, pattern_graph

_Group: TypeAlias = frozenset[int]
_Gains: TypeAlias = Callable[[int, _Group], np.ndarray]
"""From a variable and its parents to the rise of the score for each further parent."""

_ROUNDING = 1e-11
"""A gain of less than this a row is rounding error, on which a search could circle."""


@typed
def ges(study: Study, bic_multiple: float = 2.0, progress: Progress = silent) -> MixedGraph:
    """Greedy equivalence search (Chickering 2002), on the pooled rows.

    Parameters
    ----------
    study : Study
        The data. Each condition is centred, and its targets are ignored.
    bic_multiple : float
        The price of an edge, in multiples of BIC's. Twice is the paper's Algorithm 2.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    MixedGraph
        An equivalence class: `--` marks a link whose direction is open.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0))
    >>> dl.baselines.ges(made.study) == dl.cpdag(made.dag)
    True
    """
    require_few(len(study.variables), "GES")
    samples = [Pooled.of(study)] * len(study.variables)
    search = _Search(study, samples, bic_multiple, np.zeros_like(study.declared))
    for moves in (search.additions, search.deletions):
        search.exhaust(moves, partial(progress, 0.0, "GES is adding and removing edges"))
    return pattern_graph(study.variables, search.pattern)


@typed
def gies(study: Study, bic_multiple: float = 1.0, progress: Progress = silent) -> MixedGraph:
    """Greedy interventional equivalence search (Hauser and Bühlmann 2012).

    It takes each declared target as cut off from its causes in that condition.

    Parameters
    ----------
    study : Study
        The data, with `targets` or `do`. Each condition is centred.
    bic_multiple : float
        The price of an edge, in multiples of BIC's.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    MixedGraph
        `--` marks a link that neither a collider nor a target directs.

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> a, b = np.random.default_rng(0).normal(size=(2, 2, 500))
    >>> a[1] *= 0.1  # the second condition clamps A
    >>> tables = {name: {"A": a[e], "B": a[e] + b[e]} for e, name in enumerate(["mock", "clamp"])}
    >>> study = dl.Study.from_samples(tables, targets={"clamp": ["A"]})
    >>> dl.baselines.gies(study).pairs("->")
    (('A', 'B'),)
    """
    require_few(len(study.variables), "GIES")
    require_targets(study, "GIES")
    samples = [Pooled.of(study, sparing=k) for k in range(len(study.variables))]
    search = _Search(study, samples, bic_multiple, study.declared)
    phases = search.additions, search.deletions, search.turns
    checkpoint = partial(progress, 0.0, "GIES is adding, removing and turning edges")
    while sum(search.exhaust(moves, checkpoint) for moves in phases):
        pass
    return pattern_graph(study.variables, search.pattern)


class _Move(NamedTuple):
    gain: float
    x: int
    y: int
    leading: tuple[int, ...]
    """The variables that come first in the graph that is changed."""
    adds: bool = True
    """Whether x → y is there afterwards."""


class _Search:
    """The current class, and the moves from it."""

    def __init__(
        self, study: Study, samples: Sequence[Pooled], bic_multiple: float, targets: np.ndarray
    ) -> None:
        require_amount("bic_multiple", bic_multiple)
        rows, hit = Pooled.of(study).size, targets.astype(np.float32)
        self.gains = _bic_gains(samples, bic_multiple * log(rows) / 2)
        self.least_gain = _ROUNDING * rows
        # A condition that hits one end of a link, and not the other, shows its direction.
        self.told_apart = hit.T @ (1 - hit) + (1 - hit).T @ hit > 0
        self._enter_class_of(np.zeros_like(self.told_apart))

    def exhaust(
        self, moves: Callable[[int, _Group], Iterable[_Move]], checkpoint: Callable[[], None]
    ) -> bool:
        """Make the best of these moves until none gains. Returns whether any did."""
        moved = False
        while True:
            best = _Move(self.least_gain, -1, -1, ())
            for y, neighbours in enumerate(self.neighbours):
                for clique in self._cliques(neighbours):
                    checkpoint()
                    best = max([best, *moves(y, clique)], key=lambda move: move.gain)
            if not best.leading:
                return moved
            dag = equivalent_with(self.dag, self.pattern, *best.leading)
            dag[best.x, best.y], dag[best.y, best.x] = best.adds, False
            self._enter_class_of(dag)
            moved = True

    def additions(self, y: int, clique: _Group) -> Iterator[_Move]:
        gains = self.gains(y, self.parents[y] | clique)
        gaining = set(np.flatnonzero(gains > self.least_gain).tolist()) - self.linked[y]
        if gaining:
            for x in sorted(gaining - self._reached({y}, avoiding=clique)):
                if self.neighbours[y] & self.linked[x] <= clique:
                    yield _Move(gains[x], x, y, (*clique, y))

    def deletions(self, y: int, clique: _Group) -> Iterator[_Move]:
        for x in sorted(self.parents[y] | self.neighbours[y] - clique):
            if clique <= self.linked[x]:
                gain = -self.gains(y, (self.parents[y] | clique) - {x})[x]
                leading = (*clique, x, y) if x in self.neighbours[y] else (*clique, y)
                yield _Move(gain, x, y, leading, adds=False)

    def turns(self, y: int, clique: _Group) -> Iterator[_Move]:
        for x in sorted(self.onward[y] - clique):
            shared = self.neighbours[y] & self.linked[x]
            if x in self.neighbours[y]:
                # With no new collider the class would stay the same.
                outside = set(range(len(self.pattern))) - self.neighbours[y]
                around = self._reached(clique - shared, avoiding={x, *outside, *clique & shared})
                possible, kept = bool(around) and not around & shared, clique & shared
            else:
                blockers = {y, *clique, *self.neighbours[x]}
                around = self._reached(self.onward[y] - blockers - {x}, avoiding=blockers)
                possible, kept = shared <= clique and x not in around, frozenset()
            if possible:
                lost = self.gains(x, (self.parents[x] | kept) - {y})[y]
                gain = self.gains(y, self.parents[y] | clique)[x] - lost
                yield _Move(gain, x, y, (*clique, y, x))

    def _enter_class_of(self, dag: np.ndarray) -> None:
        pattern = class_pattern(dag, self.told_apart)
        self.dag, self.pattern = dag, pattern
        self.parents, self.neighbours, self.onward, self.linked = (
            [frozenset(row.nonzero()[0].tolist()) for row in marks]
            for marks in (pattern.T & ~pattern, pattern & pattern.T, pattern, pattern | pattern.T)
        )

    def _cliques(self, among: _Group) -> Iterator[_Group]:
        yield frozenset()
        for k in sorted(among):
            later = frozenset(j for j in among & self.linked[k] if j > k)
            yield from (rest | {k} for rest in self._cliques(later))

    def _reached(self, starts: Set[int], avoiding: Set[int]) -> set[int]:
        """`starts`, and where paths lead from them that go against no arrow."""
        reached, frontier = set(starts), list(starts)
        while frontier:
            fresh = self.onward[frontier.pop()] - reached - avoiding
            reached |= fresh
            frontier += fresh
        return reached


def _bic_gains(samples: Sequence[Pooled], price: float) -> _Gains:
    @cache
    def gains(y: int, parents: _Group) -> np.ndarray:
        correlation, family = samples[y].correlation, [*sorted(parents), y]
        rows = correlation[family]
        # Squared, row i is the share of each variance that the i-th of the family adds.
        shares = np.linalg.solve(np.linalg.cholesky(rows[:, family]), rows) ** 2
        left = np.maximum(1 - shares.sum(axis=0), 1e-300)
        return samples[y].size * np.log1p(shares[-1] / left) / 2 - price

    return gains
