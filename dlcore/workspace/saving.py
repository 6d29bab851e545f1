"""An analysis as one file: a zip of JSON and .npy. docs/saved-analyses.md gives the format."""

import io
import json
import os
import zipfile
from dataclasses import asdict, replace
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_amount, require_choice, typed
from dlcore.base.seeds import generator
from dlcore.data.checking import check_shape
from dlcore.data.design import Design
from dlcore.data.study import Study
from dlcore.data.wells import Wells
from dlcore.files.choices import Choices
from dlcore.files.graphs.draft import MAX_NODES
from dlcore.files.sources import Flaw, file_bytes, opening
from dlcore.files.text import write_file
from dlcore.graph import Dag, Knowledge, Link, LinkKind, MixedGraph, require_known
from dlcore.graph.dag import as_edge
from dlcore.model import Settings
from dlcore.workspace.analysis import Analysis, Candidate
from dlcore.workspace.migration import VERSION, upgraded
from dlcore.workspace.origins import ExampleSource, FileSource, SachsSource, SimulatedSource, Source
from dlcore.workspace.searches import Method, Search

ANALYSIS_SUFFIX = ".dlcore"
MAX_UNPACKED_BYTES = 2_500_000_000
"""Above the largest data that the reader takes, once their numbers are 8 bytes each."""
MAX_INDEX_BYTES = 50_000_000

_FORMAT, _INDEX = "dlcore-analysis", "analysis.json"
_SOURCE_KINDS = {
    SachsSource: "sachs",
    SimulatedSource: "simulated",
    FileSource: "files",
    ExampleSource: "example",
}


@typed
def analysis_bytes(analysis: Analysis) -> bytes:
    """The content of a saved analysis. The same analysis gives the same bytes.

    Parameters
    ----------
    analysis : Analysis

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.workspace.analysis_bytes(dl.Analysis.of_simulation())[:2]
    b'PK'
    """
    write_analysis(analysis, output := io.BytesIO())
    return output.getvalue()


def write_analysis(analysis: Analysis, output: BinaryIO) -> None:
    study, index = analysis.study, json_bytes(index_of(analysis))
    arrays = {"covariances.npy": study.covariances}
    arrays |= {f"samples/{e}.npy": rows for e, rows in enumerate(study.samples or ())}
    if study.samples is None and study.means is not None:
        arrays["means.npy"] = study.means
    for name, wells in study.wells.items():
        kept = wells.shifts if study.samples is None else study.well_labels[name]
        arrays[f"wells/{study.position_of(name)}.npy"] = kept
    _check_size("This analysis", len(index), sum(array.nbytes for array in arrays.values()))
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_DEFLATED)
        # Measurements hardly compress, and trying is slow.
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array.astype("<f8", copy=False), (1, 0), False)


def json_bytes(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=lambda number: number.item()).encode()


@typed
def save_analysis(analysis: Analysis, path: str | os.PathLike[str]) -> None:
    """Write an analysis, with all its rows, as one file. A failure leaves any old file as it was.

    Parameters
    ----------
    analysis : Analysis
    path : str or path
        By custom it ends in `.dlcore`.

    Examples
    --------
    >>> import dlcore as dl
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     dl.save_analysis(dl.Analysis.of_simulation(seed=2), f"{folder}/mine.dlcore")
    ...     dl.open_analysis(f"{folder}/mine.dlcore").source.seed
    2
    """
    write_file(path, analysis_bytes(analysis))


@typed
def open_analysis(file: str | os.PathLike[str] | bytes, name: str = "the file") -> Analysis:
    """Read a saved analysis, of this release or an earlier one.

    Parameters
    ----------
    file : str, path or bytes
        Its path or its content.
    name : str
        What to call the content in an error.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> dl.open_analysis(dl.workspace.analysis_bytes(analysis)) == analysis
    True
    """
    if not isinstance(file, bytes):
        name, file = Path(file).name, file_bytes(Path(file).expanduser(), MAX_UNPACKED_BYTES)
    with opening(name, "a saved analysis"), zipfile.ZipFile(io.BytesIO(file)) as archive:
        size = archive.getinfo(_INDEX).file_size
        _check_size(f"'{name}'", size, sum(entry.file_size for entry in archive.infolist()))
        with archive.open(_INDEX) as stream:
            index = json.loads(stream.read(size))
        if index["format"] != _FORMAT:
            raise Flaw("another program wrote it")
        if index["version"] > VERSION:
            raise InputError(
                f"'{name}' was saved by a newer DirectLikelihood (format {index['version']}; this "
                f"one reads up to {VERSION}). Upgrade to open it."
            )
        try:
            index = upgraded(index)
            return from_index(index, _study(index["study"], archive))
        except InputError as error:  # the remedy is not the user's, so report it as damage
            raise Flaw(str(error).partition(". ")[0]) from None


