"""The parameters of the perturbation model, and its likelihood in plain numpy."""

from dataclasses import dataclass, replace

import numpy as np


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

    def at_rest(self) -> "Model":
        """The control alone. A variable set there takes its noise from where it is first free."""
        p = len(self.effects)
        noise, held = self.noise[self.held.argmin(axis=0), np.arange(p)], np.zeros((1, p), bool)
        return replace(self, noise=noise[None], hidden=self.hidden[:1], held=held)

    def rescaled(self, units: np.ndarray) -> "Model":
        """The model of the variables multiplied by `units`."""
        return Model(
            self.effects * units[:, None] / units,
            self.loadings * units[:, None],
            self.noise * units**2,
            self.hidden,
            self.held,
        )
