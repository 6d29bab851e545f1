"""The settings of a fit."""

from dataclasses import dataclass, replace
from math import log
from typing import Any, Literal, TypeAlias

import numpy as np

from dlcore.base.errors import InputError, require_amount, require_choice, require_count
from dlcore.model.noise import NOISE_MODELS, Noise, NoiseModel

Complexity: TypeAlias = Literal["balanced", "moral"]
HiddenCovariance: TypeAlias = Literal["scaled", "full"]

MAX_HIDDEN, MAX_SCREEN_HIDDEN = 10, 40


CHOOSE: Any = None
"""Stands for a setting that is left out, and so is chosen from the data."""


@dataclass(frozen=True)
class Settings:
    """What a fit assumes, and how its score charges for edges.

    Of the first three, each that is left out is chosen from the data. The `settings` of a fit or
    of a ranking hold what was used.

    Parameters
    ----------
    hidden
        The most hidden causes allowed (h̄), from 0 to 10, or to 40 in a whole screen.
    max_hidden_shift
        How far a condition may raise their variance, as a share of the control's (C_ψ).
    noise
        What perturbations do: add variance ("shift"), add the same to all ("equal"), change any
        variance in any way ("free"), or hit a few variables each, means included ("targeted").
    penalty
        The price of complexity (λ). None is 2 log(N) / N, twice BIC's.
    complexity
        Count the moral graph's edges ("moral"), or average that with the DAG's ("balanced").
        The targeted model counts the DAG's edges alone.
    hidden_covariance
        (1 + ψ) I in each condition ("scaled"), or any Ψ, with no bound ("full").

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.Settings(hidden=2).left_out
    ('max_hidden_shift', 'noise')
    """

    hidden: int = CHOOSE
    max_hidden_shift: float = CHOOSE
    noise: Noise = CHOOSE
    penalty: float | None = None
    complexity: Complexity = "balanced"
    hidden_covariance: HiddenCovariance = "scaled"

    def __post_init__(self) -> None:
        if self.hidden is not CHOOSE:
            require_count("hidden", self.hidden, 0, MAX_SCREEN_HIDDEN)
        for name in ("max_hidden_shift", "penalty"):
            if (amount := getattr(self, name)) is not None:
                require_amount(name, amount)
        if self.noise is not CHOOSE:
            require_choice("noise", self.noise, Noise)
        require_choice("complexity", self.complexity, Complexity)
        require_choice("hidden_covariance", self.hidden_covariance, HiddenCovariance)
        if self.noise is not CHOOSE and self.model.hits and self.hidden_covariance == "full":
            raise InputError(
                "The targeted model scales all hidden causes alike. Use the scaled hidden "
                "covariance, or another noise model."
            )

    @property
    def left_out(self) -> tuple[str, ...]:
        """The names of the settings that are still to be chosen."""
        names = ("hidden", "max_hidden_shift", "noise")
        return tuple(name for name in names if getattr(self, name) is CHOOSE)

    @property
    def model(self) -> NoiseModel:
        """What `noise` lets a condition do."""
        return NOISE_MODELS[self.noise]

    @property
    def bounds_hidden(self) -> bool:
        """Whether C_ψ plays a part."""
        return self.hidden != 0 and self.hidden_covariance == "scaled"

    def filled_from(self, other: "Settings") -> "Settings":
        """These settings, with each that is left out taken from `other`."""
        return replace(self, **{name: getattr(other, name) for name in self.left_out})

    def complexity_of(self, adjacency: np.ndarray) -> np.ndarray:
        """What λ is charged on, for a graph with row = cause or for a stack of them."""
        if self.model.hits:  # the moral graph would make a false hit cheaper than a third parent
            return adjacency.sum(axis=(-1, -2))
        edges = adjacency.astype(np.float32)
        linked = edges @ edges.mT + edges + edges.mT > 0
        moral = (linked.sum(axis=(-1, -2)) - np.trace(linked, axis1=-1, axis2=-2)) / 2
        return moral if self.complexity == "moral" else (moral + adjacency.sum(axis=(-1, -2))) / 2

    def penalty_for(self, total_size: int) -> float:
        """λ for a study of this many rows."""
        return 2 * bic_penalty(total_size) if self.penalty is None else self.penalty

    def unscored(self) -> "Settings":
        """Just what a fit depends on: settings that agree here share their fits."""
        return replace(
            self,
            penalty=None,
            complexity="balanced",
            max_hidden_shift=self.max_hidden_shift if self.bounds_hidden else 1.0,
            hidden_covariance=self.hidden_covariance if self.hidden else "scaled",
        )


PAPER_SETTINGS = Settings(hidden=1, max_hidden_shift=1.0, noise="shift")
"""The paper's model with one hidden cause: for work that must not wait for a choice."""


def bic_penalty(total_size: int) -> float:
    """BIC's price of one parameter, on the scale of the loss: log(N) / N."""
    return log(total_size) / total_size
