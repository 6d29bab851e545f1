"""The paper's score: EM for quick fits, and Newton's method for exact ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dlcore.data.study import Study
from dlcore.data.within import Moments
from dlcore.fitting.score import TOLERANCE, USUAL_STEPS, Score, Solution
from dlcore.fitting.variances import optima
from dlcore.fitting.variances.compiled.descent import em_steps
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.information import effect_covariance
from dlcore.fitting.variances.problem import (
    hidden_count,
    pack,
    problem_of,
    unpack,
    with_covariances,
)
from dlcore.model import Model, Settings, Structure


@dataclass(frozen=True, eq=False)
class VarianceScore(Score):
    problem: Problem

    @classmethod
    def of(cls, study: Study, settings: Settings) -> Self:
        return cls(study, settings, study.moments, problem_of(study, settings))

    def on(self, moments: Moments) -> Self:
        problem = with_covariances(self.problem, moments.covariances)
        return replace(self, moments=moments, problem=problem)

    def solve(self, adjacency: np.ndarray) -> Solution:
        def misfits(optimum: optima.Optimum) -> bool:
            return self.misfit(self._solved(adjacency, optimum)) > 1

        best = optima.best_optimum(self.problem, adjacency.copy(), self.settings.hidden, misfits)
        return self._solved(adjacency, best)

    def with_hidden(
        self, adjacency: np.ndarray, hidden: int, start: Solution | None, pause: Callable[[], None]
    ) -> Solution:
        start = start or self.fit_from(adjacency, optima.blank(self.problem), 7)
        (theta,) = start.arrays
        for _ in range(start.structure.hidden, hidden):
            pause()
            starts = optima.screened_starts(
                self.problem, adjacency.copy(), theta[None], optima.QUICK
            )
            theta = starts[0][1]
        return self.fit_from(adjacency, theta)

    def refit(self, adjacency: np.ndarray, start: Solution, steps: int = USUAL_STEPS) -> Solution:
        return self.fit_from(adjacency, start.arrays[0], steps)

    def polish(
        self, adjacency: np.ndarray, start: Solution, tolerance: float = TOLERANCE
    ) -> Solution:
        optimum = optima.polish(self.problem, adjacency.copy(), start.arrays[0], tolerance)
        return self._solved(adjacency, optimum)

    def screen(self, graphs: np.ndarray, starts: Sequence[Solution], steps: int) -> np.ndarray:
        thetas = np.array([start.arrays[0] for start in starts])
        return em_steps(self.problem, graphs, thetas, steps)[0]

    def addition_gains(self, solution: Solution) -> np.ndarray:
        """Score tests in which each cause counts with just the variance of its own noise."""
        (theta,), moments = solution.arrays, self.filled_moments(solution)
        p = len(solution.adjacency)
        weights, noise = theta[:p, : len(moments)], theta[:p, len(moments) :]
        precisions = self.problem.shares / noise
        residuals = moments[:p, :p] - np.tensordot(weights, moments[:, :p], 1)
        pulls = np.einsum("kje,ke->jk", residuals, precisions)
        return pulls**2 / (noise @ precisions.T + 1e-100)

    def parameters(self, solution: Solution) -> Model:
        return unpack(self.problem, solution.arrays[0])

    def start_at(self, model: Model) -> Solution:
        return self._solution(model.effects.T != 0, pack(model), np.inf)

    def weight_covariance(self, solution: Solution) -> np.ndarray:
        return effect_covariance(self.problem, solution.adjacency, solution.arrays[0])

    def fit_from(
        self, adjacency: np.ndarray, theta: np.ndarray, steps: int = USUAL_STEPS
    ) -> Solution:
        """`refit` from a bare theta, for the search's compiled moves."""
        theta = theta.copy()
        loss = em_steps(self.problem, adjacency[None].copy(), theta[None], steps)[0][0]
        return self._solution(adjacency, theta, float(loss))

    def filled_moments(self, solution: Solution) -> np.ndarray:
        """The kernels' `moments` of (X, H), for the search's compiled moves."""
        graph = solution.adjacency[None].copy()
        return em_steps(self.problem, graph, solution.arrays[0][None], 0)[1]

    def _solution(self, adjacency: np.ndarray, theta: np.ndarray, loss: float) -> Solution:
        return Solution(Structure(adjacency, hidden_count(self.problem, theta)), loss, (theta,))

    def _solved(self, adjacency: np.ndarray, optimum: optima.Optimum) -> Solution:
        theta, loss, converged, degenerate = optimum
        solution = self._solution(adjacency, theta, loss)
        return replace(solution, converged=converged, degenerate=degenerate)
