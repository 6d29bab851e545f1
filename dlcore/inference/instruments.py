"""An edge's weight from the conditions' means alone: a second opinion on the fit.

The fit also learns from covariances and from its hidden causes, which a misfit bends. A false edge
then makes up for a wrong weight on the true path, and its effect "follows" exactly as predicted.
Here the conditions that moved the other variables say what those do to the effect.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dlcore.data.signals import changed_variables
from dlcore.fitting import Fit
from dlcore.inference.responses import unmodelled_variances
from dlcore.inference.targets import actions_of
from dlcore.model.thresholds import WEIGHT_DOUBT

_MOST_RIVALS, _LONGEST_PATH = 30, 6


class Instruments(NamedTuple):
    """By condition and variable, in standard deviations within conditions."""

    means: np.ndarray
    changed: np.ndarray
    misses: np.ndarray
    """What a mean's causes leave of it."""
    variances: np.ndarray
    """Of the `misses`."""
    hit: np.ndarray
    """Where the variable was acted on itself, so that its miss says nothing about its causes."""
    pushes: np.ndarray
    """By condition alone: the squared means of what it `hit`, summed."""
    blocked: np.ndarray

    @classmethod
    def of(cls, fit: Fit, hit: np.ndarray, blocked: np.ndarray) -> "Instruments":
        study, model = fit.study, fit.standardized.at_rest()
        means, rows = study.moments.means, 1 / np.array(study.sizes)
        assert means is not None
        offsets = np.maximum(model.offsets, study.well_errors)
        variances = np.outer(rows + rows[0], model.residual_covariances()[0].diagonal())
        variances += (offsets + offsets[0]) @ (model.residual_maps()[0] ** 2).T
        variances += unmodelled_variances(fit)
        misses = means - means @ model.effects.T - _hidden_moves(fit, means) @ model.loadings.T
        pushes = (means**2 * hit).sum(axis=1)
        return cls(means, changed_variables(study).mean, misses, variances, hit, pushes, blocked)

    def correction(
        self, parents: np.ndarray, cause: int, effect: int, e: int
    ) -> tuple[float, float]:
        """What the means would add to the weight that condition `e` shows, and its error.

        Whatever else moved in `e` may act on the effect too, with a weight near the fitted one.
        """
        moved = np.abs(self.means[e]) * self.changed[e]
        moved[effect] = 0
        rivals = np.flatnonzero(moved)
        columns = np.union1d(parents, rivals[np.argsort(-moved[rivals])[:_MOST_RIVALS]])
        telling = self.changed[:, columns].any(axis=1) & ~self.hit[:, effect]
        telling &= ~self.blocked[:, parents].any(axis=1)
        telling[e] = True
        x, struck = self.means[np.ix_(telling, columns)], self.hit[np.ix_(telling, columns)]
        # So may whatever else a condition hit.
        elsewhere = (self.pushes[telling] - (x**2 * struck).sum(axis=1)).clip(0)
        elsewhere[np.flatnonzero(telling) == e] = 0
        errors = np.sqrt(self.variances[telling, effect] + WEIGHT_DOUBT**2 * elsewhere)
        x /= errors[:, None]
        y, own = self.misses[telling, effect] / errors, np.searchsorted(columns, cause)
        prior = np.diag((columns != cause) / WEIGHT_DOUBT**2)
        covariance = np.linalg.inv(x.T @ x + prior)
        corrections = covariance @ (y @ x)
        # Conditions that disagree about the weights widen the error.
        freedom = len(y) - np.sum(covariance * (x.T @ x))
        scatter = max(1, np.sum((y - x @ corrections) ** 2) / max(freedom, 1))
        return corrections[own], np.sqrt(covariance[own, own] * scatter)


def _hidden_moves(fit: Fit, means: np.ndarray) -> np.ndarray:
    """By condition, the hidden causes' means, as shown by bystanders: variables that no hit moves.

    Any other variable would bring the weights on its way into the estimate.
    """
    study, model = fit.study, fit.standardized
    rows, h = 1 / np.array(study.sizes) + 1 / study.sizes[0], model.loadings.shape[1]
    if not model.wander or not h:
        return np.zeros((len(means), h))
    reach = np.linalg.solve(np.eye(len(model.effects)) - model.effects, model.loadings)
    pushed = felt = np.abs(actions_of(fit).shifts).T
    strengths = csr_array(np.abs(model.effects))  # paths that cancel make no bystander
    for _ in range(_LONGEST_PATH):
        felt = pushed + strengths @ felt
    errors = rows[:, None] + 2 * model.offsets
    weights = (errors > felt.T**2) / errors
    information = np.tensordot(weights, reach[:, :, None] * reach[:, None, :], 1)
    information += np.eye(h) / (rows + 2 * model.wander)[:, None, None]
    return np.linalg.solve(information, (weights * means @ reach)[:, :, None])[:, :, 0]
