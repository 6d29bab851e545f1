"""Excel workbooks."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import python_calamine

from dlcore.base.errors import InputError
from dlcore.files.layout import NoTable, build_table, find_layout, top_rows
from dlcore.files.numbers import DecimalMark, decimal_mark
from dlcore.files.sources import Source, check_unpacked, opening
from dlcore.files.table import EMPTY, LeftOut, Table


def read_workbook(
    source: Source, decimal: DecimalMark | None, header: bool | None
) -> tuple[list[Table], list[LeftOut]]:
    """A table for each sheet that holds one, named 'file/sheet'; and the other sheets."""
    tables, left_out = [], []
    for sheet, visible, rows in sheets(source):
        name = f"{source.name}/{sheet}"
        if not visible:
            left_out.append(LeftOut("sheet", name, "it is hidden"))
            continue
        try:
            tables.append(replace(_sheet_table(name, rows, decimal, header), is_sheet=True))
        except NoTable:
            left_out.append(LeftOut("sheet", name, "it has no numbers" if rows else EMPTY))
    if not tables:
        raise NoTable(f"'{source.name}' has no sheet with rows of numbers. Check the file.")
    return tables, left_out


def sheets(source: Source) -> Iterator[tuple[str, bool, list[list[Any]]]]:
    """Each worksheet's name, whether it is visible, and its rows."""
    if "EncryptedPackage".encode("utf-16-le") in source.content:
        raise InputError(f"'{source.name}' is locked with a password. Save a copy without one.")
    with opening(source.name, "a workbook"):
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(source.content))
    for about in book.sheets_metadata:
        if about.typ == python_calamine.SheetTypeEnum.WorkSheet:
            with opening(source.name, "a workbook"):
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                last_row, last_column = sheet.end or (0, 0)
                check_unpacked(source.name, 8 * (last_row + 1) * (last_column + 1))
                rows = sheet.to_python(skip_empty_area=False)
                # A label that is merged down several rows belongs to each of them.
                for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                    if top < len(rows) and column <= last_column:
                        for row in rows[top + 1 : bottom + 1]:
                            row[column] = rows[top][column]
            yield about.name, about.visible == python_calamine.SheetVisibleEnum.Visible, rows


def cell_text(cell: Any, mark: str | None = ".") -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark or ".")
    return str(cell)


def _sheet_table(
    name: str, rows: list[list[Any]], decimal: DecimalMark | None, header: bool | None
) -> Table:
    top = top_rows([cell_text(cell) for cell in row] for row in rows)
    layout = find_layout(top, f"'{name}'", header)
    typed = (
        [row[k].strip() for row in rows[layout.start : len(top)] if isinstance(row[k], str)]
        for k, number in enumerate(layout.numeric)
        if number
    )
    mark = decimal or decimal_mark(typed, f"'{name}'")
    data = []
    for k in range(len(layout.header)):
        cells = [row[k] for row in rows[layout.start :]]
        if set(map(type, cells)) <= {float, int}:
            data.append(pa.chunked_array([np.array(cells, dtype=float)]))
        else:
            data.append(pa.chunked_array([[cell_text(cell, mark) for cell in cells]], pa.string()))
    return build_table(name, data, layout, mark)
