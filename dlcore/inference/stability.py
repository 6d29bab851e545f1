"""Which edges come back when the rows are resampled or a condition is left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_count, typed
from dlcore.base.parallel import in_parallel, workers_for
from dlcore.base.progress import Progress, Reporter, silent
from dlcore.base.seeds import generator
from dlcore.data.resampling import Resampler
from dlcore.data.screen_resampling import ScreenResampler
from dlcore.data.study import Study, without_condition
from dlcore.fitting import Fit, fit_each, fitted_like, score_for
from dlcore.graph import Edge, Graph, Knowledge
from dlcore.inference.applicability import require_applicable
from dlcore.inference.ranking import Ranking
from dlcore.inference.screens import without_chance
from dlcore.model.thresholds import EXACT_TIE
from dlcore.search import search_again

MAX_ROUNDS = 10_000
CONTENDERS = 200
"""Only this many of a ranking's candidates, the best, are ranked again."""
_QUICK_STEPS, _POLISHED = 7, 4


@dataclass(frozen=True, eq=False)
class Stability:
    """The winner of each repeated analysis, beside the original one."""

    graph: Graph
    winners: Mapping[Any, Graph] = field(repr=False)
    """By the resample's number, or by the condition that was left out."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """The conditions that cannot be left out, and why."""

    def edge_table(self, least: float = 0.0) -> pd.DataFrame:
        """The original edges, then others won in more than a share `least` of the runs.

        `frequency` is the share of runs that have the edge, and `reversed` its reverse instead.
        """
        present: Counter[Edge] = Counter()
        turned: Counter[Edge] = Counter()
        for graph in self.winners.values():
            present.update(edges := set(graph.edges))
            turned.update({(b, a) for a, b in edges} - edges)
        own, runs = set(self.graph.edges), len(self.winners)
        place = {name: k for k, name in enumerate(self.graph.variables)}

        def is_listed(a: str, b: str) -> bool:
            if (b, a) in own:  # then it is news only as feedback, beside that edge
                return present[a, b] - turned[b, a] > least * runs
            leads = (present[a, b], place[b]) > (present[b, a], place[a])
            return leads and present[a, b] + turned[a, b] > least * runs

        listed = own | {edge for edge in present if is_listed(*edge)}
        rows = [
            (*edge, edge in own, present[edge] / runs, turned[edge] / runs)
            for edge in sorted(listed, key=lambda edge: (place[edge[0]], place[edge[1]]))
        ]
        kinds = {"in_graph": bool, "frequency": float, "reversed": float}
        table = pd.DataFrame(rows, columns=["cause", "effect", *kinds]).astype(kinds)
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
    require_count("rounds", rounds, most=MAX_ROUNDS)
    best = ranking.best
    fits = _contenders(ranking, search)
    resampler: Resampler | ScreenResampler
    if best.scorer.pooled:
        resampler = ScreenResampler.of(ranking.study, best.model, *without_chance(best))
    else:
        resampler = Resampler.of(ranking.study, best.standardized if best.hits else None)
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
    require_applicable("leave one out", ranking.best)
    study, skipped = ranking.study.without_rows(), {}
    if len(study.conditions) == 1:
        raise InputError("There is only one condition, so none can be left out. Resample instead.")
    if ranking.settings.model.needs_control:
        skipped[study.control] = "The noise model measures every change from the control."
    for name in study.conditions:
        try:
            score_for(fitted_like(ranking.study, without_condition(study, name)), ranking.settings)
        except InputError as error:
            skipped[name] = str(error)
    if not (names := [name for name in study.conditions if name not in skipped]):
        raise InputError(f"No condition can be left out. {skipped[study.conditions[-1]]}")
    knowledge = ranking.knowledge if search else None
    trial = partial(_winner_without, _contenders(ranking, search), knowledge, _entropy(seed))
    winners = _run(trial, names, study, workers, scheduler, progress)
    return Stability(ranking.best.graph, winners, skipped)


def _entropy(seed: int) -> int:
    return int(generator(seed).integers(2**62))


def _contenders(ranking: Ranking, search: bool) -> list[Fit]:
    """The fits that a trial needs, without the rows, which need not travel to a cluster."""
    if not search and len(ranking.fits) == 1:
        raise InputError("The only graph would always win. Add candidates, or search each time.")
    bare = fitted_like(ranking.study, ranking.study.without_rows())
    return [fit.carried_to(bare) for fit in ranking.fits[: 1 if search else CONTENDERS]]


def _run(
    trial: Callable[[Any], Graph],
    items: Sequence[Any],
    study: Study,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> dict[Any, Graph]:
    workers = workers_for(len(study.variables)) if workers is None else workers
    winners = {}
    report = Reporter(progress, "Starting")
    report(0.0, "Starting")
    with closing(in_parallel(trial, items, workers, scheduler, report.checkpoint)) as results:
        for item, graph in zip(items, results, strict=True):
            winners[item] = graph
            report(len(winners) / len(items), f"{len(winners):,} of {len(items):,} done")
    return winners


def _resampled_winner(
    resampler: Resampler | ScreenResampler,
    fits: list[Fit],
    knowledge: Knowledge | None,
    entropy: int,
    number: int,
) -> Graph:
    rng = np.random.default_rng([entropy, number])
    study, best = resampler.draw(rng), fits[0]
    if knowledge is not None or best.scorer.pooled:
        return _winner(study, fits, knowledge, rng)
    score = best.scorer.on(best.study.moments_of(study))
    graphs = np.array([fit.graph.adjacency for fit in fits])
    starts = [fit.solution for fit in fits]
    costs = np.array([fit.score - fit.loss - fit.solution.hit_cost for fit in fits])
    # EM brings every candidate close, and Newton's method settles the leaders in random order.
    scores = score.screen(graphs, starts, _QUICK_STEPS) + costs
    rough = (scores - scores.min()) * study.total_size // EXACT_TIE
    leaders = np.lexsort((rng.random(len(fits)), rough))[:_POLISHED]
    polished = (score.polish(graphs[i], starts[i]) for i in leaders)
    scores = np.array([each.cost for each in polished]) + costs[leaders]
    return fits[leaders[_lowest(scores * study.total_size, rng)]].graph


def _winner_without(fits: list[Fit], knowledge: Knowledge | None, entropy: int, name: str) -> Graph:
    best = fits[0]
    rng = np.random.default_rng([entropy, best.study.conditions.index(name)])
    return _winner(without_condition(best.study, name), fits, knowledge, rng)


def _winner(
    study: Study, fits: list[Fit], knowledge: Knowledge | None, rng: np.random.Generator
) -> Graph:
    """Of a new search, or with no `knowledge` among the graphs of `fits`."""
    best = fits[0]
    study = fitted_like(best.study, study)
    if knowledge is not None:
        return search_again(study, best, knowledge, int(rng.integers(2**62)))
    scores = [fit.score for fit in fit_each(study, [fit.graph for fit in fits], best.settings)]
    return fits[_lowest(np.array(scores) * study.total_size, rng)].graph


def _lowest(scores: np.ndarray, rng: np.random.Generator) -> int:
    return int(rng.choice(np.flatnonzero(scores <= scores.min() + EXACT_TIE)))
