"""Whether hits move other variables as far as the weights predict.

Measurement error weakens covariances and leaves means alone. Confounding does the opposite.
"""

import numpy as np
from scipy import sparse

from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.problem import State

_CLEAR, _MOST_SHARE = 3.5, 0.8


def _response(point: Point) -> tuple[float, float]:
    """The score and the information for a common factor on what hits do to other variables."""
    state, means = point.state, point.means
    passed_on = sparse.csr_array(state.effects) @ point.total
    predicted = (means.shifts @ passed_on.T) * ~state.hits
    pull = means.weights @ np.einsum("ek,ek->e", predicted, means.pulls)
    return pull, means.weights @ predicted**2 @ point.sharp.diagonal


def shortfall(point: Point) -> float:
    """Above 1 if hits do clearly less than predicted, as when edges stand in for hidden causes."""
    pull, information = _response(point)
    return float(-pull / (_CLEAR * np.sqrt(information) + 1e-12))


def with_errors_shown(point: Point) -> State | None:
    """With errors, if the effects of hits clearly go further than the weights predict."""
    if len((state := point.state).errors):
        return None
    pull, information = _response(point)
    if pull <= _CLEAR * np.sqrt(information):
        return None
    share, variances = min(pull / (pull + information), _MOST_SHARE), state.noise.diagonal()
    errors = np.minimum(share, _MOST_SHARE * variances)
    return state._replace(noise=np.diag(variances - errors), errors=errors)
