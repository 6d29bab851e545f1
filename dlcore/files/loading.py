"""The first stage of reading data: from files to parsed tables."""

import hashlib
import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

import pyarrow as pa

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.base.progress import Progress, silent
from dlcore.files.binary import read_fcs, read_h5ad, read_parquet, read_workbook
from dlcore.files.delimited import read_delimited
from dlcore.files.layout import NoTable
from dlcore.files.names import tidy
from dlcore.files.numbers import DecimalMark
from dlcore.files.sources import WORKBOOKS, Files, Source, gather
from dlcore.files.table import LeftOut, Table, Tables

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat")
_READERS = {".parquet": read_parquet, ".pq": read_parquet, ".fcs": read_fcs, ".h5ad": read_h5ad}
DATA_SUFFIXES = (*_TEXT, *WORKBOOKS, *_READERS, ".zip")
_PROSE = re.compile(r"(licen[cs]e|readme|copying|notice|citation|changelog)\b", re.IGNORECASE)


def load_tables(
    files: Files,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    progress: Progress = silent,
) -> Tables:
    """Parse files, folders and zips, each a path or (name, bytes). None asks for a guess."""
    if decimal not in (None, ".", ","):
        raise InputError(f"'{decimal}' is not a decimal mark. Give '.' or ','.")
    sources = _shortly_named(gather(files))
    digest = hashlib.sha256(repr((decimal, header)).encode())
    parsed: list[tuple[Source, list[Table]]] = []
    left_out: list[LeftOut] = []
    for k, source in enumerate(sources):
        progress(k / len(sources), f"Reading {source.name}")
        digest.update(repr((source.name, len(source.content))).encode())
        digest.update(source.content)
        tables, skipped = _parse(source, decimal, header, alone=len(sources) == 1)
        left_out += skipped
        parsed += [(source, tables)] if tables else []
    pa.default_memory_pool().release_unused()  # what parsing took would otherwise stay taken
    if not parsed:
        found = f" in {listed(source.name for source in sources)}" if sources else ""
        raise InputError(f"No table was found{found}. Give {', '.join(DATA_SUFFIXES)} files.")
    return Tables(digest.hexdigest(), _named_as_conditions(parsed), tuple(left_out))


def _parse(
    source: Source, decimal: DecimalMark | None, header: bool | None, alone: bool
) -> tuple[list[Table], list[LeftOut]]:
    is_zip, is_ole = source.content.startswith(b"PK\3\4"), source.content.startswith(b"\xd0\xcf")
    if not alone and (
        source.suffix not in (*_TEXT, *WORKBOOKS, *_READERS)
        or _PROSE.match(PurePosixPath(source.name).name)
    ):
        return [], [LeftOut("file", source.name, "it is not a data file")]
    if not source.content:
        raise InputError(f"'{source.name}' is empty. Export it again, or leave it out.")
    if source.suffix in _READERS:
        return [_READERS[source.suffix](source)], []
    # Instruments often write text and call it .xls.
    if source.suffix in WORKBOOKS and (is_zip or is_ole or source.suffix != ".xls"):
        return read_workbook(source, decimal, header)
    if is_zip or is_ole or source.content.startswith((b"\x1f\x8b", b"%PDF", b"\x89")):
        raise InputError(
            f"'{source.name}' is not a text table. Give it the right one of the endings "
            f"{', '.join(DATA_SUFFIXES)}, or export it as CSV."
        )
    try:
        return [read_delimited(source, decimal, header)], []
    except NoTable:
        if alone or source.suffix != ".txt":
            raise
        return [], [LeftOut("file", source.name, "it holds no table of numbers")]


def _shortly_named(sources: list[Source]) -> list[Source]:
    """Name each file by as little of its path as tells it from the others."""
    paths = [PurePosixPath(source.name).parts for source in sources]
    for depth in range(1, max(map(len, paths), default=0) + 1):
        names = [PurePosixPath(*parts[-depth:]).as_posix() for parts in paths]
        if len(set(names)) == len(names):
            return [Source(name, s.content) for name, s in zip(names, sources, strict=True)]
    if twice := [name for name, n in Counter(s.name for s in sources).items() if n > 1]:
        raise InputError(f"Two files are named {listed(twice)}. Rename or remove one.")
    return sources


def _named_as_conditions(parsed: list[tuple[Source, list[Table]]]) -> tuple[Table, ...]:
    named = []
    for source, tables in parsed:
        stem = source.name[: len(source.name) - len(source.suffix)]
        for table in tables:
            sheet = table.name[len(source.name) + 1 :]
            name = stem if len(tables) == 1 else sheet if len(parsed) == 1 else f"{stem}/{sheet}"
            named.append(replace(table, name=tidy(name), is_sheet=len(tables) > 1))
    if twice := [name for name, n in Counter(table.name for table in named).items() if n > 1]:
        raise InputError(f"Two files or sheets are named {listed(twice)}. Rename or remove one.")
    return tuple(named)
