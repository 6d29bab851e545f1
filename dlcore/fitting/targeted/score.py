"""The targeted model's score: sketches for rough fits, and Fisher scoring for exact ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from dlcore.base.derived import derived
from dlcore.data.signals import changed_variables
from dlcore.data.study import Study
from dlcore.data.within import Moments
from dlcore.fitting.score import (
    TOLERANCE,
    USUAL_STEPS,
    Score,
    Solution,
    degenerate_variables,
    runaway_variables,
)
from dlcore.fitting.targeted import states
from dlcore.fitting.targeted.compiled.fitting import examine, fit_structure
from dlcore.fitting.targeted.compiled.layout import (
    ERROR,
    INPUT,
    MEAN,
    NOISE,
    OFFSET,
    OUTPUT,
    WEIGHT,
    Data,
    State,
)
from dlcore.fitting.targeted.following import (
    refuted_by_means,
    shown_by_means,
    unfollowed,
)
from dlcore.fitting.targeted.instruments import start_from_means
from dlcore.fitting.targeted.problem import (
    above_least_offset,
    blank_state,
    data_of,
    hits_of,
    pack,
    unpack,
    without_constants,
    without_copies,
)
from dlcore.fitting.targeted.sketcher import Rules, Sketcher
from dlcore.graph.reach import on_loops
from dlcore.model import Model, Settings, Structure
from dlcore.model.thresholds import LARGE_WEIGHT, LOOP_PRICE, WITNESS_DEVIATIONS

_EM_STEPS_A_STEP = 3
"""How many EM steps' progress one step of Fisher scoring stands for."""
_QUICK_TOLERANCE, _FINEST_TOLERANCE = 0.1, 1e-3
_EXACT_STEPS, _EXACT_ROUNDS = 60, 30
_RANDOM_STARTS, _AGREEMENT = 3, 1.0
_NOTABLE = 0.2
"""A noise floor that has sunk by this share is worth another fit."""
_LEAST_SPREAD = 0.05
# A quick fit in which a loading cancels a weight above this, or a loop runs away, is set back, so
# searches shun it.
_SUSPECT_WEIGHT, _SETBACK = 1.5, 0.1
# An edge is settled if a condition's shift lies nearly all on its cause, the response is worth
# some hits, and the edge as a whole many.
_NEARLY_ALL, _CLEAR, _SURE = 1.1, 3, 10
_COST = attrgetter("cost")


class Tests(NamedTuple):
    covariance: np.ndarray
    """Of the weights."""
    edge_worth: np.ndarray
    pulls: np.ndarray
    hit_worth: np.ndarray


