"""Parquet files."""

import pyarrow as pa
import pyarrow.compute as pc

from dlcore.files.layout import column_names
from dlcore.files.sources import Source, check_unpacked, opening
from dlcore.files.table import Column, LeftOut, Table


def read_parquet(source: Source) -> Table:
    import pyarrow.parquet  # slow to import

    with opening(source.name, "Parquet"):
        about = pyarrow.parquet.read_metadata(pa.BufferReader(source.content))
        stored = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
        check_unpacked(source.name, max(stored, 4 * about.num_rows * about.num_columns))
        # Text stays coded until its size is known: one long label may stand in every row.
        paths = [column.path for column in about.schema]
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(source.content), read_dictionary=paths)
        data = file.read()
        check_unpacked(source.name, sum(map(_text_size, data.columns)))
        names, notes = column_names(data.column_names)
        columns, left_out = [], []
        for name, cells in zip(names, data.columns, strict=True):
            kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
            if pa.types.is_nested(kind) or pa.types.is_binary(kind):
                left_out.append(LeftOut("column", name, "it holds neither numbers nor text"))
            else:
                index = "an unnamed index" if name.startswith("__index_level_") else ""
                columns.append(Column.of(name, cells, aside=index))
    return Table(source.name, tuple(columns), len(data), 1, tuple(left_out), tuple(notes))


def _text_size(cells: pa.ChunkedArray) -> int:
    """The bytes that a column of coded text takes once it is spelt out."""
    if not pa.types.is_dictionary(cells.type) or pa.types.is_primitive(cells.type.value_type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(each).as_py() or 0 for each in lengths)
