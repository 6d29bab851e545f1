"""The interface between a solver and everything above it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import Self

import numpy as np

from dlcore.data.study import Study
from dlcore.data.within import Moments
from dlcore.graph.reach import loops_in
from dlcore.model import Counts, Model, Settings, Structure, count_parameters
from dlcore.model.thresholds import LARGE_WEIGHT, MISFIT_DEVIATIONS, MISFIT_RATIO

TOLERANCE = 1e-10
USUAL_STEPS = 31


@dataclass(frozen=True, eq=False)
class Solution:
    """A structure with parameters at or near their optimum. `Score.parameters` names them."""

    structure: Structure
    loss: float
    """Of the standardized variables."""
    arrays: tuple[np.ndarray, ...] = field(repr=False)
    """The parameters as the solver keeps them. Nothing else reads these."""
    hit_cost: float = 0.0
    """The price of the structure's hits and loops, on the scale of the loss."""
    converged: bool = False
    degenerate: tuple[int, ...] = ()
    """The variables of each edge whose huge weight a loading cancels, and of each loop that has
    no stable equilibrium."""

    @property
    def adjacency(self) -> np.ndarray:
        return self.structure.adjacency

    @property
    def cost(self) -> float:
        """The score, but for the price of the edges."""
        return self.loss + self.hit_cost


