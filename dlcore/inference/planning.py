"""Which variable to perturb next, to tell the best graph from its remaining rivals."""

from dataclasses import replace
from functools import cache, partial
from itertools import compress
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dlcore.base.errors import InputError, require_amount, typed
from dlcore.base.parallel import in_parallel
from dlcore.base.progress import Progress, Reporter, silent
from dlcore.data.study import Study
from dlcore.fitting import Fit, score_for
from dlcore.graph import Dag, Edge
from dlcore.inference.effects import doubtful_edges, links
from dlcore.inference.ranking import Ranking
from dlcore.model import Model, Settings
from dlcore.model.thresholds import SPARE_HIDDEN, needed_leads
from dlcore.search.moves import challengers
from dlcore.search.space import Point, Space, lowest

_RIVALS_AN_EDGE, _POWER, _PRECISION = 2, 0.8, 0.1
# The best fit need not be true, and new rivals appear, so the computed rows are too few.
_SAFETY = 2
# Leads are computed at these multiples of a usual condition's rows, and interpolated between.
_LADDER = np.array([1 / 16, 1, 16])
_SIZES = np.geomspace(_LADDER[0], _LADDER[-1], 33)
# In larger graphs a rival is tried only against variables at the edges on which it differs.
_EXHAUSTIVE_UP_TO = 20


class _Contest(NamedTuple):
    rivals: list[int]
    lacking: np.ndarray
    """By rival and by `_SIZES`, how much further in N · score it must fall behind."""


@typed
def next_experiments(
    ranking: Ranking, strength: float = 3.0, *, progress: Progress = silent
) -> pd.DataFrame:
    """Rank the variables by how many doubtful edges one more condition would settle.

    The condition is the control with noise added to one variable, of `strength` times its variance
    there. Taking the best fit as true, each rival is refitted to the covariances that this would
    give. `settles` is the expected count of edges, with as many rows as the median condition.
    `edges` get an 80% chance with 16 times that at most, and `rows` is twice what they all need for
    it. `separation`, from 0 to 1, is the share of the lead still needed that the condition adds,
    averaged over rivals. With no edge in doubt the table is empty.
    """
    require_amount("strength", strength)
    if not 0 < strength <= 1000:
        raise InputError(f"strength must be above 0 and at most 1,000, not {strength!r}.")
    fit, study = ranking.best, ranking.study
    report = Reporter(progress, "Finding the rivals")
    usual, records = max(float(np.median(study.sizes)), 32), []
    rivals, contests = _contests(ranking, usual, report)
    # One variable's perturbation breaks the equal shifts, so the larger study cannot assume them.
    settings = (
        replace(fit.settings, noise="shift") if fit.settings.model.shared_rise else fit.settings
    )
    hidden, graphs = _spare_hidden(fit), [rival.adjacency for rival in rivals]
    models = [fit.scorer.parameters(rival.solution) for rival in rivals]
    lags = partial(_lags, settings=settings, hidden=hidden, report=report)
    before = lags(fit.standardized, study.sizes, graphs, models)[0]
    differs = [graph != fit.dag.adjacency for graph in graphs]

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

    for k, gain in enumerate(in_parallel(gains, range(len(study.variables) if contests else 0))):
        records.append((study.variables[k], *_outlook(gain, contests, usual)))
        report(len(records) / len(study.variables), "Trying each variable")
    table = pd.DataFrame(records, columns=["variable", "settles", "edges", "rows", "separation"])
    table = table.astype({"settles": float, "separation": float, "rows": "Int64"})
    order = np.argsort(-(table.settles + table.separation).to_numpy(), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def advice(plan: pd.DataFrame) -> str:
    """A sentence on the table of `next_experiments`."""
    if plan.empty:
        return "No edge of the best graph is in doubt, so there is no rival to rule out."
    if (useful := plan[plan.rows.notna()]).empty and plan.separation.iloc[0] >= 0.1:
        return (
            f"Perturb '{plan.variable.iloc[0]}' next: it parts the rival graphs most. It is "
            "unlikely to settle an edge alone, so perturb its neighbours after it."
        )
    if useful.empty:
        return (
            "No single perturbation of this strength is likely to settle an edge. Try a stronger "
            "one, or more rows in the conditions that you have."
        )
    variable, edges, rows = useful.iloc[0][["variable", "edges", "rows"]]
    return f"Perturb '{variable}' next. About {rows:,} rows could settle {links(edges)}."


def with_perturbation(model: Model, variable: int, strength: float) -> Model:
    """The model with one more condition: the control, with noise added to one variable."""
    rest = model.at_rest()
    noise = rest.noise.copy()
    noise[0, variable] += strength * rest.covariances()[0, variable, variable]
    return model.followed_by(replace(rest, noise=noise))


def _contests(
    ranking: Ranking, usual: float, report: Reporter
) -> tuple[list[Point], dict[Edge, _Contest]]:
    """The rivals, and for each edge in doubt what it has to win."""
    fit, study = ranking.best, ranking.study
    if not (doubts := doubtful_edges(ranking, fit)):
        return [], {}
    space = Space.of(
        study, replace(fit.settings, penalty=None), ranking.knowledge, report.checkpoint
    )
    own, *tied = (space.point(tie.solution) for tie in ranking.ties)
    among = Dag(study.variables, doubts).adjacency
    pool = lowest([*tied, *challengers(space, own, among, removals=True)])
    wider = cache(lambda point: space.with_hidden(point.adjacency, _spare_hidden(fit), point))
    misfit = fit.misfit
    needed = misfit * np.array([needed_leads((*study.sizes, round(n))) for n in usual * _SIZES])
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


def _outlook(
    gains: np.ndarray, contests: dict[Edge, _Contest], usual: float
) -> tuple[float, tuple[Edge, ...], int | None, float]:
    """(expected edges settled, edges within reach, their rows, separation)."""
    logs = np.log(np.maximum(gains, 1e-6))
    curves = np.exp([np.interp(np.log(_SIZES), np.log(_LADDER), each) for each in logs])
    # A likelihood ratio with mean g has a standard deviation of about 2 √g.
    chances = np.array(
        [
            ndtr((curves[rivals] - lacking) / (2 * np.sqrt(curves[rivals]))).min(axis=0)
            for rivals, lacking in contests.values()
        ]
    )
    within = chances[:, -1] >= _POWER
    edges = tuple(compress(contests, within))
    rows = _SAFETY * usual * _SIZES[(chances[within] >= _POWER).all(axis=0).argmax()]
    step = 10 ** max(floor(log10(rows)) - 1, 1)
    rounded = step * ceil(rows / step) if edges else None
    middle = len(_SIZES) // 2
    gained = np.concatenate([curves[rivals, middle] for rivals, _ in contests.values()])
    lacks = np.concatenate([lacking[:, middle] for _, lacking in contests.values()])
    shares = np.minimum(gained[lacks > 0] / lacks[lacks > 0], 1)
    return float(chances[:, middle].sum()), edges, rounded, float(np.mean(shares))
