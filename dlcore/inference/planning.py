"""Which variable to perturb next, to tell the best graph from its remaining rivals."""

from dataclasses import replace
from math import ceil, floor, log10

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dlcore.errors import InputError
from dlcore.fitting import Fit
from dlcore.fitting.misfit import overdispersion
from dlcore.fitting.optima import polish
from dlcore.fitting.problem import pack, pose, unpack
from dlcore.graph import Edge
from dlcore.inference.effects import doubtful_edges, links
from dlcore.inference.refitting import at_rest
from dlcore.model import Model, Settings, require_amount
from dlcore.parallel import on_all_cores
from dlcore.progress import Progress, Reporter, silent
from dlcore.search import Ranking
from dlcore.search.moves import challenges
from dlcore.search.space import Point, Space, lowest
from dlcore.search.support import margins
from dlcore.study import Study

_RIVALS_AN_EDGE, _POWER = 3, 0.8
# Leads are computed at these multiples of a usual condition's rows, and interpolated between.
_LADDER = np.array([1 / 16, 1, 16])
_SIZES = np.geomspace(_LADDER[0], _LADDER[-1], 33)
# In larger graphs a rival is tried only against variables at the edges on which it differs.
_EXHAUSTIVE_UP_TO = 20


def next_experiments(
    ranking: Ranking, strength: float = 3.0, *, progress: Progress = silent
) -> pd.DataFrame:
    """Rank the variables by how many doubtful edges one more condition would settle.

    The condition is the control with noise added to one variable, of `strength` times its variance
    there. Taking the best fit as true, each rival is refitted to the covariances that this would
    give. `settles` is the expected count of edges, with as many rows as the median condition.
    `edges` can be settled with 16 times that at most, and `rows` is roughly what they all need for
    an 80% chance each. With no edge in doubt the table is empty.
    """
    require_amount("strength", strength)
    if not 0 < strength <= 1000:
        raise InputError(f"strength must be above 0 and at most 1,000, not {strength!r}.")
    fit, study = ranking.best, ranking.study
    report = Reporter(progress, "Finding the rivals")
    doubts = doubtful_edges(ranking, fit)
    rivals, leads, needed = _rivals(ranking, doubts, report) if doubts else ([], np.zeros(0), {})
    usual, records = max(float(np.median(study.sizes)), 32), []
    # One variable's perturbation breaks the equal shifts, so the larger study cannot assume them.
    settings = (
        replace(fit.settings, noise="shift") if fit.settings.noise == "equal" else fit.settings
    )
    graphs = [rival.adjacency for rival in rivals]
    models = [unpack(fit.problem, rival.theta) for rival in rivals]
    before = _expected_leads(fit.standardized, study.sizes, settings, graphs, models, report)
    differs = [graph != fit.dag.adjacency for graph in graphs]

    def gains(k: int) -> np.ndarray:
        """By rival and rung of the ladder."""
        small = len(study.variables) <= _EXHAUSTIVE_UP_TO
        tried = [i for i, d in enumerate(differs) if small or d[k].any() or d[:, k].any()]
        truth, result = with_perturbation(fit.standardized, k, strength), np.zeros((len(graphs), 3))
        starts = [with_perturbation(models[i], k, strength) for i in tried]
        for rung, rows in enumerate(usual * _LADDER if tried else ()):
            sizes, chosen = (*study.sizes, round(rows)), [graphs[i] for i in tried]
            after = _expected_leads(truth, sizes, settings, chosen, starts, report)
            result[tried, rung] = after - before[tried]
        return result

    for k, gain in enumerate(on_all_cores(gains, range(len(study.variables) if needed else 0))):
        records.append((study.variables[k], *_outlook(gain, leads, needed, usual)))
        report(len(records) / len(study.variables), "Trying each variable")
    table = pd.DataFrame(records, columns=["variable", "settles", "edges", "rows", "reach"])
    table = table.astype({"settles": float, "rows": "Int64"})
    order = np.lexsort((-table.pop("reach"), -table.settles.round(2)))
    return table.iloc[order].reset_index(drop=True)


def advice(plan: pd.DataFrame) -> str:
    """A sentence on the table of `next_experiments`."""
    if plan.empty:
        return "No edge of the best graph is in doubt, so there is no rival to rule out."
    if (useful := plan[plan.rows.notna()]).empty:
        return (
            "No single perturbation of this strength is likely to settle an edge. Try a stronger "
            "one, or more rows in the conditions that you have."
        )
    variable, _, edges, rows = useful.iloc[0]
    return f"Perturb '{variable}' next. About {rows:,} rows should settle {links(edges)}."


