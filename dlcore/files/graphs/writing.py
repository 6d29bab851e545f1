"""A graph as text in each format."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.files.graphs.draft import GraphFormat
from dlcore.files.graphs.graphml import graphml_text
from dlcore.files.graphs.matrices import WITH_LOOPS
from dlcore.files.graphs.reading import GRAPH_FORMATS, checked_format, parse_graph
from dlcore.files.replacing import write_file
from dlcore.files.text import csv_text, text_bytes
from dlcore.graph import Dag, Graph


@typed
def graph_text(dag: Graph, format: GraphFormat = "edges") -> str:
    """A graph as text. Refuses names and loops that would not read back from the format.

    Parameters
    ----------
    dag : Graph
        It may have loops.
    format : str
        A key of `files.GRAPH_FORMATS`, such as "edges", "dagitty", "dot" or "matrix".

    Returns
    -------
    str

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.graph_text(dl.Dag(["A", "B"], [("A", "B")]), "bnlearn")
    '[A][B|A]\\n'
    """
    if format == "bnlearn" and dag.loops:
        raise InputError(
            f"The format 'bnlearn' cannot hold a feedback loop, and {listed(dag.loops[0])} form "
            "one. Choose any other format."
        )
    if (text := _faithful_text(dag, checked_format(format))) is not None:
        return text
    alone = (Dag([name, name + "2"], [(name, name + "2")]) for name in dag.variables)
    names = [pair.variables[0] for pair in alone if _faithful_text(pair, format) is None]
    raise InputError(
        f"The format '{GRAPH_FORMATS[format].title}' cannot hold the names "
        f"{listed(names or dag.variables)}. Rename them, or export an edge list."
    )


@typed
def write_graph(
    dag: Graph, path: str | os.PathLike[str], format: GraphFormat | None = None
) -> None:
    """Save a graph.

    Parameters
    ----------
    dag : Graph
        It may have loops.
    path : str or path
    format : str, optional
        A key of `files.GRAPH_FORMATS`. By default it is the one that the file's ending stands for.

    Examples
    --------
    >>> import tempfile
    >>> import dlcore as dl
    >>> dag = dl.Dag(["A", "B"], [("A", "B")])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     dl.write_graph(dag, f"{folder}/g.dot")
    ...     dl.read_graph(f"{folder}/g.dot") == dag
    True
    """
    name = Path(path).name.lower()
    endings = {about.suffix: key for key, about in GRAPH_FORMATS.items()}
    endings[".gv"] = "dot"
    format = format or endings.get(max(filter(name.endswith, endings), key=len, default=""))
    if not format:
        raise InputError(
            f"'{name}' names no graph format. End it with one of {listed(endings, 10)}."
        )
    text = graph_text(dag, format)
    write_file(path, text_bytes(text) if format in ("csv", "matrix") else text.encode())


def _faithful_text(dag: Graph, format: GraphFormat) -> str | None:
    text = _WRITERS[format](dag)
    try:
        back = parse_graph(text, "graph" + GRAPH_FORMATS[format].suffix).directed()
    except InputError:
        return None
    return text if back == dag else None


def _lone(dag: Graph) -> list[str]:
    linked = {name for edge in dag.edges for name in edge}
    return [name for name in dag.variables if name not in linked]


def _edges(dag: Graph) -> str:
    def typed(name: str, pattern: str = r"\w+([-/.+ ]\w+)*\+?") -> str:
        plain = re.fullmatch(pattern, name) and not re.search(r"o-|^[ox] | [ox]$| \d*\.\d+$", name)
        return name if plain else json.dumps(name, ensure_ascii=False)

    # On its own, a name with a space could be taken for two.
    lone = [typed(name, r"\w+([-/.+]\w+)*\+?") for name in _lone(dag)]
    return _lines([f"{typed(a)} -> {typed(b)}" for a, b in dag.edges] + lone)


def _csv(dag: Graph) -> str:
    return csv_text([("cause", "effect"), *dag.edges, *((name, "") for name in _lone(dag))])


def _braces(dag: Graph, keyword: str, bare: str, end: str) -> str:
    spelt = {
        name: name if re.fullmatch(bare, name) else '"' + name.replace('"', r"\"") + '"'
        for name in dag.variables
    }
    body = [*spelt.values(), *(f"{spelt[a]} -> {spelt[b]}" for a, b in dag.edges)]
    return _lines([keyword + " {", *(f"  {line}{end}" for line in body), "}"])


def _dagitty(dag: Graph) -> str:
    return _braces(dag, "dag", r"(?!(?i:graph|node|edge)$)[0-9a-zA-Z_.]+", "")


def _dot(dag: Graph) -> str:
    return _braces(
        dag, "digraph", r"(?!(?i:(di|sub)?graph|node|edge|strict)$)[a-zA-Z_][0-9a-zA-Z_]*", ";"
    )


def _tetrad(dag: Graph) -> str:
    edges = [f"{k}. {a} --> {b}" for k, (a, b) in enumerate(dag.edges, 1)]
    return _lines(["Graph Nodes:", ";".join(dag.variables), "", "Graph Edges:", *edges])


def _bnlearn(dag: Graph) -> str:
    families = ([name, ":".join(dag.parents(name))] for name in dag.as_dag().causal_order())
    return "".join(f"[{'|'.join(filter(None, family))}]" for family in families) + "\n"


def _sif(dag: Graph) -> str:
    # Only in a file with a tab is a space part of a name.
    lone = [name + "\t" * (not dag.edges) for name in _lone(dag)]
    return _lines([f"{a}\tcauses\t{b}" for a, b in dag.edges] + lone)


def _matrix(dag: Graph) -> str:
    rows = zip(dag.variables, dag.adjacency.astype(int).tolist(), strict=True)
    corner = "cause \\ effect" + f" ({WITH_LOOPS})" * bool(dag.loops)
    return csv_text([[corner, *dag.variables], *([name, *row] for name, row in rows)])


def _lines(lines: list[str]) -> str:
    return "".join(line + "\n" for line in lines)


_WRITERS: dict[GraphFormat, Callable[[Graph], str]] = {
    "edges": _edges,
    "csv": _csv,
    "dagitty": _dagitty,
    "dot": _dot,
    "tetrad": _tetrad,
    "bnlearn": _bnlearn,
    "sif": _sif,
    "graphml": graphml_text,
    "matrix": _matrix,
}
