"""How far the best graphs that lack or reverse each edge of a fit fall behind."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dlcore.base.derived import derived
from dlcore.base.progress import Progress, Reporter
from dlcore.data.resampling import Resampler
from dlcore.data.study import Study
from dlcore.data.trimming import without_wild_rows
from dlcore.fitting import Fit, Score, score_for
from dlcore.graph import Knowledge
from dlcore.model.thresholds import SPARE_HIDDEN, needed_leads
from dlcore.search.moves import challenge_until_stable, fresh_start, improve
from dlcore.search.space import Point, Space, lowest

_RESAMPLES = 40


class Leads(NamedTuple):
    """By edge, in N · score: how far the best graph with it is ahead."""

    link: np.ndarray
    """Of the best graph with no edge between its ends."""
    direction: np.ndarray
    """Of the best graph that reverses it; infinite if prior knowledge forbids that."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """For the edges of a fit, in the order of `dag.edges`."""

    own: Leads
    """Under the fit's own settings."""
    stressed: Leads
    """With more hidden causes and no wild rows, for the edges whose `own` leads are clear.

    Most false edges stand in for a hidden cause that was missed, or for a few wild values.
    """
    trimmed: bool
    """Whether there were wild rows."""
    spreads: Leads
    """The standard deviation of `own` over resamples if the model misfits, and otherwise 0."""
    misfit: float
    sign_holds: np.ndarray
    """False where the model misfits and the weight has the other sign without hidden causes."""


def evidence_for(fit: Fit, knowledge: Knowledge, progress: Progress) -> Evidence:
    """At the default λ, so a fit keeps it under another."""
    report = Reporter(progress, "Challenging each edge")
    key = knowledge, fit.settings.complexity
    return derived(fit.solution, key, lambda: _weigh(fit, knowledge, report))


def _weigh(fit: Fit, knowledge: Knowledge, report: Reporter) -> Evidence:
    study, graph = fit.study, fit.dag.adjacency.copy()
    space = Space.of(study, replace(fit.settings, penalty=None), knowledge, report.checkpoint)
    own = space.point(fit.solution)
    pool = [
        *challenge_until_stable(space, improve(space, own), among=graph | graph.T, rounds=1),
        own,
    ]
    misfit = space.score.misfit(pool[0].solution)
    rivals = _champions(graph, pool)
    leads = _leads(rivals, _scores(pool), study)
    clear = np.zeros_like(graph)
    clear[graph] = (np.transpose(leads) > misfit * np.array(needed_leads(study.sizes))).all(axis=1)
    plain = fit.solution if misfit == 1 else space.under(hidden=0).score.solve(graph)
    sign_holds = (space.score.parameters(plain).effects * fit.standardized.effects).T[graph] >= 0
    spreads = Leads(*np.zeros((2, len(leads.link))))
    if not clear.any():
        return Evidence(leads, leads, False, spreads, misfit, sign_holds)

    report(0.4, "Challenging each edge with more hidden causes")
    trimmed = without_wild_rows(study)
    lenient = replace(space, score=score_for(trimmed, fit.settings)) if trimmed else space
    hidden = min(fit.settings.hidden + SPARE_HIDDEN, len(graph) - 1)
    wider = lenient.with_hidden(pool[0].adjacency, hidden, None if trimmed else pool[0])
    starts = lowest([improve(lenient, wider), fresh_start(lenient, hidden, 0, seed=0), wider])
    others = [*challenge_until_stable(lenient, starts[0], among=clear | clear.T, rounds=2), *starts]
    stressed = _leads(_champions(graph, others), _scores(others), study)

    if misfit > 1:
        layers = _resampled_scores(study, space.score, pool, np.unique(rivals))
        by_rows, by_conditions = (_leads(rivals, scores, study) for scores in layers)
        draws = np.nan_to_num([by_rows.link, by_conditions.direction], posinf=0, neginf=0)
        spreads = Leads(*draws.std(axis=1))
    return Evidence(leads, stressed, trimmed is not None, spreads, misfit, sign_holds)


def _scores(pool: list[Point]) -> np.ndarray:
    return np.array([point.score for point in pool])


def _champions(graph: np.ndarray, pool: list[Point]) -> np.ndarray:
    """For each edge, the pool's best graph with it, with it reversed, and without it; or -1."""
    forward = np.array([point.adjacency[graph] for point in pool])
    backward = np.array([point.adjacency.T[graph] for point in pool])
    kinds = np.array([forward, backward, ~forward & ~backward])
    best = np.where(kinds, _scores(pool)[:, None], np.inf).argmin(axis=1)
    # The first is the graph that was challenged. Where it has the link, it stands for it: a rival
    # that gained by some other change would inflate the lead.
    best[:2][kinds[:2, 0]] = 0
    return np.where(kinds.any(axis=1), best, -1)


def _leads(champions: np.ndarray, scores: np.ndarray, study: Study) -> Leads:
    kept, turned, absent = (np.where(each < 0, np.inf, scores[..., each]) for each in champions)
    with np.errstate(invalid="ignore"):
        leads = absent - np.minimum(kept, turned), turned - kept
    # With no graph found on either side, the edge has no lead.
    return Leads(*(study.total_size * np.where(np.isnan(lead), 0, lead) for lead in leads))


def _resampled_scores(
    study: Study, score: Score, pool: list[Point], needed: np.ndarray
) -> np.ndarray:
    """The pool's scores, 2 × resamples × pool, with parameters held: exact to first order.

    The first layer resamples the rows, and the second also reweights the conditions. Directions
    come from how conditions differ, and a model that misfits errs in its own way in each, so a
    direction that rests on one of them is fragile.
    """
    graphs = np.array([pool[i].adjacency for i in needed])
    starts = [pool[i].solution for i in needed]
    costs = np.array([pool[i].score - pool[i].loss for i in needed])
    m = len(study.sizes)
    weights = (
        study.weights * np.random.default_rng(0).exponential(size=(_RESAMPLES, m + -m % 8))[:, :m]
    )
    weights /= weights.sum(axis=1, keepdims=True)
    scores = np.full((2, _RESAMPLES, len(pool)), np.inf)
    resampler, rng = Resampler.of(study), np.random.default_rng(0)
    for i in range(_RESAMPLES):
        drawn = score.on(study.moments_of(resampler.draw(rng)))
        for layer, each in enumerate((drawn, drawn.reweighted(weights[i]))):
            scores[layer, i, needed] = each.screen(graphs, starts, 0) + costs
    return scores
