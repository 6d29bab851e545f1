"""How far the data support each edge of a fit, judged against the best graphs without it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from dlcore.fitting import Fit
from dlcore.fitting.compiled.descent import relax
from dlcore.fitting.misfit import overdispersion
from dlcore.fitting.optima import Optimum
from dlcore.fitting.problem import with_covariances
from dlcore.graph import Edge
from dlcore.progress import Progress, Reporter
from dlcore.search.knowledge import Knowledge
from dlcore.search.moves import deepen
from dlcore.search.space import Point, Space
from dlcore.study import Study

Status: TypeAlias = Literal["supported", "direction_open", "uncertain"]

TIE = 6.0
"""Graphs within this of the best in N · score are ties."""

_RESAMPLES, _RESAMPLED_ROWS, _LEAST_SHARE = 40, 2000, 0.95


@dataclass(frozen=True)
class Evidence:
    """By how much in N · score the graphs with an edge lead, and in what share of resamples."""

    link: float
    """Over the best graph with no edge between its ends."""
    direction: float
    """Over the best graph that reverses it."""
    link_share: float
    direction_share: float
    misfit: float


# Keyed by the optimum, which a fit keeps under another λ. The evidence is that at the default λ.
_known: WeakKeyDictionary[Optimum, dict[object, dict[Edge, Evidence]]] = WeakKeyDictionary()


def edge_statuses(
    fit: Fit, ties: Sequence[Fit], knowledge: Knowledge, progress: Progress
) -> dict[Edge, tuple[Status, str]]:
    """Each edge's status with its reason. An edge that a tied candidate lacks is never supported."""
    evidence = _evidence(fit, knowledge, progress)
    if knowledge.required:  # what the data say of an imposed edge shows only when it is not imposed
        free = Knowledge((), knowledge.forbidden, knowledge.no_link, knowledge.tiers)
        unimposed = _evidence(fit, free, progress)
        evidence = evidence | {
            edge: unimposed[edge] for edge in knowledge.required if edge in unimposed
        }
    always = np.logical_and.reduce([tie.dag.adjacency for tie in ties])
    linked = np.logical_and.reduce([tie.dag.adjacency | tie.dag.adjacency.T for tie in ties])
    places = np.argwhere(fit.dag.adjacency).tolist()
    return {
        edge: _status(fit.study, evidence[edge], linked[a, b], always[a, b])
        for edge, (a, b) in zip(fit.dag.edges, places, strict=True)
    }


def margins(study: Study) -> tuple[float, float]:
    """The leads in N · score that a link and a direction need, where the model fits.

    Where the data do not decide a direction, its lead is still a difference of two χ² variables
    with a degree for each perturbed condition, whose standard deviation is up to 2 √(m − 1).
    Conditions of few rows fatten the tails of both leads.
    """
    few_rows = 1 + SMALL * float(np.mean(1 / np.array(study.sizes)))
    return TIE * few_rows, max(TIE, DIRECTION * sqrt(len(study.sizes) - 1)) * few_rows


SMALL = 5
DIRECTION = 5


def _status(
    study: Study, evidence: Evidence, ties_link: bool, ties_agree: bool
) -> tuple[Status, str]:
    link_margin, direction_margin = (margin * evidence.misfit for margin in margins(study))
    if doubt := _doubt("without it", evidence.link, link_margin, evidence.link_share, ties_link):
        return "uncertain", doubt
    if doubt := _doubt(
        "with it reversed",
        evidence.direction,
        direction_margin,
        evidence.direction_share,
        ties_agree,
    ):
        return "direction_open", doubt
    if evidence.direction == np.inf:
        return (
            "supported",
            f"Graphs without it trail by {evidence.link:,.0f}; prior knowledge gives its direction.",
        )
    return (
        "supported",
        f"Graphs without it trail by {evidence.link:,.0f}, and with it reversed by {evidence.direction:,.0f}.",
    )


