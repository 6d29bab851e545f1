"""The perturbation model: its settings, its parameters and its likelihood."""

from dataclasses import dataclass, replace
from math import log
from numbers import Integral
from typing import Literal, TypeAlias

import numpy as np

from dlcore.base.errors import InputError, require_amount, require_choice

Noise: TypeAlias = Literal["shift", "equal", "free"]
Complexity: TypeAlias = Literal["balanced", "moral"]
HiddenCovariance: TypeAlias = Literal["scaled", "full"]

MAX_HIDDEN = 10


@dataclass(frozen=True)
class Settings:
    """What a fit assumes, and how its score charges for edges."""

    hidden: int = 1
    """The most hidden causes allowed (h̄)."""
    max_hidden_shift: float = 1.0
    """How far a condition may raise their variance, as a share of the control's (C_ψ)."""
    noise: Noise = "shift"
    """Perturbations add variance (shift), add the same to all (equal), or do anything (free)."""
    penalty: float | None = None
    """The price of complexity (λ). None is twice `bic_penalty`."""
    complexity: Complexity = "balanced"
    """Count the moral graph's edges (moral), or average that with the DAG's (balanced)."""
    hidden_covariance: HiddenCovariance = "scaled"
    """(1 + ψ) I in each condition (scaled), or any Ψ, with no bound (full)."""

    def __post_init__(self) -> None:
        if not isinstance(self.hidden, Integral) or not 0 <= self.hidden <= MAX_HIDDEN:
            raise InputError(
                f"hidden must be a whole number from 0 to {MAX_HIDDEN}, not {self.hidden!r}."
            )
        require_amount("max_hidden_shift", self.max_hidden_shift)
        if self.penalty is not None:
            require_amount("penalty", self.penalty)
        require_choice("noise", self.noise, Noise)
        require_choice("complexity", self.complexity, Complexity)
        require_choice("hidden_covariance", self.hidden_covariance, HiddenCovariance)

    def penalty_for(self, total_size: int) -> float:
        """λ for a study of this many rows."""
        return 2 * bic_penalty(total_size) if self.penalty is None else self.penalty

    def unscored(self) -> "Settings":
        """Just what a fit depends on: settings that agree here share their fits."""
        unbounded = self.hidden == 0 or self.hidden_covariance == "full"
        return replace(
            self,
            penalty=None,
            complexity="balanced",
            max_hidden_shift=1.0 if unbounded else self.max_hidden_shift,
            hidden_covariance=self.hidden_covariance if self.hidden else "scaled",
        )


def complexity(adjacency: np.ndarray, kind: Complexity) -> np.ndarray:
    """What λ is charged on, for a graph with row = cause or for a stack of them."""
    edges = adjacency.astype(np.float32)
    linked = edges @ edges.swapaxes(-1, -2) + edges + edges.swapaxes(-1, -2) > 0
    moral = (linked.sum(axis=(-1, -2)) - np.trace(linked, axis1=-1, axis2=-2)) / 2
    return moral if kind == "moral" else (moral + adjacency.sum(axis=(-1, -2))) / 2


def bic_penalty(total_size: int) -> float:
    """BIC's price of one parameter, on the scale of the loss: log(N) / N."""
    return log(total_size) / total_size