def _check_size(subject: str, index: int, total: int) -> None:
    for part, size, most in (
        ("graphs", index, MAX_INDEX_BYTES),
        ("data", total, MAX_UNPACKED_BYTES),
    ):
        if size > most:
            raise InputError(
                f"{subject} holds {size / 1e6:,.0f} MB of {part}, and the limit is "
                f"{most / 1e6:,.0f} MB. Save an analysis with fewer {part}."
            )


def index_of(analysis: Analysis) -> dict[str, Any]:
    study, source = analysis.study, analysis.source

    def candidate(entry: Candidate) -> dict[str, Any]:
        graph = entry.graph
        links = {"edges": graph.edges} if isinstance(graph, Dag) else {"links": graph.links}
        # The order of a graph's own variables decides the order in which its class is listed.
        about = {"name": entry.name, "whole_class": entry.whole_class, "variables": graph.variables}
        return about | links

    return {
        "format": _FORMAT,
        "version": VERSION,
        "study": {
            "variables": study.variables,
            "conditions": study.conditions,
            "sizes": study.sizes,
            "do": dict(study.do),
            "targets": dict(study.targets),
            "wells": {name: wells.sizes.tolist() for name, wells in study.wells.items()},
            "has_samples": study.samples is not None,
            "has_means": study.samples is None and study.means is not None,
        },
        "source": source and {"kind": _SOURCE_KINDS[type(source)], **asdict(source)},
        "candidates": list(map(candidate, analysis.candidates)),
        "found": [
            {
                "method": search.method,
                "graphs": [dag.edges for dag in search.graphs],
                "settings": asdict(search.settings),
                "used": search.used and asdict(search.used),
                "release": search.release,
                "knowledge": asdict(search.knowledge),
                "seed": search.seed,
                "complete": search.complete,
                "options": dict(search.options),
            }
            for search in analysis.found
        ],
        "knowledge": asdict(analysis.knowledge),
        "settings": asdict(analysis.settings),
        "suggested": analysis.suggested and asdict(analysis.suggested),
        "reasons": dict(analysis.reasons),
        "positions": dict(analysis.positions),
        "threshold": analysis.threshold,
        "reference": analysis.reference and candidate(analysis.reference),
        "compare": analysis.compare,
        "show_conditions": analysis.show_conditions,
        "selected": analysis.selected and analysis.selected.edges,
    }


def from_index(index: dict[str, Any], study: Study) -> Analysis:
    variables = study.variables

    def candidate(entry: dict[str, Any]) -> Candidate:
        name, whole_class = str(entry["name"]), bool(entry["whole_class"])
        if len(entry["variables"]) > MAX_NODES:
            raise Flaw("a graph has too many nodes")
        own = Dag(entry["variables"]).variables
        if "edges" in entry:
            return Candidate(name, Dag(own, entry["edges"]), whole_class)
        links = tuple(Link(*link) for link in entry["links"])
        for link in links:
            require_known({link.source, link.target}, own)
            require_choice("A link", link.kind, LinkKind)
        return Candidate(name, MixedGraph(own, links), whole_class)

    def search(entry: dict[str, Any]) -> Search:
        require_choice("The method", entry["method"], Method)
        generator(entry["seed"])
        options = entry["options"]
        for name, value in options.items():
            # These end up as code in "Copy as Python".
            require_amount(name, value if name.isidentifier() else None)
        graphs = tuple(Dag(variables, edges) for edges in entry["graphs"])
        if not graphs:
            raise Flaw("a search has no graph")
        return Search(
            graphs,
            Settings(**entry["settings"]),
            Knowledge(**entry["knowledge"]),
            entry["seed"],
            bool(entry["complete"]),
            entry["method"],
            options,
            _settings(entry["used"]),
            entry["release"] and str(entry["release"]),
        )

    positions = {name: (float(x), float(y)) for name, (x, y) in index["positions"].items()}
    if not all(abs(value) < 1e7 for point in positions.values() for value in point):
        raise Flaw("a node has no usable position")
    require_amount("threshold", index["threshold"])
    knowledge = Knowledge(**index["knowledge"])
    knowledge.matrices(variables)
    source = _source(index["source"], index["version"])
    if isinstance(source, ExampleSource):
        Dag(variables, source.truth or ())
    return Analysis(
        study,
        source,
        tuple(map(candidate, index["candidates"])),
        tuple(map(search, index["found"])),
        knowledge,
        Settings(**index["settings"]),
        _settings(index["suggested"]),
        {name: str(reason) for name, reason in index["reasons"].items()},
        positions,
        index["threshold"],
        None if index["reference"] is None else candidate(index["reference"]),
        bool(index["compare"]),
        None if index["selected"] is None else Dag(variables, index["selected"]),
        bool(index.get("show_conditions")),
    )


