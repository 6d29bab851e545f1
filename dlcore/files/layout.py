"""Where the table lies in a grid of cells: title rows, header, data and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.files.channels import as_channels, is_cytometry, marker_name
from dlcore.files.names import tidy
from dlcore.files.numbers import GAPS, DecimalMark, is_number
from dlcore.files.table import Column, LeftOut, Table, row_list
from dlcore.files.vocabulary import names_labels

_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|mean|average|avg|median|sd|st\.? ?dev|std|sem|cv|min|max|count):?",
    re.IGNORECASE,
)


class NoTable(InputError):
    """A file or sheet that holds something other than a table of numbers."""


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """A cell for each column; all empty if there is no header."""
    has_header: bool
    start: int
    """How many rows lie above the data."""
    numeric: list[bool]
    skipped: list[int]
    """The numbers of the rows above the data that are neither empty nor the header."""


def top_rows(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """Enough rows to tell the layout from: the wider they are, the fewer."""
    top = []
    for row in rows:
        top.append([cell.strip() for cell in row])
        if len(top) >= 200 or (len(top) >= 10 and len(top) * sum(map(bool, row)) > 1000):
            break
    return top


def find_layout(top: list[list[str]], where: str, header: bool | None) -> Layout:
    counts = [sum(map(is_number, row)) for row in top]
    most = max(counts, default=0)
    if not most:
        found = "holds no rows of numbers" if any(map(any, top)) else "is empty"
        raise NoTable(f"{where} {found}. Give a table with a column for each variable.")
    body = [row for row, count in zip(top, counts, strict=True) if 2 * count > most]
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    numeric = [
        not (text := sum(map(_is_text, cells))) or sum(map(is_number, cells)) > text
        for cells in zip(*(row for row in body if len(row) == width), strict=True)
    ]
    filled = int(np.median([sum(map(bool, row)) for row in body]))

    def is_data(k: int) -> bool:
        row = top[k]
        text = sum(_is_text(cell) for cell, number in zip(row, numeric, strict=False) if number)
        return counts[k] > text and (
            2 * sum(map(bool, row)) > filled or not any(map(_is_text, row))
        )

    first = next(filter(is_data, range(len(top))), counts.index(most))
    above = [k for k in range(first) if any(top[k])]
    # Titles are short, and rows of units or group names repeat themselves.
    named = [
        k for k in above if _names_columns(top[k], numeric) and 2 * sum(map(bool, top[k])) > filled
    ]
    line = max(named, key=lambda k: len(set(top[k]) - {""}), default=None)
    if line is None and above and _names_groups(top[above[-1]], numeric):
        line = above[-1]
    if line is None and (header or _is_numbered_header(top[first], body)):
        line = first
    if header is False:
        line = None
    start = first
    if line is not None:
        # Below the header, a row of gaps or with any number is data.
        units = (k for k in above if _names_columns(top[k], numeric) and not counts[k])
        start = 1 + max([line, *units])
    names = [""] * width if line is None else _fitted(top[line], top[start:], width, where)
    skipped = [k + 1 for k in above if k < start and k != line]
    # Labels stay as they are written: '1.10' and '1.1' may be two conditions.
    numeric = [
        number and not names_labels(name) for number, name in zip(numeric, names, strict=True)
    ]
    return Layout(names, line is not None, start, numeric, skipped)


def build_table(
    name: str, data: list[pa.ChunkedArray], layout: Layout, mark: DecimalMark | None
) -> Table:
    """The table of these columns, which hold every row from `layout.start` on."""
    where, size = f"'{name}'", _rows_above_summaries(data)
    names, notes = column_names(layout.header, layout.has_header)
    columns = [Column.of(n, cells[:size], mark) for n, cells in zip(names, data, strict=True)]
    if _ends_in_sums(columns, size):
        size -= 1
        columns = [Column.of(n, cells[:size], mark) for n, cells in zip(names, data, strict=True)]
    if layout.has_header and layout.header[0] in ("", "Unnamed: 0"):
        columns[0] = replace(columns[0], aside="an unnamed index")
    if is_cytometry(layout.header):
        columns = as_channels(columns, list(map(tidy, layout.header)))
    columns = [c for c, cell in zip(columns, layout.header, strict=True) if cell or not c.empty]
    left_out = []
    if layout.skipped:
        left_out.append(LeftOut("rows", row_list(layout.skipped, where), "text above the data"))
    below = [layout.start + k + 1 for k in range(size, len(data[0]))[:20] if any(_row(data, k))]
    if below:
        left_out.append(LeftOut("rows", row_list(below, where), "totals or notes below the data"))
    if not layout.has_header:
        notes.append(f"{where} has no header, so its columns are named X1, X2, ...")
    if mark == ",":
        notes.append("A comma is read as the decimal mark.")
    return Table(
        name,
        tuple(columns),
        size,
        layout.start + 1,
        tuple(left_out),
        tuple(notes),
        of_cytometer=is_cytometry(layout.header),
    )


def column_names(header: Sequence[str], has_header: bool = True) -> tuple[list[str], list[str]]:
    """Distinct names, with FlowJo's 'Comp-APC-A :: CD8a' cut to the marker; and notes."""
    full = [tidy(cell) or f"X{k + 1}" for k, cell in enumerate(header)]
    if has_header and full:
        full[0] = full[0].removeprefix("# ")  # as numpy.savetxt writes a header
    short = list(map(marker_name, full))
    uses = Counter(short)
    wanted = [s if uses[s] == 1 else f for s, f in zip(short, full, strict=True)]
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for name in wanted:
        unique = name
        while unique in names:
            copies[name] += 1
            unique = f"{name} ({copies[name] + 1})"
        names[unique] = None
    notes = [f"Several columns are named {listed(copies)}, so they are numbered."] if copies else []
    return list(names), notes


