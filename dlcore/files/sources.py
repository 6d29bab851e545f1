"""Named bytes from paths, folders, uploads and zips, within the size limit."""

import gzip
import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeAlias

import charset_normalizer

from dlcore.base.errors import InputError
from dlcore.data.checking import MAX_CONDITIONS
from dlcore.files.names import natural_order

MAX_BYTES = 500_000_000
MAX_FILES = MAX_CONDITIONS

File: TypeAlias = str | os.PathLike[str] | tuple[str, bytes]
"""The path of a file or folder, or a file in memory as (name, content)."""
Files: TypeAlias = File | Iterable[File]

WORKBOOKS = (".xls", ".xlsx", ".xlsm")


_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>/]*>')
_CELL_BYTES = 32
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


class Source(NamedTuple):
    name: str
    content: bytes
    path: Path | None = None
    """In place of the content, for an h5ad file, which may be of any size."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def gather(files: Files) -> list[Source]:
    """Every file, with folders and zips opened, in natural order of the names."""
    several = isinstance(files, Iterable) and not isinstance(files, str | io.IOBase)
    given: Any = files if several and not _in_memory(files) else [files]
    found = [entry for file in given for entry in _entries(file)]
    large = [(name, data) for name, data in found if stays_on_disk(data)]
    found = [(name, data) for name, data in found if not stays_on_disk(data)]
    sizes = [len(data) if isinstance(data, bytes) else data.stat().st_size for _, data in found]
    _check_size(sum(sizes), len(found), "The data")
    sources, total = [Source(name, b"", data.resolve()) for name, data in large], 0  # type: ignore[union-attr]
    for name, data in found:
        content = data if isinstance(data, bytes) else file_bytes(data)
        for source, size in _unpacked(Source(name, content), total):
            sources.append(source)
            total += size
    _check_size(total, len(sources), "Unpacked, the data")
    return sorted(sources, key=lambda source: natural_order(source.name))


def stays_on_disk(data: Path | bytes) -> bool:
    return isinstance(data, Path) and data.suffix.lower() == ".h5ad"


def stamp_of(path: Path) -> str:
    """What tells the versions of a file apart, without reading it."""
    about = path.stat()
    return repr((str(path), about.st_size, about.st_mtime_ns))


def file_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    """A file's content. One above the limit is refused unread, and a pipe is read up to it."""
    try:
        if (size := path.stat().st_size) > most:
            raise InputError(
                f"'{path.name}' takes {size / 1e6:,.0f} MB, and the limit for such a file is "
                f"{most / 1e6:,.0f} MB. Check the path, or export a part of it."
            )
        with path.open("rb") as stream:
            return stream.read(size or most + 1)  # Python allocates all that is asked for
    except OSError as error:
        raise InputError(f"Cannot open '{path}': {error.strerror}. Check the path.") from None


def encoding_of(source: Source) -> str:
    matches = charset_normalizer.from_bytes(
        source.content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100
    )
    # `best()` takes short UTF-8 such as 'IFN γ' for Windows-1252, in which nearly all is valid.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        raise InputError(f"'{source.name}' is not a text file. Save it again as UTF-8 text.")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


class Flaw(ValueError):
    """What we found wrong with a file, in words for the user. `opening` quotes no other error."""


