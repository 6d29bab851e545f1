"""A model with nothing perturbed."""

from dataclasses import replace

import numpy as np

from dlcore.model import Model


def at_rest(model: Model) -> Model:
    """The control alone. A variable set there takes its noise from where it is first left free."""
    p = len(model.effects)
    noise = model.noise[model.held.argmin(axis=0), np.arange(p)]
    return replace(
        model, noise=noise[None], hidden=model.hidden[:1], held=np.zeros((1, p), dtype=bool)
    )
