"""CSV and its kin: Arrow reads the regular files, and the csv module the ragged ones."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice, pairwise, repeat, zip_longest

import pyarrow as pa
import pyarrow.csv

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted
from dlcore.files.layout import Layout, build_table, find_layout, top_rows
from dlcore.files.numbers import GAPS, DecimalMark, decimal_mark, is_number
from dlcore.files.sources import Source, encoding_of, opening
from dlcore.files.table import LeftOut, Table, row_list

MAX_ROWS, MAX_COLUMNS = 20_000_000, 200_000
# A file with decimal commas also splits evenly on commas, so they come after tabs and semicolons.
_SEPARATORS = "\t;,| "
_WORD_AND_SPACE = re.compile(r"[^\s\d] \S")
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]*([eE][-+]?[0-9]+)?")
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+)')


def read_delimited(source: Source, decimal: DecimalMark | None, header: bool | None) -> Table:
    where, encoding = f"'{source.name}'", encoding_of(source)
    _check_extent(source.content, where)
    with opening(source.name, "a text table", (csv.Error, UnicodeError, pa.ArrowException)):
        separator = _separator(source, encoding)
        top = top_rows(_rows(source, encoding, separator))
        layout = find_layout(top, where, header)
        columns = list(zip_longest(*top[layout.start :], fillvalue=""))
        mark = decimal or decimal_mark(compress(columns, layout.numeric), where)
        odd = _OddRows(layout, where, source.content[-2:].rstrip(b"\0")[-1:] in b"\r\n", {})
        types = [
            _type_of(*pair)
            for pair in zip(layout.numeric, chain(columns, repeat(())), strict=False)
        ]
        data = _by_arrow(source, encoding, separator, mark, types, odd) or _by_row(
            _rows(source, encoding, separator, strict=True), odd
        )
    table = build_table(source.name, data, layout, mark)
    remarks = [number for number, text in sorted(odd.remarks.items()) if text]
    if remarks and remarks[0] < table.first_row + table.size and all(layout.numeric):
        raise InputError(
            f"Row {remarks[0]} of {where} is a line of text among the numbers. If it heads another "
            "condition, give each condition its own file, or add a condition column."
        )
    more = [LeftOut("rows", row_list(remarks, where), "a line of text")] if remarks else []
    return replace(table, left_out=(*table.left_out, *more))


def _check_extent(content: bytes, where: str) -> None:
    """Each row and each column costs far more memory than the one byte that it needs in a file."""
    if len(content) > MAX_ROWS and (content.count(b"\n") or content.count(b"\r")) > MAX_ROWS:
        raise InputError(f"{where} has more than {MAX_ROWS:,} rows, the limit. Export fewer.")
    for line in islice(re.finditer(rb"[^\r\n]+", content), 10):  # the layout is told from these
        signs = _SEPARATORS.encode()
        if max(content.count(sign, *line.span()) for sign in signs) > MAX_COLUMNS:
            raise InputError(
                f"{where} has more than {MAX_COLUMNS:,} columns, the limit. Export fewer, or check "
                "that its lines end."
            )


@dataclass
class _OddRows:
    """Judges the rows that have more or fewer cells than the others."""

    layout: Layout
    where: str
    file_ends_line: bool
    remarks: dict[int, str]
    """The empty rows and lines of prose, by their numbers."""

    def is_remark(self, number: int, row: list[str]) -> bool:
        text = "".join(row).strip()
        # A lone word at a file's abrupt end is a cut row.
        whole = self.file_ends_line or " " in text or "`" in text
        if not text or (len(row) == 1 and whole and not is_number(text)):
            self.remarks[number] = text
        return number in self.remarks

    def padded(self, number: int, row: list[str]) -> list[str]:
        """The row at the table's width, if no value is missing or left over."""
        header = self.layout.header
        if self.is_remark(number, row):
            return [""] * len(header)
        lacks = any(header[len(row) :]) if self.layout.has_header else len(row) < len(header)
        if lacks or any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"Row {number} of {self.where} has {counted(len(row), 'value')}, where the others "
                f"have {len(header)}. If the file is cut short, export it again; "
                "otherwise correct the row."
            )
        return (row + [""] * len(header))[: len(header)]


