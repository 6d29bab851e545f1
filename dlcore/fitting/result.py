"""One graph fitted to one study."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dlcore.base.derived import derived
from dlcore.base.errors import InputError
from dlcore.data.study import Study
from dlcore.data.within import Moments
from dlcore.fitting.score import Score, Solution
from dlcore.graph import Dag, Graph, reachable
from dlcore.model import Hits, Model, Settings
from dlcore.model.thresholds import Z_95


@dataclass(frozen=True, eq=False)
class Fit:
    """The maximum-likelihood parameters of a graph. Results are in the data's own units.

    Get one from `fit`, or as the `best` of a ranking. Its `settings` hold what was used.

    Examples
    --------
    >>> import dlcore as dl
    >>> simulation = dl.simulate()
    >>> fit = dl.fit(simulation.study, simulation.dag, dl.Settings(1, 1.0, "shift"))
    >>> len(fit.edge_table()), fit.loadings.shape, fit.misfit
    (10, (10, 1), 1.0)
    """

    study: Study = field(repr=False)
    graph: Graph
    """It may have feedback loops, under the targeted model."""
    settings: Settings
    scorer: Score = field(repr=False)
    solution: Solution = field(repr=False)

    @property
    def dag(self) -> Dag:
        """The `graph`, if it has no loop."""
        return self.graph.as_dag()

    @cached_property
    def loss(self) -> float:
        """−2 log-likelihood a row, up to a constant (eq. 5)."""
        return self.solution.loss + self.scorer.loss_offset

    @cached_property
    def complexity(self) -> float:
        """The count of edges that the score charges for."""
        return float(self.settings.complexity_of(self.graph.adjacency))

    @property
    def score(self) -> float:
        """loss + λ · complexity (eq. 6). Lower is better."""
        edge_cost = self.settings.penalty_for(self.study.total_size) * self.complexity
        return self.loss + (self.solution.hit_cost + edge_cost)

    @property
    def misfit(self) -> float:
        """How many times further the data lie from the fit than sampling alone would put them.

        It is 1 unless that is clear, and above 1 the model fits badly.
        """
        return derived(self.solution, "misfit", lambda: self.scorer.misfit(self.solution))

    @property
    def hits(self) -> Hits | None:
        """What each condition was found to hit. None under the paper's models."""
        return self.solution.structure.hits

    @cached_property
    def reach(self) -> np.ndarray:
        """True where a directed path leads from the row's variable to the column's."""
        return reachable(self.graph.adjacency)

    @property
    def nbytes(self) -> int:
        """The memory that the parameters take."""
        return sum(array.nbytes for array in self.solution.arrays)

    @property
    def converged(self) -> bool:
        """Whether the solver reached an optimum before it ran out of steps."""
        return self.solution.converged

    @property
    def degenerate(self) -> bool:
        """Whether a hidden cause cancels a huge edge weight, or a loop runs away."""
        return bool(self.solution.degenerate)

    @property
    def degenerate_variables(self) -> tuple[str, ...]:
        """The ends of the edges that make the fit `degenerate`."""
        return tuple(self.study.variables[k] for k in self.solution.degenerate)

    @cached_property
    def standardized(self) -> Model:
        """The parameters for variables scaled to unit pooled variance."""
        return self.scorer.parameters(self.solution)

    @cached_property
    def model(self) -> Model:
        """All parameters as arrays, in the data's own units."""
        origin = self.study.means[0] if self.hits and self.study.means is not None else None
        return self.standardized.rescaled(self.study.scales, origin)

    @property
    def effects(self) -> pd.DataFrame:
        """B: row = effect, column = cause."""
        names = list(self.study.variables)
        return pd.DataFrame(self.model.effects, index=names, columns=names, copy=True)

    @property
    def loadings(self) -> pd.DataFrame:
        """Γ: variables × hidden causes, the strongest first."""
        return self._by_hidden_cause(self.model.loadings)

    @property
    def standardized_loadings(self) -> pd.DataFrame:
        """The `loadings` of variables scaled to unit pooled variance."""
        return self._by_hidden_cause(self.standardized.loadings)

    @property
    def noise_variances(self) -> pd.DataFrame:
        """w: conditions × variables. A do-target has the variance of its set values."""
        study = self.study
        return pd.DataFrame(
            self.model.noise, index=list(study.conditions), columns=list(study.variables), copy=True
        )

    @property
    def hidden_shifts(self) -> pd.Series:
        """ψ by condition. Under a full hidden covariance, the mean of its diagonal less 1."""
        hidden = self.model.hidden
        h = hidden.shape[1]
        shifts = np.trace(hidden - np.eye(h), axis1=1, axis2=2) / max(h, 1)
        return pd.Series(shifts, index=list(self.study.conditions), name="hidden_shift")

    @cached_property
    def weight_covariance(self) -> np.ndarray:
        """The sampling covariance of the edge weights, in the order of `graph.edges`.

        It grows with the misfit.
        """
        units = self._weight_units
        return self.scorer.weight_covariance(self.solution) * np.outer(units, units) * self.misfit

    @cached_property
    def weight_errors(self) -> np.ndarray:
        """The roots of the diagonal of `weight_covariance`, which a large graph need not build."""
        variances = self.scorer.weight_variances(self.solution)
        return np.asarray(np.sqrt(variances * self.misfit) * self._weight_units)

    @property
    def _weight_units(self) -> np.ndarray:
        causes, effects = np.nonzero(self.graph.adjacency)
        return np.asarray(self.study.scales[effects] / self.study.scales[causes])

    def edge_table(self) -> pd.DataFrame:
        """A row an edge, the strongest first, with 95% intervals that take the graph as given.

        `weight` is the change in the effect for one unit of the cause, and `standardized` is that
        in standard deviations. `std_error`, `low` and `high` widen with the `misfit`.
        """
        causes, effects = np.nonzero(self.graph.adjacency)
        names = np.array(self.study.variables, dtype=object)
        weights, errors = self.model.effects[effects, causes], self.weight_errors
        standardized = self.standardized.effects[effects, causes]
        columns = {
            "cause": names[causes],
            "effect": names[effects],
            "weight": weights,
            "standardized": standardized,
            "std_error": errors,
            "low": weights - Z_95 * errors,
            "high": weights + Z_95 * errors,
        }
        order = np.argsort(-np.abs(standardized), kind="stable")
        return pd.DataFrame({name: column[order] for name, column in columns.items()})

    def refitted(self, moments: Moments) -> Model:
        """The standardized parameters at the nearest optimum on other `moments`."""
        score = self.scorer.on(moments)
        tolerance = 0.01 / self.study.total_size
        return score.parameters(score.polish(self.graph.adjacency, self.solution, tolerance))

    def carried_to(self, bare: Study) -> Fit:
        """The same fit on `study.without_rows()`, light enough to send to a cluster."""
        return replace(self, study=bare, scorer=replace(self.scorer, study=bare))

    def rescored(self, settings: Settings) -> Fit:
        """The same fit under the penalty and complexity count of `settings`, at no cost."""
        if (settings := settings.filled_from(self.settings)) == self.settings:
            return self
        if settings.unscored() != self.settings.unscored():
            raise InputError("Only the penalty and the complexity can change without a new fit.")
        other = replace(self, settings=settings)
        other.__dict__["loss"] = self.loss
        if settings.complexity == self.settings.complexity:
            other.__dict__["complexity"] = self.complexity
        return other

    def _by_hidden_cause(self, loadings: np.ndarray) -> pd.DataFrame:
        columns = [f"H{a + 1}" for a in range(loadings.shape[1])]
        return pd.DataFrame(loadings, index=list(self.study.variables), columns=columns, copy=True)
