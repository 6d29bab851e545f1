"""How far the best graphs that lack or reverse each edge of a fit fall behind."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dlcore.base.derived import derived
from dlcore.base.progress import Progress, Reporter
from dlcore.data.trimming import without_wild_rows
from dlcore.fitting import Fit, fitted_like, score_for
from dlcore.graph import Knowledge
from dlcore.model.thresholds import SPARE_HIDDEN, needed_leads
from dlcore.search.moves import challenge_until_stable, fresh_starts, improve
from dlcore.search.space import Point, Space, lowest


class Leads(NamedTuple):
    """By edge, in N · score: how far the best graph with it is ahead."""

    link: np.ndarray
    """Of the best graph with no edge between its ends."""
    direction: np.ndarray
    """Of the best graph that reverses it; infinite if prior knowledge forbids that."""


class Evidence(NamedTuple):
    """For the edges of a fit, in the order of `dag.edges`."""

    own: Leads
    """Under the fit's own settings."""
    stressed: Leads
    """With more hidden causes and no wild rows, for the edges whose `own` links are clear.

    Most false edges stand in for a hidden cause that was missed, or for a few wild values.
    """
    trimmed: bool
    """Whether there were wild rows."""


def evidence_for(fit: Fit, knowledge: Knowledge, among: np.ndarray, progress: Progress) -> Evidence:
    """For the edges `among` these. It is at the default λ, so a fit keeps it under another."""
    report = Reporter(progress, "Challenging each edge")
    key = knowledge, fit.settings.complexity, among.tobytes()
    return derived(fit.solution, key, lambda: _weigh(fit, knowledge, among, report))


def _weigh(fit: Fit, knowledge: Knowledge, among: np.ndarray, report: Reporter) -> Evidence:
    study, graph = fit.study, fit.graph.adjacency
    space = Space.of(study, replace(fit.settings, penalty=None), knowledge, report.checkpoint)
    own = space.point(fit.solution)
    pool = [*challenge_until_stable(space, improve(space, own), among | among.T, rounds=1), own]
    leads, clear = _leads(graph, pool, space), np.zeros_like(graph)
    clear[graph] = leads.link > needed_leads(study.sizes)[0]
    if not (clear := clear & among).any():
        return Evidence(leads, leads, False)
    report(0.4, "Challenging each edge with more hidden causes")
    trimmed = without_wild_rows(study)
    lenient = space
    if trimmed:
        lenient = replace(space, score=score_for(fitted_like(study, trimmed), fit.settings))
    others = _with_spare_hidden(lenient, pool[0], clear, fresh=trimmed is not None)
    return Evidence(leads, _leads(graph, others, space), trimmed is not None)


def _with_spare_hidden(space: Space, point: Point, edges: np.ndarray, fresh: bool) -> list[Point]:
    hidden = min(space.score.settings.hidden + SPARE_HIDDEN, len(edges) - 1)
    wider = space.with_hidden(point.adjacency, hidden, None if fresh else point)
    starts = lowest([improve(space, wider), *fresh_starts(space, hidden, [0], seed=0), wider])
    return [*challenge_until_stable(space, starts[0], edges | edges.T, rounds=2), *starts]


def _leads(graph: np.ndarray, pool: list[Point], space: Space) -> Leads:
    forward = np.array([point.adjacency[graph] for point in pool])
    # Where the graph has both directions, each is a link of its own.
    backward = np.array([point.adjacency.T[graph] for point in pool]) & ~forward & ~graph.T[graph]
    kinds = np.array([forward, backward, ~forward & ~backward])
    # A rival that the search shuns still bounds the lead by how well it fits.
    scores = np.array([space.plain_score(point.solution) for point in pool])
    best = np.where(kinds, scores[:, None], np.inf).min(axis=1)
    # The first is the graph that was challenged. Where it has the link, it stands for it: a rival
    # that gained by some other change would inflate the lead.
    best[:2][kinds[:2, 0]] = scores[0]
    kept, turned, absent = best
    # If a rival still gained, the search is unfinished, and the next could gain as much.
    unfinished = scores[0] - scores.min()
    linked = np.minimum(kept, turned).clip(scores[0])
    with np.errstate(invalid="ignore"):
        leads = absent - linked - unfinished, turned - kept - unfinished
    # With no graph found on either side, the edge has no lead.
    return Leads(
        *(space.score.study.total_size * np.where(np.isnan(lead), 0, lead) for lead in leads)
    )
