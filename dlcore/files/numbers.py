"""Numbers and gaps as people write them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from dlcore.base.errors import InputError

DecimalMark: TypeAlias = Literal[".", ","]

GAPS = (
    *("", "NA", "N/A", "NaN", "nan", "NAN", "na", "n/a", "n.a.", "<NA>", "NULL", "null", "None"),
    *("ND", "n.d.", "-", "–", "—", ".", "?", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!"),
)
_SPACERS = " '’\u00a0\u202f\u2009"


def _pattern(mark: str, thousands: str) -> str:
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+"
    return f"^[-+−]?(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?([{_SPACERS}]?%)?$"


# Until a table has shown its decimal mark, '1,234' is not taken for a number.
_PATTERNS = {
    None: _pattern(".", _SPACERS),
    ".": _pattern(".", "," + _SPACERS),
    ",": _pattern(",", "." + _SPACERS),
}
_with_point, _with_comma = (re.compile(_PATTERNS[mark]).match for mark in ".,")


def is_number(cell: str) -> bool:
    return bool(_with_point(cell) or _with_comma(cell))


def decimal_mark(columns: Iterable[Sequence[str]], where: str) -> DecimalMark | None:
    """The decimal mark that these cells show, if any. Refuses to guess what '1,234' means."""
    lead, doubtful = 0, ""
    for cells in columns:
        # '1.234' is in doubt only beside whole numbers such as '987'.
        marks = ",." if any(len(cell) == 3 and cell.isdigit() for cell in cells) else ","
        for cell in cells:
            point, comma = bool(_with_point(cell)), bool(_with_comma(cell))
            lead += point - comma
            if point and comma and any(mark in cell for mark in marks):
                doubtful = cell
    if lead:
        return "." if lead > 0 else ","
    if doubtful:
        raise InputError(
            f"In {where}, the mark in '{doubtful}' may be a decimal mark or a thousands "
            "separator. Set the decimal mark to '.' or ','."
        )
    return None


def parse_numbers(
    cells: pa.ChunkedArray, mark: DecimalMark | None
) -> tuple[pa.ChunkedArray, int | None]:
    """The cells as floats, and the position of the first that is neither a number nor a gap."""
    cells = pc.utf8_trim_whitespace(cells)
    valid = pc.match_substring_regex(cells, _PATTERNS[mark])
    plain, usable = pc.if_else(valid, cells, None), valid
    if pc.any(percent := pc.ends_with(plain, "%")).as_py():
        # Beside '12%', a bare 0.1 could be either 10% or 0.1%.
        usable = pc.or_(percent, pc.equal(plain, "0")).fill_null(False)
    stray = pc.index(pc.or_(usable, pc.is_in(cells, pa.array(GAPS))), False).as_py()
    plain = pc.replace_substring_regex(plain, f"[{'.' if mark == ',' else ','}{_SPACERS}%]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    return plain.cast(pa.float64()), None if stray < 0 else stray
