"""Causality as robustness: the worst-case risk of the paper's Section 4."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_amount, typed
from dlcore.fitting import Fit
from dlcore.model import Model

_STEPS, _ZOOMS = np.linspace(-1, 1, 7), 14


@typed
def worst_case_risk(
    candidate: Fit | Model, truth: Fit | Model, max_shift: float, max_hidden_shift: float = 1.0
) -> float:
    """The candidate's largest risk over perturbations of the truth (eq. 14).

    A perturbation adds ζ ≤ `max_shift` to every noise variance of the control, and ψ ≤
    `max_hidden_shift` to the hidden causes'. Its risk is the Kullback-Leibler divergence from the
    true covariance to the candidate's, once the candidate's own ζ and ψ are refitted within the
    same bounds. The largest is taken over a grid of 5 × 3 perturbations, the corners included.
    It is about the variables themselves: measurement error and offsets play no part.

    Parameters
    ----------
    candidate, truth
        Fits or models of the same variables.
    max_shift, max_hidden_shift
        The bounds C_ζ, in the data's own units, and C_ψ.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> dl.worst_case_risk(fit, made.model, max_shift=5) < 0.2
    True
    """
    require_amount("max_shift", max_shift)
    require_amount("max_hidden_shift", max_hidden_shift)
    if (
        isinstance(candidate, Fit)
        and isinstance(truth, Fit)
        and candidate.study.variables != truth.study.variables
    ):
        raise InputError("The two fits have different variables. Fit both to the same study.")
    (own_map, own_loadings, own_noise), (true_map, loadings, noise) = map(
        _unperturbed, (candidate, truth)
    )
    if len(noise) != len(own_noise):
        raise InputError("The candidate and the truth must have the same variables.")
    shifts = np.repeat(np.linspace(0, max_shift, 5), 3)[:, None, None]
    scales = np.tile(np.linspace(1, 1 + max_hidden_shift, 3), 5)[:, None, None]
    sources = (noise + shifts) * np.eye(len(noise)) + scales * (loadings @ loadings.T)
    mixing = own_map @ np.linalg.inv(true_map)
    residuals = mixing @ sources @ mixing.T
    losses = _refitted_losses(residuals, own_loadings, own_noise, max_shift, max_hidden_shift)
    return max(float((losses - np.linalg.slogdet(residuals)[1] - len(noise)).max()) / 2, 0.0)


@typed
def risk_curves(
    candidates: Mapping[str, Fit | Model],
    truth: Fit | Model,
    max_shifts: Iterable[float] = (0, 1, 2, 3, 5, 7, 10, 15, 20),
    max_hidden_shift: float = 1.0,
) -> pd.DataFrame:
    """`worst_case_risk` with a row for each bound on the shift (C_ζ) and a column a candidate.

    Parameters
    ----------
    candidates
        Fits or models, by name.
    truth, max_hidden_shift
        As for `worst_case_risk`.
    max_shifts
        The bounds C_ζ.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> dl.risk_curves({"Causal": fit}, made.model, [0, 5, 10]).shape
    (3, 1)
    """
    bounds = list(max_shifts)
    columns = {
        name: [worst_case_risk(candidate, truth, bound, max_hidden_shift) for bound in bounds]
        for name, candidate in candidates.items()
    }
    return pd.DataFrame(columns, index=pd.Index(bounds, name="max_shift"))


def _unperturbed(source: Fit | Model) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(I − B, Γ, w) in the control."""
    model = (source.model if isinstance(source, Fit) else source).at_rest()
    loadings = model.loadings_by_condition()[0] @ np.linalg.cholesky(model.hidden[0])
    return model.residual_maps()[0], loadings, model.noise[0]


def _refitted_losses(
    residuals: np.ndarray, loadings: np.ndarray, noise: np.ndarray, most: float, most_hidden: float
) -> np.ndarray:
    """min over ζ and ψ of log det Ω + tr(Ω⁻¹ C) for each C, on grids that close in on it."""
    each, unit = np.arange(len(residuals)), noise.min()
    shift_at = scale_at = np.full(len(residuals), 0.5)
    for reach in 0.5 ** np.arange(1, _ZOOMS + 1):
        shift_grid = np.clip(shift_at[:, None] + reach * _STEPS, 0, 1)
        scale_grid = np.clip(scale_at[:, None] + reach * _STEPS, 0, 1)
        variances = noise + unit * np.expm1(shift_grid * np.log1p(most / unit))[:, :, None]
        plain = np.log(variances) + np.diagonal(residuals, axis1=1, axis2=2)[:, None] / variances
        # By Woodbury's identity, ψ acts through the h eigenvalues of Γᵀ W⁻¹ Γ alone.
        filters = loadings / variances[..., None]
        values, vectors = np.linalg.eigh(loadings.T @ filters)
        filters = filters @ vectors
        explained = (filters * (residuals[:, None] @ filters)).sum(axis=2)[:, :, None]
        scales = (1 + most_hidden * scale_grid)[:, None, :, None]
        growth = 1 + scales * values[:, :, None]
        shared = np.log(growth) - scales * explained / growth
        losses = (plain.sum(axis=2)[..., None] + shared.sum(axis=3)).reshape(len(each), -1)
        shift, scale = np.divmod(losses.argmin(axis=1), len(_STEPS))
        shift_at, scale_at = shift_grid[each, shift], scale_grid[each, scale]
    return losses.min(axis=1)
