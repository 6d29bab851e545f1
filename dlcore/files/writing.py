"""Studies and result tables as CSV and xlsx, in which users' text stays text."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from dlcore.base.errors import InputError, typed
from dlcore.data.study import Study
from dlcore.files.loading import load_tables
from dlcore.files.reading import interpret
from dlcore.files.text import csv_text, text_bytes, write_file
from dlcore.files.vocabulary import OWN_COLUMNS, OWN_WELLS


@typed
def study_csv(study: Study) -> bytes:
    """One long table that reads back as the same study.

    It begins with the columns `condition` and `targets`, then `do` and `well` if it has those.
    With `is_control` it is read to the letter, so that is added where a guess would change it.

    Parameters
    ----------
    study : Study
        It must hold its rows.

    Returns
    -------
    bytes

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.datasets.sachs()
    >>> dl.read_study(("sachs.csv", dl.files.study_csv(study))) == study
    True
    """
    for first in (OWN_COLUMNS[:2], OWN_COLUMNS):
        labels = [*first, *["do"] * bool(study.do), *[OWN_WELLS] * bool(study.wells)]
        content = _long_table(study, labels)
        back = interpret(load_tables(("study.csv", content), ".", header=True)).study
        if back == study:
            return content
    raise InputError(
        "These names would not read back from a CSV file as they are. Rename any variable called "
        "'condition', 'targets', 'do', 'well' or 'is_control', and any name with outer spaces, "
        "' ::' or ';'."
    )


@typed
def write_study(study: Study, path: str | os.PathLike[str]) -> None:
    """Save a study as one CSV file, which `read_study` reads back as the same study.

    Parameters
    ----------
    study : Study
        It must hold its rows.
    path : str or path

    Examples
    --------
    >>> import tempfile
    >>> import dlcore as dl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     dl.write_study(dl.datasets.sachs(), f"{folder}/sachs.csv")
    ...     dl.read_study(f"{folder}/sachs.csv").control
    'cd3cd28'
    """
    write_file(path, study_csv(study))


def _long_table(study: Study, labels: Sequence[str]) -> bytes:
    output = io.BytesIO()
    output.write(
        text_bytes(csv_text([[*labels, *study.variables]]), all(map(str.isascii, study.conditions)))
    )
    for name in study.conditions:
        rows = study.rows(name).to_numpy()
        numbers = io.BytesIO()
        columns = list(rows.T)
        if study.wells:
            wells = study.well_labels.get(name, np.zeros(len(rows), dtype=int))
            columns.insert(0, np.char.add("w", (wells + 1).astype(str)))
        table = pa.table({str(k): column for k, column in enumerate(columns)})
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(table, numbers, options)
        cells = {
            "condition": name,
            "targets": ";".join(study.targets.get(name, ())),
            "is_control": int(name == study.control),
            "do": ";".join(study.do.get(name, ())),
        }
        lead = (
            csv_text([[cells[label] for label in labels if label in cells]])
            .removesuffix("\n")
            .encode()
            + b","
        )
        output.write(lead + numbers.getvalue()[:-1].replace(b"\n", b"\n" + lead) + b"\n")
    return output.getvalue()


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