@dataclass(frozen=True, eq=False)
class Score(ABC):
    """The likelihood of one study under one setting, and the ways to maximise it.

    Graphs are matrices with row = cause. A start may be the solution of another graph, or of the
    same solver under other settings. What each condition hit is the score's to choose.
    """

    study: Study
    settings: Settings
    moments: Moments
    """What is fitted: the study's own standardized moments, unless `on` replaced them."""

    @property
    def pooled(self) -> bool:
        """Whether one covariance stands for all conditions, so that only their means differ."""
        return False

    @abstractmethod
    def on(self, moments: Moments) -> Self:
        """The same score on other moments of the standardized variables."""

    @abstractmethod
    def solve(self, adjacency: np.ndarray) -> Solution:
        """The best optimum that can be found from nothing. The same on every call."""

    @abstractmethod
    def with_hidden(
        self, adjacency: np.ndarray, hidden: int, start: Solution | None, pause: Callable[[], None]
    ) -> Solution:
        """A quick fit with this many hidden causes, grown from `start` or from none."""

    @abstractmethod
    def refit(self, adjacency: np.ndarray, start: Solution, steps: int = USUAL_STEPS) -> Solution:
        """A quick fit from `start`, for the effort of this many EM steps."""

    @abstractmethod
    def polish(
        self, adjacency: np.ndarray, start: Solution, tolerance: float = TOLERANCE
    ) -> Solution:
        """The local optimum nearest to `start`."""

    @abstractmethod
    def screen(self, graphs: np.ndarray, starts: Sequence[Solution], steps: int) -> np.ndarray:
        """The loss and hit cost of a quick fit of each graph, from its own start."""

    @abstractmethod
    def addition_gains(self, solution: Solution) -> np.ndarray:
        """A generous guess at the fall in loss from adding each edge."""

    @abstractmethod
    def parameters(self, solution: Solution) -> Model:
        """On the standardized scale, with Γ in its canonical form."""

    @abstractmethod
    def start_at(self, model: Model) -> Solution:
        """Standardized parameters as a start. Its loss is not known."""

    @abstractmethod
    def weight_covariance(self, solution: Solution) -> np.ndarray:
        """Of the standardized weights, with edges ordered by cause and then effect."""

    def weight_variances(self, solution: Solution) -> np.ndarray:
        return self.weight_covariance(solution).diagonal()

    def combined_variances(self, solution: Solution, slopes: np.ndarray) -> np.ndarray:
        """Of sums of the standardized weights. A row of `slopes` has a factor for each edge."""
        return np.asarray((slopes @ self.weight_covariance(solution) * slopes).sum(axis=1))

    def residual_covariance(self, solution: Solution) -> np.ndarray:
        """What the control's rows have beyond their measured causes, p × p."""
        return np.asarray(self.parameters(solution).at_rest().residual_covariances()[0])

    def hit_worth(self, solution: Solution) -> np.ndarray:
        """Wald statistics by condition, by the first four fields of `Hits`, and by variable."""
        return np.zeros((len(self.study.conditions), 4, len(self.study.variables)))

    def settled_edges(self, solution: Solution) -> np.ndarray:
        """The edges that a perturbation shows so plainly that no rival is worth trying."""
        return np.zeros_like(solution.adjacency)

    def for_search(self) -> Self:
        """The same score, with quick fits that shun what would mislead a search."""
        return self

    def doubtful_edges(self, solution: Solution) -> np.ndarray:
        """Those that a search must not keep, whatever they gain."""
        return np.zeros_like(solution.adjacency)

    @property
    def held(self) -> np.ndarray:
        """m × p, true where a variable's equation leaves the likelihood."""
        return self.study.held

    @property
    def loss_offset(self) -> float:
        """What the loss in the data's own units exceeds a solution's by."""
        return float(self.study.weights @ ~self.held @ (2 * np.log(self.study.scales)))

    def counts(self, solution: Solution) -> Counts:
        return count_parameters(solution.structure, self.settings, self.held)

    def misfit(self, solution: Solution) -> float:
        """Pearson's statistic a degree of freedom if that is clearly above 1, and otherwise 1."""
        return misfit_of(*self.pearson(solution))

    def pearson(self, solution: Solution) -> tuple[float, int]:
        """Pearson's statistic of the covariances, on the scale of N · loss, and its freedom.

        Unlike the deviance, it needs no inverse of a sample covariance, so any n ≥ 2 will do.
        """
        live, rows = ~self.held, np.array(self.study.sizes) - 1
        observed, expected = self.parameters(solution).residual_pair(self.moments.covariances)
        whiten = np.linalg.inv(np.linalg.cholesky(expected))
        excess = whiten @ observed @ whiten.mT - live[:, :, None] * np.eye(live.shape[1])
        statistic = rows @ (excess**2).sum(axis=(1, 2)) / 2
        counts = live.sum(axis=1)[rows > 0]
        freedom = (counts * (counts + 1) // 2).sum() - sum(self.counts(solution))
        return float(statistic), int(freedom)


def misfit_of(statistic: float, freedom: int) -> float:
    chance = freedom + MISFIT_DEVIATIONS * sqrt(2 * max(freedom, 0))
    if freedom < 1 or statistic < max(MISFIT_RATIO * freedom, chance):
        return 1.0
    return float(statistic / freedom)


def degenerate_variables(
    effects: np.ndarray, loadings: np.ndarray, noise: np.ndarray, huge: np.ndarray | None = None
) -> tuple[int, ...]:
    """The ends of each edge whose huge weight a loading cancels, given B, Γ and the control's w.

    `huge` marks the edges to look at, with row = cause.
    """
    huge = np.abs(effects.T) > LARGE_WEIGHT if huge is None else huge
    if not huge.any():
        return ()
    reach = np.linalg.solve(np.eye(len(effects)) - effects, loadings)
    variables: set[int] = set()
    for cause, effect in np.argwhere(huge).tolist():
        carried, own = effects[effect, cause] * reach[cause], loadings[effect]
        if -own @ carried > max(0.5 * carried @ carried, noise[effect]):
            variables |= {cause, effect}
    return tuple(sorted(variables))


def runaway_variables(effects: np.ndarray) -> tuple[int, ...]:
    """Those on a loop that amplifies a push each time round, given B."""
    looped = loops_in(effects != 0)
    runaway = (k for k in looped if np.abs(np.linalg.eigvals(effects[np.ix_(k, k)])).max() >= 1)
    return tuple(sorted(k for loop in runaway for k in loop))


def canonical_rotation(loadings: np.ndarray) -> np.ndarray:
    """To orthogonal columns, by falling strength, each with its largest entry positive."""
    rotation = np.linalg.eigh(loadings.T @ loadings)[1][:, ::-1]
    rotated = loadings @ rotation
    return rotation * np.copysign(1, rotated[np.abs(rotated).argmax(axis=0), range(len(rotation))])
