"""The negative control: what the analysis finds when the conditions' labels mean nothing."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_count, typed
from dlcore.base.phrases import counted, joined
from dlcore.base.progress import Cancelled, Progress, portion, silent
from dlcore.base.seeds import generator
from dlcore.data.resampling import gaussian_covariances, square_roots
from dlcore.data.screen_resampling import gaussian_within
from dlcore.data.study import Study, required_rows, study_of_arrays
from dlcore.data.within import Within
from dlcore.fitting import fitted_like
from dlcore.inference.discovery import discover
from dlcore.inference.ranking import Ranking, rank
from dlcore.inference.stability import CONTENDERS

MAX_SHUFFLES = 100
_Claim: TypeAlias = tuple[str, str, str]
"""(kind, cause, effect). The cause of a hit is its condition."""
_KINDS = ("supported", "direction_open", "hits")


@dataclass(frozen=True, eq=False)
class NegativeControl:
    """What is found with the real labels, and with shuffled ones. Print it for a sentence.

    Attributes
    ----------
    counts
        A row for the real labels, and then one for each shuffle: the graph's `edges`, those that
        are `supported` or have their `direction_open`, and the supported `hits`.
    claims
        A row for each edge or hit that a shuffle claims. All of them are unfounded.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate(dl.Design("random", 4, shifts="uneven")).study)
    >>> dl.negative_control(ranking, 1).counts.labels.tolist()
    ['real', 'shuffle 1']
    """

    counts: pd.DataFrame = field(repr=False)
    claims: pd.DataFrame = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether no shuffle claims an edge."""
        return not (self.claims.kind != "hit").any()

    def __str__(self) -> str:
        real, shuffled = self.counts.iloc[0], self.counts.iloc[1:]
        runs, most = counted(len(shuffled), "shuffle"), shuffled[list(_KINDS)].max()
        beside = f"The real labels support {counted(real.supported, 'edge')}."
        if self.passed:
            hits = f" Up to {counted(most.hits, 'false hit')} showed by chance." * bool(most.hits)
            return f"With shuffled labels no edge is claimed, in {runs}. {beside}{hits}"
        found = [
            counted(most[kind], noun)
            for kind, noun in (("supported", "supported edge"), ("direction_open", "open link"))
            if most[kind]
        ]
        return (
            f"Shuffled labels still give up to {joined(found)}, in {runs}. {beside} "
            "As many of those may owe nothing to the perturbations."
        )


@typed
def negative_control(
    ranking: Ranking,
    rounds: int = 3,
    seed: int = 0,
    *,
    search: bool = True,
    progress: Progress = silent,
) -> NegativeControl:
    """Deal the rows out to the conditions at random, repeat the analysis, and count its claims.

    Each condition keeps its size and its declared targets, and now differs from the control by
    chance alone. The variables still go together, so a graph is found, but none of its edges
    should be supported. Settings that were chosen from the data are chosen again. A study that has
    means and no rows gets those of Gaussian rows.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    rounds
        How many shuffles, from 1 to 100. Each costs one analysis.
    seed
        The same seed gives the same shuffles.
    search
        If false, the ranking's candidates are ranked again instead.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate(dl.Design("random", 4, shifts="uneven")).study)
    >>> print(dl.negative_control(ranking, 2))
    With shuffled labels no edge is claimed, in 2 shuffles. The real labels support ... edges.
    """
    require_count("rounds", rounds, most=MAX_SHUFFLES)
    require_shufflable(ranking.study)
    chosen: dict[str, Any] = dict.fromkeys(ranking.reasons)
    settings = replace(ranking.settings, **chosen)
    graphs, knowledge = [fit.graph for fit in ranking.fits[:CONTENDERS]], ranking.knowledge
    # With no target to see, a model for few variables would be chosen.
    if ranking.best.scorer.pooled:
        settings = replace(settings, noise=ranking.settings.noise)

    def repeat(k: int, rng: np.random.Generator) -> tuple[int, list[_Claim]]:
        begin, middle, end = ((k + share) / rounds for share in (0, 0.8, 1))
        (stage := portion(progress, begin, middle))(0.0, "Shuffling the labels")
        study = fitted_like(ranking.study, shuffled(ranking.study, rng))
        if search:
            again = discover(study, settings, knowledge, seed, progress=stage)
        else:
            again = rank(study, graphs, settings, knowledge, progress=stage)
        if not again.complete:
            raise Cancelled
        return _claims(again, portion(progress, middle, end))

    found = {"real": _claims(ranking, portion(progress, 0, 0))}
    for k, rng in enumerate(generator(seed).spawn(rounds)):
        found[f"shuffle {k + 1}"] = repeat(k, rng)
    counts = [(label, edges, *_counts(own)) for label, (edges, own) in found.items()]
    claims = [(label, *claim) for label, (_, own) in list(found.items())[1:] for claim in own]
    return NegativeControl(
        pd.DataFrame(counts, columns=["labels", "edges", *_KINDS]),
        pd.DataFrame(claims, columns=["labels", "kind", "cause", "effect"]),
    )


def require_shufflable(study: Study) -> None:
    if study.means is None:
        required_rows(study)
    if len(study.conditions) == 1:
        raise InputError("There is only one condition, so there are no labels to shuffle.")
    if max(study.sizes[1:]) == 1:
        raise InputError(
            "Each perturbed condition is a single row, which stays perturbed under any label. "
            "A negative control needs replicates."
        )


def shuffled(study: Study, rng: np.random.Generator) -> Study:
    """The same rows, dealt out at random to conditions of the same sizes and declared targets."""
    if study.samples is None:
        return _as_if_shuffled(study, rng)
    starts, rows = np.cumsum(study.sizes)[:-1], np.empty((study.total_size, len(study.variables)))
    places = np.split(np.argsort(rng.permutation(len(rows))), starts)
    for own, place in zip(study.samples, places, strict=True):
        rows[place] = own  # the rows of a screen are copied only once
    tables = dict(zip(study.conditions, np.split(rows, starts), strict=True))
    return study_of_arrays(study.variables, tables, study.do, study.targets, study.well_labels)


def _as_if_shuffled(study: Study, rng: np.random.Generator) -> Study:
    """Every condition becomes a Gaussian sample of all rows together."""
    assert study.means is not None
    root, sizes, shape = square_roots(study.overall), np.array(study.sizes), study.means.shape
    within: Within
    if study.is_pooled:
        variances = np.broadcast_to(study.overall.diagonal(), shape) * (sizes > 1)[:, None]
        within = gaussian_within(root, int((sizes - 1).sum()), variances, sizes, rng)
    else:
        within = gaussian_covariances(np.tile(root, (len(sizes), 1, 1)), study.sizes, rng)
    moved = rng.standard_normal(shape) @ root.T / np.sqrt(sizes)[:, None]
    return replace(study, within=within, means=study.weights @ study.means + moved, wells={})


def _claims(ranking: Ranking, progress: Progress) -> tuple[int, list[_Claim]]:
    """With the count of all its edges."""
    edges, hits = ranking.edge_table(progress=progress), ranking.target_table()
    edges = edges[edges.status.isin(["supported", "direction_open"]) & ~edges.imposed]
    hits = hits[hits.status == "supported"]
    return len(ranking.best.graph.edges), [
        *zip(edges.status, edges.cause, edges.effect, strict=True),
        *(("hit", *pair) for pair in zip(hits.condition, hits.variable, strict=True)),
    ]


def _counts(claims: list[_Claim]) -> list[int]:
    kinds = [kind for kind, _, _ in claims]
    return [kinds.count(kind) for kind in ("supported", "direction_open", "hit")]
