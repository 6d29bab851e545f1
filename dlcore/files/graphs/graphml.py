"""GraphML, through networkx."""

import re

from dlcore.base.errors import InputError
from dlcore.files.graphs.draft import Draft
from dlcore.files.graphs.relations import arrow_of
from dlcore.files.sources import opening
from dlcore.graph import Graph


def parse_graphml(text: str, name: str) -> Draft:
    import networkx as nx  # slow to import

    with opening(name, "GraphML"):
        if re.search("<!ENTITY", text):
            raise InputError(f"'{name}' defines XML entities. Export it again without them.")
        if 'directed="true"' in text and 'directed="false"' in text:
            raise InputError(
                f"'{name}' mixes directed and undirected edges, which cannot be read from GraphML. "
                "Export it as a table of source, target and type."
            )
        graph = nx.parse_graphml(text.strip(), force_multigraph=True)
    draft = Draft()
    for node, data in graph.nodes(data=True):
        draft.add(node)
        fields = {str(key).lower(): str(value).strip() for key, value in data.items()}
        if label := fields.get("name") or fields.get("label") or fields.get("shared name"):
            draft.labels[node] = label
    for a, b, data in graph.edges(data=True):
        cells = {str(key): str(value) for key, value in data.items()}
        draft.join([a], arrow_of(cells, "->" if graph.is_directed() else "--"), [b])
    return draft


def graphml_text(graph: Graph) -> str:
    import networkx as nx

    network = graph.to_networkx()
    nx.set_node_attributes(network, {name: name for name in graph.variables}, "name")
    return "\n".join(nx.generate_graphml(network)) + "\n"
