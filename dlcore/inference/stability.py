"""Which edges come back when the rows are resampled or a condition is left out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from dlcore.base.cluster import run_trials
from dlcore.base.errors import InputError, typed
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.resampling import Resampler, without_rows
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each
from dlcore.fitting.compiled.descent import relax
from dlcore.fitting.optima import polish
from dlcore.fitting.problem import with_covariances
from dlcore.graph import Dag, Knowledge
from dlcore.inference.ranking import Ranking
from dlcore.search import search_again

MAX_ROUNDS = 10_000
CONTENDERS = 200
"""Only this many of a ranking's candidates, the best, are ranked again."""
_POLISHED = 4
# Graphs this close in N · score differ by rounding alone, so chance picks among them.
_EXACT_TIE = 0.05
# Below this many variables the interpreter does most of the work, and threads only slow it.
_THREADED_FROM = 16


@dataclass(frozen=True, eq=False)
class Stability:
    """The winner of each repeated analysis, beside the original one."""

    dag: Dag
    winners: Mapping[Any, Dag] = field(repr=False)
    """By the resample's number, or by the condition that was left out."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """The conditions that cannot be left out, and why."""

    def edge_table(self, least: float = 0.0) -> pd.DataFrame:
        """The original edges, then others won in more than a share `least` of the runs.

        `frequency` is the share of runs that have the edge, and `reversed` its reverse.
        """
        shares = np.mean([dag.adjacency for dag in self.winners.values()], axis=0)
        own, names = self.dag.adjacency, np.array(self.dag.variables, dtype=object)
        larger = (shares > shares.T) | np.triu(shares == shares.T)
        causes, effects = np.nonzero(own | (~own.T & larger & (shares + shares.T > least)))
        table = pd.DataFrame(
            {
                "cause": names[causes],
                "effect": names[effects],
                "in_graph": own[causes, effects],
                "frequency": shares[causes, effects],
                "reversed": shares[effects, causes],
            }
        )
        return table.sort_values(["in_graph", "frequency"], ascending=False, ignore_index=True)


@typed
def bootstrap(
    ranking: Ranking,
    rounds: int = 100,
    seed: int = 0,
    *,
    search: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Stability:
    """Repeat the search on rows resampled within conditions, under the ranking's settings.

    With `search=False`, the ranking's candidates are ranked again instead. A study of covariances
    is resampled as if Gaussian. The result depends on the seed, and not on the workers.
    """
    if not isinstance(rounds, Integral) or not 1 <= rounds <= MAX_ROUNDS:
        raise InputError(f"rounds must be a whole number from 1 to {MAX_ROUNDS:,}, not {rounds!r}.")
    resampler = Resampler.of(ranking.study)
    fits = _contenders(ranking, resampler.study, search)
    knowledge = ranking.knowledge if search else None
    trial = partial(_resampled_winner, resampler, fits, knowledge, _entropy(seed))
    winners = _run(trial, range(rounds), ranking.study, workers, scheduler, progress)
    return Stability(ranking.best.dag, winners)


@typed
def leave_one_out(
    ranking: Ranking,
    seed: int = 0,
    *,
    search: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Stability:
    """Repeat the search, or with `search=False` the ranking, without each condition in turn."""
    study, skipped = without_rows(ranking.study), {}
    if len(study.conditions) == 1:
        raise InputError("There is only one condition, so none can be left out. Resample instead.")
    if ranking.settings.noise != "free":
        skipped[study.control] = "The noise model measures every change from the control."
    for name in study.conditions:
        try:
            _without(study, name)
        except InputError as error:
            skipped[name] = str(error)
    if not (names := [name for name in study.conditions if name not in skipped]):
        raise InputError(f"No condition can be left out. {skipped[study.conditions[-1]]}")
    knowledge = ranking.knowledge if search else None
    trial = partial(_winner_without, _contenders(ranking, study, search), knowledge, _entropy(seed))
    winners = _run(trial, names, study, workers, scheduler, progress)
    return Stability(ranking.best.dag, winners, skipped)


def _entropy(seed: int) -> int:
    return int(generator(seed).integers(2**62))


def _contenders(ranking: Ranking, bare: Study, search: bool) -> list[Fit]:
    """The fits that a trial needs, without the rows, which need not travel to a cluster."""
    if not search and len(ranking.fits) == 1:
        raise InputError("The only graph would always win. Add candidates, or search each time.")
    return [replace(fit, study=bare) for fit in ranking.fits[: 1 if search else CONTENDERS]]


def _run(
    trial: Callable[[Any], Dag],
    items: Sequence[Any],
    study: Study,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> dict[Any, Dag]:
    if workers is None and len(study.variables) < _THREADED_FROM:
        workers = 1
    winners = {}
    progress(0.0, "Starting")
    with closing(run_trials(trial, items, workers=workers, scheduler=scheduler)) as results:
        for item, dag in results:
            winners[item] = dag
            progress(len(winners) / len(items), f"{len(winners):,} of {len(items):,} done")
    return {item: winners[item] for item in items}


def _resampled_winner(
    resampler: Resampler, fits: list[Fit], knowledge: Knowledge | None, entropy: int, number: int
) -> Dag:
    rng = np.random.default_rng([entropy, number])
    study, best = resampler.draw(rng), fits[0]
    if knowledge is not None:
        return search_again(study, best, knowledge, int(rng.integers(2**62)))
    units = np.outer(best.study.scales, best.study.scales)
    problem = with_covariances(best.problem, study.covariances / units)
    graphs = np.array([fit.dag.adjacency for fit in fits])
    thetas = np.array([fit.optimum.theta for fit in fits])
    costs = np.array([fit.score - fit.loss for fit in fits])
    # EM brings every candidate close, and Newton's method settles the leaders in random order.
    scores = relax(problem, graphs, thetas, 7)[0] + costs
    rough = (scores - scores.min()) * study.total_size // _EXACT_TIE
    leaders = np.lexsort((rng.random(len(fits)), rough))[:_POLISHED]
    scores = np.array([polish(problem, graphs[i], thetas[i]).loss + costs[i] for i in leaders])
    return fits[leaders[_lowest(scores * study.total_size, rng)]].dag


def _winner_without(fits: list[Fit], knowledge: Knowledge | None, entropy: int, name: str) -> Dag:
    best = fits[0]
    rng = np.random.default_rng([entropy, best.study.conditions.index(name)])
    study = _without(best.study, name)
    if knowledge is not None:
        return search_again(study, best, knowledge, int(rng.integers(2**62)))
    scores = [fit.score for fit in fit_each(study, [fit.dag for fit in fits], best.settings)]
    return fits[_lowest(np.array(scores) * study.total_size, rng)].dag


def _without(study: Study, condition: str) -> Study:
    return study.select([name for name in study.conditions if name != condition])


def _lowest(scores: np.ndarray, rng: np.random.Generator) -> int:
    return int(rng.choice(np.flatnonzero(scores <= scores.min() + _EXACT_TIE)))