@dataclass(frozen=True, eq=False)
class TargetedScore(Score):
    data: Data
    shuns_copies: bool = False

    @classmethod
    def of(cls, study: Study, settings: Settings) -> Self:
        moments = without_constants(study, study.moments)
        return cls(study, settings, moments, data_of(study, settings, moments))

    @property
    def held(self) -> np.ndarray:
        """None: a declared do-target is fitted as whatever it turns out to be."""
        return np.zeros_like(self.study.held)

    def on(self, moments: Moments) -> Self:
        moments = without_constants(self.study, moments)
        return replace(self, moments=moments, data=data_of(self.study, self.settings, moments))

    def for_search(self) -> Self:
        return replace(self, shuns_copies=True)

    def solve(self, adjacency: np.ndarray) -> Solution:
        tries = self._cold_starts(adjacency, self.settings.hidden)
        best = next(tries)
        for other in tries:
            lead = best.cost - other.cost
            best = other if lead > 0 else best
            if abs(lead) * self.study.total_size < _AGREEMENT:
                break
        best = self.by_means(self.with_offsets(best))
        return self._exact(adjacency, best, TOLERANCE, _EXACT_ROUNDS)

    def with_hidden(
        self, adjacency: np.ndarray, hidden: int, start: Solution | None, pause: Callable[[], None]
    ) -> Solution:
        start = start or self._sketched_on(adjacency, blank_state(self.data, 0), None)
        if start.structure.hidden > hidden:
            state = State(*start.arrays)
            return self._sketched_on(adjacency, states.narrowed(state, hidden), state)
        while start.structure.hidden < hidden:
            pause()
            start = self._fitted(
                adjacency, states.widened(self.data, State(*start.arrays)), USUAL_STEPS
            )
        return start if start.loss < np.inf else self.refit(adjacency, start)

    def refit(self, adjacency: np.ndarray, start: Solution, steps: int = USUAL_STEPS) -> Solution:
        return self._fitted(adjacency, states.within_bounds(self.data, State(*start.arrays)), steps)

    def polish(
        self, adjacency: np.ndarray, start: Solution, tolerance: float = TOLERANCE
    ) -> Solution:
        """The hits stay as they are."""
        return self._exact(adjacency, start, tolerance, 0)

    def screen(self, graphs: np.ndarray, starts: Sequence[Solution], steps: int) -> np.ndarray:
        """A single edge is judged quickly: by Wald's test if it goes, by one step if it comes.

        A reversal needs other hits too, so it is left to the sketches.
        """
        losses = np.full(len(graphs), np.inf)
        for i, (graph, start) in enumerate(zip(graphs, starts, strict=True)):
            dropped, added, rise = start.adjacency & ~graph, graph & ~start.adjacency, 0.0
            if dropped.any() and added.any():
                continue
            if dropped.any():
                solution, rise = start, self.tests(start).edge_worth[dropped].sum()
            elif added.any() and not self._may_replace_hit(start, *np.argwhere(added)[0]):
                solution = self._fitted(graph, State(*start.arrays), _EM_STEPS_A_STEP, revise=False)
            else:
                solution = self.refit(graph, start, steps)
            losses[i] = solution.cost + rise / self.study.total_size
        return losses

    def _may_replace_hit(self, solution: Solution, cause: int, effect: int) -> bool:
        shifted = State(*solution.arrays).free[:, MEAN, effect] & ~self.study.declared[:, effect]
        return bool((shifted & changed_variables(self.study).mean[:, cause]).any())

    def addition_gains(self, solution: Solution) -> np.ndarray:
        """Score tests in which each cause counts with the variance that its parents leave.

        An edge from a condition's main hit may also spare it a lesser, undeclared one.
        """
        p, (shared, own, free) = len(solution.adjacency), State(*solution.arrays)
        noise, loadings = shared[NOISE, :p], shared[WEIGHT:, p:]
        spread = noise + (loadings**2).sum(axis=1) / 4 + _LEAST_SPREAD
        size, shifted = self.study.total_size, free[:, MEAN, :p]
        rows = ~shifted / (1 / self.data.sizes[:, None] + shared[OFFSET, 0] / noise)
        spread = spread[:, None] + self.data.means.T**2 @ rows / size
        shifts = np.abs(own[:, MEAN, :p]) * ~free[:, MEAN, -1:]
        main = shifted & (self.study.declared | (shifts == shifts.max(axis=1, keepdims=True)))
        lesser = shifted & ~main & ~free[:, INPUT, :p] & ~free[:, MEAN, -1:]
        spared = main.T @ (lesser * (self.data.hit_price + self.data.place_prices))
        return (self.tests(solution).pulls / (2 * size)) ** 2 * noise / spread + spared / size

    def settled_edges(self, solution: Solution) -> np.ndarray:
        """Those whose cause is all that some condition hit, and whose effect clearly followed."""
        hits, (shared, own, _) = hits_of(State(*solution.arrays)), solution.arrays
        p = len(solution.adjacency)
        shifts = own[:, MEAN, :p] ** 2 * hits.mean
        alone = (shifts > 0) & (shifts.sum(axis=1, keepdims=True) < _NEARLY_ALL * shifts)
        chance = 1 / self.data.sizes[:, None] + shared[OFFSET, 0]
        moved = (own[:, MEAN, :p] ** 2 * alone / chance).max(axis=0)
        followed = moved[:, None] * shared[WEIGHT:, :p].T ** 2 > _CLEAR * self.data.hit_price
        return np.asarray(
            followed & (self.tests(solution).edge_worth > _SURE * self.data.hit_price)
        )

    def doubtful_edges(self, solution: Solution) -> np.ndarray:
        """Those that the means refute, and those on a loop that the means do not show."""
        looped, state = on_loops(solution.adjacency), State(*solution.arrays)
        unshown = looped & ~shown_by_means(self.data, state, looped)
        return np.asarray(
            unshown | refuted_by_means(self.data, state) | unfollowed(self.data, state)
        )

    def parameters(self, solution: Solution) -> Model:
        return unpack(self.data, State(*solution.arrays))

    def start_at(self, model: Model) -> Solution:
        return self._solution(model.effects.T != 0, pack(self.data, model), np.inf, 0.0)

    def weight_covariance(self, solution: Solution) -> np.ndarray:
        return self.tests(solution).covariance

    def hit_worth(self, solution: Solution) -> np.ndarray:
        return self.tests(solution).hit_worth[:, : OUTPUT + 1, :-1]

    def tests(self, solution: Solution) -> Tests:
        def compute() -> Tests:
            graph, state = solution.adjacency.copy(), State(*solution.arrays)
            factor, pulls, hit_worth = examine(self.data, graph, state)
            root, worth = np.linalg.inv(factor), np.zeros(graph.shape)
            covariance = 2 * root @ root.T
            worth[graph] = state.shared[WEIGHT:, : len(graph)].T[graph] ** 2 / covariance.diagonal()
            return Tests(covariance, worth, pulls, hit_worth)

        return derived(solution, "tests", compute)

    def with_offsets(self, solution: Solution) -> Solution:
        """The better of the solution, and of one that takes its minor shifts for offsets."""
        state = states.with_offsets(self.data, State(*solution.arrays), self.study.declared)
        if state is None:
            return solution
        return min(solution, self._fitted(solution.adjacency, state, USUAL_STEPS), key=_COST)

    def by_means(self, solution: Solution) -> Solution:
        """The better of the solution, and of one whose weights spare it its minor hits."""
        graph, state = solution.adjacency, State(*solution.arrays)
        if (start := start_from_means(self.data, self.study.declared, graph, state)) is None:
            return solution
        return min(solution, self._fitted(graph, start, USUAL_STEPS), key=_COST)

    @cached_property
    def _sketcher(self) -> Sketcher:
        return Sketcher(self.study, self.data)

    def sketch(
        self,
        rules: Rules,
        hidden: int,
        number: int,
        rng: np.random.Generator,
        known: Solution | None,
    ) -> Solution:
        """A graph from nothing, by recipe `number`. `known` lends its offsets and errors."""
        lent = State(*known.arrays) if known else None
        return self._fitted(*self._sketcher.fresh(rules, hidden, number, rng, lent), USUAL_STEPS)

    def sketch_near(self, rules: Rules, start: Solution) -> Solution:
        """A graph that obeys other rules, from `start`."""
        graph, state = self._sketcher.near(rules, start.adjacency, State(*start.arrays))
        same = (graph == start.adjacency).all()
        return start if same else self._fitted(graph, state, USUAL_STEPS)

    def sketch_on(self, adjacency: np.ndarray, hidden: int, rng: np.random.Generator) -> Solution:
        """A given graph, from random loadings."""
        return self._sketched_on(adjacency, self._sketcher.random_loadings(hidden, rng), None)

    def _cold_starts(self, adjacency: np.ndarray, hidden: int) -> Iterator[Solution]:
        yield self.with_hidden(adjacency, hidden, None, lambda: None)
        rng = np.random.default_rng(0)
        for _ in range(_RANDOM_STARTS if hidden else 0):
            yield self.sketch_on(adjacency, hidden, rng)

    def _sketched_on(self, adjacency: np.ndarray, state: State, known: State | None) -> Solution:
        state = self._sketcher.on_graph(adjacency, state, known)
        return self._fitted(adjacency, state, 2 * USUAL_STEPS)

    def _fitted(
        self, adjacency: np.ndarray, state: State, effort: int, revise: bool = True
    ) -> Solution:
        steps, state = effort // _EM_STEPS_A_STEP, above_least_offset(self.data, state)
        rounds, p = revise * (steps + 1) // 2, len(adjacency)
        for _ in range(2):
            data = self.data
            if self.shuns_copies and state.shared.shape[1] > p:
                data, state = without_copies(data, state)
            error = state.shared[ERROR, 0]
            state, loss, price, _ = fit_structure(
                data, adjacency.copy(), state, steps, _QUICK_TOLERANCE, rounds
            )
            # More measurement error lowers the floors, which matters if a raised one was reached.
            reached = state.shared[NOISE, :p] <= data.least[NOISE, :p]
            sunk = state.shared[ERROR, 0] - error > _NOTABLE * data.least[NOISE, :p]
            if data is self.data or not (reached & sunk).any():
                break
        suspect = self._degenerate(state, _SUSPECT_WEIGHT)
        return self._solution(
            adjacency, state, loss + bool(suspect) * _SETBACK * self.study.total_size, price
        )

    def _degenerate(self, state: State, large: float = LARGE_WEIGHT) -> tuple[int, ...]:
        weights, p = state.shared[WEIGHT:], len(self.study.variables)
        effects = weights[:, :p]
        if on_loops(effects != 0).any() and (runaway := runaway_variables(effects)):
            return runaway
        if (huge := np.abs(effects.T) > large).any():
            huge &= ~shown_by_means(self.data, state, huge, WITNESS_DEVIATIONS)
        return degenerate_variables(effects, weights[:, p:], state.shared[NOISE], huge)

    def _exact(
        self, adjacency: np.ndarray, start: Solution, tolerance: float, rounds: int
    ) -> Solution:
        tolerance = max(tolerance * self.study.total_size, _FINEST_TOLERANCE)
        state, loss, price, converged = fit_structure(
            self.data,
            adjacency.copy(),
            states.within_bounds(self.data, State(*start.arrays)),
            _EXACT_STEPS,
            tolerance,
            rounds,
        )
        solution = self._solution(adjacency, state, loss, price)
        return replace(solution, converged=bool(converged), degenerate=self._degenerate(state))

    def _solution(self, adjacency: np.ndarray, state: State, loss: float, price: float) -> Solution:
        size, hidden = self.study.total_size, state.shared.shape[1] - len(adjacency)
        price += LOOP_PRICE * self.data.hit_price * on_loops(adjacency).any(axis=0).sum()
        return Solution(
            Structure(adjacency, hidden, hits_of(state)), loss / size, state, price / size
        )
