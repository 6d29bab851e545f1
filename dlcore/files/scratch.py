"""A matrix that is too large for memory, in a temporary file that has no name."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from dlcore.base.errors import InputError

_BLOCK_VALUES = 4_000_000


class Piece(NamedTuple):
    """Some columns of a run of rows."""

    first: int
    columns: np.ndarray
    values: np.ndarray


class Scratch:
    """Takes pieces in any order, and gives whole rows."""

    def __init__(self, places: np.ndarray, width: int) -> None:
        self.places, self._width = places, width
        self.lowest = np.inf
        with _using_the_disk():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._spans: list[tuple[int, int, int]] = []
        self._forms: list[tuple[np.ndarray, np.dtype]] = []

    def add(self, piece: Piece) -> None:
        first, columns, values = piece
        self._spans.append((first, first + len(values), self._file.tell()))
        self._forms.append((columns, values.dtype))
        self.lowest = np.fmin(self.lowest, np.fmin.reduce(values, axis=None))
        with _using_the_disk():
            self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """(the rows' places, their values)"""
        (firsts, ends, offsets), step = np.transpose(self._spans), 1 + _BLOCK_VALUES // self._width
        for start in range(0, len(self.places), step):
            end = min(start + step, len(self.places))
            block = np.empty((end - start, self._width))
            for k in np.flatnonzero((firsts < end) & (ends > start)):
                (columns, kind), a, b = self._forms[k], max(firsts[k], start), min(ends[k], end)
                values = np.empty((b - a, len(columns)), kind)
                self._file.seek(offsets[k] + (a - firsts[k]) * len(columns) * kind.itemsize)
                self._file.readinto(values.data)
                put(block, slice(a - start, b - start), columns, values)
            yield self.places[start:end], block


def put(
    matrix: np.ndarray, rows: slice | np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    """Adjacent columns are copied several times faster as a slice."""
    if (np.diff(columns) == 1).all():
        matrix[rows, columns[0] : columns[-1] + 1] = values
    else:
        matrix[rows if isinstance(rows, slice) else rows[:, None], columns] = values


@contextmanager
def _using_the_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The chosen genes do not fit in memory, nor in the folder for temporary files "
            f"({error.strerror}). Make room there, set TMPDIR to another, or choose fewer genes."
        ) from None
