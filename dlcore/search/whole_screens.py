"""The search on a whole screen, where one descent finds the edges and the hidden causes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from dlcore import wording
from dlcore.base.parallel import in_parallel
from dlcore.base.progress import Cancelled, Progress, Reporter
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
    rounds = _Rounds(report, 0, _SEARCH_SHARE, _USUAL_ROUNDS)
    rules, latest, reasons, complete = knowledge.matrices(study.variables), None, {}, True

    def watch(graph: np.ndarray) -> None:
        nonlocal latest
        if graph.any():
            latest = _obeying(graph, graph, *rules[1:])
            if on_best:
                on_best(graph_of(study.variables, latest))
        rounds(f"Finding edges: {graph.sum():,} so far")

    try:
        found, latest = _best_start(score, rules, watch, scheduler)
        used, weighings = score.hidden_weighings(found)
        score = replace(score, settings=given.filled_from(replace(settings, hidden=used)))
        reasons = _reasons(study, given, used, weighings)
        fitting = _Rounds(report, rounds.share, 1, _USUAL_FITTING_ROUNDS)
        solution = score.solve(latest, partial(fitting, "Fitting the graph"))
    except Cancelled:
        if latest is None:
            raise
        solution, complete = score.solve(latest), False
        if "hidden" in given.left_out:
            score, solution = score.without_idle_causes(solution)
    finally:
        report.stopped = True
    graph = graph_of(study.variables, solution.adjacency)
    return Found([Fit(study, graph, score.settings, score, solution)], reasons, complete)


def best_graph(study: Study, settings: Settings, knowledge: Knowledge) -> Graph:
    """The search alone, with no final fit."""
    rules = knowledge.matrices(study.variables)
    return graph_of(study.variables, _best_start(PooledScore.of(study, settings), rules)[1])


def _best_start(
    score: PooledScore,
    rules: tuple[np.ndarray, np.ndarray, np.ndarray],
    watch: Callable[[np.ndarray], None] = unwatched,
    scheduler: str | None = None,
) -> tuple[Solution, np.ndarray]:
    """Its solution, and its graph once that obeys the tiers."""
    sent = replace(score, study=score.study.without_rows()) if scheduler else score
    search = partial(sent.search, *rules[:2], watch=unwatched if scheduler else watch)
    results = []
    # One at a time here, since the first usually settles it and the linear algebra has threads.
    for result in filter(None, in_parallel(search, STARTS, None if scheduler else 1, scheduler)):
        results.append(result)
        if result.plain:
            break
    best = min(results, key=lambda each: each.score).solution
    return best, _obeying(best.adjacency, np.abs(score.effects(best).T), *rules[1:])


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
