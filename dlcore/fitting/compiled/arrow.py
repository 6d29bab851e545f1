"""Cholesky's method for shared parameters beside each condition's own, linear in the conditions.

A condition's own parameters touch no other condition, so they are eliminated one condition at a
time (a Schur complement). The whole system is one array: the shared rows, then each condition's
own. Its columns are those of a condition's own parameters, those of the shared ones, the gradient
and the damping scale.
"""

import numpy as np

from dlcore.fitting.compiled.compiling import hot

PINNED = 1e150
"""A curvature that pins a parameter to its bound."""


@hot
def subtract_factored(system: np.ndarray, first: int, last: int, row: int, diagonal: int) -> None:
    """Remove from a row what the factored rows first..last-1 explain, four to a pass."""
    start, end = np.uint64(diagonal), np.uint64(system.shape[1] - 1)
    whole = last - (last - first) % 4
    for k in range(first, whole, 4):
        f0, f1 = system[k, start], system[k + 1, start]
        f2, f3 = system[k + 2, start], system[k + 3, start]
        r0, r1, r2, r3, target = system[k], system[k + 1], system[k + 2], system[k + 3], system[row]
        for j in range(start, end):
            target[j] -= f0 * r0[j] + f1 * r1[j] + f2 * r2[j] + f3 * r3[j]
    for k in range(whole, last):
        f0, r0, target = system[k, start], system[k], system[row]
        for j in range(start, end):
            target[j] -= f0 * r0[j]


@hot
def cholesky(system: np.ndarray, first: int, count: int, column: int, damping: float) -> bool:
    """Factor a diagonal block in place. False if it is not positive definite."""
    for i in range(count):
        row, diagonal = first + i, column + i
        system[row, diagonal] += damping * system[row, -1] + 1e-100
        subtract_factored(system, first, row, row, diagonal)
        if not system[row, diagonal] > 0:
            return False
        factor = 1 / np.sqrt(system[row, diagonal])
        for j in range(np.uint64(diagonal), np.uint64(system.shape[1] - 1)):
            system[row, j] *= factor
    return True


@hot
def back_substitute(
    system: np.ndarray, first: int, count: int, column: int, step: np.ndarray
) -> float:
    """Back-substitute one block into `step`. Returns its share of the predicted fall in loss."""
    fall = 0.0
    for i in range(count - 1, -1, -1):
        row, diagonal = first + i, column + i
        total = -system[row, -2]
        fall += total**2 / 2
        for j in range(np.uint64(diagonal + 1), np.uint64(len(step))):
            total -= system[row, j] * step[j]
        step[diagonal] = total / system[row, diagonal]
    return fall
