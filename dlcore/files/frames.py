"""Data frames in memory."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from dlcore.base.errors import InputError
from dlcore.files.layout import column_names
from dlcore.files.table import Column, Table


def read_frame(name: str, frame: pd.DataFrame) -> Table:
    """An index of names, or one that has a name, counts as a column."""
    if frame.empty:
        raise InputError(f"The table '{name}' is empty. Give one with rows and columns.")
    titles = [f"X{c + 1}" if isinstance(c, int) else str(c) for c in frame.columns]
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        index = frame.index.to_frame(index=False)
        named = ["index" if level is None else str(level) for level in frame.index.names]
        extra = [k for k, title in enumerate(named) if title not in titles]
        frame = pd.concat([index.iloc[:, extra], frame.reset_index(drop=True)], axis=1)
        titles = [*(named[k] for k in extra), *titles]
    columns, notes = columns_of(frame, titles)
    return Table(name, columns, len(frame), notes=tuple(notes))


def columns_of(
    frame: pd.DataFrame, titles: Sequence[str], aside: str = ""
) -> tuple[tuple[Column, ...], list[str]]:
    """The columns under distinct names, and notes."""
    names, notes = column_names(titles)
    pairs = zip(names, frame.items(), strict=True)
    return tuple(Column.of(name, _arrow(cells), aside=aside) for name, (_, cells) in pairs), notes


def _arrow(column: pd.Series) -> pa.ChunkedArray:
    if column.dtype.kind in "fiu":
        return pa.chunked_array([column.to_numpy(dtype=float, na_value=np.nan)])
    codes, labels = pd.factorize(column if column.dtype != object else column.astype("string"))
    return pa.chunked_array(
        [pa.array(list(map(str, labels)), pa.string()).take(pa.array(codes, mask=codes < 0))]
    )
