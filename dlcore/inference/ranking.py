"""Candidate graphs in order of score."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from dlcore.base.derived import derived
from dlcore.base.errors import InputError, typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each
from dlcore.graph import Graph, Knowledge
from dlcore.inference.statuses import Judgement, edge_statuses
from dlcore.inference.targets import condition_effects, target_table
from dlcore.model import Settings
from dlcore.model.thresholds import TIE
from dlcore.search import chosen_settings

_NO_GRAPH = "There is no graph to rank. Give at least one candidate."


@dataclass(frozen=True, eq=False)
class Ranking:
    """Fits of one study under one setting, the best first. Get one from `discover` or `rank`.

    Examples
    --------
    >>> import dlcore as dl
    >>> simulation = dl.simulate(dl.Design(shifts="uneven"))
    >>> candidates = dl.equivalent_dags(simulation.dag)
    >>> ranking = dl.rank(simulation.study, candidates, dl.Settings(1, 1.0, "shift"))
    >>> len(ranking.table()), len(ranking.ties), ranking.best.dag == simulation.dag
    (9, 1, True)
    """

    fits: tuple[Fit, ...] = field(repr=False)
    settings: Settings
    knowledge: Knowledge = field(default_factory=Knowledge)
    reasons: Mapping[str, str] = field(default_factory=dict)
    """For each setting that was chosen from the data, by its name, a sentence on why."""
    complete: bool = True
    """False if this is only the best so far, as of a search that was cancelled."""

    @classmethod
    def of(
        cls, fits: Iterable[Fit], settings: Settings, knowledge: Knowledge | None = None
    ) -> Ranking:
        """Order finished fits under the penalty and complexity of `settings`. Refits nothing."""
        distinct = {fit.graph: fit.rescored(settings) for fit in fits}
        if not distinct:
            raise InputError(_NO_GRAPH)
        # Rounding lets exact ties keep the order that they were given in.
        ordered = sorted(distinct.values(), key=lambda fit: round(fit.score, 9))
        return cls(tuple(ordered), ordered[0].settings, knowledge or Knowledge())

    @property
    def best(self) -> Fit:
        """The fit with the lowest score."""
        return self.fits[0]

    @property
    def study(self) -> Study:
        """The data that every candidate was fitted to."""
        return self.best.study

    @cached_property
    def gaps(self) -> np.ndarray:
        """How far each fit is behind the best, in N · score."""
        scores = np.array([fit.score for fit in self.fits])
        return np.maximum(self.study.total_size * (scores - scores[0]), 0)

    @property
    def ties(self) -> tuple[Fit, ...]:
        """The fits that the data cannot tell from the best, the best included."""
        return self.fits[: np.count_nonzero(self.gaps <= TIE)]

    def table(self) -> pd.DataFrame:
        """A row a candidate, with its `gap` to the best and whether it is `tied` with it."""
        fits = self.fits
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(fits) + 1),
                "score": [fit.score for fit in fits],
                "gap": self.gaps,
                "tied": self.gaps <= TIE,
                "loss": [fit.loss for fit in fits],
                "edges": [len(fit.graph.edges) for fit in fits],
                "complexity": [fit.complexity for fit in fits],
                "converged": [fit.converged for fit in fits],
                "degenerate": [fit.degenerate for fit in fits],
            }
        )

    def edge_table(self, fit: Fit | None = None, *, progress: Progress = silent) -> pd.DataFrame:
        """The edge table of the best fit, or of another one, with each edge's status.

        `supported`: the condition named in `witness` shows it, and nothing else explains that as
        well. `direction_open`: the link is clear and its direction is not. `imposed`: likewise,
        but a rule gives the direction. `uncertain`: the link itself is in doubt.
        """
        fit = fit or self.best
        return derived(self, fit, lambda: self._judged(fit, progress)).copy()

    def target_table(self, fit: Fit | None = None) -> pd.DataFrame:
        """What each condition acted on directly: a row for each hit and each declared target.

        `kind` is shift, knockout, inhibitor or none. `size` is a shift in standard deviations, or
        the share of its inputs or its effects that the variable lost. `status` is supported or
        uncertain; missed for a declared target that shows no change; or partial for a do-target
        that was not held fixed. `note` says it all in a sentence.
        """
        return target_table(fit or self.best)

    def condition_effects(self, condition: str, fit: Fit | None = None) -> pd.DataFrame:
        """What one condition did to each variable's mean, in standard deviations.

        `role` is direct, downstream or untouched. `observed` is the measured change, of which the
        fit explains a `direct` part, and a `downstream` part that comes through other variables.
        """
        return condition_effects(fit or self.best, condition)

    def _judged(self, fit: Fit, progress: Progress) -> pd.DataFrame:
        table = fit.edge_table()
        edges = list(zip(table.cause, table.effect, strict=True))
        judged = dict.fromkeys(edges, Judgement("uncertain", "Not every graph has been scored."))
        if self.complete and edges:
            judged = edge_statuses(fit, self.ties, self.knowledge, progress)
        status, reason, witness = (
            pd.Series([judged[edge][k] for edge in edges], dtype=object) for k in range(3)
        )
        required = np.array([edge in self.knowledge.required for edge in edges], dtype=bool)
        imposed = required | (status == "imposed")
        return table.assign(status=status, imposed=imposed, reason=reason, witness=witness)


def max_candidates(variables: int) -> int:
    """The most graphs that one ranking takes: fewer for large graphs, to bound its memory."""
    return min(20_000, 20_000_000 // variables**2)


@typed
def rank(
    study: Study,
    dags: Iterable[Graph],
    settings: Settings | None = None,
    knowledge: Knowledge | None = None,
    *,
    progress: Progress = silent,
) -> Ranking:
    """Fit every candidate in full, and order them by score.

    Parameters
    ----------
    study
        The data.
    dags
        The candidates: up to 20,000, or 20,000,000 / p² if that is fewer.
    settings
        Those that are left out are chosen as `discover` chooses them, which takes a search.
    knowledge
        Candidates that break these rules are left out.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Examples
    --------
    >>> import dlcore as dl
    >>> simulation = dl.simulate(dl.Design(shifts="uneven"))
    >>> ranking = dl.rank(simulation.study, dl.equivalent_dags(simulation.dag))
    >>> ranking.best.dag == simulation.dag
    True
    """
    most, knowledge = max_candidates(len(study.variables)), knowledge or Knowledge()
    if not isinstance(dags, Graph | Iterable):
        raise InputError("Give the candidates as a list of Dag.")
    candidates = [dags] if isinstance(dags, Graph) else list(islice(dags, most + 1))
    if len(candidates) > most:
        raise InputError(
            f"There are more than {most:,} candidates, the limit for this many variables. "
            "Give fewer, or let the search find a graph."
        )
    if not all(isinstance(dag, Graph) for dag in candidates):
        raise InputError("Each candidate must be a Dag. Build one with Dag(variables, edges).")
    if not candidates:
        raise InputError(_NO_GRAPH)
    candidates = [dag.over(study.variables) for dag in candidates]
    if knowledge:
        candidates = knowledge.admitted(candidates, study.variables)
    settings = settings or Settings()
    choosing = 0.5 * bool(settings.left_out)
    settings, reasons = chosen_settings(study, settings, knowledge, portion(progress, 0, choosing))
    fits = fit_each(study, candidates, settings, portion(progress, choosing, 1))
    return replace(Ranking.of(fits, settings, knowledge), reasons=dict(reasons))


@typed
def fit(study: Study, dag: Graph, settings: Settings | None = None) -> Fit:
    """Fit one graph.

    Parameters
    ----------
    study
        The data.
    dag
        The graph. Variables that it does not name are left unconnected.
    settings
        Those that are left out are chosen as `discover` chooses them, once for a study.

    Examples
    --------
    >>> import dlcore as dl
    >>> simulation = dl.simulate()
    >>> fit = dl.fit(simulation.study, simulation.dag, dl.Settings(1, 1.0, "shift"))
    >>> print(round(fit.effects.loc["X1", "X2"], 1))
    -0.7
    """
    dag = dag.over(study.variables)
    chosen, _ = chosen_settings(study, settings or Settings(), Knowledge())
    return next(fit_each(study, [dag], chosen))
