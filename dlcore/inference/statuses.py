"""Each edge's status: whether a perturbation shows it, and whether any rival explains that."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from dlcore import wording
from dlcore.base.derived import derived
from dlcore.base.progress import Progress
from dlcore.fitting import Fit
from dlcore.graph import Edge, Knowledge
from dlcore.inference.clamps import without_failed_clamps
from dlcore.inference.evidence import Evidence, evidence_for
from dlcore.inference.targets import actions_of, fits_well
from dlcore.inference.witnesses import Witness, witnesses
from dlcore.model.thresholds import EXCESS_DEVIATIONS, needed_leads

Status: TypeAlias = Literal["supported", "direction_open", "uncertain", "imposed"]


class Judgement(NamedTuple):
    status: Status
    reason: str
    witness: str | None = None
    """The condition that shows the edge, if it is supported or only its direction is in doubt."""


def edge_statuses(
    fit: Fit, ties: Sequence[Fit], knowledge: Knowledge, progress: Progress
) -> dict[Edge, Judgement]:
    """An edge that a tied candidate lacks is not supported."""
    fit, graph = without_failed_clamps(fit), fit.graph.adjacency
    graphs, seen = np.array([tie.graph.adjacency for tie in ties]), witnesses(fit)
    linked = np.all((graphs | graphs.mT)[:, graph], axis=0)
    agreed = np.all(graphs[:, graph], axis=0)
    # Changes in variance tell only through the score, and so only where the model fits.
    scored = np.zeros_like(graph)
    trusted = not fit.scorer.pooled and fits_well(fit)
    scored[graph] = [witness.finding == "changed" and trusted for witness in seen]
    mutual = graph.T[graph]
    ruled = _direction_is_ruled(fit, knowledge)[graph]
    judgements = {}
    for i, (edge, witness, by_score) in enumerate(
        zip(fit.graph.edges, seen, scored[graph], strict=True)
    ):
        doubt = None
        if by_score:  # what the data say of an edge shows only when no rule decides it
            evidence = evidence_for(fit, Knowledge() if ruled[i] else knowledge, scored, progress)
            doubt = _doubt(evidence, i, _needed(fit))
        elif witness.finding == "changed":
            doubt = "misfit" if fit.misfit > 1 else "unseen"
        if not doubt and not (linked[i] and agreed[i]):
            doubt = "reversal" if linked[i] else "removal"
        if doubt == "reversal" and mutual[i]:  # the other direction is an edge of its own
            doubt = "removal"
        judgement = _judgement(fit, edge, witness, doubt)
        if judgement.status == "direction_open" and ruled[i]:
            judgement = judgement._replace(status="imposed", reason=wording.imposed_reason(*edge))
        judgements[edge] = judgement
    return judgements


def _direction_is_ruled(fit: Fit, knowledge: Knowledge) -> np.ndarray:
    allowed, required, precedes = knowledge.matrices(fit.study.variables)
    return np.asarray(~allowed.T | required | precedes)


def _needed(fit: Fit) -> tuple[float, float]:
    """A lead counts only beyond what the fit leaves unexplained, which a truer model would gain."""
    statistic, freedom = derived(fit.solution, "pearson", lambda: fit.scorer.pearson(fit.solution))
    excess = statistic - freedom
    clear = freedom > 0 and excess > EXCESS_DEVIATIONS * sqrt(2 * freedom)
    link, direction = needed_leads(fit.study.sizes)
    return link + clear * excess, direction + clear * excess


def _doubt(evidence: Evidence, i: int, needed: tuple[float, float]) -> str | None:
    """The first rival that does about as well: a key of `wording.doubt_reason`."""
    stress = "wild_rows" if evidence.trimmed else "hidden"
    tests = (
        (evidence.own.link, needed[0], "removal"),
        (evidence.stressed.link, needed[0], stress),
        (evidence.own.direction, needed[1], "reversal"),
        (evidence.stressed.direction, needed[1], "reversal"),
    )
    return next((doubt for leads, margin, doubt in tests if leads[i] <= margin), None)


def _judgement(fit: Fit, edge: Edge, witness: Witness, doubt: str | None) -> Judgement:
    condition, (finding, _, *amounts) = fit.study.conditions[witness.condition], witness
    if finding in ("contradicted", "roundabout", "together", "unmoved"):
        return Judgement("uncertain", wording.witness_reason(finding, *edge, condition, *amounts))
    if doubt == "reversal":
        return Judgement("direction_open", wording.doubt_reason(doubt, *edge), condition)
    if doubt:
        return Judgement("uncertain", wording.doubt_reason(doubt, *edge))
    cause = fit.study.variables.index(edge[0])
    blocked = fit.hits and actions_of(fit).inhibited[witness.condition, cause]
    reason = wording.witness_reason("blocked" if blocked else finding, *edge, condition, *amounts)
    return Judgement("direction_open" if finding == "both_ways" else "supported", reason, condition)


def status_counts(edges: pd.DataFrame) -> Counter[str]:
    """How many rows of `Ranking.edge_table` have each status, or are imposed."""
    return Counter(edges.status.where(~edges.imposed, "imposed"))
