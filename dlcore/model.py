"""The perturbation model: its settings, its parameters and its likelihood."""

from dataclasses import dataclass, replace
from math import log
from numbers import Integral, Real
from typing import Literal, TypeAlias, get_args

import numpy as np

from dlcore.errors import InputError, listed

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


def require_amount(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < 1e100:  # sums of more overflow
        raise InputError(
            f"{name} must be a finite number of 0 or more, below 1e100, not {value!r}."
        )


def require_choice(name: str, value: object, literal: object) -> None:
    if value not in get_args(literal):
        raise InputError(f"{name} must be one of {listed(get_args(literal))}, not {value!r}.")


@dataclass(frozen=True, eq=False)
class Model:
    """X = B X + Γ H + noise, with H ~ N(0, Ψ_e) and noise ~ N(0, diag(w_e)) in condition e."""

    effects: np.ndarray
    """B, p × p: row = effect, column = cause."""
    loadings: np.ndarray
    """Γ, p × h."""
    noise: np.ndarray
    """w, m × p. For a do-target, the variance of the values that it is set to."""
    hidden: np.ndarray
    """Ψ, m × h × h."""
    held: np.ndarray
    """m × p, true for do-targets."""

    def residual_covariances(self) -> np.ndarray:
        """Ω_e, m × p × p: the covariance of what the parents leave unexplained."""
        loadings = self.loadings * ~self.held[:, :, None]
        shared = loadings @ self.hidden @ loadings.transpose(0, 2, 1)
        return shared + self.noise[:, :, None] * np.eye(len(self.effects))

    def residual_maps(self) -> np.ndarray:
        """I − B in each condition, m × p × p, with do-targets cut from their parents."""
        return np.eye(len(self.effects)) - self.effects * ~self.held[:, :, None]

    def covariances(self) -> np.ndarray:
        """The exact covariance of X in each condition, m × p × p."""
        total = np.linalg.inv(self.residual_maps())
        covariances = total @ self.residual_covariances() @ total.transpose(0, 2, 1)
        varies = ~self.held | (self.noise > 0)
        return covariances * varies[:, :, None] * varies[:, None, :]

    def residual_pair(self, covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(A S_e Aᵀ, Ω_e): observed and expected. A do-target has 0 and 1 in them."""
        maps = self.residual_maps() * ~self.held[:, :, None]
        expected = self.residual_covariances()
        condition, target = np.nonzero(self.held)
        expected[condition, target, target] = 1
        return maps @ covariances @ maps.transpose(0, 2, 1), expected

    def losses(self, covariances: np.ndarray) -> np.ndarray:
        """log det Ω_e + tr(Ω_e⁻¹ A S_e Aᵀ) of each condition, without its do-targets (eq. 5)."""
        observed, expected = self.residual_pair(covariances)
        spread = np.sqrt(np.diagonal(expected, axis1=1, axis2=2))
        units = spread[:, :, None] * spread[:, None, :]
        misfit = np.trace(np.linalg.solve(expected / units, observed / units), axis1=1, axis2=2)
        return np.linalg.slogdet(expected / units)[1] + 2 * np.log(spread).sum(axis=1) + misfit

    def rescaled(self, units: np.ndarray) -> "Model":
        """The model of the variables multiplied by `units`."""
        return Model(
            self.effects * units[:, None] / units,
            self.loadings * units[:, None],
            self.noise * units**2,
            self.hidden,
            self.held,
        )
