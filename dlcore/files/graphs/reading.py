"""From a graph file of any format to a graph over a study's variables."""

import difflib
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from dlcore.errors import InputError, listed
from dlcore.files.graphs.braces import OPENING, parse_braces
from dlcore.files.graphs.draft import ARROWS, MAX_LINKS, Draft, GraphFormat, Rows
from dlcore.files.graphs.graphml import parse_graphml
from dlcore.files.graphs.grids import (
    Grid,
    edge_columns,
    is_matrix,
    parse_edge_table,
    parse_matrix,
    split_cells,
)
from dlcore.files.graphs.lines import (
    ARROW,
    QUOTED,
    numbered_lines,
    parse_bnlearn,
    parse_edges,
    parse_sif,
    parse_tetrad,
)
from dlcore.files.names import Names, tidy
from dlcore.files.sources import WORKBOOKS, Source, encoding_of, file_bytes, gather
from dlcore.graph import Dag, Link, MixedGraph, orientations

MAX_GRAPH_BYTES = 5_000_000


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


@dataclass(frozen=True)
class ParsedGraph:
    graph: MixedGraph
    format: GraphFormat
    notes: tuple[str, ...] = ()
    """How the file was read, and what was left out, in sentences."""
    rows: Rows | None = None
    """What the rows of an adjacency matrix were taken for."""

    def dag(self) -> Dag:
        """The one DAG. Refuses a graph with undirected links."""
        if open_links := self.graph.pairs("--", "o-o"):
            raise InputError(
                f"The graph gives no direction for {listed(' -- '.join(p) for p in open_links)}. "
                "Direct each link, or use read_graphs for every consistent orientation."
            )
        return Dag(self.graph.variables, self.graph.pairs("->", "o->"))

    def dags(self) -> Iterator[Dag]:
        """Lazily, every consistent orientation."""
        return orientations(self.graph)


def read_graph(
    path: str | os.PathLike[str],
    variables: Sequence[str] | None = None,
    rows: Rows | None = None,
    format: GraphFormat | None = None,
) -> Dag:
    """Read a DAG from a file of any format. The options are those of `parse_graph`."""
    return _parse_file(path, variables, rows, format).dag()


def read_graphs(
    path: str | os.PathLike[str],
    variables: Sequence[str] | None = None,
    rows: Rows | None = None,
    format: GraphFormat | None = None,
) -> Iterator[Dag]:
    """Lazily list the DAGs that a file with undirected links stands for."""
    return _parse_file(path, variables, rows, format).dags()


def _parse_file(
    path: str | os.PathLike[str],
    variables: Sequence[str] | None,
    rows: Rows | None,
    format: GraphFormat | None,
) -> ParsedGraph:
    file = Path(path).expanduser()
    parsed = parse_graph(file_bytes(file, MAX_GRAPH_BYTES + 1), file.name, variables, rows, format)
    for note in parsed.notes:
        logging.getLogger("dlcore").warning("%s: %s", file.name, note)
    return parsed


