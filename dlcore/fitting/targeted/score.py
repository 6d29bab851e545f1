"""The targeted model's score: sketches for rough fits, and Fisher scoring for exact ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dlcore.base.derived import derived
from dlcore.base.errors import InputError
from dlcore.data.signals import changed_covariances, not_following
from dlcore.data.study import Moments, Study
from dlcore.fitting.score import TOLERANCE, USUAL_STEPS, Score, Solution, degenerate_variables
from dlcore.fitting.targeted import sketching
from dlcore.fitting.targeted.compiled.fitting import examine, fit_structure
from dlcore.fitting.targeted.compiled.layout import (
    ERROR,
    MEAN,
    NOISE,
    OFFSET,
    OUTPUT,
    VARIANCE,
    WEIGHT,
    Data,
    State,
)
from dlcore.fitting.targeted.compiled.sketch import Pooled
from dlcore.fitting.targeted.problem import (
    above_least_offset,
    blank_state,
    data_of,
    hits_of,
    pack,
    unpack,
)
from dlcore.graph.reach import acyclic_part
from dlcore.model import Model, Settings, Structure

_EM_STEPS_A_STEP = 3
"""How many EM steps' progress one step of Fisher scoring stands for."""
_QUICK_TOLERANCE, _FINEST_TOLERANCE = 0.1, 1e-4
_EXACT_STEPS, _EXACT_ROUNDS = 100, 30
_COLD_STARTS, _COLD_STEPS = 4, 40
_LEAST_WEIGHT = 0.03
# An edge is settled if a condition's shift lies nearly all on its cause, the response is worth
# some hits, and the edge as a whole many.
_NEARLY_ALL, _CLEAR, _SURE = 1.1, 3, 10


class Tests(NamedTuple):
    covariance: np.ndarray
    """Of the weights."""
    edge_worth: np.ndarray
    pulls: np.ndarray
    hit_worth: np.ndarray