def _settings(saved: dict[str, Any] | None) -> Settings | None:
    return None if saved is None else Settings(**saved)


def _source(saved: dict[str, Any] | None, version: int) -> Source | None:
    if saved is None:
        return None
    if saved["kind"] == "sachs":
        return SachsSource(tuple(map(str, saved["conditions"])), bool(saved["log"]))
    if saved["kind"] == "simulated":
        return SimulatedSource(Design(**saved["design"]), int(saved["seed"]))
    if saved["kind"] == "example":
        truth = None if saved["truth"] is None else tuple(map(as_edge, saved["truth"]))
        return ExampleSource(str(saved["title"]), truth, str(saved["note"]))
    names, notes = (tuple(map(str, saved[key])) for key in ("names", "notes"))
    choices = Choices.from_json(saved["choices"], version)
    reread = bool(saved.get("from_saved_rows"))
    return FileSource(names, choices, saved["decimal"], saved["header"], notes, reread)


def _study(saved: dict[str, Any], archive: zipfile.ZipFile) -> Study:
    variables, conditions = saved["variables"], saved["conditions"]
    p, m = len(variables), len(conditions)
    check_shape(p, m)
    covariances = _array(archive, "covariances.npy", (m, p, p))
    sizes = dict(zip(conditions, saved["sizes"], strict=True))
    if saved["has_samples"]:
        arrays = [_array(archive, f"samples/{e}.npy", (n, p)) for e, n in enumerate(sizes.values())]
    else:
        arrays = list(covariances)
    tables = {
        name: pd.DataFrame(array, columns=variables, copy=False)
        for name, array in zip(conditions, arrays, strict=True)
    }
    entries = {name: f"wells/{conditions.index(name)}.npy" for name in saved["wells"]}
    if not saved["has_samples"]:
        wells = {}
        for name, counts in saved["wells"].items():
            if len(counts) < 2 or min(counts) < 1 or sum(counts) != sizes[name]:
                raise Flaw("its wells do not hold its rows")
            wells[name] = Wells(np.array(counts), _array(archive, entries[name], (len(counts), p)))
        study = replace(Study.from_covariances(tables, sizes, do=saved["do"]), wells=wells)
    else:
        labels = {name: _array(archive, entry, (sizes[name],)) for name, entry in entries.items()}
        study = Study.from_samples(tables, do=saved["do"], wells=labels)
    units = np.outer(study.scales, study.scales)
    if not np.allclose(study.covariances / units, covariances / units, atol=1e-6):
        raise Flaw("its covariances are not those of its rows")
    means = _array(archive, "means.npy", (m, p)) if saved["has_means"] else study.means
    # The saved covariances are kept, because another machine may round its sums differently.
    return replace(study, within=covariances, means=means).with_targets(saved["targets"])


def _array(archive: zipfile.ZipFile, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Read by the header alone, so that no pickle is loaded and no claimed size is allocated."""
    with archive.open(name) as stream:
        np.lib.format.read_magic(stream)
        found, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        if (found, dtype) != (shape, "<f8") or 8 * prod(shape) > archive.getinfo(name).file_size:
            raise Flaw(f"{name} has the wrong shape or type")
        values = np.frombuffer(stream.read(8 * prod(shape)), dtype)
    return values.reshape(shape, order="F" if fortran else "C")