def _doubt(rival: str, lead: float, margin: float, share: float, ties_agree: bool) -> str:
    if lead < -TIE:
        return f"A graph {rival} scores better, by {-lead:,.0f}."
    if lead <= TIE or not ties_agree:
        return f"A graph {rival} scores about as well."
    if lead <= margin:
        return f"A graph {rival} trails by only {lead:,.0f}, where these data need {margin:,.0f}."
    if share < _LEAST_SHARE:
        return f"A graph {rival} wins in {1 - share:.0%} of resamples."
    return ""


def _evidence(fit: Fit, knowledge: Knowledge, progress: Progress) -> dict[Edge, Evidence]:
    known, key = _known.setdefault(fit.optimum, {}), (knowledge, fit.settings.complexity)
    if key not in known:
        known[key] = _weigh(fit, knowledge, progress) if fit.dag.edges else {}
    return known[key]


def _weigh(fit: Fit, knowledge: Knowledge, progress: Progress) -> dict[Edge, Evidence]:
    study, checkpoint = fit.study, Reporter(progress, "Challenging each edge").checkpoint
    space = Space.of(study, replace(fit.settings, penalty=None), knowledge, checkpoint)
    own = space.point(fit.dag.adjacency.copy(), fit.optimum.theta, fit.optimum.loss)
    pool = [*deepen(space, own), own]
    misfit = overdispersion(space.problem, pool[0].adjacency, pool[0].theta)
    causes, effects = np.nonzero(own.adjacency)
    forward = np.array([point.adjacency[causes, effects] for point in pool])
    backward = np.array([point.adjacency[effects, causes] for point in pool])
    # For each edge, the best graph with it, with it reversed, and without it; -1 where none is.
    scores = np.array([point.score for point in pool])
    kinds = np.array([forward, backward, ~forward & ~backward])
    champions = np.where(
        kinds.any(axis=1), np.where(kinds, scores[:, None], np.inf).argmin(axis=1), -1
    )
    rounds = scores[None]
    if misfit > 1 and study.samples is not None:
        rounds = np.vstack([scores, *_resampled_scores(study, space, pool, np.unique(champions))])
    rounds = np.hstack([rounds, np.full((len(rounds), 1), np.inf)]) * study.total_size
    kept, turned, absent = rounds[:, champions].transpose(1, 0, 2)
    link, direction = absent - np.minimum(kept, turned), turned - kept
    columns = link[0], direction[0], (link > 0).mean(axis=0), (direction > 0).mean(axis=0)
    rows = np.column_stack(columns).tolist()
    return {
        edge: Evidence(*row, misfit=misfit) for edge, row in zip(fit.dag.edges, rows, strict=True)
    }


def _resampled_scores(
    study: Study, space: Space, pool: list[Point], needed: np.ndarray
) -> Iterator[np.ndarray]:
    """The pool's scores on resampled rows, with the parameters held: exact to first order."""
    graphs = np.array([pool[i].adjacency for i in needed])
    thetas = np.array([pool[i].theta for i in needed])
    costs = np.array([pool[i].score - pool[i].loss for i in needed])
    for covariances in _resampled_covariances(study):
        space.checkpoint()
        scores = np.full(len(pool), np.inf)
        scores[needed] = (
            relax(with_covariances(space.problem, covariances), graphs, thetas, 0)[0] + costs
        )
        yield scores


def _resampled_covariances(study: Study) -> Iterator[np.ndarray]:
    """Bootstrap covariances on the standardized scale.

    A large condition lends a subset of its rows, whose sampling error is shrunk to its own size.
    """
    assert study.samples is not None and study.means is not None
    rng, subsets = np.random.default_rng(0), []
    for rows, mean in zip(study.samples, study.means, strict=True):
        chosen = rng.choice(len(rows), min(len(rows), _RESAMPLED_ROWS), replace=False)
        subsets.append((rows[chosen] - mean) / study.scales)
    observed = study.covariances / np.outer(study.scales, study.scales)
    for _ in range(_RESAMPLES):
        errors = []
        for rows, size in zip(subsets, study.sizes, strict=True):
            surplus = np.bincount(rng.integers(len(rows), size=len(rows)), minlength=len(rows)) - 1
            errors.append(rows.T * surplus @ rows / sqrt(len(rows) * size))
        yield observed + np.array(errors)
