"""The perturbation model: its settings, its parameters and its likelihood."""

from dlcore.model.parameters import Model
from dlcore.model.settings import (
    MAX_HIDDEN,
    Complexity,
    HiddenCovariance,
    Noise,
    Settings,
    bic_penalty,
    complexity,
)

__all__ = [
    "MAX_HIDDEN",
    "Complexity",
    "HiddenCovariance",
    "Model",
    "Noise",
    "Settings",
    "bic_penalty",
    "complexity",
]
