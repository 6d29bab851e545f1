"""From what a parser found to a graph: hidden nodes, names, repeated links and cycles."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.files.graphs.draft import MAX_LINKS, Draft, GraphFormat
from dlcore.files.names import Names, folded
from dlcore.graph import Dag, Graph, Link, MixedGraph


def without_hidden(draft: Draft) -> Draft:
    """Replace each hidden node by the edges and the hidden common causes that it stands for."""
    hidden = [node for node in draft.nodes if node in draft.hidden]
    links = dict.fromkeys(draft.links)
    if hidden:
        Graph(draft.nodes, [link[:2] for link in links if link.kind == "->"])
        draft.notes.append(
            f"The hidden nodes {listed(hidden)} are left out. A path through one becomes an edge."
        )
    work = 0
    for node in hidden:
        causes = [a for a, b, kind in links if b == node and kind == "->"]
        effects = [b for a, b, kind in links if a == node and kind == "->"]
        links = {link: None for link in links if node not in link[:2]}
        links |= dict.fromkeys(Link(a, b) for a in causes for b in effects if a != b)
        links |= dict.fromkeys(Link(a, b, "<->") for a, b in combinations(sorted(effects), 2))
        if (work := work + len(links)) > 10 * MAX_LINKS:
            raise InputError("The hidden nodes stand for too many edges. Remove some of them.")
    return replace(
        draft, nodes={n: None for n in draft.nodes if n not in draft.hidden}, links=list(links)
    )


def finished(
    draft: Draft, variables: Sequence[str] | None, format: GraphFormat, loops: bool
) -> MixedGraph:
    name_of = _node_names(draft, variables, format)
    nodes = tuple(variables) if variables is not None else tuple(dict.fromkeys(name_of.values()))
    links = [Link(name_of[a], name_of[b], kind) for a, b, kind in draft.links]
    # A link from a variable to itself is refused, also without a direction.
    edges = [(a, b) for a, b, kind in links if kind in ("->", "o->") or a == b]
    (Graph if loops else Dag)(nodes, edges)
    directed = set(map(frozenset, edges))
    kept: dict[tuple[object, bool], Link] = {}
    for link in links:
        pair = frozenset(link[:2])
        if link.kind not in ("--", "o-o") or pair not in directed:
            ends = link[:2] if link.kind in ("->", "o->") else pair
            kept.setdefault((ends, link.kind == "<->"), link)
    graph = MixedGraph(nodes, tuple(kept.values()))
    if draft.absent:
        pairs = counted(draft.absent, "pair")
        draft.notes.append(f"No edge is drawn for the {pairs} marked as 0, false or absent.")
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
    if len(set(names.values())) < len(names):
        raise InputError("Two nodes of the graph have the same label. Name each variable once.")
    if not all(map(str.strip, names.values())):
        raise InputError("A node of the graph has an empty name. Name it.")
    if variables is None:
        return _one_spelling(names, draft)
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


def _one_spelling(names: dict[str, str], draft: Draft) -> dict[str, str]:
    """Join names that look the same, and point out those that differ only in case."""
    joined = {
        node: unicodedata.normalize("NFC", name).replace("\xa0", " ")
        for node, name in names.items()
    }
    looks = dict.fromkeys(joined.values())
    uses = Counter(map(folded, looks))
    if twins := [name for name in looks if uses[folded(name)] > 1]:
        draft.notes.append(f"{listed(twins)} are read as different variables. Check the spelling.")
    return joined
