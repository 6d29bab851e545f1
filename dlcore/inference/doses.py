"""What added variance in each variable would settle, by parting the best graph from its rivals."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from dlcore.base.parallel import in_parallel
from dlcore.base.progress import Progress, Reporter
from dlcore.data.study import Study
from dlcore.fitting import Fit, score_for
from dlcore.graph import Dag, Edge
from dlcore.inference.prospects import SIZES, USUAL, Prospect
from dlcore.inference.ranking import Ranking
from dlcore.inference.witnesses import witnesses
from dlcore.model import Model, Settings
from dlcore.model.thresholds import SPARE_HIDDEN, needed_leads
from dlcore.search.moves import challengers
from dlcore.search.space import Point, Space, lowest

_RIVALS_AN_EDGE, _PRECISION = 2, 0.1
# The best fit need not be true, and new rivals appear, so the computed rows are too few.
_SAFETY = 2
# Leads are computed at these multiples of a usual condition's rows, and interpolated between.
_LADDER = SIZES[[0, USUAL, -1]]
# In larger graphs a rival is tried only against variables at the edges on which it differs.
_EXHAUSTIVE_UP_TO = 20


class _Contest(NamedTuple):
    rivals: list[int]
    lacking: np.ndarray
    """By rival and by `SIZES`, how much further in N · score it must fall behind."""


def dose_prospects(
    ranking: Ranking, doubts: list[Edge], strength: float, progress: Progress
) -> Iterator[Prospect]:
    """For each variable, of the control with `strength` times its variance added to it.

    Each rival is refitted to the covariances that the best fit would then give.
    """
    fit, study = ranking.best, ranking.study
    report = Reporter(progress, "Finding the rivals")
    usual = max(float(np.median(study.sizes)), 32)
    rivals, contests = _contests(ranking, doubts, usual, report)
    # One variable's perturbation breaks the equal shifts, so the larger study cannot assume them.
    settings = (
        replace(fit.settings, noise="shift") if fit.settings.model.shared_rise else fit.settings
    )
    hidden, graphs = _spare_hidden(fit), [rival.adjacency for rival in rivals]
    models = [fit.scorer.parameters(rival.solution) for rival in rivals]
    lags = partial(_lags, settings=settings, hidden=hidden, report=report)
    before = lags(fit.standardized, study.sizes, graphs, models)[0]
    differs = [graph != fit.graph.adjacency for graph in graphs]

    def gains(k: int) -> np.ndarray:
        """By rival and rung of the ladder."""
        small = len(study.variables) <= _EXHAUSTIVE_UP_TO
        tried = [i for i, d in enumerate(differs) if small or d[k].any() or d[:, k].any()]
        truth, result = with_perturbation(fit.standardized, k, strength), np.zeros((len(graphs), 3))
        starts = [with_perturbation(models[i], k, strength) for i in tried]
        for rung in (2, 1, 0) if tried else ():
            sizes = (*study.sizes, round(usual * _LADDER[rung]))
            after, starts = lags(truth, sizes, [graphs[i] for i in tried], starts)
            result[tried, rung] = after - before[tried]
        return result

    # An edge with no change at either end needs one, however far its rivals trail.
    findings = dict(zip(fit.graph.edges, witnesses(fit), strict=True))
    unmoved = np.array([findings[edge].finding == "unmoved" for edge in doubts])
    effects = [study.variables.index(effect) for _, effect in doubts]
    reach = fit.reach | np.eye(len(study.variables), dtype=bool)
    for k, gain in enumerate(in_parallel(gains, range(len(study.variables)))):
        report((k + 1) / len(study.variables), "Trying each variable")
        chances, separation = _outlook(gain, contests)
        chances *= (reach[k, effects] | ~unmoved)[:, None]
        yield Prospect(tuple(doubts), chances, _SAFETY * usual * SIZES, separation)


def with_perturbation(model: Model, variable: int, strength: float) -> Model:
    """The model with one more condition: the control, with noise added to one variable."""
    rest = model.at_rest()
    noise = rest.noise.copy()
    noise[0, variable] += strength * rest.covariances()[0, variable, variable]
    return model.followed_by(replace(rest, noise=noise))


def _contests(
    ranking: Ranking, doubts: list[Edge], usual: float, report: Reporter
) -> tuple[list[Point], dict[Edge, _Contest]]:
    """The rivals, and for each edge in doubt what it has to win."""
    fit, study = ranking.best, ranking.study
    space = Space.of(
        study, replace(fit.settings, penalty=None), ranking.knowledge, report.checkpoint
    )
    own, *tied = (space.point(tie.solution) for tie in ranking.ties)
    among = Dag(study.variables, doubts).adjacency
    pool = lowest([*tied, *challengers(space, own, among, removals=True)])
    wider = cache(lambda point: space.with_hidden(point.adjacency, _spare_hidden(fit), point))
    needed = np.array([needed_leads((*study.sizes, round(n))) for n in usual * SIZES])
    places: dict[Point, int] = {}
    contests = {}
    for edge in doubts:
        a, b = map(study.variables.index, edge)
        unlinked = own.adjacency.copy()
        unlinked[a, b] = False
        # Once a hidden cause may take its place, the plain loss of the edge is a rival too.
        rivals = [point for point in pool if not point.adjacency[a, b]][:_RIVALS_AN_EDGE]
        rivals = lowest([*rivals, space.refitted(unlinked, own)])
        leads = [min(r.score - own.score, wider(r).score - wider(own).score) for r in rivals]
        margin = needed.T[[int(rival.adjacency[b, a]) for rival in rivals]]
        # A rival far ahead is taken as near: the question is whether new data can part them.
        lacking = np.minimum(margin - study.total_size * np.array(leads)[:, None], 2 * margin)
        # An edge may be in doubt for another reason than these. It then needs a margin more.
        lacking = np.where((lacking <= 0).all(axis=0), margin, lacking)
        contests[edge] = _Contest([places.setdefault(r, len(places)) for r in rivals], lacking)
    return list(places), contests


def _spare_hidden(fit: Fit) -> int:
    """An edge's status also asks whether further hidden causes could stand in for it."""
    return min(fit.settings.hidden + SPARE_HIDDEN, len(fit.study.variables) - 1)


