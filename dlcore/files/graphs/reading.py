"""From a graph file of any format to a graph over a study's variables."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.files.graphs.braces import OPENING, parse_braces
from dlcore.files.graphs.draft import ARROWS, GraphFormat, Rows
from dlcore.files.graphs.finishing import finished, without_hidden
from dlcore.files.graphs.graphml import parse_graphml
from dlcore.files.graphs.grids import Grid, edge_columns, parse_edge_table, split_cells
from dlcore.files.graphs.lines import (
    ARROW,
    QUOTED,
    parse_bnlearn,
    parse_edges,
    parse_sif,
    parse_tetrad,
)
from dlcore.files.graphs.matrices import is_matrix, mostly_numbers, parse_matrix
from dlcore.files.graphs.pasted import unwrapped
from dlcore.files.graphs.relations import relation
from dlcore.files.names import tidy
from dlcore.files.sources import WORKBOOKS, Source, encoding_of, file_bytes, gather
from dlcore.graph import Dag, Graph, MixedGraph, graph_with, orientations

MAX_GRAPH_BYTES = 10_000_000
"""Room for the adjacency matrix of the most variables."""


class FormatName(NamedTuple):
    title: str
    suffix: str


GRAPH_FORMATS: dict[GraphFormat, FormatName] = {
    "edges": FormatName("Edge list", ".txt"),
    "csv": FormatName("CSV of causes and effects", ".csv"),
    "dagitty": FormatName("dagitty", ".dagitty"),
    "dot": FormatName("DOT", ".dot"),
    "tetrad": FormatName("Tetrad text", ".tetrad.txt"),
    "bnlearn": FormatName("bnlearn", ".bnlearn.txt"),
    "sif": FormatName("SIF", ".sif"),
    "graphml": FormatName("GraphML", ".graphml"),
    "matrix": FormatName("Adjacency matrix", ".matrix.csv"),
}


_BY_SUFFIX: dict[str, GraphFormat] = {
    ".sif": "sif",
    ".graphml": "graphml",
    ".gv": "dot",
    ".dot": "dot",
}
_BY_OPENING: dict[GraphFormat, str] = {
    "graphml": r"\A\s*<(\?xml|graphml|!--)",
    "tetrad": r"(?im)^[ \t]*Graph Nodes:",
    "bnlearn": r'\A\s*(\[1\]\s+)?"?\[[^\[\]]+\]\s*(\[|"?\s*$)',
}


@dataclass(frozen=True)
class ParsedGraph:
    """A graph as `parse_graph` read it: the `graph`, its `format`, and `notes` on the reading.

    Examples
    --------
    >>> import dlcore as dl
    >>> parsed = dl.parse_graph("dag { A -- B }")
    >>> parsed.format, [dag.edges for dag in sorted(parsed.dags(), key=str)]
    ('dagitty', [(('A', 'B'),), (('B', 'A'),)])
    """

    graph: MixedGraph
    format: GraphFormat
    notes: tuple[str, ...] = ()
    """How the file was read, and what was left out, in sentences."""
    rows: Rows | None = None
    """What the rows of an adjacency matrix were taken for."""

    def directed(self) -> Graph:
        """The one graph: a `Dag` unless it has a feedback loop. Refuses undirected links."""
        if open_links := self.graph.pairs("--", "o-o"):
            raise InputError(
                f"The graph gives no direction for {listed(' -- '.join(p) for p in open_links)}. "
                "Direct each link, or use read_graphs for every consistent orientation."
            )
        return graph_with(self.graph.variables, self.graph.pairs("->", "o->"))

    def dag(self) -> Dag:
        """The one DAG. Refuses a graph with undirected links or a loop."""
        graph = self.directed()
        return Dag(graph.variables, graph.edges)

    def dags(self) -> Iterator[Graph]:
        """Lazily, every consistent orientation. A graph with a loop stands for itself alone."""
        if self.graph.pairs("--", "o-o"):
            return orientations(self.graph)
        return iter([self.directed()])


@typed
def read_graph(
    path: str | os.PathLike[str],
    variables: Sequence[str] | None = None,
    rows: Rows | None = None,
    format: GraphFormat | None = None,
) -> Graph:
    """Read a graph from a file of any format. How it was read is logged as a warning.

    Parameters
    ----------
    path : str or path
    variables, rows, format : optional
        As in `parse_graph`.

    Returns
    -------
    Graph
        A `Dag`, unless it has a feedback loop. A file with undirected links is refused.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import dlcore as dl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "g.txt")).write_text("raf -> mek")
    ...     dl.read_graph(path, variables=["Raf", "Mek"]).edges
    (('Raf', 'Mek'),)
    """
    return _parse_file(path, variables, rows, format).directed()


@typed
def read_graphs(
    path: str | os.PathLike[str],
    variables: Sequence[str] | None = None,
    rows: Rows | None = None,
    format: GraphFormat | None = None,
) -> Iterator[Graph]:
    """Lazily list the graphs that a file with undirected links stands for.

    Parameters
    ----------
    path : str or path
    variables, rows, format : optional
        As in `parse_graph`.

    Returns
    -------
    iterator of Graph
        Every orientation that makes no cycle and no new collider, each a `Dag`. A file with no
        undirected link gives its one graph, which may have loops.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import dlcore as dl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "g.txt")).write_text("A -- B -- C")
    ...     len(list(dl.read_graphs(path)))
    3
    """
    return _parse_file(path, variables, rows, format).dags()


def _parse_file(
    path: str | os.PathLike[str],
    variables: Sequence[str] | None,
    rows: Rows | None,
    format: GraphFormat | None,
) -> ParsedGraph:
    file = Path(path).expanduser()
    parsed = parse_graph(file_bytes(file, MAX_GRAPH_BYTES), file.name, variables, rows, format)
    for note in parsed.notes:
        logging.getLogger("dlcore").warning("%s: %s", file.name, note)
    return parsed


@typed
def parse_graph(
    content: str | bytes,
    name: str = "",
    variables: Sequence[str] | None = None,
    rows: Rows | None = None,
    format: GraphFormat | None = None,
    loops: bool = True,
) -> ParsedGraph:
    """Parse a graph, telling its format from the content and the file's name.

    Parameters
    ----------
    content : str or bytes
        Typed or pasted text, or a file's content.
    name : str, optional
        The file's name.
    variables : list of str, optional
        The graph is then over just these, and its names match them whatever their case.
    rows : {"cause", "effect"}, optional
        What a row of an adjacency matrix is. For pcalg, lingam and the paper it is the effect.
    format : str, optional
        A key of `files.GRAPH_FORMATS`.
    loops : bool, optional
        False refuses a graph with a feedback loop.

    Returns
    -------
    files.ParsedGraph

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.parse_graph("Mek ~ Raf").dag().edges
    (('Raf', 'Mek'),)
    >>> dl.parse_graph("A,B,1\\nB,A,1\\nA,C,0").directed().loops
    (('A', 'B'),)
    """
    if rows not in (None, "cause", "effect"):
        raise InputError(f"rows is '{rows}'. Give 'cause' or 'effect'.")
    if len(content) > MAX_GRAPH_BYTES:
        raise InputError(
            f"A graph file may take {MAX_GRAPH_BYTES // 10**6} MB. Export a part of it."
        )
    text, grid = _text_or_cells(content, name or "graph")
    format = checked_format(format) if format else _detect(text, grid, name.lower())
    if not text.strip() and not grid and isinstance(content, bytes):
        raise InputError(f"'{name or 'graph'}' is empty. Save the graph again.")
    if format == "matrix":
        draft = parse_matrix(grid or split_cells(text), variables, rows)
    elif format == "csv":
        draft = parse_edge_table(grid or split_cells(text), variables)
    elif format == "edges":
        draft = parse_edges(text, variables)
    elif format == "graphml":
        draft = parse_graphml(text, name or "graph")
    else:
        parsers = {"tetrad": parse_tetrad, "sif": parse_sif, "bnlearn": parse_bnlearn}
        draft = parsers.get(format, parse_braces)(text)
    graph = finished(without_hidden(draft), variables, format, loops)
    return ParsedGraph(graph, format, tuple(draft.notes), draft.rows)


def checked_format(format: GraphFormat) -> GraphFormat:
    if format not in GRAPH_FORMATS:
        raise InputError(
            f"Unknown graph format '{format}'. Choose from {listed(GRAPH_FORMATS, 9)}."
        )
    return format


def _text_or_cells(content: str | bytes, name: str) -> tuple[str, Grid]:
    if isinstance(content, bytes) and name.lower().endswith(WORKBOOKS):
        from dlcore.files.workbooks import cell_text, sheets  # loads Arrow

        (source,) = gather((name, content))
        grids = [
            [[tidy(cell_text(cell)) for cell in row] for row in rows]
            for _, visible, rows in sheets(source)
            if visible and rows
        ]
        graphs = [grid for grid in grids if edge_columns(grid) or is_matrix(grid)] or grids
        if len(graphs) != 1:
            raise InputError(
                f"'{name}' has {len(graphs)} sheets that could be the graph. Keep one."
            )
        return "", graphs[0]
    text = (
        content if isinstance(content, str) else content.decode(encoding_of(Source(name, content)))
    )
    return unwrapped(text), []


def _detect(text: str, grid: Grid, name: str) -> GraphFormat:
    if opening := OPENING.match(text):
        return "dot" if opening[1].lower().endswith("graph") else "dagitty"
    if format := _BY_SUFFIX.get(Path(name).suffix):
        return format
    for format, opens in _BY_OPENING.items():
        if re.search(opens, text):
            return format
    cells = grid or split_cells(text)
    header = edge_columns(cells)
    # A matrix may have variables called 'cause' and 'effect', and an edge table numbers.
    if is_matrix(cells):
        return "matrix"
    if grid or (header and not ARROWS.keys() & cells[header[0]]):
        return "csv"
    bare = re.sub(rf"{QUOTED}|(?<!\S)(#|//).*", '""', text)
    if re.search(f"{ARROW}|~", bare) or not re.search(
        r"\S[ \t,;|]+\S", re.sub(r"(?m)\s\"\"$", "", bare)
    ):
        return "edges"
    if mostly_numbers(cells):
        return "matrix"
    rows = [filled for row in cells if len(filled := list(filter(None, row))) > 1]
    # Without its ending, SIF is told from a list of names only by types that we know.
    if not re.search("[,;]", text) and all(len(row) > 2 and relation(row[1]) for row in rows):
        return "sif"
    return "csv"
