"""An analysis as one file: a zip of JSON and .npy. docs/saved-analyses.md gives the format."""

import io
import json
import os
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO

from dlcore.base.derived import derived
from dlcore.base.errors import InputError, require_amount, require_choice, typed
from dlcore.base.seeds import generator
from dlcore.data.design import Design
from dlcore.data.study import Study
from dlcore.files.choices import Choices
from dlcore.files.graphs.draft import MAX_NODES
from dlcore.files.knockdowns import Knockdown
from dlcore.files.replacing import replacing
from dlcore.files.sources import Flaw, file_bytes, opening
from dlcore.graph import Dag, Graph, Knowledge, Link, LinkKind, MixedGraph, require_known
from dlcore.graph.dag import as_edge, graph_with
from dlcore.model import Settings
from dlcore.workspace.analysis import Analysis, Candidate
from dlcore.workspace.arrays import arrays_of, study_in, write_arrays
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
    index, arrays = json_bytes(index_of(analysis)), arrays_of(analysis.study)
    _check_size("This analysis", len(index), saved_size(analysis.study))
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_DEFLATED)
        write_arrays(arrays, archive)


def saved_size(study: Study) -> int:
    """The bytes that its data take in a saved analysis."""
    return derived(study, "saved size", lambda: 8 * sum(a.size for a in arrays_of(study).values()))


def without_rows(analysis: Analysis) -> Analysis:
    """It gives the same fits and statuses from a far smaller file."""
    return replace(analysis, study=analysis.study.without_rows())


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
    with replacing(path) as stream:
        write_analysis(analysis, stream)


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
    source: Path | BinaryIO
    if isinstance(file, bytes):
        source = io.BytesIO(file)
    elif _is_plain_file(source := Path(file).expanduser()):
        name = source.name  # read member by member, so that the rows are in memory only once
    else:  # a pipe, or a path whose refusal `file_bytes` explains
        name, source = source.name, io.BytesIO(file_bytes(source, MAX_UNPACKED_BYTES))
    with opening(name, "a saved analysis"), zipfile.ZipFile(source) as archive:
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
            return from_index(index, study_in(archive, index["study"]))
        except InputError as error:  # the remedy is not the user's, so report it as damage
            raise Flaw(str(error).partition(". ")[0]) from None


def _is_plain_file(path: Path) -> bool:
    readable = os.access(path, os.R_OK) and path.is_file()
    return readable and path.stat().st_size <= MAX_UNPACKED_BYTES


def _check_size(subject: str, index: int, total: int) -> None:
    for part, size, most, remedy in (
        ("graphs", index, MAX_INDEX_BYTES, "with fewer graphs"),
        ("data", total, MAX_UNPACKED_BYTES, "without its rows, or with fewer"),
    ):
        if size > most:
            raise InputError(
                f"{subject} holds {size / 1e6:,.0f} MB of {part}, and the limit is "
                f"{most / 1e6:,.0f} MB. Save the analysis {remedy}."
            )


def index_of(analysis: Analysis) -> dict[str, Any]:
    study, source = analysis.study, analysis.source

    def candidate(entry: Candidate) -> dict[str, Any]:
        graph = entry.graph
        links = {"edges": graph.edges} if isinstance(graph, Graph) else {"links": graph.links}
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
            "has_means": study.means is not None,
        },
        "source": source and {"kind": _SOURCE_KINDS[type(source)], **asdict(source)},
        "candidates": list(map(candidate, analysis.candidates)),
        "found": [
            {
                "method": search.method,
                "graphs": [graph.edges for graph in search.graphs],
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
            return Candidate(name, graph_with(own, entry["edges"]), whole_class)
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
        graphs = tuple(graph_with(variables, edges) for edges in entry["graphs"])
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
        Graph(variables, source.truth or ())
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
        None if index["selected"] is None else graph_with(variables, index["selected"]),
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
    knockdowns = tuple(map(Knockdown.from_json, saved.get("knockdowns", ())))
    return FileSource(names, choices, saved["decimal"], saved["header"], notes, reread, knockdowns)
