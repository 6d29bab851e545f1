"""The paper's Algorithm 2: score the class that GES finds on the pooled data."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from dlcore.base.errors import require_amount, typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each
from dlcore.graph import Dag, orientations
from dlcore.inference.ranking import Ranking, max_candidates, rank
from dlcore.model import Settings

_DELETIONS_TRIED = 6


@typed
def algorithm_2(
    study: Study,
    settings: Settings | None = None,
    *,
    prune: bool = False,
    threshold: float = 0.0,
    progress: Progress = silent,
) -> Ranking:
    """Rank GES's equivalence class, or as much of it as one ranking takes.

    Parameters
    ----------
    study
        The data.
    settings
        Those that are left out are chosen as `discover` chooses them.
    prune
        Add the graphs of a backward deletion from the winner.
    threshold
        Drop from every candidate the edges whose standardized weight is smaller, and refit.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0, shifts="uneven"))
    >>> ranking = dl.algorithm_2(made.study, dl.Settings(0, 1.0, "shift"), prune=True)
    >>> ranking.best.dag == made.dag
    True
    """
    from dlcore.baselines import ges  # loads causal-learn

    require_amount("threshold", threshold)
    progress(0.0, "Running GES on the pooled data")
    dags = islice(orientations(ges(_for_ges(study))), max_candidates(len(study.variables)))
    ranking = rank(study, dags, settings, progress=portion(progress, 0.3, 0.7))
    reasons = ranking.reasons
    if threshold:
        thinned = dict.fromkeys(_thinned(fit, threshold) for fit in ranking.fits)
        ranking = rank(study, thinned, ranking.settings, progress=portion(progress, 0.7, 0.8))
    while prune:
        best = ranking.best
        progress(0.8, f"Deleting edges: {len(best.graph.edges)} left")
        fits = fit_each(study, _weakest_deletions(best), ranking.settings)
        ranking = Ranking.of([*ranking.fits, *fits], ranking.settings)
        prune = ranking.best is not best
    return replace(ranking, reasons=reasons)


def _for_ges(study: Study) -> Study:
    """GES reads the variation within conditions. Where that is too little, all rows are one."""
    if study.freedom >= len(study.variables):
        return study
    overall = pd.DataFrame(study.overall, study.variables, study.variables)
    return Study.from_covariances({"all": overall}, {"all": study.total_size})


def _thinned(fit: Fit, threshold: float) -> Dag:
    return Dag.from_adjacency(fit.graph.variables, np.abs(fit.standardized.effects.T) >= threshold)


def _weakest_deletions(fit: Fit) -> list[Dag]:
    """The graphs without one of the edges that have the smallest Wald statistics."""
    table = fit.edge_table()
    weakest = table.loc[(table.weight / table.std_error).abs().nsmallest(_DELETIONS_TRIED).index]
    edges = zip(weakest.cause, weakest.effect, strict=True)
    return [Dag(fit.graph.variables, set(fit.graph.edges) - {edge}) for edge in edges]
