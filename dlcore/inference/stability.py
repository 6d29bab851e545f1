"""Which edges come back when the rows are resampled or a condition is left out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.base.parallel import in_parallel, workers_for
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.resampling import Resampler
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each, score_for
from dlcore.graph import Dag, Knowledge
from dlcore.inference.ranking import Ranking
from dlcore.model.thresholds import EXACT_TIE
from dlcore.search import search_again

MAX_ROUNDS = 10_000
CONTENDERS = 200
"""Only this many of a ranking's candidates, the best, are ranked again."""
_QUICK_STEPS, _POLISHED = 7, 4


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
    """Repeat the search on resampled data, under the ranking's settings.

    Wells, or else rows, are drawn within conditions. A study of covariances is resampled as if
    Gaussian. Under the targeted model each condition also gets new offsets of the estimated size,
    and one of under 8 rows is redrawn with the spread that the fit gives it. Exactly tied graphs
    share the wins.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    rounds
        The number of resamples.
    seed
        The result depends on it, and not on the workers.
    search
        If false, the ranking's candidates are ranked again instead.
    workers, scheduler
        How many threads to use, or the address of a Dask scheduler.
    progress
        Called with the share done and a text. It may raise `Cancelled`.

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.simulate(dl.Design("random", 3, hidden=0, shifts="uneven")).study
    >>> dl.bootstrap(dl.discover(study), rounds=10).edge_table().columns.tolist()
    ['cause', 'effect', 'in_graph', 'frequency', 'reversed']
    """
    if not isinstance(rounds, Integral) or not 1 <= rounds <= MAX_ROUNDS:
        raise InputError(f"rounds must be a whole number from 1 to {MAX_ROUNDS:,}, not {rounds!r}.")
    best = ranking.best
    resampler = Resampler.of(ranking.study, best.standardized if best.hits else None)
    fits = _contenders(ranking, resampler.study, search)
    knowledge = ranking.knowledge if search else None
    trial = partial(_resampled_winner, resampler, fits, knowledge, _entropy(seed))
    winners = _run(trial, range(rounds), ranking.study, workers, scheduler, progress)
    return Stability(ranking.best.graph, winners)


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
    """Repeat the search without each condition in turn, to see which edges rest on one alone.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    seed, search, workers, scheduler, progress
        As in `bootstrap`.

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.simulate(dl.Design("random", 3, conditions=3)).study
    >>> left = dl.leave_one_out(dl.discover(study, dl.Settings(noise="shift")))
    >>> list(left.winners), list(left.skipped)
    (['perturbed 1', 'perturbed 2'], ['control'])
    """
    study, skipped = ranking.study.without_rows(), {}
    if len(study.conditions) == 1:
        raise InputError("There is only one condition, so none can be left out. Resample instead.")
    if ranking.settings.model.needs_control:
        skipped[study.control] = "The noise model measures every change from the control."
    for name in study.conditions:
        try:
            score_for(_without(study, name), ranking.settings)
        except InputError as error:
            skipped[name] = str(error)
    if not (names := [name for name in study.conditions if name not in skipped]):
        raise InputError(f"No condition can be left out. {skipped[study.conditions[-1]]}")
    knowledge = ranking.knowledge if search else None
    trial = partial(_winner_without, _contenders(ranking, study, search), knowledge, _entropy(seed))
    winners = _run(trial, names, study, workers, scheduler, progress)
    return Stability(ranking.best.graph, winners, skipped)


def _entropy(seed: int) -> int:
    return int(generator(seed).integers(2**62))


def _contenders(ranking: Ranking, bare: Study, search: bool) -> list[Fit]:
    """The fits that a trial needs, without the rows, which need not travel to a cluster."""
    if not search and len(ranking.fits) == 1:
        raise InputError("The only graph would always win. Add candidates, or search each time.")
    return [fit.carried_to(bare) for fit in ranking.fits[: 1 if search else CONTENDERS]]


def _run(
    trial: Callable[[Any], Dag],
    items: Sequence[Any],
    study: Study,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> dict[Any, Dag]:
    workers = workers_for(len(study.variables)) if workers is None else workers
    winners = {}
    progress(0.0, "Starting")
    with closing(in_parallel(trial, items, workers, scheduler)) as results:
        for item, dag in zip(items, results, strict=True):
            winners[item] = dag
            progress(len(winners) / len(items), f"{len(winners):,} of {len(items):,} done")
    return winners


def _resampled_winner(
    resampler: Resampler, fits: list[Fit], knowledge: Knowledge | None, entropy: int, number: int
) -> Dag:
    rng = np.random.default_rng([entropy, number])
    study, best = resampler.draw(rng), fits[0]
    if knowledge is not None:
        return search_again(study, best, knowledge, int(rng.integers(2**62)))
    score = best.scorer.on(best.study.moments_of(study))
    graphs = np.array([fit.graph.adjacency for fit in fits])
    starts = [fit.solution for fit in fits]
    costs = np.array([fit.score - fit.loss - fit.solution.hit_cost for fit in fits])
    # EM brings every candidate close, and Newton's method settles the leaders in random order.
    scores = score.screen(graphs, starts, _QUICK_STEPS) + costs
    rough = (scores - scores.min()) * study.total_size // EXACT_TIE
    leaders = np.lexsort((rng.random(len(fits)), rough))[:_POLISHED]
    polished = (score.polish(graphs[i], starts[i]) for i in leaders)
    scores = np.array([each.loss + each.hit_cost for each in polished]) + costs[leaders]
    return fits[leaders[_lowest(scores * study.total_size, rng)]].dag


def _winner_without(fits: list[Fit], knowledge: Knowledge | None, entropy: int, name: str) -> Dag:
    best = fits[0]
    rng = np.random.default_rng([entropy, best.study.conditions.index(name)])
    study = _without(best.study, name)
    if knowledge is not None:
        return search_again(study, best, knowledge, int(rng.integers(2**62)))
    scores = [fit.score for fit in fit_each(study, [fit.graph for fit in fits], best.settings)]
    return fits[_lowest(np.array(scores) * study.total_size, rng)].graph


def _without(study: Study, condition: str) -> Study:
    return study.select([name for name in study.conditions if name != condition])


def _lowest(scores: np.ndarray, rng: np.random.Generator) -> int:
    return int(rng.choice(np.flatnonzero(scores <= scores.min() + EXACT_TIE)))
