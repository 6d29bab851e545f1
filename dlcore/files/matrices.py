"""A matrix of cells and genes, dense or sparse and of any size, read block by block."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dlcore.base.errors import InputError

_BLOCK_VALUES, _GLIMPSE_VALUES, _GLIMPSES = 20_000_000, 400_000, 10


class Block(NamedTuple):
    rows: slice
    columns: slice
    values: Any
    """An array, or a CSR or CSC matrix."""
    done: float
    """The share of the matrix that has been read."""

    def of(self, positions: np.ndarray) -> tuple[np.ndarray, Any]:
        """Which of the matrix's columns at these positions the block has, and their values."""
        here = np.flatnonzero((positions >= self.columns.start) & (positions < self.columns.stop))
        return here, self.values[:, positions[here] - self.columns.start]


@dataclass(frozen=True, eq=False)
class Genes:
    """The columns of a matrix that stays in its file until some are chosen."""

    names: tuple[str, ...]
    opened: Callable[[], AbstractContextManager[Any]]
    """Gives something that has a shape and can be sliced."""
    ids: tuple[str, ...] = ()
    """Other names that the same genes answer to, such as Ensembl's."""
    is_upload: bool = False

    def blocks(self, only: np.ndarray | None = None) -> Iterator[Block]:
        """In the order in which they are stored. Those with none of `only` may be skipped."""
        with self.opened() as matrix:
            length, step = _steps(matrix, _BLOCK_VALUES)
            if (chunks := getattr(matrix, "chunks", None)) and isinstance(chunks[0], int):
                step = max(step - step % chunks[0], chunks[0])  # each is unpacked just once
            starts: Any = range(0, length, step)
            if only is not None and _by_columns(matrix):
                starts = np.unique(only - only % step).tolist()
            for start in starts:
                yield _block(matrix, start, min(start + step, length), length)

    @cached_property
    def glimpse(self) -> np.ndarray:
        """Some thousand cells of some thousand genes, from all over the matrix."""
        with self.opened() as matrix:
            length, step = _steps(matrix, _GLIMPSE_VALUES)
            parts: list[np.ndarray] = []
            for start in range(0, length, max(step, 1 + length // _GLIMPSES)):
                values = _block(matrix, start, min(start + min(step, 200), length), length).values
                cells, genes = (1 + size // 2000 for size in values.shape)
                parts.append(dense(values[::cells, ::genes]).astype(np.float32))
            return np.concatenate(parts or [np.empty((0, 0))], axis=int(_by_columns(matrix)))


def dense(values: Any) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def _by_columns(matrix: Any) -> bool:
    return getattr(matrix, "format", "") == "csc"


def _steps(matrix: Any, values: int) -> tuple[int, int]:
    """The rows or columns that the matrix is stored by, and how many hold so many values."""
    length, width = matrix.shape[:: -1 if _by_columns(matrix) else 1]
    return length, 1 + values // max(width, 1)


def _block(matrix: Any, start: int, end: int, length: int) -> Block:
    rows, columns = (slice(0, size) for size in matrix.shape)
    if _by_columns(matrix):
        values = matrix[:, (columns := slice(start, end))]
    else:
        values = matrix[(rows := slice(start, end))]
    if hasattr(values, "check_format"):
        values.check_format()  # scipy trusts its indices, and a damaged file's would crash it
    else:
        values = np.asarray(values)
    if values.dtype.kind not in "fiub":
        raise InputError("The matrix of genes holds no real numbers. Choose another layer.")
    return Block(rows, columns, values, end / length)