def parse_graph(
    content: str | bytes,
    name: str = "",
    variables: Sequence[str] | None = None,
    rows: Rows | None = None,
    format: GraphFormat | None = None,
) -> ParsedGraph:
    """Parse a graph, telling its format from the content and the file's name.

    With `variables`, the graph is over just these, and its names match them whatever their case.
    `rows` says whether a row of an adjacency matrix is the "cause" or the "effect".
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
    elif format == "graphml":
        draft = parse_graphml(text, name or "graph")
    else:
        parsers = {
            "edges": parse_edges,
            "tetrad": parse_tetrad,
            "sif": parse_sif,
            "bnlearn": parse_bnlearn,
        }
        draft = parsers.get(format, parse_braces)(text)
    graph = _finished(_without_hidden(draft), variables, format)
    return ParsedGraph(graph, format, tuple(draft.notes), draft.rows)


def checked_format(format: GraphFormat) -> GraphFormat:
    if format not in GRAPH_FORMATS:
        raise InputError(
            f"Unknown graph format '{format}'. Choose from {listed(GRAPH_FORMATS, 9)}."
        )
    return format


def _text_or_cells(content: str | bytes, name: str) -> tuple[str, Grid]:
    if isinstance(content, bytes) and name.lower().endswith(WORKBOOKS):
        from dlcore.files.binary import cell_text, sheets  # loads Arrow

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
    # A graph copied from a chat or a README comes in a code fence.
    return re.sub(r"(?m)^```\w*[ \t]*(?=\r|$)", "", text.removeprefix("\ufeff")), []


def _detect(text: str, grid: Grid, name: str) -> GraphFormat:
    if opening := OPENING.match(text):
        return "dot" if opening[1].lower().endswith("graph") else "dagitty"
    by_suffix: dict[str, GraphFormat] = {
        ".sif": "sif",
        ".graphml": "graphml",
        ".gv": "dot",
        ".dot": "dot",
    }
    if format := by_suffix.get(Path(name).suffix):
        return format
    if re.match(r"\s*<(\?xml|graphml|!--)", text):
        return "graphml"
    if re.search(r"(?im)^[ \t]*Graph Nodes:", text):
        return "tetrad"
    if re.match(r'\s*(\[1\]\s+)?"?\[[^\[\]]+\]\s*(\[|"?\s*$)', text):
        return "bnlearn"
    cells = grid or split_cells(text)
    bare = re.sub(rf"{QUOTED}|(?<!\S)(#|//).*", '""', text)
    has_arrows = re.search(ARROW, bare)
    if (
        is_matrix(cells)
        and (not (header := edge_columns(cells)) or (len(cells[header[0]]) > 3 and _is_square(cells)))
        and not (has_arrows and not _is_square(cells))
    ):
        return "matrix"
    if (header := edge_columns(cells)) and (grid or not ARROWS.keys() & cells[header[0]]):
        return "csv"
    several = [row for row in cells if sum(map(bool, row)) > 1]
    if not grid and (
        has_arrows or not any(re.search(r"\S[ \t,;|]+\S", line) for _, line in numbered_lines(bare))
    ):
        return "edges"
    if (
        not grid
        and not re.search("[,;]", text)
        and several
        and all(len(row) > 2 for row in several)
    ):
        kinds = {row[1] for row in several}
        if not kinds & {row[0] for row in cells if row} and not is_number_column(several):
            return "sif"
    return "csv"


def _is_square(cells: Grid) -> bool:
    rows = [row for row in cells if any(row)]
    return len(rows) - len(rows[-1]) in (0, 1)


def is_number_column(rows: Grid) -> bool:
    return all(re.fullmatch(r"[-+.\deE]+", row[2]) for row in rows)


def _without_hidden(draft: Draft) -> Draft:
    """Replace each hidden node by the edges and the hidden common causes that it stands for."""
    hidden = [node for node in draft.nodes if node in draft.hidden]
    links = dict.fromkeys(draft.links)
    if hidden:
        Dag(draft.nodes, [link[:2] for link in links if link.kind == "->"])
        draft.notes.append(
            f"The hidden nodes {listed(hidden)} are left out. A path through one becomes an edge."
        )
    for node in hidden:
        causes = [a for a, b, kind in links if b == node and kind == "->"]
        effects = [b for a, b, kind in links if a == node and kind == "->"]
        links = {link: None for link in links if node not in link[:2]}
        links |= dict.fromkeys(Link(a, b) for a in causes for b in effects)
        links |= dict.fromkeys(Link(a, b, "<->") for a, b in combinations(sorted(effects), 2))
        if len(links) > MAX_LINKS:
            raise InputError("The hidden nodes stand for too many edges. Remove some of them.")
    return replace(
        draft, nodes={n: None for n in draft.nodes if n not in draft.hidden}, links=list(links)
    )


def _finished(draft: Draft, variables: Sequence[str] | None, format: GraphFormat) -> MixedGraph:
    name_of = _node_names(draft, variables, format)
    nodes = tuple(variables) if variables is not None else tuple(name_of.values())
    links = [Link(name_of[a], name_of[b], kind) for a, b, kind in draft.links]
    # An undirected loop is a cycle too, and Dag names it.
    directed = Dag(
        nodes, [(a, b) for a, b, kind in links if kind in ("->", "o->") or a == b]
    ).skeleton()
    kept: dict[tuple[frozenset[str], bool], Link] = {}
    for link in links:
        pair = frozenset(link[:2])
        if link.kind not in ("--", "o-o") or pair not in directed:
            kept.setdefault((pair, link.kind == "<->"), link)
    graph = MixedGraph(nodes, tuple(kept.values()))
    if shared := graph.pairs("<->"):
        draft.notes.append(
            f"A hidden common cause is not an edge: {listed(' <-> '.join(p) for p in shared)}. "
            "The fit finds hidden causes itself."
        )
    if graph.pairs("o->", "o-o"):
        draft.notes.append("A link o-> is read as an edge, and o-o as a link without a direction.")
    return graph


def _node_names(
    draft: Draft, variables: Sequence[str] | None, format: GraphFormat
) -> dict[str, str]:
    """What each node is called in the graph. A lone node that is no variable has no entry."""
    known = Names(variables or ())

    def spelt(node: str) -> str:
        label = draft.labels.get(node, node)
        if variables and known.find(node) and not known.find(label):
            return node
        is_id = format == "graphml" or re.fullmatch(r"(n|node)?_?\d+", node)
        return label if is_id or (known.find(label) and not known.find(node)) else node

    names = {node: spelt(node) for node in draft.nodes}
    if not all(map(str.strip, names.values())):
        raise InputError("A node of the graph has an empty name. Name it.")
    if variables is None:
        return names
    linked = {node for link in draft.links for node in link[:2]}
    unknown = [node for node, name in names.items() if not known.find(name)]
    # In typed text, a lone unknown name is more likely a mistyped edge.
    if needed := [names[node] for node in unknown if node in linked or format == "edges"]:
        close = difflib.get_close_matches(needed[0][:100], variables, 1)
        raise InputError(
            f"The graph names {listed(needed)}, which the data do not have. "
            + (f"Did you mean '{close[0]}'? " if close else "")
            + f"The variables are {listed(variables, 20)}."
        )
    if unknown and len(unknown) == len(names):
        raise InputError(
            f"The graph has none of the variables {listed(variables)}. Check the file."
        )
    if unknown:
        draft.notes.append(
            f"Left out {listed(names[node] for node in unknown)}: not in the data, and unconnected."
        )
    return {node: found for node, name in names.items() if (found := known.find(name))}
