"""Copying the chosen rows and columns out of the tables, in one pass over each matrix."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from dlcore.base.errors import LARGEST, InputError
from dlcore.base.progress import Progress, portion
from dlcore.files import rows as budget
from dlcore.files.depth import POOLS, add_to_pools
from dlcore.files.grouping import Parts
from dlcore.files.matrices import dense
from dlcore.files.rows import Rows, starts_of
from dlcore.files.scratch import Piece, Scratch, put
from dlcore.files.table import Table, gene_positions

_SAMPLED_SHARE, _FEWEST_SAMPLED = 0.1, 8


def collect_rows(
    tables: Sequence[Table],
    groups: Mapping[str, Parts],
    variables: Sequence[str],
    pooled: Sequence[str],
    progress: Progress,
) -> Rows:
    """`pooled` names the genes whose sums give the sequencing depth, if that is needed."""
    starts = starts_of(tables)
    start_of = dict(zip(tables, starts, strict=False))
    places = {
        name: np.concatenate([start_of[table] + rows for table, rows in parts])
        for name, parts in groups.items()
    }
    used, width = np.concatenate(list(places.values())), len(variables)
    pools = np.zeros((starts[-1], POOLS), order="F") if pooled else None
    for table, start in start_of.items():
        if pools is not None and not table.genes:
            for k, name in enumerate(pooled):
                pools[start : start + table.size, k % POOLS] += np.nan_to_num(table[name].numbers())
    if not any(table.genes for table in tables):
        samples = _split(_from_columns(tables, variables, used, progress), places)
        return Rows(tables, tuple(variables), places, samples, places, pools=pools)

    ordered, sampled, scratch = np.sort(used), places, None
    if (excess := len(used) * width / budget.MOST_VALUES_KEPT) > 1:
        _require_paths(tables, len(used) * width)
        scratch, step = Scratch(ordered, width), int(excess / _SAMPLED_SHARE)
        sampled = {
            name: at[:: max(1, min(step, len(at) // _FEWEST_SAMPLED))]
            for name, at in places.items()
        }
    wanted = np.concatenate(list(sampled.values()))
    row_of = np.full(len(ordered), -1)
    row_of[np.searchsorted(ordered, wanted)] = np.arange(len(wanted))
    store = np.zeros((len(wanted), width), np.float32)
    for k, (table, start) in enumerate(start_of.items()):
        first, end = np.searchsorted(ordered, [start, start + table.size])
        its_pools = None if pools is None else pools[start : start + table.size]
        report = portion(progress, k / len(tables), (k + 1) / len(tables))
        chosen = ordered[first:end] - start
        for piece in _pieces(table, variables, chosen, pooled, its_pools, report):
            piece = piece._replace(first=first + piece.first)
            store = store.astype(np.result_type(store, piece.values), copy=False)
            targets, values = row_of[piece.first :][: len(piece.values)], piece.values
            if scratch:
                scratch.add(piece)
                targets, values = targets[targets >= 0], values[targets >= 0]
            put(store, targets, piece.columns, values)
    samples = {c: np.array(x, float, order="F") for c, x in _split(store, sampled).items()}
    columns = np.arange(width) if scratch else None
    return Rows(tables, tuple(variables), places, samples, sampled, scratch, columns, pools)


def _require_paths(tables: Sequence[Table], values: int) -> None:
    """Uploads may be other people's, and are never written to disk."""
    if any(table.genes and table.genes.is_upload for table in tables):
        raise InputError(
            f"The chosen genes and cells hold {values / 1e6:,.0f} million numbers, and the limit "
            f"for an upload is {budget.MOST_VALUES_KEPT / 1e6:,.0f} million. Choose fewer, or open "
            "the file by its path, on your own computer."
        )


def _split(matrix: np.ndarray, places: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    ends = np.cumsum([len(each) for each in places.values()])
    return dict(zip(places, np.split(matrix, ends[:-1]), strict=True))


def _from_columns(
    tables: Sequence[Table], variables: Sequence[str], used: np.ndarray, progress: Progress
) -> np.ndarray:
    matrix = np.empty((len(used), len(variables)), order="F")
    for k, name in enumerate(variables):
        progress(k / len(variables), "Collecting the variables")
        parts = [table[name].require_numbers(table) for table in tables]
        numbers = parts[0] if len(parts) == 1 else np.concatenate(parts)
        numbers.take(used, out=matrix[:, k], mode="clip")  # other modes copy twice
    return matrix


def _pieces(
    table: Table,
    variables: Sequence[str],
    chosen: np.ndarray,
    pooled: Sequence[str],
    pools: np.ndarray | None,
    progress: Progress,
) -> Iterator[Piece]:
    """The values in the `chosen` rows, numbered among those. On the way it fills the pools."""
    positions = gene_positions(table, variables)
    for k in np.flatnonzero(positions < 0).tolist() if len(chosen) else ():
        yield Piece(0, np.array([k]), table[variables[k]].require_numbers(table)[chosen, None])
    if not table.genes or not len(chosen):
        return
    pool_of = np.full(len(table.genes.names), POOLS, np.int32)
    pool_of[gene_positions(table, pooled)] = np.arange(len(pooled)) % POOLS
    for block in table.genes.blocks(positions[positions >= 0] if pools is None else None):
        progress(block.done, f"Reading {table.name}")
        if pools is not None:
            add_to_pools(pools[block.rows], block.values, pool_of[block.columns])
        first, end = np.searchsorted(chosen, [block.rows.start, block.rows.stop])
        here, values = block.of(positions)
        if first == end or not len(here):
            continue
        values = dense(values)
        if end - first < len(values):
            values = values[chosen[first:end] - block.rows.start]
        low, high = (float(end.reduce(values, None)) for end in (np.fmin, np.fmax))
        if values.dtype.kind != "f" or values.itemsize < 4:
            values = values.astype(np.float32 if max(-low, high) < 2**24 else float)
        if max(-low, high) >= LARGEST:
            row, k = np.argwhere(np.abs(values, dtype=float) >= LARGEST)[0]
            raise InputError(
                f"Gene '{variables[here[k]]}' has {values[row, k]:g} in row "
                f"{chosen[first + row] + 1} of '{table.name}', which is not a usable number. "
                "Correct it, or leave the gene out."
            )
        yield Piece(first, here, values)
