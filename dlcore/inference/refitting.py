"""A fit carried over to other data."""

from dataclasses import replace

import numpy as np

from dlcore.fitting import Fit
from dlcore.fitting.optima import Optimum, polish
from dlcore.fitting.problem import with_covariances
from dlcore.model import Model


def refitted(fit: Fit, covariances: np.ndarray) -> Optimum:
    """The fit's optimum on other covariances of the standardized variables."""
    problem = with_covariances(fit.problem, covariances)
    return polish(problem, fit.dag.adjacency.copy(), fit.optimum.theta, 0.01 / problem.total_size)


def at_rest(model: Model) -> Model:
    """The control alone. A variable set there takes its noise from where it is first left free."""
    p = len(model.effects)
    noise = model.noise[model.held.argmin(axis=0), np.arange(p)]
    return replace(
        model, noise=noise[None], hidden=model.hidden[:1], held=np.zeros((1, p), dtype=bool)
    )
