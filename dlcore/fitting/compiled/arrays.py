"""Small matrix operations."""

import numpy as np

from dlcore.fitting.compiled.compiling import hot, inner


@inner
def list_inputs(adjacency: np.ndarray, h: int) -> np.ndarray:
    """The `inputs` of a graph given with row = cause."""
    p = len(adjacency)
    inputs = np.empty((p, p + h + 2), np.int64)
    for k in range(p):
        count = 0
        for j in range(p + h):
            if j >= p or adjacency[j, k]:
                inputs[k, count] = j
                count += 1
        inputs[k, count] = k
        inputs[k, p + h + 1] = count
    return inputs


@inner
def zeros(rows: int, columns: int) -> np.ndarray:
    matrix = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            matrix[i, j] = 0.0
    return matrix


@hot
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@inner
def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left · right, skipping the zeros of `left`. BLAS would start threads of its own."""
    out = zeros(left.shape[0], right.shape[1])
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            factor = left[i, k]
            if factor != 0:
                for j in range(right.shape[1]):
                    out[i, j] += factor * right[k, j]
    return out


@inner
def transposed(matrix: np.ndarray) -> np.ndarray:
    out = np.empty((matrix.shape[1], matrix.shape[0]))
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[j, i] = matrix[i, j]
    return out


@hot
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Over the length of `left`."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@hot
def add_row(matrix: np.ndarray, target: int, factor: float, source: int) -> None:
    for i in range(matrix.shape[1]):
        matrix[target, i] += factor * matrix[source, i]


@hot
def invert(matrix: np.ndarray) -> float:
    """Gauss-Jordan in place, with no pivoting. Returns log det, or NaN after a negative pivot.

    Columns beyond the square are multiplied by its inverse.
    """
    n, log_det, pivots = len(matrix), 0.0, 1.0
    for k in range(n):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        pivots *= pivot if pivot > 0 else np.nan
        if k % 8 == 7 or k == n - 1:  # few logarithms, and no overflow
            log_det, pivots = log_det + np.log(pivots), 1.0
        for j in range(matrix.shape[1]):
            matrix[k, j] /= pivot
        for i in range(n):
            if i != k and matrix[i, k] != 0:
                factor, matrix[i, k] = matrix[i, k], 0.0
                add_row(matrix, i, -factor, k)
    return log_det
