"""A drawing as an interactive pyvis network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dlcore.figures import palette
from dlcore.figures.drawing import NODE_COLOURS, Drawing, Line, Node, NodeKind, Stroke
from dlcore.figures.geometry import FLOW_ROUNDNESS, FONT_SIZE

if TYPE_CHECKING:
    from pyvis.network import Network

_FACE = "Source Sans, Helvetica, Arial, sans-serif"
_ROUNDING = {"condition": 1}
_OPTIONS = {
    "physics": {"enabled": False},
    "layout": {"improvedLayout": False, "randomSeed": 0},
    "interaction": {"hover": True, "tooltipDelay": 150, "selectConnectedEdges": False},
    "nodes": {
        "borderWidth": 1.3,
        "margin": {"top": 7, "bottom": 6, "left": 10, "right": 10},
        "font": {"size": FONT_SIZE + 1, "color": palette.INK, "face": _FACE},
        "labelHighlightBold": False,
    },
    "edges": {
        "arrowStrikethrough": False,
        "labelHighlightBold": False,
        "font": {
            "size": 13,
            "face": _FACE,
            "color": palette.INK,
            "background": palette.NODE_FILL,
            "strokeWidth": 0,
        },
    },
}


def pyvis_network(drawing: Drawing) -> Network:
    """The picture as a pyvis network.

    A node's id is its variable's name. An edge's `from` and `to` are its cause and effect.

    Parameters
    ----------
    drawing
        From one of the `draw_` functions.

    Examples
    --------
    >>> import dlcore as dl
    >>> drawing = dl.figures.draw_graph(dl.Dag(["A", "B"], [("A", "B")]))
    >>> dl.figures.pyvis_network(drawing).get_nodes()
    ['A', 'B']
    """
    from pyvis.network import Network  # loads IPython and networkx

    network = Network(directed=True, cdn_resources="in_line")
    for node in drawing.nodes:
        network.add_node(node.id, **_node(node))
    for line in drawing.lines:
        network.add_edge(line.source, line.target, **_edge(line))
    network.options = _OPTIONS
    return network


def network_json(drawing: Drawing) -> dict[str, Any]:
    """`nodes`, `edges` and `options` for vis-network, a `note`, and a `legend` of {text, icon}.

    Labels, titles and legend texts are plain text. An icon is SVG markup, free of users' text.

    Parameters
    ----------
    drawing
        From one of the `draw_` functions.

    Examples
    --------
    >>> import dlcore as dl
    >>> drawing = dl.figures.draw_graph(dl.Dag(["A", "B"], [("A", "B")]))
    >>> sorted(dl.figures.network_json(drawing))
    ['edges', 'legend', 'nodes', 'note', 'options']
    """
    network = pyvis_network(drawing)
    legend = [{"text": text, "icon": _icon(sample)} for text, sample in drawing.legend]
    scene = {"nodes": network.nodes, "edges": network.edges, "options": _OPTIONS}
    return scene | {"legend": legend, "note": drawing.note}


def _node(node: Node) -> dict[str, Any]:
    fill, border = NODE_COLOURS[node.kind]
    hidden, active = node.kind == "hidden", {"background": fill, "border": palette.HIGHLIGHT}
    small = {
        "font": {"size": FONT_SIZE * node.scale + 1},
        "margin": 4,
        "title": "Click for details",
    }
    return (small if node.kind == "condition" else {}) | {
        "label": node.label,
        "x": node.centre.real,
        "y": node.centre.imag,
        "shape": "ellipse" if hidden else "box",
        "color": {"background": fill, "border": border, "highlight": active, "hover": active},
        "shapeProperties": {
            "borderDashes": [4, 3] if hidden else False,
            "borderRadius": _ROUNDING.get(node.kind, 7),
        },
        "kind": node.kind,
    }


def _edge(line: Line) -> dict[str, Any]:
    # Every key is always set, because updating a vis data set keeps the keys that are left out.
    stroke = line.stroke
    ends = {"to": stroke.head, "from": stroke.tail, "middle": "diamond" * stroke.diamond}
    # vis draws a mark 15 · scaleFactor + 3 · width long.
    scale = (13 - 0.7 * stroke.width) / 15
    return {
        "id": repr((line.source, line.target)),
        "width": stroke.width,
        "color": dict.fromkeys(("color", "highlight", "hover"), stroke.colour)
        | {"opacity": stroke.opacity},
        "dashes": stroke.dashes or False,
        "arrows": {
            end: {"enabled": bool(mark), "type": mark or "arrow", "scaleFactor": scale}
            for end, mark in ends.items()
        },
        "smooth": {
            "enabled": line.flows or bool(line.bend),
            "type": "cubicBezier" if line.flows else "curvedCW" if line.bend > 0 else "curvedCCW",
            "forceDirection": "horizontal",
            "roundness": FLOW_ROUNDNESS if line.flows else abs(line.bend),
        },
        "label": line.label or None,
        "title": line.tooltip or None,
    }


def _icon(sample: Stroke | NodeKind) -> str:
    if isinstance(sample, str):
        fill, border = NODE_COLOURS[sample]
        look = 'rx="12" stroke-dasharray="3 2"' if sample == "hidden" else 'rx="4"'
        look = "" if sample == "condition" else look
        body = f'<rect x="4" y="1" width="22" height="12" fill="{fill}" stroke="{border}" {look}/>'
    else:
        marks = {
            "": "",
            "arrow": '<path d="M30 7l-9 -4.5v9z" stroke="none"/>',
            "circle": '<circle cx="26" cy="7" r="3.5" stroke="none"/>',
            "bar": '<path d="M24 1v12" stroke-width="2"/>',
        }
        dashes = " ".join(str(0.7 * length) for length in sample.dashes) or "none"
        body = (
            f'<g fill="{sample.colour}" stroke="{sample.colour}" opacity="{sample.opacity}">'
            f'<path d="M{6 if sample.tail else 3} 7H{23 if sample.head else 27}" '
            f'stroke-width="{sample.width}" stroke-dasharray="{dashes}" stroke-linecap="round"/>'
            f'{marks[sample.head]}<g transform="rotate(180 15 7)">{marks[sample.tail]}</g>'
            + '<path d="M7 7l5 -4l5 4l-5 4z" stroke="none"/>' * sample.diamond
            + "</g>"
        )
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="30" height="14">{body}</svg>'