@contextmanager
def opening(
    name: str, kind: str, errors: tuple[type[BaseException], ...] = (BaseException,)
) -> Iterator[None]:
    """Turn whatever a format's library raises on a broken file into an InputError."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except errors as error:  # a panic in a Rust library is not an Exception
        if isinstance(error, MemoryError):
            raise InputError(f"'{name}' does not fit in memory. Export a part of it.") from None
        if isinstance(error, PermissionError | FileNotFoundError):
            raise InputError(
                f"Cannot open '{name}'. Check the path, and its permissions."
            ) from None
        cause = "it may be cut short, damaged or of another kind"
        if isinstance(error, Flaw):
            cause = f"it is damaged or of another kind ({str(error).rstrip('.')})"
        raise InputError(
            f"'{name}' cannot be read as {kind}: {cause}. Save or export it again."
        ) from None


def _in_memory(file: object) -> bool:
    return isinstance(file, tuple) and len(file) == 2 and isinstance(file[1], bytes)


def _entries(file: File) -> list[tuple[str, Path | bytes]]:
    if _in_memory(file):
        return [file]  # type: ignore[list-item]
    if not isinstance(file, str | os.PathLike):
        raise InputError(
            "Give the data as paths, a data frame or an AnnData. For arrays use Study.from_samples."
        )
    path = Path(file).expanduser()
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return [(path.as_posix(), path)]
    if not os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"There is no file or folder '{file}'. Check the path.")
    entries: list[tuple[str, Path | bytes]] = []
    for inner in path.rglob("*"):
        if inner.is_file() and not _hidden(inner.relative_to(path).as_posix()):
            entries.append((inner.as_posix(), inner))
            _check_size(0, len(entries), "The data")
    return entries


def _gunzipped(source: Source, used: int) -> Source:
    if source.suffix != ".gz" or source.name.lower().endswith(".tar.gz"):
        return source
    with opening(source.name, "gzip"), gzip.open(io.BytesIO(source.content)) as packed:
        blocks: list[bytes] = []
        while block := packed.read(1 << 24):
            blocks.append(block)
            check_unpacked(source.name, used + sum(map(len, blocks)))
    return Source(source.name[:-3], b"".join(blocks))


def _unpacked(source: Source, used: int) -> list[tuple[Source, int]]:
    """The files in a zip, or else the file itself, each with its unpacked size."""
    source = _gunzipped(source, used)
    if source.suffix != ".zip":
        return [(source, _unpacked_size(source, used))]
    with opening(source.name, "a zip"), zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not _hidden(m.filename)]
        size = used + sum(member.file_size for member in members)
        _check_size(size, len(members), f"With '{source.name}' unpacked, the data")
        if any(member.flag_bits & 1 or member.compress_type not in _PACKINGS for member in members):
            raise InputError(
                f"'{source.name}' is locked with a password, or packed in an unusual way. Unpack "
                "it, and give the files."
            )
        inner = []
        for member in members:
            with archive.open(member) as stream:
                content = stream.read(member.file_size + 1)
            file = _gunzipped(Source(f"{source.name}/{member.filename}", content), used)
            inner.append((file, _unpacked_size(file, used)))
            used += inner[-1][1]
    return inner


def _unpacked_size(source: Source, used: int) -> int:
    if source.suffix not in WORKBOOKS or not source.content.startswith(b"PK"):
        return len(source.content)
    with opening(source.name, "a workbook"), zipfile.ZipFile(io.BytesIO(source.content)) as parts:
        size = sum(part.file_size for part in parts.infolist())
        check_unpacked(source.name, used + size)
        for part in parts.namelist():
            if part.startswith("xl/worksheets/sheet"):
                check_unpacked(source.name, _CELL_BYTES * _cells_spanned(parts, part))
    return size


def _cells_spanned(parts: zipfile.ZipFile, sheet: str) -> int:
    """A sheet is loaded as a full rectangle, so one far cell makes a small file huge."""
    rows = columns = 0
    with parts.open(sheet) as stream:
        while block := stream.read(1 << 20):
            if cells := _FILLED_CELL.findall(block):
                letters = max({column for column, _ in cells}, key=lambda c: (len(c), c))
                columns = max(columns, reduce(lambda n, letter: 26 * n + letter - 64, letters, 0))
                rows = max(rows, int(cells[-1][1]))
    return rows * columns


def check_unpacked(name: str, size: int) -> None:
    _check_size(size, 1, f"With '{name}' unpacked, the data")


def _check_size(size: int, count: int, subject: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{subject} take {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "Export fewer rows or columns."
        )
    if count > MAX_FILES:
        raise InputError(f"{subject} hold more than {MAX_FILES:,} files. Give just the data files.")


def _hidden(name: str) -> bool:
    """What macOS, Office and git leave beside the files that people see."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)
