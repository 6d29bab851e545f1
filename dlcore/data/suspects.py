"""Inhibitors and knock-outs, as far as one condition's covariance shows them without any graph.

These are guides to where a search should start. The score judges what comes of them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from dlcore.base.derived import derived
from dlcore.data.study import Study
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD, SIGNAL_LEVEL

# A variable that keeps less of its variance is taken as cut from its causes. One that is inhibited
# keeps it within the second factor.
_CUT_VARIANCE, _SAME_VARIANCE = 0.25, 2.0
_MOVED = 3.0
"""In standard errors."""


class Suspects(NamedTuple):
    """Each is m × p. A condition has one suspect at most, and a declared one if it names any."""

    knocked_out: np.ndarray
    inhibited: np.ndarray
    lost: np.ndarray
    """How much of the inhibited variable's total effect on each other is gone, standardized."""


def suspects(study: Study) -> Suspects:
    return derived(study, "suspects", lambda: _suspects(study))


def _suspects(study: Study) -> Suspects:
    shape, covariances = study.declared.shape, study.moments.covariances
    means = study.moments.means
    assert means is not None
    found = Suspects(np.zeros(shape, dtype=bool), np.zeros(shape, dtype=bool), np.zeros(shape))
    if study.sizes[0] < 2 * shape[1] + LEAST_ROWS_FOR_SPREAD or study.constant[0].any():
        return found
    for e in np.flatnonzero(np.array(study.sizes) >= 2 * LEAST_ROWS_FOR_SPREAD)[1:]:
        if study.constant[e].any():
            continue
        possible = study.declared[e] | ~study.declared[e].any()
        ratios = covariances[e].diagonal() / covariances[0].diagonal()
        rows = 1 / (1 / study.sizes[e] + 1 / study.sizes[0])
        lost, gains, left = _changed_slopes(covariances[0], covariances[e])
        j = np.where(possible, left, np.inf).argmin()
        clear = chdtrc(shape[1] - 1, rows * gains[j]) * study.declared.size < SIGNAL_LEVEL
        freedom = (shape[1] - 1) * shape[1] / 2 + 1
        alone = rows * left[j] < freedom + max(rows * gains[j] / 4, 4 * np.sqrt(2 * freedom))
        inhibited = clear and alone and 1 / _SAME_VARIANCE < ratios[j] < _SAME_VARIANCE
        k = np.where(possible, ratios, np.inf).argmin()
        # Either cuts an edge. A knock-out also moves the level of the variable that it cuts off.
        if ratios[k] < _CUT_VARIANCE and (not inhibited or rows * means[e, k] ** 2 > _MOVED**2):
            found.knocked_out[e, k] = True
        elif inhibited:
            found.inhibited[e, j], found.lost[e] = True, lost[j]
    return found


def _changed_slopes(control: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each variable j: the fall in the others' slopes on it, and Pearson's statistic a row for
    that fall and for all other changes.

    An inhibitor of j takes a multiple of X_j from each descendant, whatever hidden causes there
    are. The variance of X_j stays, and so does the covariance of the others given X_j.
    """
    precision, spread = np.linalg.inv(control), own.diagonal()
    lost = control / control.diagonal()[:, None] - own / spread[:, None]
    gains = spread * ((lost @ precision) * lost).sum(axis=1)
    restored = own + spread[:, None, None] * lost[:, :, None] * lost[:, None, :]
    crossed = lost[:, :, None] * own[:, None, :]
    excess = precision @ (restored + crossed + crossed.mT - control)
    return lost, gains, (excess * excess.mT).sum(axis=(1, 2)) / 2
