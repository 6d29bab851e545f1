"""The targeted model's score for whole screens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dlcore.base.derived import derived, inherit
from dlcore.data.ordering import in_canonical_order
from dlcore.data.study import Study
from dlcore.data.within import Moments
from dlcore.fitting.pooled.attenuation import shortfall
from dlcore.fitting.pooled.descent import Descent, feasible_point
from dlcore.fitting.pooled.hidden import hidden_gains, hidden_price, most_chosen
from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.prices import price_beside_edges, score_of
from dlcore.fitting.pooled.problem import Data, Rules, State, data_of
from dlcore.fitting.pooled.quadratic import tests_at
from dlcore.fitting.pooled.starts import effects_from_means, least_squares, shown_edges, state_with
from dlcore.fitting.pooled.summary import Summary, pearson_of, summary_of
from dlcore.fitting.score import (
    TOLERANCE,
    USUAL_STEPS,
    Score,
    Solution,
    misfit_of,
)
from dlcore.model import Hits, Model, Settings, Structure
from dlcore.model.thresholds import NOISY_SHARE

MOST_EXACT_VARIABLES, _LEAST_NOISY_VARIABLES = 30, 12
STARTS = "means", "eager"
_NEARLY_ALL, _EAGER_CHANCE_EDGES = 0.98, 3.0
_NOISY = "noisy screen"


def unwatched(graph: np.ndarray) -> None:
    """A `watch` that can be sent to a cluster."""


def is_whole_screen(study: Study) -> bool:
    """Whether the targeted model of this study is fitted with one covariance for all conditions."""
    if len(study.variables) > MOST_EXACT_VARIABLES or study.is_pooled:
        return True
    return derived(study, _NOISY, lambda: _is_noisy_screen(study))


def fitted_like(original: Study, copy: Study) -> Study:
    """The new `copy`, with the solver of its `original`. Judged anew, it could get the other."""
    inherit(copy, _NOISY, original)
    return copy


def _is_noisy_screen(study: Study) -> bool:
    """Counts are largely error, to a different degree in each gene. The exact solver fits one."""
    p, aimed_at = len(study.variables), study.declared.any(axis=0).sum()
    if p < _LEAST_NOISY_VARIABLES or aimed_at <= p / 2 or study.means is None:
        return False
    ordered = in_canonical_order(study)
    data = data_of(ordered, ordered.moments)
    effects, others = effects_from_means(data), ~np.eye(p, dtype=bool)
    rules = Rules(others, np.zeros_like(others), data.edge_price, effects != 0)
    descent = Descent(rules, most_chosen(p), lambda point: None)
    errors = descent.run(data, state_with(data, effects, 0.0)).state.errors
    return data.has_rows and bool(errors.sum() > NOISY_SHARE * p)


class Result(NamedTuple):
    solution: Solution
    score: float
    plain: bool
    """Whether every edge is so strong that another start is not worth its time."""


@dataclass(frozen=True, eq=False)
class PooledScore(Score):
    data: Data

    @classmethod
    def of(cls, study: Study, settings: Settings) -> Self:
        return cls(study, settings, study.moments, data_of(study, study.moments))

    @property
    def pooled(self) -> bool:
        return True

    @property
    def held(self) -> np.ndarray:
        return np.zeros_like(self.study.held)

    @cached_property
    def _shown(self) -> np.ndarray | None:
        return shown_edges(self.data)

    @cached_property
    def _from_means(self) -> np.ndarray:
        return effects_from_means(self.data)

    def on(self, moments: Moments) -> Self:
        return replace(self, moments=moments, data=data_of(self.study, moments))

    def search(
        self,
        allowed: np.ndarray,
        required: np.ndarray,
        start: str,
        watch: Callable[[np.ndarray], object],
    ) -> Result | None:
        """The best graph from one of the `STARTS`. `watch` gets the graph of each round."""
        tried = allowed.T if self._shown is None else allowed.T & self._shown
        price = self.settings.penalty_for(self.study.total_size) * self.study.total_size
        from_means = self._from_means * tried
        descent = self._descent(Rules(tried, required.T, price, from_means != 0), watch)
        descent.eager = start == "eager"
        if descent.eager:  # in a dense graph, even faint responses keep directions from going wrong
            from_means = effects_from_means(self.data, _EAGER_CHANCE_EDGES) * tried
        effects = np.where(required.T, least_squares(self.data, required), from_means)
        point = descent.run(self.data, self._state_with(effects))
        # Enough edges explain any covariances, so a dense graph must leave nothing to doubt.
        if descent.eager and (shortfall(point) > 1 or misfit_of(*pearson_of(point)) > 1):
            return None
        other = descent.shaken(point)
        point = min(point, other or point, key=lambda each: score_of(each, descent.rules))
        solution = self._solution((point.state.effects.T != 0) | required, point, descent)
        return Result(solution, score_of(point, descent.rules._replace(doubt=0.0)), other is None)

    def solve(self, adjacency: np.ndarray, pause: Callable[[], None] = lambda: None) -> Solution:
        descent = self._descent(self._just(adjacency), lambda graph: pause())
        point = descent.run(self.data, self._state_with(least_squares(self.data, adjacency)))
        return self._solution(adjacency, point, descent)

    def with_hidden(
        self, adjacency: np.ndarray, hidden: int, start: Solution | None, pause: Callable[[], None]
    ) -> Solution:
        return replace(self, settings=replace(self.settings, hidden=hidden)).solve(adjacency, pause)

    def refit(self, adjacency: np.ndarray, start: Solution, steps: int = USUAL_STEPS) -> Solution:
        state, descent = State(*start.arrays), self._descent(self._just(adjacency))
        point = feasible_point(self.data, state._replace(effects=state.effects * adjacency.T))
        return self._solution(adjacency, descent.finish(point), descent)

    def polish(
        self, adjacency: np.ndarray, start: Solution, tolerance: float = TOLERANCE
    ) -> Solution:
        return self.refit(adjacency, start)

    def screen(self, graphs: np.ndarray, starts: Sequence[Solution], steps: int) -> np.ndarray:
        return np.array([each.cost for each in map(self.refit, graphs, starts)])

    def addition_gains(self, solution: Solution) -> np.ndarray:
        return tests_at(self._point(solution)).edges.T / self.study.total_size

    def parameters(self, solution: Solution) -> Model:
        return self._summary(solution).model

    def effects(self, solution: Solution) -> np.ndarray:
        """B alone, which takes no work."""
        return State(*solution.arrays).effects

    def start_at(self, model: Model) -> Solution:
        p, rest = len(model.effects), model.at_rest()
        state = state_with(self.data, model.effects, 0.0)._replace(
            noise=np.diag(rest.noise[0]),
            errors=rest.errors[0] if rest.errors.any() else np.zeros(0),
            reach=np.linalg.solve(np.eye(p) - model.effects, model.loadings),
        )
        return Solution(self._structure(model.effects.T != 0, state), np.inf, state)

    def weight_covariance(self, solution: Solution) -> np.ndarray:
        return self._summary(solution).weight_covariance.toarray()

    def weight_variances(self, solution: Solution) -> np.ndarray:
        return np.asarray(self._summary(solution).weight_covariance.diagonal())

    def combined_variances(self, solution: Solution, slopes: np.ndarray) -> np.ndarray:
        return np.asarray((slopes @ self._summary(solution).weight_covariance * slopes).sum(axis=1))

    def residual_covariance(self, solution: Solution) -> np.ndarray:
        """With the noise that pairs share, which the `parameters` leave out."""
        noise = State(*solution.arrays).noise
        return super().residual_covariance(solution) + noise - np.diag(noise.diagonal())

    def hit_worth(self, solution: Solution) -> np.ndarray:
        return np.pad(self._summary(solution).hit_worth[:, None], ((0, 0), (0, 3), (0, 0)))

    def pearson(self, solution: Solution) -> tuple[float, int]:
        return self._summary(solution).pearson

    def hidden_weighings(self, solution: Solution) -> tuple[int, dict[int, tuple[float, float]]]:
        """The hidden causes in use, and by count the gain and the price of one more."""
        gains, price = hidden_gains(self._point(solution)), hidden_price(self.data)
        used = State(*solution.arrays).reach.shape[1]
        weighed = gains[: min(used + (gains[used : used + 1] <= price).sum(), self.settings.hidden)]
        return used, {h: (gain, price) for h, gain in enumerate(weighed)}

    def without_idle_causes(self, solution: Solution) -> tuple[Self, Solution]:
        """Both, with h̄ lowered to the hidden causes in use."""
        state = State(*solution.arrays)
        score = replace(self, settings=replace(self.settings, hidden=state.reach.shape[1]))
        return score, replace(solution, structure=score._structure(solution.adjacency, state))

    def _just(self, adjacency: np.ndarray) -> Rules:
        return Rules(adjacency.T, adjacency.T, self.data.edge_price, adjacency.T)

    def _descent(self, rules: Rules, watch: Callable[[np.ndarray], object] = unwatched) -> Descent:
        hidden = self.settings.hidden * (self._shown is None)
        return Descent(rules, hidden, lambda point: watch(point.state.effects.T != 0))

    def _state_with(self, effects: np.ndarray) -> State:
        return state_with(self.data, effects, _NEARLY_ALL * (self._shown is not None))

    def _structure(self, adjacency: np.ndarray, state: State) -> Structure:
        none = np.broadcast_to(False, state.hits.shape)
        hits = Hits(state.hits, none, none, none, none[:, 0], none[:, 0])
        return Structure(adjacency, self.settings.hidden, hits)

    def _solution(self, adjacency: np.ndarray, point: Point, descent: Descent) -> Solution:
        size, price = self.study.total_size, price_beside_edges(point, self.data.edge_price)
        structure = self._structure(adjacency, point.state)
        return Solution(structure, point.loss / size, point.state, price / size, descent.converged)

    def _point(self, solution: Solution) -> Point:
        return feasible_point(self.data, State(*solution.arrays))

    def _summary(self, solution: Solution) -> Summary:
        return derived(
            solution, "summary", lambda: summary_of(self._point(solution), solution.structure)
        )
