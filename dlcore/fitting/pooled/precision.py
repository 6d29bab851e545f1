"""The inverse of a covariance that is nearly diagonal, plus a few hidden causes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

_SPARSE_BELOW = 0.02


@dataclass(frozen=True, eq=False)
class Whitener:
    """Of U. Its matrices are sparse where they can be, so that a product takes p² and not p³."""

    matrix: Any
    """W, with W U Wᵀ = I."""
    inverse: Any
    log_det: float

    @classmethod
    def of(cls, covariance: np.ndarray) -> Whitener | None:
        """None if it is no covariance."""
        matrix = np.diag(covariance.diagonal() ** -0.5)
        (tied,) = np.nonzero(np.count_nonzero(covariance, axis=1) > 1)
        if len(tied):
            root, failed = linalg.lapack.dpotrf(covariance[np.ix_(tied, tied)], lower=True)
            if failed:
                return None
            matrix[np.ix_(tied, tied)] = linalg.lapack.dtrtri(root, lower=True)[0]
        kept = sparse.csr_array(matrix) if np.mean(matrix != 0) < _SPARSE_BELOW else matrix
        return cls(kept, kept.T @ kept, -2 * np.log(matrix.diagonal()).sum())

    def precision(self, loadings: np.ndarray, variance: float) -> Precision:
        """Of U + variance · Γ Γᵀ, by Woodbury's identity."""
        filters = self.inverse @ loadings
        inner = loadings.T @ filters + np.eye(loadings.shape[1]) / variance
        return Precision(self.inverse, filters @ np.linalg.cholesky(np.linalg.inv(inner)))


@dataclass(frozen=True, eq=False)
class Precision:
    base: Any
    filters: np.ndarray

    def __matmul__(self, matrix: np.ndarray) -> np.ndarray:
        product = self.base @ matrix
        product -= self.filters @ (self.filters.T @ matrix)
        return np.asarray(product)

    @cached_property
    def dense(self) -> np.ndarray:
        return np.asarray(self.base - self.filters @ self.filters.T)

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.asarray(self.base.diagonal() - (self.filters**2).sum(axis=1))


def single(matrix: np.ndarray) -> np.ndarray:
    """In single precision. Tiny entries go, since subnormal products are a hundred times slower."""
    rounded = matrix.astype(np.float32)
    rounded *= np.abs(rounded) > 1e-7
    return rounded
