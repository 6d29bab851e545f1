"""The minimum of a quadratic with a price on each entry that is not zero, found block by block."""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.compiling import hot, kernel

# A change of structure must gain this, or the quadratic's own error would decide.
_INERTIA = 0.5


class Terms(NamedTuple):
    """Parameters, each of which moves the covariance by u vᵀ + v uᵀ. Sorted by u."""

    u: np.ndarray
    v: np.ndarray
    values: np.ndarray
    slopes: np.ndarray
    ridges: np.ndarray
    prices: np.ndarray
    """For not being zero. A parameter with no price is always fitted."""


class Blocks(NamedTuple):
    members: np.ndarray
    central: np.ndarray
    """By member: whether it may be added in this block."""
    ends: np.ndarray


@kernel
def curvatures(gram: np.ndarray, terms: Terms, block: np.ndarray) -> np.ndarray:
    """The Hessian of a block of terms, with an empty last row and column."""
    n = len(block)
    matrix = np.empty((n + 1, n + 1))
    for a in range(n + 1):
        matrix[a, n] = matrix[n, a] = 0.0
    for a in range(n):
        with_u, with_v = gram[terms.u[block[a]]], gram[terms.v[block[a]]]
        for b in range(a + 1):
            u, v = terms.u[block[b]], terms.v[block[b]]
            matrix[a, b] = matrix[b, a] = with_u[u] * with_v[v] + with_u[v] * with_v[u]
        matrix[a, a] += terms.ridges[block[a]]
    return matrix


@hot
def _toggle(matrix: np.ndarray, k: int) -> None:
    """The sweep operator, its own inverse. A term is fitted where its diagonal is negative."""
    pivot, source = matrix[k, k], matrix[k]
    for i in range(len(matrix)):
        if i != k:
            factor, row = source[i] / pivot, matrix[i]
            for j in range(len(matrix)):
                row[j] -= factor * source[j]
    for i in range(len(matrix)):
        matrix[i, k] = source[i] = source[i] / abs(pivot)
    source[k] = -1 / pivot


@hot
def _gain(pull: float, pivot: float, price: float) -> float:
    return pull * pull / (2 * pivot) - (price if pivot > 0 else -price)


@hot
def _stepwise(matrix: np.ndarray, prices: np.ndarray, least: float) -> float:
    """Add or drop one term, or else two, while that gains. Returns the minimum."""
    n = len(prices)
    for _ in range(2 * n):
        best, first, second = least, -1, -1
        for a in range(n):
            gain = _gain(matrix[n, a], matrix[a, a], prices[a])
            if prices[a] > 0 and gain > best:
                best, first = gain, a
        for a in range(n * (first < 0)):
            if prices[a] > 0 and matrix[a, a] < 0:
                gain = _gain(matrix[n, a], matrix[a, a], prices[a])
                for b in range(n):
                    if prices[b] > 0 and b != a:
                        factor = matrix[a, b] / matrix[a, a]
                        pull = matrix[n, b] - factor * matrix[n, a]
                        both = gain + _gain(pull, matrix[b, b] - factor * matrix[a, b], prices[b])
                        if both > best:
                            best, first, second = both, a, b
        if first < 0:
            break
        _toggle(matrix, first)
        if second >= 0:
            _toggle(matrix, second)
    minimum = matrix[n, n] / 2
    for a in range(n):
        minimum += prices[a] * (matrix[a, a] < 0)
    return minimum


@hot
def _move(
    gram: np.ndarray, terms: Terms, block: np.ndarray, swept: np.ndarray, sums: np.ndarray
) -> None:
    """Take a block to the solution of its `swept` matrix. Every term's slope follows.

    The steps of terms with one u are summed first, so that they take one pass over the slopes.
    """
    all_u, all_v, slopes, fresh = terms.u, terms.v, terms.slopes, True
    for a in range(len(block)):
        i, value = block[a], swept[-1, a] * (swept[a, a] < 0)
        step, with_u, with_v = value - terms.values[i], gram[all_u[i]], gram[all_v[i]]
        terms.values[i] = value
        slopes[i] += terms.ridges[i] * step
        if step != 0:
            factor, kept, fresh = np.float32(step), np.float32(not fresh), False
            for k in range(len(sums)):
                sums[k] = kept * sums[k] + factor * with_v[k]
        if not fresh and (a == len(block) - 1 or all_u[block[a + 1]] != all_u[i]):
            fresh = True
            for j in range(len(slopes)):
                u, v = all_u[j], all_v[j]
                slopes[j] += with_u[u] * sums[v] + with_u[v] * sums[u]


@kernel
def sweep(
    gram: np.ndarray, terms: Terms, blocks: Blocks, least: float, unit: float, thorough: bool
) -> float:
    """Move each block in turn to its minimum, in place. Returns the fall."""
    fall, chosen = 0.0, np.empty(len(terms.u), np.int64)
    sums = np.zeros(len(gram), np.float32)
    for number in range(len(blocks.ends) - 1):
        n = 0
        for place in range(blocks.ends[number], blocks.ends[number + 1]):
            chosen[n] = i = blocks.members[place]
            n += blocks.central[place] or terms.values[i] != 0 or terms.prices[i] == 0
        block = chosen[:n]
        matrix = curvatures(gram, terms, block)
        prices, before = np.empty(n), 0.0
        for a in range(n):
            pull, prices[a] = -terms.slopes[block[a]], terms.prices[block[a]]
            for b in range(n):
                pull += matrix[a, b] * terms.values[block[b]]
            matrix[a, n] = matrix[n, a] = pull
            value = terms.values[block[a]]
            before += value * (terms.slopes[block[a]] - pull) / 2 + prices[a] * (value != 0)
        for a in range(n):
            if terms.values[block[a]] != 0 or prices[a] == 0:
                _toggle(matrix, a)
        after = _stepwise(matrix, prices, _INERTIA * unit)
        if thorough:
            full = matrix.copy()
            for a in range(n):
                if full[a, a] > 0:
                    _toggle(full, a)
            other = _stepwise(full, prices, 0.0)
            if other < after - _INERTIA * unit:
                matrix, after = full, other
        if before - after > least:
            fall += before - after
            _move(gram, terms, block, matrix, sums)
    return fall
