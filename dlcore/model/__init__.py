"""The perturbation model: its settings, its structure, its parameters and its likelihood."""

from dlcore.model.noise import NOISE_MODELS, Noise
from dlcore.model.parameters import Model
from dlcore.model.settings import (
    MAX_HIDDEN,
    MAX_SCREEN_HIDDEN,
    PAPER_SETTINGS,
    Complexity,
    HiddenCovariance,
    Settings,
    bic_penalty,
)
from dlcore.model.structure import Counts, Hits, Structure, count_parameters

__all__ = [
    "MAX_HIDDEN",
    "MAX_SCREEN_HIDDEN",
    "NOISE_MODELS",
    "PAPER_SETTINGS",
    "Complexity",
    "Counts",
    "HiddenCovariance",
    "Hits",
    "Model",
    "Noise",
    "Settings",
    "Structure",
    "bic_penalty",
    "count_parameters",
]
