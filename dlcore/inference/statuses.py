"""Each edge's status: whether its lead over the rival graphs is more than these data can fake."""

from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.progress import Progress
from dlcore.fitting import Fit
from dlcore.graph import Edge, Knowledge
from dlcore.inference.evidence import Evidence, evidence_for
from dlcore.model.thresholds import MOST_LOST, TIE, needed_leads

Status: TypeAlias = Literal["supported", "direction_open", "uncertain"]


def edge_statuses(
    fit: Fit, ties: Sequence[Fit], knowledge: Knowledge, progress: Progress
) -> dict[Edge, tuple[Status, str]]:
    """Each edge's status and the reason. An edge that a tied candidate lacks is not supported."""
    # What the data say of an imposed edge shows only when it is not imposed.
    unimposed = Knowledge((), knowledge.forbidden, knowledge.no_link, knowledge.tiers)
    graphs, graph = np.array([tie.dag.adjacency for tie in ties]), fit.dag.adjacency
    linked = np.all((graphs | graphs.transpose(0, 2, 1))[:, graph], axis=0)
    agreed, needed = np.all(graphs[:, graph], axis=0), needed_leads(fit.study.sizes)
    statuses = {}
    for i, edge in enumerate(fit.dag.edges):
        evidence = evidence_for(
            fit, unimposed if edge in knowledge.required else knowledge, progress
        )
        statuses[edge] = _status(evidence, i, needed, (linked[i], agreed[i]))
    return statuses


def _status(
    evidence: Evidence, edge: int, needed: tuple[float, float], ties_agree: tuple[bool, bool]
) -> tuple[Status, str]:
    questions: tuple[tuple[Status, str], ...] = (
        ("uncertain", "without it"),
        ("direction_open", "with it reversed"),
    )
    for kind, (status, rival) in enumerate(questions):
        lead, spread = evidence.own[kind][edge], evidence.spreads[kind][edge]
        doubt = _doubt(lead, needed[kind] * evidence.misfit, ties_agree[kind])
        if not doubt and spread and (share := NormalDist(lead, spread).cdf(0)) > MOST_LOST:
            doubt = f"wins in about {share:.0%} of resamples"
        if doubt:
            return status, f"A graph {rival} {doubt}."
    if not evidence.sign_holds[edge]:
        return "uncertain", "Its sign rests on a hidden cause, in a model that fits badly."
    change = "With more hidden causes" + " and without the most extreme rows" * evidence.trimmed
    for kind, (status, rival) in enumerate(questions):
        if doubt := _doubt(evidence.stressed[kind][edge], needed[kind] * evidence.misfit):
            return status, f"{change}, a graph {rival} {doubt}."
    link, direction = (lead[edge] for lead in evidence.own)
    ending = f", and with it reversed by {direction:,.0f}"
    if direction == np.inf:
        ending = "; prior knowledge gives its direction"
    return "supported", f"Graphs without it trail by {link:,.0f}{ending}."


def _doubt(lead: float, margin: float, ties_agree: bool = True) -> str:
    if lead < -TIE:
        return "scores better"
    if lead <= TIE or not ties_agree:
        return "scores about as well"
    if lead <= margin:
        return f"trails by only {lead:,.0f}, where these data need {margin:,.0f}"
    return ""


def status_counts(edges: pd.DataFrame) -> Counter[str]:
    """How many rows of `Ranking.edge_table` have each status, or are imposed."""
    return Counter(edges.status.where(~edges.imposed, "imposed"))
