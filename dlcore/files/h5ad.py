"""h5ad, through anndata. The cells' annotations are loaded, and a matrix once genes are chosen."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.layout import column_names
from dlcore.files.names import words
from dlcore.files.sources import Source, check_unpacked, opening
from dlcore.files.table import Column, Genes, Table

_SYMBOLS = re.compile(r"((gene|feature|hgnc|mgi) )?(short )?(symbol|name)s?|genes?")
_IDS = re.compile(r"((gene|feature|ensembl) )+ids?|ensembl")
_ID = re.compile(r"(ENS[A-Z]*|FBgn|WBGene)?\d+(\.\d+)?")

_Matrix = tuple[pd.DataFrame, Callable[[], Any]]
"""The annotations of the genes, and a way to the values while the file is open."""


def read_h5ad(source: Source) -> Table:
    with _opened(source) as (cells, matrices):
        genes = {layer: _genes(source, layer, about) for layer, (about, _) in matrices.items()}
        taken = {name for each in genes.values() for name in (*each.names, *each.ids)}
        names, notes = column_names([f"{c} (obs)" if c in taken else str(c) for c in cells.columns])
        columns = tuple(
            Column.of(name, pa.chunked_array([_arrow(column)]), aside="an annotation of the cells")
            for name, (_, column) in zip(names, cells.items(), strict=True)
        )
    if not genes:
        raise InputError(f"'{source.name}' holds annotations and no values. Save it again with X.")

    def table(layer: str) -> Table:
        others = listed(name for name in genes if name != layer)
        which = [f"The values are those of '{layer}'. Other layers: {others}."] * bool(others)
        return Table(source.name, columns, len(cells), notes=(*notes, *which), genes=genes[layer])

    layers = {layer: partial(table, layer) for layer in genes}
    return replace(table(next(iter(genes))), layers=layers)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[pd.DataFrame, dict[str, _Matrix]]]:
    try:
        import anndata
        import h5py
    except ImportError:
        raise InputError(
            f"Reading '{source.name}' needs anndata. "
            'Install it with: pip install "directlikelihood[h5ad]"'
        ) from None

    def lazily(stored: Any) -> Any:
        return stored if isinstance(stored, h5py.Dataset) else anndata.io.sparse_dataset(stored)

    with opening(source.name, "h5ad"), h5py.File(io.BytesIO(source.content)) as file:
        if "obs" not in file or "var" not in file:
            raise InputError(
                f"'{source.name}' is an HDF5 file, but not AnnData. Open it with scanpy, and save "
                "it with write_h5ad."
            )
        is_old = "encoding-type" not in file.attrs
        # Only read_h5ad knows the old layouts, and it loads everything.
        sizes: list[int] = []
        for part in [file] if is_old else [file["obs"], file["var"]]:
            part.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        check_unpacked(source.name, sum(sizes))
        if is_old:
            with warnings.catch_warnings(action="ignore"):
                data = anndata.read_h5ad(io.BytesIO(source.content))
            cells, genes, values = data.obs, data.var, {"X": data.X, **data.layers}
            raw = data.raw and (data.raw.var, data.raw.X)
        else:
            cells, genes = (anndata.io.read_elem(file[part]) for part in ("obs", "var"))
            values = {"X": file.get("X"), **file.get("layers", {})}
            raw = "raw/X" in file and (anndata.io.read_elem(file["raw/var"]), file["raw/X"])
        found = {name: (genes, x) for name, x in values.items() if x is not None}
        found |= {"raw" if "raw" not in found else ".raw": raw} if raw else {}
        load = (lambda x: x) if is_old else lazily
        yield cells, {name: (about, partial(load, x)) for name, (about, x) in found.items()}


def _genes(source: Source, layer: str, about: pd.DataFrame) -> Genes:
    """Named by their symbols, wherever `var` keeps those."""

    def column(pattern: re.Pattern[str]) -> list[str]:
        name = next((c for c in about.columns if pattern.fullmatch(words(str(c)))), None)
        return [] if name is None else about[name].astype("string").fillna("").tolist()

    def blocks() -> Iterator[tuple[int, Any]]:
        with _opened(source) as (cells, matrices):
            matrix = matrices[layer][1]()
            if getattr(matrix, "format", "") == "csc":  # each slice of rows would read it all
                matrix = matrix[:].tocsr()
            step = 1 + 10_000_000 // max(len(about), 1)
            for start in range(0, len(cells), step):
                yield start, matrix[start : start + step].astype(float)

    names, ids = list(map(str, about.index)), column(_IDS)
    if 2 * sum(bool(_ID.fullmatch(name)) for name in names) > len(names) and column(_SYMBOLS):
        ids, uses = names, Counter(symbols := column(_SYMBOLS))
        names = [
            symbol if symbol and uses[symbol] == 1 else f"{symbol} {name}".strip()
            for symbol, name in zip(symbols, ids, strict=True)
        ]
    return Genes(tuple(column_names(names)[0]), blocks, tuple(ids))


def _arrow(column: pd.Series) -> pa.Array:
    return pa.array(column if column.dtype.kind in "fiu" else column.astype("string"))
