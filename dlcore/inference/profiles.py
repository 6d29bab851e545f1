"""An edge's cause against its effect, by condition: what the picture of its evidence shows."""

from dataclasses import dataclass

import numpy as np

from dlcore.base.errors import InputError
from dlcore.fitting import Fit
from dlcore.inference.ranking import Ranking
from dlcore.inference.responses import responses
from dlcore.inference.targets import actions_of
from dlcore.inference.witnesses import witnesses
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD

_STANDS_OUT = 4.0
"""In standard errors. It chooses what is drawn, and decides no claim."""


@dataclass(frozen=True, eq=False)
class EdgeProfile:
    """Amounts are in standard deviations within conditions, and means count from the control's.

    The effect is net of its other causes, hidden ones included. Pairs are (cause, effect).
    """

    cause: str
    effect: str
    slope: float
    """What the edge predicts: its standardized weight."""
    conditions: tuple[str, ...]
    roles: tuple[str, ...]
    """control; witness; blocks, for a witness that inhibits the cause; against, for one that
    contradicts the edge or its direction; interferes, for one that acts on the effect itself or
    inhibits the cause, and so need not obey; or other."""
    means: np.ndarray
    errors: np.ndarray
    """The standard errors of `means`."""
    spreads: dict[int, np.ndarray]
    """The 2 × 2 covariance by condition's position. Empty if the evidence lies in the means."""


def edge_profile(ranking: Ranking, cause: str, effect: str, fit: Fit | None = None) -> EdgeProfile:
    fit = fit or ranking.best
    if (cause, effect) not in fit.graph.edges:
        raise InputError(f"The graph has no edge from '{cause}' to '{effect}'.")
    study, i, actions = fit.study, fit.graph.edges.index((cause, effect)), actions_of(fit)
    a, b = study.variables.index(cause), study.variables.index(effect)
    witness, clear = witnesses(fit)[i], actions.clear
    named = ranking.edge_table(fit).set_index(["cause", "effect"]).witness[cause, effect]
    blocks = actions.inhibited[:, a]
    interferes = clear.mean[:, b] | clear.inputs[:, b] | blocks
    roles = np.where(interferes, "interferes", "other").astype(object)
    if witness.finding in ("contradicted", "both_ways"):
        roles[witness.condition] = "against"
    elif isinstance(named, str):
        e = study.position_of(named)
        roles[e] = "blocks" if blocks[e] else "witness"
    roles[0] = "control"

    sizes, apart = np.array(study.sizes), not fit.scorer.pooled
    covariances = _net_covariances(fit, a, b) if apart else np.empty((0, 2, 2))
    variances = (
        np.einsum("eii->ei", covariances).clip(0) if apart else study.moments.variances[:, [a, b]]
    )
    # A small condition's own variance is mostly noise, and the pooled one is 1.
    variances[sizes < LEAST_ROWS_FOR_SPREAD] = 1
    means, errors = np.zeros_like(variances), np.sqrt(variances / sizes[:, None])
    if study.moments.means is not None:
        seen = responses(fit, a, b)
        means = np.c_[seen.moved, seen.observed]
        offsets = np.maximum(fit.standardized.offsets[a], study.well_errors[:, a])
        errors[:, 0] = np.sqrt(errors[:, 0] ** 2 + offsets)
        errors[1:, 0] = np.hypot(errors[1:, 0], errors[0, 0])
        errors[1:, 1] = seen.error[1:]
    # Where no mean stands out, the means alone would be a picture of nothing.
    by_spread = "blocks" in roles or ("witness" in roles and witness.finding != "followed")
    by_spread |= not (np.abs(means[:, 0]) > _STANDS_OUT * errors[:, 0]).any()
    shown = np.flatnonzero((sizes >= LEAST_ROWS_FOR_SPREAD) & by_spread & apart).tolist()
    return EdgeProfile(
        cause,
        effect,
        float(fit.standardized.effects[b, a]),
        study.conditions,
        tuple(roles),
        means,
        errors,
        {e: covariances[e] for e in shown},
    )


def _net_covariances(fit: Fit, cause: int, effect: int) -> np.ndarray:
    """By condition, the covariance of the cause and the net effect, as the rows have it.

    What the other variables leave unexplained stands in for the hidden causes, and is regressed
    out. If the edge is right, the rest has the edge's slope in every condition.
    """
    model, covariances = fit.standardized, fit.study.moments.covariances
    identity, maps = np.eye(len(model.effects)), model.residual_maps()
    precisions = np.linalg.pinv(model.residual_pair(covariances)[1], hermitian=True)[:, effect]
    weights = precisions / precisions[:, [effect]].clip(1e-12)
    net = np.einsum("ei,eij->ej", weights, maps) - maps[:, effect, [cause]] * identity[cause]
    both = np.stack([np.broadcast_to(identity[cause], net.shape), net], axis=1)
    return np.asarray(both @ covariances @ both.mT)
