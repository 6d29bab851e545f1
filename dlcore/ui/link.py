"""An analysis of bundled or simulated data as a URL's query, and back.

The data and the dials are readable parameters. Graphs and knowledge are packed into `graphs`.
"""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from dlcore.base.errors import InputError, require_amount
from dlcore.data.design import Design
from dlcore.model import Settings
from dlcore.workspace import Analysis, SachsSource, SimulatedSource
from dlcore.workspace.changes import penalty_at, penalty_multiple
from dlcore.workspace.examples import example, same_rows
from dlcore.workspace.migration import VERSION, upgraded
from dlcore.workspace.saving import from_index, index_of, json_bytes

# A design has hidden causes too.
_DESIGN = {f.name: "true_hidden" if f.name == "hidden" else f.name for f in fields(Design)}
DIALS = tuple(f.name for f in fields(Settings))
MARK = "analysis"
"""Names the analysis to the browser that made it, and is of no use to any other."""
NAMES = ("data", "scale", "seed", "threshold", "graphs", *_DESIGN.values(), *DIALS)
_KINDS = asdict(Settings(0, 0.0, "shift", 0.0)) | {"threshold": 0.0}
_PACKED = (
    *("candidates", "found", "knowledge", "suggested", "reasons"),
    *("reference", "compare", "selected", "show_conditions"),
)
_MAX_PACKED = 7000
"""Proxies commonly refuse a URL beyond 8 kB."""
_MAX_UNPACKED = 3_000_000


def query_of(analysis: Analysis) -> tuple[dict[str, str], bool]:
    """The query, and whether it reproduces the whole analysis. Uploaded data give none."""
    source = analysis.source
    if not isinstance(source, SachsSource | SimulatedSource):
        return {}, False
    try:
        start = example(source)
    except InputError:  # saved by the library, which simulates more than the app
        return {}, False
    if not same_rows(start.study, analysis.study):
        return {}, False  # saved by a release whose data differed
    query = _source_query(source) | _differences(_readable(analysis), _readable(start))
    now, before = _packable(analysis), _packable(start)
    if not (changed := {name: now[name] for name in now if now[name] != before[name]}):
        return query, True
    text = json_bytes(changed | {"version": VERSION})
    packed = base64.urlsafe_b64encode(zlib.compress(text)).decode().rstrip("=")
    return (query | {"graphs": packed}, True) if len(packed) <= _MAX_PACKED else (query, False)


def marked(query: Mapping[str, str], analysis_id: str) -> dict[str, str]:
    """The query with the mark of an analysis, which holds only while nobody edits the rest."""
    check = zlib.crc32(repr(sorted(query.items())).encode())
    return {**query, MARK: f"{analysis_id}-{check:x}"}


def marked_id(query: Mapping[str, str], mark: str) -> str | None:
    analysis_id = mark.partition("-")[0]
    return analysis_id if marked(query, analysis_id)[MARK] == mark else None


def analysis_of(query: Mapping[str, str]) -> Analysis:
    analysis = example(_source(query))
    if "graphs" in query:
        analysis = _unpacked(analysis, query["graphs"])
    given = {name: _parsed(query, name, like) for name, like in _KINDS.items() if name in query}
    require_amount("threshold", threshold := given.pop("threshold", 0.0))
    if "penalty" in given:
        require_amount("penalty", given["penalty"])
        given["penalty"] = penalty_at(given["penalty"], analysis)
    return replace(analysis, settings=replace(analysis.settings, **given), threshold=threshold)


def _readable(analysis: Analysis) -> dict[str, Any]:
    return asdict(analysis.settings) | {
        "penalty": float(penalty_multiple(analysis)),
        "threshold": float(analysis.threshold),
    }


def _packable(analysis: Analysis) -> dict[str, Any]:
    index = index_of(analysis)
    return {name: index[name] for name in _PACKED} | {
        name: index["study"][name] for name in ("do", "targets")
    }


def _unpacked(start: Analysis, packed: str) -> Analysis:
    try:
        stream = zlib.decompressobj()
        text = stream.decompress(base64.urlsafe_b64decode(packed + "=="), _MAX_UNPACKED)
        saved = json.loads(text)
        index = index_of(start) | {k: saved[k] for k in _PACKED if k in saved}
        given = {name: value for name, value in index["settings"].items() if value is not None}
        index = upgraded(index | {"version": saved.get("version", 1), "settings": given})
        held, aimed = (saved.get(name, index["study"][name]) for name in ("do", "targets"))
        return from_index(index, start.study.with_do(held).with_targets(aimed))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, zlib.error):
        raise InputError("Its graphs are damaged or cut short. Copy the whole link.") from None


def _source_query(source: SachsSource | SimulatedSource) -> dict[str, str]:
    if isinstance(source, SachsSource):
        now, default = (
            {"conditions": ",".join(s.conditions), "scale": "log" if s.log else "raw"}
            for s in (source, SachsSource())
        )
        return _differences(now, default)
    changed = _differences(asdict(source.design), asdict(Design()))
    design = {_DESIGN[name]: value for name, value in changed.items()}
    return {"data": "simulated", **design, "seed": str(source.seed)}


def _source(query: Mapping[str, str]) -> SachsSource | SimulatedSource:
    kind, scale = query.get("data", "sachs"), query.get("scale", "log")
    if kind == "simulated":
        default = asdict(Design())
        given = {n: _parsed(query, key, default[n]) for n, key in _DESIGN.items() if key in query}
        return SimulatedSource(Design(**given), _parsed(query, "seed", 0) if "seed" in query else 0)
    if kind != "sachs":
        raise InputError(f"data must be 'sachs' or 'simulated', not '{kind}'.")
    if scale not in ("log", "raw"):
        raise InputError(f"scale must be 'log' or 'raw', not '{scale}'.")
    named = query.get("conditions", ",".join(SachsSource().conditions))
    return SachsSource(tuple(dict.fromkeys(named.split(","))), scale == "log")


def _differences(now: Mapping[str, Any], default: Mapping[str, Any]) -> dict[str, str]:
    changed = {name: value for name, value in now.items() if value not in (default[name], None)}
    return {name: str(value).lower().removesuffix(".0") for name, value in changed.items()}


def _parsed(query: Mapping[str, str], name: str, like: Any) -> Any:
    """The parameter as a value of the same type as `like`."""
    text = query[name]
    try:
        if isinstance(like, bool):
            return {"true": True, "false": False}[text]
        return type(like)(text)
    except (ValueError, KeyError):
        kind = {bool: "true or false", int: "a whole number", float: "a number"}[type(like)]
        raise InputError(f"{name} must be {kind}, not '{text}'.") from None
