"""Measurement error weakens covariances and leaves means alone, which is how it shows."""

import numpy as np
from scipy import sparse

from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.problem import State

_CLEAR, _MOST_SHARE = 3.5, 0.8


def with_errors_shown(point: Point) -> State | None:
    """With errors, if the effects of hits clearly go further than the weights predict."""
    state, means = point.state, point.means
    passed_on = sparse.csr_array(state.effects) @ point.total
    predicted = (means.shifts @ passed_on.T) * ~state.hits
    pull = means.weights @ np.einsum("ek,ek->e", predicted, means.pulls)
    information = means.weights @ predicted**2 @ point.sharp.diagonal
    if len(state.errors) or pull <= _CLEAR * np.sqrt(information):
        return None
    share, variances = min(pull / (pull + information), _MOST_SHARE), state.noise.diagonal()
    errors = np.minimum(share, _MOST_SHARE * variances)
    return state._replace(noise=np.diag(variances - errors), errors=errors)