def with_perturbation(model: Model, variable: int, strength: float) -> Model:
    """The model with one more condition: the control, with noise added to one variable."""
    rest = at_rest(model)
    noise = rest.noise.copy()
    noise[0, variable] += strength * rest.covariances()[0, variable, variable]
    return replace(
        model,
        noise=np.vstack([model.noise, noise]),
        hidden=np.concatenate([model.hidden, rest.hidden]),
        held=np.vstack([model.held, rest.held]),
    )


def _rivals(
    ranking: Ranking, doubts: dict[Edge, str], report: Reporter
) -> tuple[list[Point], np.ndarray, dict[Edge, tuple[list[int], float]]]:
    """The rivals, the best graph's lead over each, and each edge's rivals and margin."""
    fit: Fit = ranking.best
    study, index = fit.study, fit.study.variables.index
    space = Space.of(
        study, replace(fit.settings, penalty=None), ranking.knowledge, report.checkpoint
    )
    own, *tied = (
        space.point(tie.dag.adjacency.copy(), tie.optimum.theta, tie.optimum.loss)
        for tie in ranking.ties
    )
    pool = lowest([*tied, *challenges(space, own)])
    misfit = overdispersion(space.problem, own.adjacency, own.theta)
    link, direction = (misfit * margin for margin in margins(study))
    chosen: dict[int, int] = {}
    needed = {}
    for edge, status in doubts.items():
        a, b = index(edge[0]), index(edge[1])
        against = [i for i, point in enumerate(pool) if not point.adjacency[a, b]]
        if places := [chosen.setdefault(i, len(chosen)) for i in against[:_RIVALS_AN_EDGE]]:
            needed[edge] = places, direction if status == "direction_open" else link
    rivals = [pool[i] for i in chosen]
    # A rival that is ahead now is taken as level: the question is whether more data can part them.
    leads = np.maximum([study.total_size * (rival.score - own.score) for rival in rivals], 0)
    return rivals, leads, needed


def _expected_leads(
    truth: Model,
    sizes: tuple[int, ...],
    settings: Settings,
    graphs: list[np.ndarray],
    starts: list[Model],
    report: Reporter,
) -> np.ndarray:
    """How far in N · loss each graph would trail on the truth's exact covariances."""
    variables, conditions = (tuple(map(str, range(count))) for count in truth.held.shape[::-1])
    do = {
        e: tuple(np.array(variables)[held]) for e, held in zip(conditions, truth.held, strict=True)
    }
    study = Study(variables, conditions, sizes, truth.covariances(), do)
    problem, losses = pose(study, settings), []
    for graph, start in zip([truth.effects.T != 0, *graphs], [truth, *starts], strict=True):
        report.checkpoint()
        theta = pack(start.rescaled(1 / study.scales))
        losses.append(polish(problem, graph.copy(), theta, 0.01 / sum(sizes)).loss)
    return sum(sizes) * (np.array(losses[1:]) - losses[0])


def _outlook(
    gains: np.ndarray, leads: np.ndarray, needed: dict[Edge, tuple[list[int], float]], usual: float
) -> tuple[float, tuple[Edge, ...], int | None, float]:
    """(expected edges settled, edges within reach, their rows, edges settled over all sizes)."""
    logs = np.log(np.maximum(gains, 1e-6))
    curves = np.exp([np.interp(np.log(_SIZES), np.log(_LADDER), each) for each in logs])
    # A likelihood ratio with mean g has a standard deviation of about 2 √g.
    chances = {
        edge: ndtr((leads[places, None] + curves[places] - margin) / (2 * np.sqrt(curves[places])))
        # An edge can be doubted for its resamples alone. A condition that adds nothing is no help.
        * (curves[places] > 1)
        for edge, (places, margin) in needed.items()
    }
    by_size = np.array([chance.min(axis=0) for chance in chances.values()])
    within = by_size[:, -1] >= _POWER
    edges = tuple(edge for edge, reached in zip(needed, within, strict=True) if reached)
    rows = usual * _SIZES[(by_size[within] >= _POWER).all(axis=0).argmax()]
    step = 10 ** max(floor(log10(rows)) - 1, 1)
    rounded = step * ceil(rows / step) if edges else None
    return float(by_size[:, len(_SIZES) // 2].sum()), edges, rounded, float(by_size.sum())
