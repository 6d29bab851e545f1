"""Writing text that a spreadsheet opens as it is."""

import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from dlcore.base.errors import InputError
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


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[BinaryIO]:
    """A stream that becomes the file only once it is whole, so a failure leaves the old one."""
    try:
        given = Path(path).expanduser()
        if given.exists() and not (given.is_file() and os.access(given, os.W_OK)):
            with given.open("wb") as stream:  # a pipe takes it, and anything else refuses
                yield stream
            return
        target = Path(os.path.realpath(given))
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}. Choose another path.") from None