def _is_text(cell: str) -> bool:
    return cell not in GAPS and not is_number(cell)


def _names_columns(row: list[str], numeric: list[bool]) -> bool:
    return any(_is_text(cell) for cell, number in zip(row, numeric, strict=False) if number)


def _names_groups(row: list[str], numeric: list[bool]) -> bool:
    """A header as Prism writes it, which names each group above the first of its columns."""
    starts = [k for k, cell in enumerate(row) if k and cell]
    is_even = starts[:1] == [1] and len(set(np.diff([*starts, len(row)]))) == 1
    return len(row) == len(numeric) and len(starts) > 1 and (is_even or not numeric[0])


def _is_numbered_header(row: list[str], body: list[list[str]]) -> bool:
    """A header whose variables are numbers: 'condition,101,102', or pandas' '0,1,2'."""
    below = {cell for other in body[1:] for cell in other}
    if any(names_labels(c) and c not in below for c in row):
        return True
    cells = [cell for cell in row if cell]
    counting = len(cells) > 1 and cells == [str(k) for k in range(len(cells))]
    return counting and not all(cell.isdigit() for cell in below if is_number(cell))


def _fitted(header: list[str], rows: list[list[str]], width: int, where: str) -> list[str]:
    """The header with one cell for each column of the data."""
    full = [row for row in rows if len(row) == width and any(row)]
    if len(header) < width and any(any(row[len(header) :]) for row in full):
        labels = [row[0] for row in full]
        counting = all(map(str.isdigit, labels)) and labels == sorted(
            labels, key=lambda n: (len(n), n)
        )
        row_names = len(set(labels)) == len(labels) and (counting or all(map(_is_text, labels)))
        if len(header) == width - 1 and row_names:
            return ["", *header]  # R's write.table leaves out the corner cell
    elif not any(header[width:]):
        return (header + [""] * width)[:width]
    raise InputError(
        f"The header of {where} has {counted(len(header), 'name')}, and its rows have "
        f"{counted(width, 'value')}. Check for names or numbers that hold the separator, such as "
        "decimal commas between commas, and save the file with ';' or tabs."
    )


def _row(data: list[pa.ChunkedArray], k: int) -> list[str]:
    return ["" if (cell := cells[k].as_py()) is None else str(cell).strip() for cells in data]


def _rows_above_summaries(data: list[pa.ChunkedArray]) -> int:
    """The number of rows without the last few, if they are empty or labelled 'Total' or so."""
    size = len(data[0])
    for k in range(size - 1, max(size - 20, 0), -1):
        row = _row(data, k)
        labelled = any(
            _SUMMARY.fullmatch(cell) and pc.index(cells, cells[k]).as_py() == k
            for cell, cells in zip(row, data, strict=True)
        )
        remark = len(row) > 1 and _is_text(row[0]) and not any(row[1:])
        if any(row) and not labelled and not remark:
            break
        size = k
    return size


def _ends_in_sums(columns: list[Column], size: int) -> bool:
    """Whether the last row is the sum or the mean of those above, with no label to say so."""
    matches = 0
    for column in columns:
        if size < 6 or column.values is None or column.values[-1].as_py() in (None, 0):
            continue
        last, above = column.values[-1].as_py(), column.values[:-1]
        wanted = [pc.sum(above).as_py() or 0, pc.mean(above).as_py() or 0]
        if not any(abs(last - value) <= 1e-6 * abs(last) for value in wanted):
            return False
        matches += pc.min(above) != pc.max(above) and (size > 20 or last != wanted[1])
    return matches >= 2