def _rows(
    source: Source, encoding: str, separator: str, strict: bool = False
) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(source.content), encoding, newline="")
    if separator == " ":
        return _spaced_rows(lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _spaced_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    for line in lines:
        if '"' in line:
            yield [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
            continue
        cells = line.split()
        # Where columns are padded, a lone space that follows a word lies within a name.
        if "  " in line and _WORD_AND_SPACE.search(line):
            padded = re.split(r"\s{2,}", line.strip())
            cells = padded if 2 * len(padded) > len(cells) else cells
        yield cells


def _separator(source: Source, encoding: str) -> str:
    """The first separator that cuts most rows evenly and leaves numbers."""
    widths = {}
    for separator in filter(lambda sign: sign.encode() in source.content, _SEPARATORS):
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


def _type_of(numeric: bool, first_cells: Sequence[str]) -> pa.DataType:
    """Short whole numbers are kept in two bytes, as floats would take twice their file's size."""
    if not numeric or not all(c in GAPS or _PLAIN_NUMBER.fullmatch(c) for c in first_cells):
        return pa.string()
    return pa.int16() if all(c.isdigit() and len(c) < 5 for c in first_cells) else pa.float64()


def _by_arrow(
    source: Source,
    encoding: str,
    separator: str,
    mark: DecimalMark | None,
    types: list[pa.DataType],
    odd: _OddRows,
) -> list[pa.ChunkedArray] | None:
    """The columns, or None if the file is too irregular."""
    layout, quoted = odd.layout, b'"' in source.content
    # Arrow skips lines, not rows, and takes a quote for text when a space comes before it.
    top = islice(_rows(source, encoding, separator), layout.start)
    if quoted and (
        any("\n" in cell or "\r" in cell for row in top for cell in row)
        or (separator != " " and f'{separator} "'.encode() in source.content)
        or (source.content.count(b'"') % 2 and encoding != "utf_16")
    ):
        return None
    names = [str(k) for k in range(len(layout.header))]
    read = pyarrow.csv.ReadOptions(
        skip_rows=layout.start,
        column_names=names,
        encoding=encoding.removesuffix("-sig"),
        block_size=max(1 << 18, 2000 * len(names)),
    )
    parse = pyarrow.csv.ParseOptions(
        delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
    )
    stopped_at: list[tuple[int, list[str]]] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        cells = next(csv.reader([row.text], delimiter=separator))
        if len(odd.remarks) < 1000 and odd.is_remark(row.number, cells):
            return "skip"
        stopped_at.append((row.number, cells))
        return "error"

    while True:
        convert = pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)),
            null_values=GAPS,
            decimal_point=mark or ".",
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(source.content), read, parse, convert)
            break
        except pa.ArrowInvalid:
            if stopped_at:
                if separator != " ":
                    odd.padded(*stopped_at[0])
                return None
            if read.use_threads:  # the handler is told a row's number only if they come in order
                read.use_threads, parse.invalid_row_handler = False, judge
            # The handler saw no fault in the rows, so a cell does not fit its column's type.
            elif pa.int16() in types:
                types = [pa.float64() if kind == pa.int16() else kind for kind in types]
            elif pa.float64() in types:
                types = [pa.string()] * len(types)
            else:
                return None
    # An empty row takes the place of each remark, so that later rows keep their numbers.
    blank = pa.table([pa.nulls(1, kind) for kind in types], names)
    cuts = [number - 1 - layout.start - k for k, number in enumerate(sorted(odd.remarks))]
    pieces = [part for a, b in pairwise([0, *cuts, len(table)]) for part in (blank, table[a:b])]
    columns = pa.concat_tables(pieces[1:]).columns
    return [
        _as_floats(cells) if number and mark != "," else cells
        for cells, number in zip(columns, layout.numeric, strict=True)
    ]


def _as_floats(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """One stray cell has every column read as text, and most of them are plain numbers."""
    try:
        return cells.cast(pa.float64()) if cells.type == pa.string() else cells
    except pa.ArrowInvalid:
        return cells


def _by_row(rows: Iterator[list[str]], odd: _OddRows) -> list[pa.ChunkedArray]:
    width = len(odd.layout.header)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    numbered = islice(enumerate(rows, 1), odd.layout.start, None)
    padded = (row if len(row) == width else odd.padded(k, row) for k, row in numbered)
    while batch := list(islice(padded, 20 + 5000 // width)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return [
        pa.chunked_array([pa.concat_arrays(column)] if column else [], pa.string())
        for column in chunks
    ]
