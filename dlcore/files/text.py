"""Writing text that a spreadsheet opens as it is."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from dlcore.files.names import as_text


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Rows as CSV, with an apostrophe before text that a spreadsheet would run."""
    lines = []
    for row in rows:
        cells = [as_text(cell) if isinstance(cell, str) else cell for cell in row]
        # Other programs may split on these signs, and so find a formula behind one.
        risky = any(isinstance(cell, str) and re.search(r"[;\t|]", cell) for cell in cells)
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL).writerow(
            cells
        )
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def text_bytes(text: str, ascii_follows: bool = True) -> bytes:
    """UTF-8, with the byte-order mark without which Excel garbles whatever is not ASCII."""
    return text.encode("utf-8" if text.isascii() and ascii_follows else "utf-8-sig")
