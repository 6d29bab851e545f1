"""The first stage of reading data: from files to parsed tables."""

import hashlib
import re
import secrets
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import pandas as pd
import pyarrow as pa

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.base.progress import Progress, silent
from dlcore.files import fcs
from dlcore.files.delimited import read_delimited
from dlcore.files.frames import read_frame
from dlcore.files.h5ad import read_anndata, read_h5ad
from dlcore.files.layout import NoTable
from dlcore.files.names import tidy
from dlcore.files.numbers import DecimalMark
from dlcore.files.parquet import read_parquet
from dlcore.files.sources import WORKBOOKS, Files, Source, gather, stamp_of
from dlcore.files.table import LeftOut, Table, Tables
from dlcore.files.workbooks import read_workbook

if TYPE_CHECKING:
    from anndata import AnnData

Data: TypeAlias = Union[
    Files, pd.DataFrame, "AnnData", Mapping[Any, Union[pd.DataFrame, "AnnData"]]
]

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat")
_PARQUET, _FCS = (".parquet", ".pq"), (".fcs", ".lmd")
DATA_SUFFIXES = (*_TEXT, *WORKBOOKS, *_PARQUET, *_FCS, ".h5ad", ".zip", ".gz")
_PROSE = re.compile(r"(licen[cs]e|readme|copying|notice|citation|changelog)\b", re.IGNORECASE)
_ZIP, _OLE, _HDF = b"PK\3\4", b"\xd0\xcf", b"\x89HDF"
_OTHER_PROGRAMS = {
    (".ods", ".numbers", ".xlsb"): "Save it as .xlsx.",
    (".pzfx", ".prism", ".pzf"): "In Prism, export its data table as CSV.",
    (".wsp", ".jo", ".acs"): "It is a workspace: give the FCS files, or export the gated events.",
    (".rds", ".rdata", ".rda"): "In R, save the table with write.csv.",
    (".loom", ".mtx", ".h5mu", ".h5seurat"): "Convert it to h5ad.",
    (".sav", ".dta", ".mat", ".npy", ".npz", ".pkl", ".feather", ".json"): "Export it as CSV.",
}


