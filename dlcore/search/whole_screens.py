"""The search on a whole screen, where one descent finds the edges and the hidden causes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from dlcore import wording
from dlcore.base.parallel import in_parallel
from dlcore.base.progress import Cancelled, Progress, Reporter
from dlcore.data.ordering import in_canonical_order
from dlcore.data.signals import why_targeted
from dlcore.data.study import Study
from dlcore.fitting import Fit, Solution
from dlcore.fitting.pooled.hidden import most_chosen
from dlcore.fitting.pooled.score import STARTS, PooledScore, unwatched
from dlcore.graph import Graph, Knowledge, graph_of, reachable
from dlcore.model import PAPER_SETTINGS, Settings
from dlcore.search.found import Found

_SEARCH_SHARE, _USUAL_ROUNDS, _USUAL_FITTING_ROUNDS = 0.85, 10, 4


class _Rounds:
    """Progress by rounds, of which there are usually so many. Later ones count ever less."""

    def __init__(self, report: Reporter, begin: float, end: float, usual: int) -> None:
        self.report, self.begin, self.end, self.usual = report, begin, end, usual
        self.done, self.share = 0, begin

    def __call__(self, text: str) -> None:
        self.done += 1
        time = self.done / self.usual
        self.share = self.begin + (self.end - self.begin) * time / np.hypot(1, time)
        self.report(self.share, text)


def search_screen(
    study: Study,
    given: Settings,
    knowledge: Knowledge,
    progress: Progress,
    on_best: Callable[[Graph], None] | None,
    scheduler: str | None = None,
) -> Found:
    """The best graph, or after `Cancelled` the latest."""
    most = most_chosen(len(study.variables))
    settings = given.filled_from(Settings(most, PAPER_SETTINGS.max_hidden_shift, "targeted"))
    score, report = PooledScore.of(study, settings), Reporter(progress, "Starting")
    rounds, latest, reasons = _Rounds(report, 0, _SEARCH_SHARE, _USUAL_ROUNDS), None, {}

    def watch(graph: Graph) -> None:
        nonlocal latest
        if graph.edges:
            latest = graph
            if on_best:
                on_best(graph)
        rounds(f"Finding edges: {len(graph.edges):,} so far")

    try:
        latest, ordered, found = _best_start(study, settings, knowledge, watch, scheduler)
        used, weighings = ordered.hidden_weighings(found)
        score = replace(score, settings=given.filled_from(replace(settings, hidden=used)))
        reasons = _reasons(study, given, used, weighings)
        fitting = _Rounds(report, rounds.share, 1, _USUAL_FITTING_ROUNDS)
        solution = score.solve(latest.adjacency, partial(fitting, "Fitting the graph"))
        complete = True
    except Cancelled:
        if latest is None:
            raise
        solution, complete = score.solve(latest.adjacency), False
        if "hidden" in given.left_out:
            score, solution = score.without_idle_causes(solution)
    finally:
        report.stopped = True
    return Found([Fit(study, latest, score.settings, score, solution)], reasons, complete)


def best_graph(study: Study, settings: Settings, knowledge: Knowledge) -> Graph:
    """The search alone, with no final fit."""
    return _best_start(study, settings, knowledge)[0]


def _best_start(
    study: Study,
    settings: Settings,
    knowledge: Knowledge,
    watch: Callable[[Graph], None] | None = None,
    scheduler: str | None = None,
) -> tuple[Graph, PooledScore, Solution]:
    """Its graph once that obeys the tiers, and its score and solution in the canonical order."""
    score = PooledScore.of(in_canonical_order(study), settings)
    allowed, required, precedes = knowledge.matrices(names := score.study.variables)

    def graph(adjacency: np.ndarray, strengths: np.ndarray) -> Graph:
        obeying = _obeying(adjacency, strengths, required, precedes)
        return graph_of(names, obeying).over(study.variables)

    seen = (lambda each: watch(graph(each, each))) if watch and not scheduler else unwatched
    search, results = partial(score.search, allowed, required, watch=seen), []
    # One at a time here, since the first usually settles it and the linear algebra has threads.
    for result in filter(None, in_parallel(search, STARTS, None if scheduler else 1, scheduler)):
        results.append(result)
        if result.plain:
            break
    best = min(results, key=lambda each: each.score).solution
    return graph(best.adjacency, np.abs(score.effects(best).T)), score, best


def _obeying(
    graph: np.ndarray, strengths: np.ndarray, required: np.ndarray, precedes: np.ndarray
) -> np.ndarray:
    """Without the weakest edge of each path that leads back to an earlier tier."""
    graph = graph.copy()
    while precedes.any() and (backward := (reach := reachable(graph)) & precedes.T).any():
        late, early = np.argwhere(backward)[0]
        np.fill_diagonal(reach, True)
        on_path = np.outer(reach[late], reach[:, early]) & graph & ~required
        graph.flat[np.where(on_path, strengths, np.inf).argmin()] = False
    return graph


def _reasons(
    study: Study, given: Settings, hidden: int, weighings: dict[int, tuple[float, float]]
) -> dict[str, str]:
    reasons = {
        "noise": wording.targeted_reason(why_targeted(study) or ""),
        "hidden": wording.hidden_reason(hidden, weighings),
        "max_hidden_shift": wording.POOLED_BOUND_REASON,
    }
    return {name: reasons[name] for name in reasons if name in given.left_out}
