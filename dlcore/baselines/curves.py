"""Regressions of y on x. Each yields its plausible (fitted values, residuals)."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from dlcore.baselines.independence import normal_scores

Curve: TypeAlias = tuple[np.ndarray, np.ndarray]


def linear_fits(x: np.ndarray, y: np.ndarray) -> Iterator[Curve]:
    """y = a + b x + noise: by least squares, then with b moved within its error.

    Noise with a sharp edge shows even that small an error in b as dependence.
    """
    basis = _spline(x, 2)
    fitted, residuals = _least_squares(basis, y)
    error = basis[:, 1] * residuals.std() / np.sqrt(len(x))
    for multiple in (0, 1, -1):
        yield fitted + multiple * error, residuals - multiple * error


def additive_fits(x: np.ndarray, y: np.ndarray) -> Iterator[Curve]:
    """y = f(x) + noise, with f a natural cubic spline, then a straight line."""
    yield _least_squares(_best_spline(x, y), y)
    yield from linear_fits(x, y)


def post_nonlinear_fits(x: np.ndarray, y: np.ndarray) -> Iterator[Curve]:
    """g(y) = f(x) + noise, with g rising: undistorted, then for noise of three tail weights."""
    yield from additive_fits(x, y)
    scores = normal_scores(y)
    causes = _best_spline(normal_scores(x), scores)
    both = _spline(np.concatenate([scores, scores + 1e-4]), 7)[:, 1:]
    effects, slopes = both[: len(y)], (both[len(y) :] - both[: len(y)]) / 1e-4
    design = np.hstack([effects, -causes])
    slopes = np.hstack([slopes, np.zeros_like(causes)])
    weights, order = np.eye(design.shape[1])[0], np.argsort(y)
    for power in (2.0, 6.0, 1.2):
        weights = _fit_undistortion(design, slopes, weights, power)
        residuals = design @ weights
        undistorted = effects @ weights[: effects.shape[1]]
        yield np.interp(undistorted - residuals, undistorted[order], y[order]), residuals


def _least_squares(basis: np.ndarray, y: np.ndarray) -> Curve:
    fitted = basis @ np.linalg.lstsq(basis, y)[0]
    return fitted, y - fitted


def _spline(x: np.ndarray, size: int) -> np.ndarray:
    """A natural cubic spline basis of up to `size` columns, the first two being 1 and x."""
    x = (x - x.mean()) / x.std()
    knots = np.unique(np.interp(np.linspace(0, len(x) - 1, size), np.arange(len(x)), np.sort(x)))
    beyond = np.maximum(x[:, None] - knots[:-1], 0)
    cubes = beyond * beyond * beyond / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones_like(x), x, cubes[:, :-1] - cubes[:, -1:]])


def _best_spline(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The basis with the least generalised cross-validation error."""

    def error(basis: np.ndarray) -> float:
        return np.square(_least_squares(basis, y)[1]).sum() / (len(y) - basis.shape[1]) ** 2

    return min((_spline(x, k) for k in (2, 4, 6, 9, 13, 18) if 5 * k <= len(x)), key=error)


def _fit_undistortion(
    design: np.ndarray, slopes: np.ndarray, weights: np.ndarray, power: float
) -> np.ndarray:
    """Newton's method on the convex Σ (1 + r²)^(power / 2) / power − Σ log g′(y).

    That is minus the log-likelihood of residuals r = design · weights, with g′ = slopes · weights.
    """

    def loss(trial: np.ndarray) -> float:
        if (rise := slopes @ trial).min() <= 0:
            return np.inf
        return np.sum((1 + (design @ trial) ** 2) ** (power / 2)) / power - np.log(rise).sum()

    current = loss(weights)
    for _ in range(30):
        r, relative = design @ weights, slopes / (slopes @ weights)[:, None]
        pull = (1 + r**2) ** (power / 2 - 1)
        bend = pull * (1 + (power - 1) * r**2) / (1 + r**2)
        gradient = design.T @ (pull * r) - relative.sum(axis=0)
        hessian = (design.T * bend) @ design + relative.T @ relative
        step = np.linalg.solve(hessian + 1e-12 * hessian.max() * np.eye(len(weights)), gradient)
        if gradient @ step < 1e-2:
            break
        while (lower := loss(weights - step)) > current:
            step /= 2
        weights, current = weights - step, lower
    return weights