def load_tables(
    files: Data,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    progress: Progress = silent,
) -> Tables:
    """Parse data files, with nothing decided yet about what their columns mean.

    Parameters
    ----------
    files : path, (name, bytes), or a list of them; or a DataFrame, an AnnData, or a dict of those
        Text tables, workbooks, Parquet, FCS or h5ad files, or folders or zips of them. The keys of
        a dict take the place of file names.
    decimal : {".", ","}, optional
        The decimal mark. By default it is the one that the numbers show.
    header : bool, optional
        Whether the first row holds names. By default it does if it holds text.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Tables
        For `interpret`, which can try other choices without parsing again.

    Examples
    --------
    >>> import dlcore as dl
    >>> parsed = dl.files.load_tables(("a.csv", b"A;B\\n1,5;2\\n3;5,5\\n4;4\\n"))
    >>> dl.files.interpret(parsed).study.rows("a").A.tolist()
    [1.5, 3.0, 4.0]
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"'{decimal}' is not a decimal mark. Give '.' or ','.")
    if held := _in_memory(files):
        return Tables(secrets.token_hex(32), held)
    sources = _shortly_named(gather(files))
    digest = hashlib.sha256(repr((decimal, header)).encode())
    parsed: list[tuple[Source, list[Table]]] = []
    left_out: list[LeftOut] = []
    for k, source in enumerate(sources):
        progress(k / len(sources), f"Reading {source.name}")
        digest.update(repr((source.name, len(source.content))).encode())
        digest.update(source.content)
        digest.update(stamp_of(source.path).encode() if source.path else b"")
        tables, skipped = _parse(source, decimal, header, alone=len(sources) == 1)
        left_out += skipped
        parsed += [(source, tables)] if tables else []
    pa.default_memory_pool().release_unused()  # what parsing took would otherwise stay taken
    if not parsed:
        found = f" in {listed(source.name for source in sources)}" if sources else ""
        raise InputError(f"No table was found{found}. Give {', '.join(DATA_SUFFIXES)} files.")
    return Tables(digest.hexdigest(), _named_as_conditions(parsed), tuple(left_out))


def _in_memory(data: Any) -> tuple[Table, ...]:
    """The tables of data frames and AnnData objects, or none if the data are files."""
    annotated = getattr(sys.modules.get("anndata"), "AnnData", ())  # it is slow to import
    tables = []
    for name, each in (data if isinstance(data, Mapping) else {"data": data}).items():
        if isinstance(each, pd.DataFrame):
            tables.append(read_frame(tidy(str(name)), each))
        elif isinstance(each, annotated):
            tables.append(read_anndata(tidy(str(name)), each))
        elif isinstance(data, Mapping):
            raise InputError(
                f"'{name}' is no data frame or AnnData. For arrays use Study.from_samples."
            )
    return tuple(tables)


def _parse(
    source: Source, decimal: DecimalMark | None, header: bool | None, alone: bool
) -> tuple[list[Table], list[LeftOut]]:
    name, content, suffix = source.name, source.content, source.suffix
    if source.path:
        return [read_h5ad(source)], []
    if fcs.HEADER.match(content):
        return fcs.read_fcs(source)
    if not alone and (suffix not in DATA_SUFFIXES or _PROSE.match(PurePosixPath(name).name)):
        return [], [LeftOut("file", name, "it is not of a kind that can be read")]
    if not content:
        raise InputError(f"'{name}' is empty. Export it again, or leave it out.")
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f"'{name}' is only a pointer to the data. Fetch them with 'git lfs pull'.")
    if advice := [text for endings, text in _OTHER_PROGRAMS.items() if suffix in endings]:
        raise InputError(f"'{name}' is of a kind that cannot be read. {advice[0]}")
    if suffix in _FCS:
        return fcs.read_fcs(source)
    if suffix in _PARQUET or content.startswith(b"PAR1\x15"):
        return [read_parquet(source)], []
    if suffix == ".h5ad" or content.startswith(_HDF):
        return [read_h5ad(source)], []
    # Instruments often write text and call it .xls.
    if suffix in WORKBOOKS and content.startswith((_ZIP, _OLE)):
        return read_workbook(source, decimal, header)
    if content.startswith((_ZIP, _OLE, b"\x1f\x8b", b"%PDF", b"\x89")):
        raise InputError(
            f"'{name}' is not a text table. Give it the right one of the endings "
            f"{', '.join(DATA_SUFFIXES)}, or export it as CSV."
        )
    if re.match(rb"\W{0,9}<(\?xml|!doctype|html|table)", content, re.IGNORECASE):
        raise InputError(
            f"'{name}' is a web page or XML. If a spreadsheet program shows a table in it, save "
            "that as .xlsx or CSV."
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
            return [s._replace(name=name) for name, s in zip(names, sources, strict=True)]
    if twice := [name for name, n in Counter(s.name for s in sources).items() if n > 1]:
        raise InputError(f"Two files are named {listed(twice)}. Rename or remove one.")
    return sources


def _named_as_conditions(parsed: list[tuple[Source, list[Table]]]) -> tuple[Table, ...]:
    named = []
    for source, tables in parsed:
        # In 'Data.001', as older cytometers name their files, the ending tells the tubes apart.
        stem = source.name[: -len(source.suffix)] if source.suffix in DATA_SUFFIXES else source.name
        for table in tables:
            sheet = table.name[len(source.name) + 1 :]
            name = stem if len(tables) == 1 else sheet if len(parsed) == 1 else f"{stem}/{sheet}"
            named.append(replace(table, name=tidy(name), is_sheet=len(tables) > 1))
    if twice := [name for name, n in Counter(table.name for table in named).items() if n > 1]:
        raise InputError(f"Two files or sheets are named {listed(twice)}. Rename or remove one.")
    return tuple(named)
