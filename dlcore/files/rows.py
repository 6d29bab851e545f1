"""The chosen rows and columns of some tables, in memory or on disk, and what is done to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.progress import Progress, portion, silent
from dlcore.files.scratch import Scratch
from dlcore.files.table import Table

MOST_VALUES_KEPT = 150_000_000
"""A study keeps the rows of a matrix up to so many numbers, which take 1.2 GB."""
_BLOCK_VALUES = 2_000_000

Step: TypeAlias = Callable[[np.ndarray, np.ndarray], None]
"""Takes some rows' places and values, and changes the values in place."""


@dataclass
class Passes:
    """Reports on passes over the rows. Nobody knows how many, so each takes part of the rest."""

    progress: Progress = silent
    left: float = 1.0

    def begin(self) -> Progress:
        start, self.left = 1 - self.left, 0.8 * self.left
        return portion(self.progress, start, 1 - self.left)


@dataclass(frozen=True, eq=False)
class Rows:
    """A row's place is its number, counted through all the tables."""

    tables: Sequence[Table]
    variables: tuple[str, ...]
    places: Mapping[str, np.ndarray]
    """Those of each condition."""
    samples: Mapping[str, np.ndarray]
    """Each condition's values before the steps. With a `scratch`, only some: enough for guesses."""
    sampled: Mapping[str, np.ndarray]
    """The places of the `samples`."""
    scratch: Scratch | None = None
    columns: np.ndarray | None = None
    """Where the scratch file has the variables."""
    pools: np.ndarray | None = None
    """For counts: at each place, the sums of all genes in a few pools."""
    steps: tuple[Step, ...] = ()
    passes: Passes = field(default_factory=Passes)

    @cached_property
    def starts(self) -> np.ndarray:
        """The place of each table's first row, and the count of all rows."""
        return starts_of(self.tables)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([len(places) for places in self.places.values()])

    @cached_property
    def condition_at(self) -> np.ndarray:
        """The number of each place's condition, or -1."""
        numbers = np.full(self.starts[-1], -1)
        numbers[self.used] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return numbers

    @cached_property
    def used(self) -> np.ndarray:
        """The places of all conditions."""
        return np.concatenate(list(self.places.values()))

    def blocks(self, doing: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """(places, values after the steps) of all rows. The values are only to be read."""
        done, progress = 0, self.passes.begin()
        for places, values in self._stored():
            progress(done / len(self.used), doing)
            done += len(places)
            yield places, self._stepped(places, values, copy=not self.scratch)

    def prepared(self) -> dict[str, np.ndarray]:
        """The `samples` after the steps."""
        return {c: self._stepped(self.sampled[c], x, copy=True) for c, x in self.samples.items()}

    def then(self, step: Step) -> Rows:
        return replace(self, steps=(*self.steps, step))

    def finished(self) -> Mapping[str, np.ndarray] | None:
        """All rows after the steps, if they may be kept. It uses up the `samples`."""
        samples, width = self.samples, len(self.variables)
        if self.scratch:
            if len(self.used) * width > MOST_VALUES_KEPT:
                return None
            samples = {c: np.empty((len(at), width), order="F") for c, at in self.places.items()}
            arrays, order = list(samples.values()), np.zeros(self.starts[-1], int)
            order[self.used] = np.concatenate([np.arange(size) for size in self.sizes])
            for places, values in replace(self, steps=()).blocks("Loading the rows"):
                for e, its in rows_by(self.condition_at[places]):
                    arrays[e][order[places[its]]] = values[its]
        progress = self.passes.begin()
        for done, (places, values) in enumerate(_in_blocks(self.places, samples)):
            progress(min(done / len(samples), 1), "Preparing the values")
            self._stepped(places, values, copy=False)
        return samples

    def with_only(
        self,
        variables: Sequence[str] | None = None,
        conditions: Iterable[str] | None = None,
        complete: np.ndarray | None = None,
    ) -> Rows:
        """With just these variables and conditions, and the places at which `complete` is true."""
        variables = self.variables if variables is None else tuple(variables)
        names = list(self.places if conditions is None else conditions)
        columns = pd.Index(self.variables).get_indexer(variables)
        places, samples, sampled = {}, {}, {}
        for name in names:
            every, some, values = self.places[name], self.sampled[name], self.samples[name]
            if variables != self.variables:
                values = np.asfortranarray(values[:, columns])
            if complete is not None and not complete[every].all():
                values = np.asfortranarray(values[complete[some]])
                every, some = every[complete[every]], some[complete[some]]
            places[name], samples[name], sampled[name] = every, values, some
        stored = None if self.columns is None else self.columns[columns]
        changes = {"places": places, "samples": samples, "sampled": sampled}
        return replace(self, variables=variables, columns=stored, **changes)  # type: ignore[arg-type]

    def _stored(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if not self.scratch:
            yield from _in_blocks(self.places, self.samples)
            return
        assert self.columns is not None
        for places, values in self.scratch.blocks():
            if (kept := self.condition_at[places] >= 0).any():
                values = values if kept.all() else values[kept]
                is_whole = np.array_equal(self.columns, np.arange(values.shape[1]))
                yield places[kept], values if is_whole else values.take(self.columns, axis=1)

    def _stepped(self, places: np.ndarray, values: np.ndarray, copy: bool) -> np.ndarray:
        values = values.copy("K") if copy and self.steps else values
        for step in self.steps:
            step(places, values)
        return values


def starts_of(tables: Sequence[Table]) -> np.ndarray:
    return np.cumsum([0, *(table.size for table in tables)])


def _in_blocks(
    places: Mapping[str, np.ndarray], samples: Mapping[str, np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for name, values in samples.items():
        step = 1 + _BLOCK_VALUES // max(values.shape[1], 1)
        for start in range(0, len(values), step):
            yield places[name][start : start + step], values[start : start + step]


def rows_by(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each code, and the rows that have it."""
    order = np.argsort(codes, kind="stable")
    distinct, firsts = np.unique(codes[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=True)


def add_by(totals: np.ndarray, codes: np.ndarray, values: np.ndarray) -> None:
    """Add each row of `values` to the row of `totals` that its code names."""
    if (codes == codes[0]).all():
        totals[codes[0]] += values.sum(axis=0)
        return
    from scipy import sparse  # slow to import

    positions, distinct = pd.factorize(codes)
    member = sparse.csr_array((np.ones(len(codes)), (positions, np.arange(len(codes)))))
    totals[distinct] += member @ values


def rows_in(matrix: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`matrix[codes]`, or what broadcasts to it."""
    return matrix[codes[0]] if (codes == codes[0]).all() else matrix[codes]
