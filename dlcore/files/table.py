"""A parsed table, before anything is decided about what its columns mean."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlcore.base.errors import LARGEST, InputError
from dlcore.base.phrases import joined, listed
from dlcore.files.matrices import Genes
from dlcore.files.names import Names, tidy
from dlcore.files.numbers import DecimalMark, is_number, parse_numbers

_GLIMPSE = 2000
FEW_LABELS = 500
"""More than so many are those of a whole screen, or no labels at all."""
EMPTY, NOT_CHOSEN = "it is empty", "it was not chosen"
"""Reasons for leaving something out that are no news to the user."""


class LeftOut(NamedTuple):
    """Something in the files that the study does not use. `str` gives a sentence.

    Parameters
    ----------
    kind, name, reason : str
        What it is, what it is called, and why it is left out.

    Examples
    --------
    >>> import dlcore as dl
    >>> print(dl.files.LeftOut("column", "well", "it holds text"))
    Left out column 'well': it holds text.
    """

    kind: Literal["file", "sheet", "data set", "rows", "column", "condition", "conditions"]
    name: str
    reason: str

    def __str__(self) -> str:
        subject = self.name if self.kind.endswith("s") else f"{self.kind} '{self.name}'"
        return f"Left out {subject}: {self.reason}."


def sentences(items: Iterable[LeftOut]) -> list[str]:
    """One for each, but columns that share a reason share a sentence."""
    alike: dict[object, list[LeftOut]] = {}
    for item in items:
        alike.setdefault(item.reason if item.kind == "column" else item, []).append(item)
    return [
        f"{first} Likewise {listed((other.name for other in others), 50)}."
        if others
        else str(first)
        for first, *others in alike.values()
    ]


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as numbers (`values`), as text (`cells`), or as both."""

    name: str
    values: pa.ChunkedArray | None = None
    cells: pa.ChunkedArray | None = None
    stray: int | None = None
    """Where a column of numbers first holds something else."""
    aside: str = ""
    """Why the file's format says that this is no measurement."""

    @classmethod
    def of(
        cls, name: str, data: pa.ChunkedArray, mark: DecimalMark | None = None, aside: str = ""
    ) -> Column:
        if data.type == pa.int16():
            return cls(name, data, aside=aside)
        if pa.types.is_floating(data.type) or pa.types.is_integer(data.type):
            return cls(name, data.cast(pa.float64(), safe=False), aside=aside)
        cells = data.cast(pa.string()).fill_null("")
        seen = [
            cell
            for raw in _spread(cells, 200).to_pylist()
            if any(map(str.isalnum, cell := raw.strip()))
        ]
        seen = [cell for cell in seen if cell.upper() not in ("NA", "NAN", "#N/A", "N/A")]
        if seen and 3 * sum(map(is_number, seen)) < len(seen):
            return cls(name, cells=cells, aside=aside)
        values, stray = parse_numbers(cells, mark)
        if values.null_count == len(values) and not any(map(is_number, seen)):
            return cls(name, cells=cells, aside=aside)
        return cls(name, values, cells, stray, aside)

    def numbers(self) -> np.ndarray:
        """NaN marks a gap."""
        assert self.values is not None
        return self.values.to_numpy().astype(float, copy=False)

    def require_numbers(self, table: Table) -> np.ndarray:
        """The numbers, unless a cell is neither a usable number nor a gap."""
        numbers = self.numbers()
        huge = np.flatnonzero((numbers >= LARGEST) | (numbers <= -LARGEST))
        if self.stray is None and not len(huge):
            return numbers
        row = int(huge[0]) if self.stray is None else self.stray
        cell = str(numbers[row] if self.cells is None else self.cells[row].as_py())
        if is_number(cell) and "%" not in cell and "%" in "".join(self.labels[0]):
            problem = "among cells with and without %. Write them all in one way"
        else:
            mark = ", check the decimal mark" if is_number(cell) else ""
            problem = f"which is not a usable number. Correct or empty that cell{mark}"
        raise InputError(
            f"Column '{self.name}' has '{cell[:40]}' in row {row + table.first_row} of "
            f"'{table.name}', {problem}, or leave the column out."
        )

    @cached_property
    def glimpse(self) -> np.ndarray:
        """Numbers from all over the column, in order: enough to rule out most guesses."""
        numbers = _spread(self.values, _GLIMPSE).to_numpy().astype(float)
        return numbers[~np.isnan(numbers)]

    @cached_property
    def empty(self) -> bool:
        if self.cells is None:
            return len(self.glimpse) == 0 and bool(np.isnan(self.numbers()).all())
        return not pc.any(pc.not_equal(pc.utf8_trim_whitespace(self.cells), "")).as_py()

    @cached_property
    def repeats(self) -> bool:
        """Whether the values are few and recur, as the labels of conditions do."""
        if self.values is not None and self.stray is None:  # gaps are no recurring value
            distinct, seen = len(np.unique(self.glimpse)), max(len(self.glimpse), 2)
        else:
            distinct, seen = len((some := _spread(self.cells, _GLIMPSE)).unique()), len(some)
        return distinct <= min(FEW_LABELS + 1, seen / 2)

    @cached_property
    def labels(self) -> tuple[list[str], np.ndarray]:
        """The distinct cells as text, and each row's position among them."""
        data = self.values if self.cells is None else self.cells
        assert data is not None
        coded = data.combine_chunks().dictionary_encode(null_encoding="encode")
        return list(map(_label, coded.dictionary.to_pylist())), coded.indices.to_numpy()


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    """The file's or sheet's name, as a condition is called after it."""
    columns: tuple[Column, ...]
    size: int
    first_row: int = 1
    """The number that an editor shows beside the first row of data."""
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    is_sheet: bool = False
    of_cytometer: bool = False
    genes: Genes | None = None
    layers: Mapping[str, Callable[[], Table]] = field(default_factory=dict)
    """The versions of the values that the file holds. This table is the first."""

    @cached_property
    def _by_name(self) -> tuple[Names, dict[str, Column]]:
        columns = {column.name: column for column in self.columns}
        return Names(columns), columns

    def find(self, name: str) -> Column | None:
        names, columns = self._by_name
        found = names.find(name)
        return None if found is None else columns[found]

    def __getitem__(self, name: str) -> Column:
        column = self.find(name)
        assert column is not None
        return column


