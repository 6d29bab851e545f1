"""Result tables as CSV and xlsx, in which users' text stays text."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.files.text import csv_text, text_bytes


def table_csv(table: pd.DataFrame | pd.Series) -> bytes:
    """A table as CSV, in which no text can run as a spreadsheet's formula.

    Parameters
    ----------
    table : DataFrame or Series
        An index that holds labels becomes the first column.

    Returns
    -------
    bytes

    Examples
    --------
    >>> import pandas as pd
    >>> import dlcore as dl
    >>> dl.files.table_csv(pd.DataFrame({"name": ["=A1"], "weight": [-0.5]}))
    b"name,weight\\n'=A1,-0.5\\n"
    """
    return text_bytes(csv_text(_cells(table)))


def tables_xlsx(tables: Mapping[str, pd.DataFrame | pd.Series]) -> bytes:
    """A workbook with a sheet for each table, in which text is stored as text.

    Parameters
    ----------
    tables : dict
        From a sheet's name to its DataFrame or Series.

    Returns
    -------
    bytes

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.datasets.sachs()
    >>> book = dl.files.tables_xlsx({name: study.rows(name) for name in ("pma", "ly")})
    >>> dl.read_study(("book.xlsx", book), control="pma").conditions
    ('pma', 'ly')
    """
    import xlsxwriter  # slow to import

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for title, table in zip(_sheet_titles(list(tables)), tables.values(), strict=True):
            if len(table) >= 1_048_576:
                raise InputError(f"'{title}' has too many rows for a workbook. Save it as CSV.")
            sheet = book.add_worksheet(title)
            for r, row in enumerate(_cells(table)):
                for c, cell in enumerate(row):
                    if isinstance(cell, bool | int | float) and abs(cell) != np.inf:
                        sheet.write(r, c, cell)
                    elif cell is not None:
                        sheet.write_string(r, c, str(cell), bold if r == 0 else None)
            sheet.freeze_panes(1, 0)
            sheet.autofit()
    return output.getvalue()


def _cells(table: pd.DataFrame | pd.Series) -> list[list[Any]]:
    """The header and the rows, as text, numbers and None."""
    frame = pd.DataFrame(table)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [list(map(str, frame.columns)), *([_plain(cell) for cell in row] for row in rows)]


def _plain(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell if cell is None or isinstance(cell, int | float) else str(cell)


def _sheet_titles(names: Sequence[str]) -> list[str]:
    """Excel wants distinct titles of up to 31 characters, without []:*?/\\."""
    titles: dict[str, str] = {}
    for name in names:
        base = title = re.sub(r"[\[\]:*?/\\\0-\x1f]", " ", name)[:31].strip("' ") or "Table"
        copy = 1
        while title.lower() in titles:
            copy += 1
            title = f"{base[:25]} ({copy})"
        titles[title.lower()] = title
    return list(titles.values())
