"""How each edge's effect answered in each condition that moved its cause."""

from typing import NamedTuple

import numpy as np

from dlcore.fitting import Fit
from dlcore.inference.targets import Actions


class Responses(NamedTuple):
    """By condition and edge, in standard deviations within conditions."""

    moved: np.ndarray
    """The mean of the cause, from the control's."""
    predicted: np.ndarray
    """What the edge then does to the mean of the effect."""
    observed: np.ndarray
    """What that mean did, beyond what its other causes, hidden ones included, explain."""
    error: np.ndarray
    """Of `observed`, from sampling, offsets and the hidden causes' wander."""
    otherwise: np.ndarray
    """How much the effect's other measured causes moved it, whatever the sign."""


def responses(fit: Fit, actions: Actions) -> Responses:
    """The weights are the control's, and the effect is not allowed a hit of its own."""
    effects, means = fit.standardized.effects, fit.study.moments.means
    assert means is not None
    causes, outcomes = np.nonzero(fit.graph.adjacency)
    misses, errors = _unexplained(fit, actions, means)
    predicted = means[:, causes] * effects[outcomes, causes]
    otherwise = (np.abs(means) @ np.abs(effects).T)[:, outcomes] - np.abs(predicted)
    observed = predicted + misses[:, outcomes]
    return Responses(means[:, causes], predicted, observed, errors[:, outcomes], otherwise)


def _unexplained(fit: Fit, actions: Actions, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By condition and variable, the shift of its own that it would need, with its error.

    The variables that nothing hit show how far the hidden causes moved, and that is taken off.
    """
    model, sizes = fit.standardized.at_rest(), np.array(fit.study.sizes)
    maps = model.residual_maps()[0]
    misses, within = means @ maps.T, model.residual_covariances()[0]
    offsets = np.maximum(model.offsets, fit.study.well_errors)[:, None, :]
    between = model.wander * model.loadings @ model.loadings.T + maps * offsets @ maps.T
    # Each mean is measured from the control's, which varies too.
    variances = within * (1 / sizes + 1 / sizes[0])[:, None, None] + between + between[0]
    precisions = np.linalg.inv(variances + np.eye(len(maps)) * 1e6 * actions.hits.any[:, None, :])
    own = np.einsum("eii->ei", precisions)
    # A variable's own large variance drops out of its regression on the others.
    slopes = np.eye(len(maps)) - precisions / own[:, :, None]
    left = np.einsum("eii->ei", variances) - np.einsum("eij,eij->ei", slopes, variances)
    return misses - np.einsum("eij,ej->ei", slopes, misses), np.sqrt(left.clip(1e-12))
