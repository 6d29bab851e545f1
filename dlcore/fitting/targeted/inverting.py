"""A start for screens of knock-outs and inhibitors, which mislead a sketch that knows nothing.

Each condition with one target measures that variable's total effects, whatever the hidden causes
do. The direct effects are the inverse of those.
"""

from typing import NamedTuple

import numpy as np

from dlcore.data.study import Study
from dlcore.data.suspects import suspects

# In standard errors: a target's mean has moved, and an effect is worth offering to a sketch.
_MOVED, _DIRECT, _TOTAL = 5.0, 2.0, 4.0
_USUAL_LOSS = 0.85
"""The share of its effects that an inhibitor is taken to remove."""


class Inverted(NamedTuple):
    """With row = cause."""

    weights: np.ndarray
    possible: np.ndarray
    """False where the cause's effects were measured, and this is none of them."""


def inverted(study: Study) -> Inverted | None:
    """None unless some condition looks like a knock-out or an inhibitor."""
    if not (suspects(study).knocked_out | suspects(study).inhibited).any():
        return None
    total, variances, measured = _total_effects(study)
    inverse = np.linalg.pinv(total)
    weights = np.eye(len(total)) - inverse / inverse.diagonal()
    direct = weights**2 > _DIRECT**2 * inverse**2 @ variances @ inverse**2
    possible = direct | (total**2 > _TOTAL**2 * variances) | ~measured[:, None]
    return Inverted(np.where(direct & measured[:, None], weights, 0), possible)


def _total_effects(study: Study) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With their sampling variances, and which variables' effects were measured at all."""
    (knocked_out, inhibited, lost), p = suspects(study), len(study.variables)
    targets, means = knocked_out | inhibited | study.declared, study.moments.means
    assert means is not None
    sums, precisions = np.zeros((p, p)), np.zeros((p, p))
    for e in np.flatnonzero(targets[1:].sum(axis=1) == 1) + 1:
        j, spread = targets[e].argmax(), study.moments.variances
        errors = spread[e] / study.sizes[e] + spread[0] / study.sizes[0] + 1e-6
        if not inhibited[e, j] and means[e, j] ** 2 > _MOVED**2 * errors[j]:
            response, size = means[e], means[e, j]
        elif inhibited.any():  # one that changed nothing has no effects to lose
            response, size = lost[e], _USUAL_LOSS
        else:
            continue
        sums[j] += response * size / errors
        precisions[j] += size**2 / errors
    measured, others = precisions.sum(axis=1) > 0, 1 - np.eye(p)
    precisions[~measured] = np.inf
    return np.eye(p) + others * sums / precisions, others / precisions, measured
