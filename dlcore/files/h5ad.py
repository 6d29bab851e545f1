"""AnnData, in a file or in memory. The annotations are loaded, and a matrix only block by block."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.frames import columns_of
from dlcore.files.layout import column_names
from dlcore.files.matrices import Genes
from dlcore.files.names import words
from dlcore.files.sources import Flaw, Source, check_unpacked, opening
from dlcore.files.table import Table

_SYMBOLS = re.compile(r"((gene|feature|hgnc|mgi) )?(short )?(symbol|name)s?|genes?")
_IDS = re.compile(r"((gene|feature|ensembl) )+ids?|ensembl")
_ID = re.compile(r"(ENS[A-Z]*|FBgn|WBGene)?\d+(\.\d+)?")

_Layers: TypeAlias = Mapping[str, tuple[pd.DataFrame, Callable[[], AbstractContextManager[Any]]]]
"""The annotations of each matrix's genes, and a way to its values."""


def read_h5ad(source: Source) -> Table:
    with _opened(source) as file:
        import anndata

        if "obs" not in file or "var" not in file:
            raise InputError(
                f"'{source.name}' is an HDF5 file, but not AnnData. Open it with scanpy, and save "
                "it with write_h5ad."
            )
        # Only read_h5ad knows the layouts before anndata 0.7, and it loads everything.
        is_old, sizes = "encoding-type" not in file["obs"].attrs, [0]
        for part in [file] if is_old else [file["obs"], file["var"]]:
            part.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        if is_old or not source.path:
            check_unpacked(source.name, sum(sizes))
        with warnings.catch_warnings(action="ignore"):
            if is_old:
                return read_anndata(
                    source.name, anndata.read_h5ad(_handle(source)), not source.path
                )
            cells, genes = (anndata.io.read_elem(file[part]) for part in ("obs", "var"))
            raw = anndata.io.read_elem(file["raw/var"]) if "raw/X" in file else None
        places = {"X": "X"} if "X" in file else {}
        places |= {name: f"layers/{name}" for name in file.get("layers", ())}
        found = {name: (genes, place) for name, place in places.items()}
        found |= {} if raw is None else {_raw_name(found): (raw, "raw/X")}
        layers = {
            name: (about, partial(_stored, source, place, (len(cells), len(about))))
            for name, (about, place) in found.items()
        }
        return _table(source.name, cells, layers, is_upload=not source.path)


def read_anndata(name: str, data: Any, is_upload: bool = False) -> Table:
    """Of an AnnData object, whose X may be backed by a file."""
    matrices = {"X": data.X} if not data.isbacked or "X" in data.file else {}
    # From anndata 0.13 on, X is also the layer None.
    matrices |= {key: data.layers[key] for key in data.layers if key is not None}
    found = {key: (data.var, x) for key, x in matrices.items() if x is not None}
    found |= {} if data.raw is None else {_raw_name(found): (data.raw.var, data.raw.X)}
    layers = {key: (about, partial(nullcontext, x)) for key, (about, x) in found.items()}
    return _table(name, data.obs, layers, is_upload)


def _raw_name(layers: Mapping[str, Any]) -> str:
    return ".raw" if "raw" in layers else "raw"


def _table(name: str, cells: pd.DataFrame, layers: _Layers, is_upload: bool) -> Table:
    if not layers:
        raise InputError(f"'{name}' holds annotations and no values. Save it again with X.")
    genes = {}
    for layer, (about, opened) in layers.items():
        names, ids = _gene_names(about)
        genes[layer] = Genes(names, opened, ids, is_upload)
    taken = {gene for each in genes.values() for gene in (*each.names, *each.ids)}
    titles = [f"{c} (obs)" if c in taken else str(c) for c in cells.columns]
    columns, notes = columns_of(cells, titles, aside="an annotation of the cells")

    def table(layer: str) -> Table:
        others = listed(other for other in genes if other != layer)
        which = [f"The values are those of '{layer}'. Other layers: {others}."] * bool(others)
        return Table(name, columns, len(cells), notes=(*notes, *which), genes=genes[layer])

    return replace(table(next(iter(genes))), layers={key: partial(table, key) for key in genes})


def _handle(source: Source) -> Any:
    return source.path or io.BytesIO(source.content)


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    try:
        import anndata  # noqa: F401
        import h5py
    except ImportError:
        raise InputError(
            f"Reading '{source.name}' needs anndata. "
            'Install it with: pip install "directlikelihood[h5ad]"'
        ) from None
    with opening(source.name, "h5ad"), h5py.File(_handle(source), "r") as file:
        yield file


@contextmanager
def _stored(source: Source, place: str, shape: tuple[int, int]) -> Iterator[Any]:
    with _opened(source) as file:
        import anndata

        stored = file[place]
        matrix = stored if hasattr(stored, "dtype") else anndata.io.sparse_dataset(stored)
        if tuple(matrix.shape) != shape:
            raise Flaw("its matrix and its annotations differ in size")
        yield matrix


def _gene_names(about: pd.DataFrame) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Their symbols, wherever `var` keeps those, and their IDs."""

    def column(pattern: re.Pattern[str]) -> list[str]:
        name = next((c for c in about.columns if pattern.fullmatch(words(str(c)))), None)
        return [] if name is None else about[name].astype("string").fillna("").tolist()

    names, ids = list(map(str, about.index)), column(_IDS)
    if 2 * sum(bool(_ID.fullmatch(name)) for name in names) > len(names) and column(_SYMBOLS):
        ids, uses = names, Counter(symbols := column(_SYMBOLS))
        names = [
            symbol if symbol and uses[symbol] == 1 else f"{symbol} {name}".strip()
            for symbol, name in zip(symbols, ids, strict=True)
        ]
    return tuple(column_names(names)[0]), tuple(ids)