def _population(model: Model, sizes: tuple[int, ...]) -> Study:
    """A study with the model's exact covariances."""
    conditions, variables = (tuple(map(str, range(count))) for count in model.held.shape)
    targets = (tuple(compress(variables, held)) for held in model.held)
    do = dict(zip(conditions, targets, strict=True))
    return Study(variables, conditions, sizes, model.covariances(), do)


def _lags(
    truth: Model,
    sizes: tuple[int, ...],
    graphs: list[np.ndarray],
    starts: list[Model],
    *,
    settings: Settings,
    hidden: int,
    report: Reporter,
) -> tuple[np.ndarray, list[Model]]:
    """How far in N · loss each graph would trail on the truth's exact covariances, and its fit."""
    study = _population(truth, sizes)
    score, losses, models = score_for(study, settings), [], []
    for graph, start in zip(graphs, starts, strict=True):
        report.checkpoint()
        near = score.start_at(start.rescaled(1 / study.scales))
        wider = score.with_hidden(graph, hidden, near, report.checkpoint)
        solution = score.polish(graph, wider, _PRECISION / sum(sizes))
        losses.append(solution.loss)
        models.append(score.parameters(solution).rescaled(study.scales))
    least = study.weights @ truth.losses(study.covariances) - score.loss_offset
    return sum(sizes) * (np.array(losses) - least), models


def _outlook(gains: np.ndarray, contests: dict[Edge, _Contest]) -> tuple[np.ndarray, float]:
    """The chances and the separation of a `Prospect`."""
    logs = np.log(np.maximum(gains, 1e-6))
    curves = np.exp([np.interp(np.log(SIZES), np.log(_LADDER), each) for each in logs])
    # A likelihood ratio with mean g has a standard deviation of about 2 √g.
    chances = np.array(
        [
            ndtr((curves[rivals] - lacking) / (2 * np.sqrt(curves[rivals]))).min(axis=0)
            for rivals, lacking in contests.values()
        ]
    )
    gained = np.concatenate([curves[rivals, USUAL] for rivals, _ in contests.values()])
    lacks = np.concatenate([lacking[:, USUAL] for _, lacking in contests.values()])
    shares = np.minimum(gained[lacks > 0] / lacks[lacks > 0], 1)
    return chances, float(np.mean(shares))
