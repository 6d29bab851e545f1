"""The parameters of the perturbation model, and its likelihood in plain numpy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

_NEUTRAL: Any = None
_BY_CONDITION = ("noise", "hidden", "held", "intercepts", "input_gains", "output_gains", "errors")


@dataclass(frozen=True, eq=False)
class Model:
    """X = c_e + G_e (B O_e X + Γ H) + noise in condition e, with H ~ N(ν_e, Ψ_e).

    What is measured is X, plus an offset that the whole condition shares, plus an error for each
    row. The paper's models have the first five fields alone. In the later ones, one row may
    stand for all conditions.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.simulate().model.covariances().shape
    (7, 10, 10)
    """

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
    intercepts: np.ndarray = _NEUTRAL
    """c, m × p."""
    input_gains: np.ndarray = _NEUTRAL
    """G, m × p: the share of its inputs that a variable keeps. Below 1 for a knock-out."""
    output_gains: np.ndarray = _NEUTRAL
    """O, m × p: the share of its effects that a variable keeps. Below 1 under an inhibitor."""
    errors: np.ndarray = _NEUTRAL
    """m × p, the variance of the measurement error."""
    offsets: np.ndarray = _NEUTRAL
    """p, the variance of a condition's offset."""
    wander: float = 0.0
    """The variance of ν_e, the hidden causes' mean, from one condition to the next."""

    def __post_init__(self) -> None:
        for name in ("intercepts", "input_gains", "output_gains", "errors", "offsets"):
            if getattr(self, name) is _NEUTRAL:
                shape = (1,) * (name != "offsets") + (len(self.effects),)
                object.__setattr__(self, name, np.full(shape, float(name.endswith("gains"))))

    def effects_by_condition(self) -> np.ndarray:
        """G_e B O_e, m × p × p, with do-targets cut from their parents."""
        return self._kept()[:, :, None] * self.effects * self.output_gains[:, None, :]

    def loadings_by_condition(self) -> np.ndarray:
        """G_e Γ, m × p × h."""
        return self._kept()[:, :, None] * self.loadings

    def residual_maps(self) -> np.ndarray:
        """A_e = I − G_e B O_e, m × p × p."""
        return np.eye(len(self.effects)) - self.effects_by_condition()

    def residual_covariances(self) -> np.ndarray:
        """Ω_e, m × p × p: the covariance of what the measured parents leave unexplained."""
        loadings, identity = self.loadings_by_condition(), np.eye(len(self.effects))
        covariances = loadings @ self.hidden @ loadings.mT + self.noise[:, :, None] * identity
        if self.errors.any():
            maps = self.residual_maps()
            covariances += maps * self.errors[:, None, :] @ maps.mT
        return covariances

    def covariances(self) -> np.ndarray:
        """The exact covariance of the measurements in each condition, m × p × p."""
        total = np.linalg.inv(self.residual_maps())
        covariances = total @ self.residual_covariances() @ total.mT
        varies = ~self.held | (self.noise > 0)
        return covariances * varies[:, :, None] * varies[:, None, :]

    def means(self) -> np.ndarray:
        """The expected mean of each condition, m × p."""
        kept, passed, intercepts = (
            self._kept(),
            self._whole("output_gains"),
            self._whole("intercepts"),
        )
        rewired = (kept != kept[0]).any(axis=1) | (passed != passed[0]).any(axis=1)
        means = np.empty(intercepts.shape)
        # One solve serves all conditions that have the control's weights.
        for group in [np.flatnonzero(~rewired), *np.flatnonzero(rewired)[:, None]]:
            maps = self.select(group[:1]).residual_maps()[0]
            means[group] = np.linalg.solve(maps, intercepts[group].T).T
        return means

    def mean_covariances(self, sizes: Sequence[int]) -> np.ndarray:
        """How the mean of `sizes[e]` rows varies about `means`, m × p × p."""
        reach = np.linalg.solve(self.residual_maps(), self.loadings_by_condition())
        between = self.wander * reach @ reach.mT + np.diag(self.offsets)
        return self.covariances() / np.array(sizes)[:, None, None] + between

    def residual_pair(self, covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(A S_e Aᵀ, Ω_e): observed and expected. A do-target has 0 and 1 in them."""
        maps, live = self.residual_maps() * ~self.held[:, :, None], ~self.held
        expected = self.residual_covariances() * live[:, :, None] * live[:, None, :]
        condition, target = np.nonzero(self.held)
        expected[condition, target, target] = 1
        return maps @ covariances @ maps.mT, expected

    def losses(self, covariances: np.ndarray) -> np.ndarray:
        """log det Ω_e + tr(Ω_e⁻¹ A S_e Aᵀ) of each condition, without its do-targets (eq. 5)."""
        observed, expected = self.residual_pair(covariances)
        spread = np.sqrt(np.diagonal(expected, axis1=1, axis2=2))
        units = spread[:, :, None] * spread[:, None, :]
        misfit = np.trace(np.linalg.solve(expected / units, observed / units), axis1=1, axis2=2)
        return np.linalg.slogdet(expected / units)[1] + 2 * np.log(spread).sum(axis=1) + misfit

    def select(self, conditions: Sequence[int] | np.ndarray) -> Model:
        """The model of these `conditions`, by index, which may repeat."""
        chosen: dict[str, Any] = {n: self._whole(n)[list(conditions)] for n in _BY_CONDITION}
        return replace(self, **chosen)

    def followed_by(self, other: Model) -> Model:
        """With the conditions of `other` after its own."""
        both: dict[str, Any] = {
            name: np.concatenate([self._whole(name), other._whole(name)]) for name in _BY_CONDITION
        }
        return replace(self, **both)

    def at_rest(self) -> Model:
        """The control alone. A variable set there takes its noise from where it is first free."""
        p = len(self.effects)
        noise, held = self.noise[self.held.argmin(axis=0), np.arange(p)], np.zeros((1, p), bool)
        return replace(self.select([0]), noise=noise[None], held=held)

    def rescaled(self, units: np.ndarray, origin: np.ndarray | None = None) -> Model:
        """The model of the variables multiplied by `units`, and then moved by `origin`."""
        scaled = replace(
            self,
            effects=self.effects * units[:, None] / units,
            loadings=self.loadings * units[:, None],
            noise=self.noise * units**2,
            errors=self.errors * units**2,
            offsets=self.offsets * units**2,
        )
        origin = np.zeros(len(units)) if origin is None else origin
        moved = origin - self._kept() * (self.output_gains * origin @ scaled.effects.T)
        return replace(scaled, intercepts=self.intercepts * units + moved)

    def _whole(self, name: str) -> np.ndarray:
        array = getattr(self, name)
        return np.broadcast_to(array, (len(self.noise), *array.shape[1:]))

    def _kept(self) -> np.ndarray:
        return self.input_gains * ~self.held