@dataclass(frozen=True)
class Tables:
    """Everything that was parsed from some files. Equal when the digests are.

    `load_tables` makes one, and `interpret` takes it.

    Examples
    --------
    >>> import dlcore as dl
    >>> parsed = dl.files.load_tables(("rest.csv", b"A,B\\n1,2\\n3,5\\n"))
    >>> [(table.name, table.size) for table in parsed.tables]
    [('rest', 2)]
    """

    digest: str
    """SHA-256 of the files' names and content, and of how they were parsed.

    An h5ad file on disk counts by its size and time. An object in memory is like no other.
    """
    tables: tuple[Table, ...] = field(compare=False, repr=False)
    left_out: tuple[LeftOut, ...] = field(compare=False, default=())


def gene_positions(table: Table, names: Sequence[str]) -> np.ndarray:
    """Where the table's matrix has each of them. -1 for one of its other columns."""
    if not table.genes:
        return np.full(len(names), -1)
    # The gene SET is not the annotation 'set', so only the very same spelling counts there.
    position = {n: k for each in (table.genes.ids, table.genes.names) for k, n in enumerate(each)}
    position |= {column.name: -1 for column in table.columns}
    if all(name in position for name in names):
        return np.array([position[name] for name in names], int)
    genes = Names(name for name, k in position.items() if k >= 0)
    found = [name if name in position else genes.find(name) for name in names]
    return np.array([-1 if name is None else position[name] for name in found], int)


def row_list(rows: Sequence[int] | np.ndarray, where: str) -> str:
    """'rows 2, 5 and 9 of X', cut short after six."""
    return f"row{'s' * (len(rows) > 1)} {joined(map(str, rows), 6)} of {where}"


def _spread(data: pa.ChunkedArray, most: int) -> pa.ChunkedArray:
    if len(data) <= most:
        return data
    # Runs, as single cells at a fixed step could all fall in one condition.
    starts = np.linspace(0, len(data) - most // 20, 20).astype(int)
    runs = [chunk for start in starts for chunk in data.slice(start, most // 20).chunks]
    return pa.chunked_array([pa.concat_arrays(runs)])


def _label(value: str | float | None) -> str:
    if isinstance(value, str):
        return tidy(value)
    return "" if value is None or np.isnan(value) else f"{value:.15g}"