@dataclass(frozen=True, eq=False)
class TargetedScore(Score):
    data: Data

    @classmethod
    def of(cls, study: Study, settings: Settings) -> Self:
        if study.means is None:
            raise InputError(
                "The targeted model learns from means, and the study holds covariances only. "
                "Build it with Study.from_samples, or choose another noise model."
            )
        return cls(study, settings, study.moments, data_of(study, settings, study.moments))

    @property
    def held(self) -> np.ndarray:
        """None: a declared do-target is fitted as whatever it turns out to be."""
        return np.zeros_like(self.study.held)

    def on(self, moments: Moments) -> Self:
        return replace(self, moments=moments, data=data_of(self.study, self.settings, moments))

    def solve(self, adjacency: np.ndarray) -> Solution:
        hidden, rng = self.settings.hidden, np.random.default_rng(0)
        best = self.with_hidden(adjacency, hidden, None, lambda: None)
        for _ in range(_COLD_STARTS - 1 if hidden else 0):
            other = self._sketched_on(
                adjacency, self._random_state(hidden, sketching.ON_GRAPH, rng), best
            )
            if other.loss + other.hit_cost < best.loss + best.hit_cost - self._quick_gain:
                best = other
            elif other.loss + other.hit_cost < best.loss + best.hit_cost + 10 * self._quick_gain:
                break  # two starts agree
        return self._exact(adjacency, best, TOLERANCE, _EXACT_ROUNDS)

    def with_hidden(
        self, adjacency: np.ndarray, hidden: int, start: Solution | None, pause: Callable[[], None]
    ) -> Solution:
        if start is None:
            state = self._along_residuals(adjacency, hidden)
            return self._sketched_on(adjacency, state, None)
        while start.structure.hidden < hidden:
            pause()
            start = self._fitted(adjacency, self._widened(start), USUAL_STEPS)
        return start if start.loss < np.inf else self.refit(adjacency, start)

    def refit(self, adjacency: np.ndarray, start: Solution, steps: int = USUAL_STEPS) -> Solution:
        return self._fitted(adjacency, self._within_bounds(start), steps)

    def polish(
        self, adjacency: np.ndarray, start: Solution, tolerance: float = TOLERANCE
    ) -> Solution:
        """The hits stay as they are."""
        return self._exact(adjacency, start, tolerance, 0)

    def screen(self, graphs: np.ndarray, starts: Sequence[Solution], steps: int) -> np.ndarray:
        """The plain deletion of an edge is judged by Wald's test."""
        losses = np.empty(len(graphs))
        for i, (graph, start) in enumerate(zip(graphs, starts, strict=True)):
            dropped, rise = start.adjacency & ~graph, 0.0
            if dropped.sum() == 1 and not (graph & ~start.adjacency).any():
                solution, rise = start, self.tests(start).edge_worth[dropped].sum()
            else:
                solution = self.refit(graph, start, steps)
            losses[i] = solution.loss + solution.hit_cost + rise / self.study.total_size
        return losses

    def addition_gains(self, solution: Solution) -> np.ndarray:
        """Score tests in which each cause counts with just the variance of its own noise."""
        noise = State(*solution.arrays).shared[NOISE, : len(solution.adjacency)]
        slopes = self.tests(solution).pulls / (2 * self.study.total_size)
        return slopes**2 * noise / noise[:, None]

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

    def sketch(
        self,
        rules: tuple[np.ndarray, np.ndarray, np.ndarray],
        hidden: int,
        number: int,
        rng: np.random.Generator,
        known: Solution | None,
    ) -> Solution:
        """A graph from nothing, by recipe `number`. `known` lends its offsets and errors.

        `rules` are the `Knowledge.matrices`.
        """
        recipe = sketching.FRESH[number % len(sketching.FRESH)]
        if recipe.trusts_means:
            stayed = derived(self.study, "not following", lambda: not_following(self.study))
            rules = (rules[0] & ~stayed | rules[1], *rules[1:])
        return self._sketched(rules, self._random_state(hidden, recipe, rng), recipe, known, False)

    def sketch_near(
        self, rules: tuple[np.ndarray, np.ndarray, np.ndarray], start: Solution
    ) -> Solution:
        """A graph that obeys other rules, from `start`."""
        return self._sketched(rules, State(*start.arrays), sketching.NEARBY, start, True)

    @property
    def _quick_gain(self) -> float:
        return _QUICK_TOLERANCE / self.study.total_size

    @cached_property
    def _changed(self) -> np.ndarray:
        changed = changed_covariances(self.study) | (self.data.varies == 0).any(axis=1)
        changed[0] = False
        return changed

    def _groups(self, known: Solution | None) -> tuple[Pooled, float, float]:
        """The data for sketches, with the offset and the measurement error that they allow for."""
        offset, error = (0.0, 0.0) if known is None else known.arrays[0][[OFFSET, ERROR], 0]
        error = round(float(error), 2)
        groups = derived(
            self,
            error,
            lambda: sketching.pooled(self.data, self.study.declared, self._changed, error),
        )
        return groups, float(offset), error

    def _sketched(
        self,
        rules: tuple[np.ndarray, np.ndarray, np.ndarray],
        state: State,
        recipe: sketching.Recipe,
        known: Solution | None,
        warm: bool,
    ) -> Solution:
        (allowed, required, precedes), p = rules, len(self.study.variables)
        groups, offset, error = self._groups(known)
        sketch = sketching.first_sketch(self.data, groups, state, recipe, warm)
        sketch.weights[:, :p] *= allowed.T
        sketching.run(groups, sketch, np.where(allowed, 1.0 - required, np.inf), recipe, offset)
        strengths = np.abs(sketch.weights[:, :p].T)
        graph = acyclic_part(strengths * (strengths > _LEAST_WEIGHT), required, precedes)
        if warm and known and (graph == known.adjacency).all():
            return known
        sketch.weights[:, :p] *= graph.T
        sketching.run(groups, sketch, np.where(graph, 0.0, np.inf), sketching.ON_GRAPH, offset)
        state = sketching.state_of(self.data, groups, sketch, offset, error)
        return self._fitted(graph, state, USUAL_STEPS)

    def _sketched_on(self, adjacency: np.ndarray, state: State, known: Solution | None) -> Solution:
        groups, offset, error = self._groups(known)
        recipe = sketching.ON_GRAPH._replace(steps=_COLD_STEPS)
        sketch = sketching.first_sketch(self.data, groups, state, recipe, False)
        sketching.run(groups, sketch, np.where(adjacency, 0.0, np.inf), recipe, offset)
        state = sketching.state_of(self.data, groups, sketch, offset, error)
        return self._fitted(adjacency, state, 2 * USUAL_STEPS)

    def _random_state(
        self, hidden: int, recipe: sketching.Recipe, rng: np.random.Generator
    ) -> State:
        state, p = blank_state(self.data, hidden), len(self.study.variables)
        spreads = np.repeat([recipe.edge_spread / np.sqrt(p), recipe.loading_spread], [p, hidden])
        state.shared[WEIGHT:], state.shared[NOISE] = rng.normal(size=(p, p + hidden)) * spreads, 0.5
        return state

    def _along_residuals(self, adjacency: np.ndarray, hidden: int) -> State:
        """No edge yet, and hidden causes along the principal axes of the correlations."""
        state, p = blank_state(self.data, hidden), len(adjacency)
        values, vectors = np.linalg.eigh(self.study.standardize(self.study.pooled))
        state.shared[WEIGHT:, p:] = 0.8 * (vectors * np.sqrt(values.clip(0)))[:, p - hidden :]
        state.shared[NOISE] = 0.5
        return state

    def _widened(self, solution: Solution) -> State:
        """With one more hidden cause, along the axis where the residuals are most too large."""
        model, (shared, own, free) = self.parameters(solution), solution.arrays
        observed, expected = model.residual_pair(self.moments.covariances)
        misses = np.einsum("eij,ej->ei", model.residual_maps(), self.data.means) - model.intercepts
        scatter = np.tensordot(self.data.sizes - 1, observed, 1) + misses.T @ misses
        root = np.linalg.cholesky(np.tensordot(self.study.weights, expected, 1))
        whitened = np.linalg.solve(root, np.linalg.solve(root, scatter / self.study.total_size).T)
        values, vectors = np.linalg.eigh(whitened)
        loadings = root @ vectors[:, -1] * np.sqrt(max(values[-1] - 1, 0.05))
        return State(np.column_stack([shared, np.append(np.zeros(WEIGHT), loadings)]), own, free)

    def _within_bounds(self, solution: Solution) -> State:
        """A start may come from a looser C_ψ."""
        shared, own, free = solution.arrays
        own = own.copy()
        own[:, VARIANCE, -1] = own[:, VARIANCE, -1].clip(
            self.data.least[VARIANCE, -1], self.data.most[VARIANCE, -1]
        )
        return above_least_offset(self.data, State(shared, own, free))

    def _fitted(self, adjacency: np.ndarray, state: State, effort: int) -> Solution:
        steps, state = effort // _EM_STEPS_A_STEP, above_least_offset(self.data, state)
        state, loss, price, _ = fit_structure(
            self.data, adjacency.copy(), state, steps, _QUICK_TOLERANCE, (steps + 1) // 2
        )
        return self._solution(adjacency, state, loss, price)

    def _exact(
        self, adjacency: np.ndarray, start: Solution, tolerance: float, rounds: int
    ) -> Solution:
        tolerance = max(tolerance * self.study.total_size, _FINEST_TOLERANCE)
        state, loss, price, converged = fit_structure(
            self.data, adjacency.copy(), self._within_bounds(start), _EXACT_STEPS, tolerance, rounds
        )
        weights, p = state.shared[WEIGHT:], len(adjacency)
        degenerate = degenerate_variables(weights[:, :p], weights[:, p:], state.shared[NOISE])
        solution = self._solution(adjacency, state, loss, price)
        return replace(solution, converged=bool(converged), degenerate=degenerate)

    def _solution(self, adjacency: np.ndarray, state: State, loss: float, price: float) -> Solution:
        size, hidden = self.study.total_size, state.shared.shape[1] - len(adjacency)
        return Solution(
            Structure(adjacency, hidden, hits_of(state)), loss / size, state, price / size
        )
