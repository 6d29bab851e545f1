"""GraphML, through networkx."""

import re

from dlcore.files.graphs.draft import Draft
from dlcore.files.sources import opening
from dlcore.graph import Dag


def parse_graphml(text: str, name: str) -> Draft:
    import networkx as nx  # slow to import

    with opening(name, "GraphML"):
        if re.search("<!ENTITY", text):
            raise ValueError("it defines XML entities")
        graph = nx.parse_graphml(text.strip(), force_multigraph=True)
    draft = Draft()
    for node, data in graph.nodes(data=True):
        draft.add(node)
        fields = {str(key).lower(): str(value).strip() for key, value in data.items()}
        if label := fields.get("name") or fields.get("label") or fields.get("shared name"):
            draft.labels[node] = label
    for a, b in graph.edges():
        draft.join([a], "->" if graph.is_directed() else "--", [b])
    return draft


def graphml_text(dag: Dag) -> str:
    import networkx as nx

    graph = dag.to_networkx()
    nx.set_node_attributes(graph, {name: name for name in dag.variables}, "name")
    return "\n".join(nx.generate_graphml(graph)) + "\n"
