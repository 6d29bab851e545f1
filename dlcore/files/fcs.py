"""FCS 2.0 to 3.2, with the faults that instruments and their software write into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from dlcore.base.errors import InputError
from dlcore.files.channels import as_channels, role
from dlcore.files.layout import column_names
from dlcore.files.names import tidy
from dlcore.files.sources import MAX_FILES, Source, opening
from dlcore.files.spillover import compensate
from dlcore.files.table import Column, LeftOut, Table

HEADER = re.compile(rb"FCS(\d)\.\d {3,4}[ \d]{16}")
_NAMES = ("TUBE NAME", "TUBENAME", "GTI$SAMPLEID", "SMNO", "WELLID", "WELL ID", "SRC")
_CHECKSUM = 8


@dataclass(frozen=True)
class _DataSet:
    version: int
    text: dict[str, str]
    """The keywords, in upper case and without their $."""
    widths: list[int]
    """The bytes of each channel."""
    events: memoryview


def read_fcs(source: Source) -> tuple[list[Table], list[LeftOut]]:
    """A table for each data set, named 'file/data set' if there are several."""
    if not HEADER.match(source.content):
        raise InputError(
            f"'{source.name}' does not begin as an FCS file does. Export it again as FCS."
        )
    with opening(source.name, "FCS"):
        sets, left_out = list(_data_sets(source)), []
        if [each.version for each in sets] == [2, 3]:  # as in Beckman Coulter's .LMD files
            sets.pop()
            reason = "it holds the same events again, without compensation"
            left_out.append(LeftOut("data set", f"{source.name}/2", reason))
        if len(sets) == 1:
            names = [source.name]
        else:
            labels = ([each.text.get(key, "") for each in sets] for key in _NAMES)
            numbered = [f"data set {k + 1}" for k in range(len(sets))]
            best = next((x for x in labels if all(x) and len(set(x)) == len(x)), numbered)
            names = [f"{source.name}/{label}" for label in best]
        tables = []
        for name, each in zip(names, sets, strict=True):
            if len(each.events):
                tables.append(_table(name, each))
            else:
                left_out.append(LeftOut("data set", name, "it has no events"))
    if not tables:
        raise InputError(f"'{source.name}' has no events. Leave it out.")
    return tables, left_out


def _data_sets(source: Source) -> Iterator[_DataSet]:
    """Each data set is found by its header: files that were joined have no $NEXTDATA."""
    header, count = HEADER.match(source.content), 0
    while header:
        content = memoryview(source.content)[header.start() :]
        first, last, *data = (_offset(bytes(content[k : k + 8]).decode()) for k in range(10, 42, 8))
        if last > len(content):
            raise _cut_short(source, "within its keywords")
        text = _keywords(content[first : last + 1])
        more = content[_offset(text.get("BEGINSTEXT")) : _offset(text.get("ENDSTEXT")) + 1]
        if len(more) > 1 and more[0] == content[first]:
            text = _keywords(more) | text
        widths = _widths(text, source)
        # TEXT ends in its delimiter, though its end is often given one byte too far.
        after_text = last + (last < len(content) and content[last - 1] != content[first])
        start, size = _locate(text, data, after_text, sum(widths), len(content), source)
        yield _DataSet(int(header[1]), text, widths, content[start : start + size])
        header = HEADER.search(source.content, header.start() + start + size)
        if not header and _offset(text.get("NEXTDATA")) > start + size + _CHECKSUM:
            raise _cut_short(source, "before its next data set")
        if (count := count + 1) > MAX_FILES:
            raise InputError(f"'{source.name}' has over {MAX_FILES} data sets. Export fewer.")


def _offset(text: str | None) -> int:
    return int(text) if text and text.strip().isdigit() else 0


def _cut_short(source: Source, where: str) -> InputError:
    return InputError(f"'{source.name}' is cut short: it ends {where}. Copy or export it again.")


def _keywords(segment: memoryview) -> dict[str, str]:
    raw, mark = bytes(segment[1:]), re.escape(bytes(segment[:1]))
    # A doubled delimiter is text, unless a keyword follows it: then a value was left empty.
    fields = re.findall(rb"((?:[^%b]|%b%b(?!\$))*+)(?:%b|\Z)" % ((mark,) * 4), raw)
    texts = [
        _decoded(field.replace(2 * bytes(segment[:1]), bytes(segment[:1]))) for field in fields
    ]
    keys = (key.strip().upper().removeprefix("$") for key in texts[::2])
    return dict(zip(keys, map(tidy, texts[1::2]), strict=False))


def _decoded(field: bytes) -> str:
    try:
        return field.decode()
    except UnicodeDecodeError:  # before FCS 3.1 the encoding was the computer's
        return field.decode("latin-1")


def _widths(text: dict[str, str], source: Source) -> list[int]:
    bits = [_offset(text[f"P{k + 1}B"]) for k in range(int(text["PAR"]))]
    if text.get("MODE", "L").upper() != "L":
        held = "histograms, and no single events"
    elif text["DATATYPE"].upper() == "A":
        held = "its numbers as text"
    elif any(count % 8 or not 0 < count <= 64 for count in bits):
        held = "numbers that do not fill whole bytes"
    else:
        return [count // 8 for count in bits]
    raise InputError(f"'{source.name}' holds {held}. Export its events as FCS 3.1 or as CSV.")


def _locate(
    text: dict[str, str], in_header: list[int], earliest: int, width: int, end: int, source: Source
) -> tuple[int, int]:
    """Where the events start, and their bytes.

    The header and the keywords both give offsets, and either may be stale, missing or off by one.
    So the size comes from the number of events, and the offsets that agree with it are believed.
    """
    in_text = [_offset(text.get(key)) for key in ("BEGINDATA", "ENDDATA")]
    spans = [(max(a, earliest), b + 1) for a, b in (in_header, in_text) if a and a >= earliest - 1]
    size = width * (_offset(text.get("TOT")) or max([(b - a + 1) // width for a, b in spans] + [0]))
    fitting = [(a, b) for a, b in spans if a + size <= end]
    for start in (
        *(a for a, b in fitting if abs(b - a - size) <= 1),
        *(a for a, b in fitting if b - a > size),
        *(a for a, _ in (*fitting, (earliest, 0)) if end - a - size in (0, _CHECKSUM) or not size),
    ):
        return start, size
    if not fitting and (spans or earliest + size > end):
        raise _cut_short(source, f"before the last of its {size // width:,} events")
    raise InputError(
        f"'{source.name}' does not say where its {size // width:,} events lie: its offsets are "
        "missing or disagree with their number. Export it again from the cytometer's software."
    )


def _table(name: str, data: _DataSet, stored: bool = False) -> Table:
    numbers = range(1, len(data.widths) + 1)
    detectors = [data.text.get(f"P{k}N") or f"P{k}" for k in numbers]
    labels = [data.text.get(f"P{k}S", "") for k in numbers]
    rows = np.frombuffer(data.events, np.uint8).reshape(-1, sum(data.widths))
    events = np.empty((len(rows), len(detectors)), order="F")
    for k, cells in enumerate(np.split(rows, np.cumsum(data.widths)[:-1], axis=1)):
        events[:, k] = _values(cells, data.text, f"P{k + 1}", is_time="time" in role(detectors[k]))
    applied, note = False, "The FCS values are used as they are stored, with no spillover matrix."
    if not stored:
        applied, note = compensate(events, detectors, labels, data.text)
    headers = [f"{d} :: {s}" if s else d for d, s in zip(detectors, labels, strict=True)]
    names, notes = column_names(headers)
    columns = [Column(n, pa.chunked_array([events[:, k]])) for k, n in enumerate(names)]
    table = Table(
        name,
        tuple(as_channels(columns, headers)),
        len(rows),
        notes=(*notes, note),
        of_cytometer=True,
    )
    layers = {
        "compensated": partial(_table, name, data),
        "stored": partial(_table, name, data, True),
    }
    return replace(table, layers=layers) if applied else table


def _values(cells: np.ndarray, text: dict[str, str], channel: str, is_time: bool) -> np.ndarray:
    """One channel's bytes as numbers. Only integers are coded on a log scale."""
    order = [int(place) for place in text["BYTEORD"].split(",")]
    if order not in (sorted(order), sorted(order, reverse=True)):
        cells = cells[:, np.argsort(order)]
    elif order[0] > 1:
        cells = cells[:, ::-1]
    decades, lowest = map(float, (text.get(f"{channel}E") or "0,0").split(","))
    gain = 1 if decades else float(text.get(f"{channel}G") or 0) or 1
    if is_time:
        gain = 1 / (float(text.get("TIMESTEP") or 0) or 1)
    if text.get(f"{channel}DATATYPE", text["DATATYPE"]).upper() != "I":
        with np.errstate(invalid="ignore"):
            return cells.copy().view(f"<f{cells.shape[1]}")[:, 0].astype(float) / gain
    whole = np.pad(cells, ((0, 0), (0, 8 - cells.shape[1]))).copy().view("<u8")[:, 0]
    extent = float(text[f"{channel}R"])
    # The bits above the range may hold flags.
    whole &= np.uint64(2 ** min(64, (int(extent) - 1).bit_length()) - 1)
    with np.errstate(over="ignore"):
        return (lowest or 1) * 10 ** (decades * whole / extent) if decades else whole / gain
