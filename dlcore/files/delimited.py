"""CSV and its kin: Arrow reads the regular files, and the csv module the ragged ones."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from dlcore.errors import InputError
from dlcore.files.layout import Layout, build_table, find_layout, top_rows
from dlcore.files.names import counted
from dlcore.files.numbers import GAPS, DecimalMark, decimal_mark, is_number
from dlcore.files.sources import Source, encoding_of, opening
from dlcore.files.table import Table
from dlcore.files.vocabulary import names_conditions, names_targets

# A file with decimal commas also splits evenly on commas, so they come after tabs and semicolons.
_SEPARATORS = "\t;,| "
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+)')


def read_delimited(source: Source, decimal: DecimalMark | None, header: bool | None) -> Table:
    where, encoding = f"'{source.name}'", encoding_of(source)
    with opening(source.name, "a text table"):
        separator = _separator(source, encoding)
        top = top_rows(_rows(source, encoding, separator))
        layout = find_layout(top, where, header)
        cells = (
            cell
            for row in top[layout.start :]
            for cell, number, name in zip(row, layout.numeric, layout.header, strict=False)
            if number and not names_conditions(name)
        )
        mark = decimal or decimal_mark(cells, where, points_in_doubt=separator == ";")
        data = _regular(source, encoding, separator, layout, mark)
        if data is None:
            rows = _rows(source, encoding, separator, strict=True)
            data = _ragged(rows, layout, where, source.content[-2:].rstrip(b"\0")[-1:] in b"\r\n")
    return build_table(source.name, data, layout, mark)


def _rows(
    source: Source, encoding: str, separator: str, strict: bool = False
) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(source.content), encoding, newline="")
    if separator == " ":
        return _spaced_rows(lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _spaced_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    for line in lines:
        cells = [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
        # Where columns are padded, a lone space between words lies within a name.
        padded = re.split(r"\s{2,}", line.strip())
        within = (
            len(padded) > 1
            and '"' not in line
            and not any(
                " " in cell and is_number(cell.rpartition(" ")[2]) and is_number(cell.split()[-2])
                for cell in padded
            )
        )
        yield padded if within and len(padded) * 2 > len(cells) else cells


def _separator(source: Source, encoding: str) -> str:
    """The first separator that cuts most rows evenly and leaves numbers."""
    widths = {}
    for separator in _SEPARATORS:
        try:
            rows = [row for row in top_rows(_rows(source, encoding, separator)) if any(row)]
        except csv.Error:  # with the wrong separator, a wide row is one overlong cell
            continue
        rows = rows[len(rows) // 2 :]
        widths[separator] = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        numeric = sum(
            len(row) > 1 and any(is_number(c) or c in GAPS[1:] for c in row) for row in rows
        )
        if 2 * numeric >= len(rows) > 0:
            return separator
    return max("\t;,", key=lambda separator: widths.get(separator, 0))


def _regular(
    source: Source, encoding: str, separator: str, layout: Layout, mark: DecimalMark | None
) -> list[pa.ChunkedArray] | None:
    """The columns, or None unless every row has the same number of cells."""
    names = [str(k) for k in range(len(layout.header))]
    quoted = b'"' in source.content
    # Arrow skips lines, not rows, and takes a quote for text when a space comes before it.
    top = islice(_rows(source, encoding, separator), layout.start)
    if quoted and (
        any("\n" in cell or "\r" in cell for row in top for cell in row)
        or (separator != " " and f'{separator} "'.encode() in source.content)
        or (source.content.count(b'"') % 2 and encoding != "utf_16")
    ):
        return None
    # Labels stay as they are written: '1.10' and '1.1' may be two conditions.
    measured = [
        number and not (names_conditions(name) or names_targets(name))
        for number, name in zip(layout.numeric, layout.header, strict=True)
    ]
    for numeric in (measured, [False] * len(names)):
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(source.content),
                pyarrow.csv.ReadOptions(
                    skip_rows=layout.start,
                    column_names=names,
                    encoding=encoding.removesuffix("-sig"),
                    block_size=max(1 << 20, 2000 * len(names)),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={
                        name: pa.float64() if number else pa.string()
                        for name, number in zip(names, numeric, strict=True)
                    },
                    null_values=GAPS,
                    decimal_point=mark or ".",
                ),
            ).columns
        except pa.ArrowInvalid as error:
            if "conversion error" not in str(error):
                break
    return None


def _ragged(
    rows: Iterator[list[str]], layout: Layout, where: str, ends_line: bool
) -> list[pa.ChunkedArray]:
    width = len(layout.header)
    needed = max((k + 1 for k, name in enumerate(layout.header) if name), default=width)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    numbered = islice(enumerate(rows, 1), layout.start, None)
    while batch := list(islice(numbered, 1 + 200_000 // width)):
        for number, row in batch:
            if len(row) == width or _is_remark(row, ends_line):
                continue
            if len(row) < needed or any(map(str.strip, row[width:])):
                raise InputError(
                    f"Row {number} of {where} has {counted(len(row), 'value')}, where the others "
                    f"have {width}. The file may be cut short: export it again, or correct the row."
                )
        padded = (row if len(row) == width else (row + [""] * width)[:width] for _, row in batch)
        for column, cells in zip(chunks, zip(*padded, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def _is_remark(row: list[str], ends_line: bool) -> bool:
    """An empty row or a line of prose. A lone word at a file's abrupt end is a cut row."""
    text = "".join(row).strip()
    prose = len(row) == 1 and not is_number(text) and (ends_line or " " in text or "`" in text)
    return prose or not text
