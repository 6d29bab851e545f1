"""Any two graphs on one layout, with the distances between them."""

from functools import partial

import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.figures.focus import is_large
from dlcore.graph import Graph
from dlcore.graph.metrics import compare_edges, compare_graphs
from dlcore.ui import focusing, network, results, state
from dlcore.ui.graphs import editor
from dlcore.ui.widgets import clickable_table
from dlcore.workspace.cache import cached
from dlcore.workspace.examples import known_graphs

_DISTANCE = (
    "The edges to add, drop or reverse to get from one to the other (the structural Hamming "
    "distance). A loop of two variables is two edges."
)
_WHERE = {"reversed": "reversed", "extra": "only in the first", "missed": "only in the second"}


def show() -> None:
    graphs = _graphs()
    if len(graphs) < 2:
        st.info("Comparing takes two graphs. Search for one, import one, or draw one.")
        return
    variables, focus = state.analysis().study.variables, None
    left, right = st.columns([3, 2], gap="medium")
    with right:
        first = st.selectbox("Graph", graphs, key="compared", persist_state="session")
        second = st.selectbox("Against", graphs, 1, key="compared with", persist_state="session")
        pair = graphs[first], graphs[second]
        if is_large(variables):
            _differences(*pair)
        else:
            _distances(*pair)
        st.caption(
            "Each graph is taken as drawn. Compare with, on Explore, also shows which "
            "directions the data leave open."
        )
    with left:
        if is_large(variables):
            with st.container(horizontal=True):
                focus = focusing.controls(variables, paths=False)
        places = focusing.moved(focus) if focus else state.positions()
        picture = cached(figures.draw_comparison, *pair, places, name=second, focus=focus)
        move = partial(focusing.move, focus) if focus else state.move
        network.graph(picture, "comparison", 450 if focus else 500, on_move=move)


def _distances(first: Graph, second: Graph) -> None:
    found = cached(compare_graphs, first, second)
    st.metric("Distance between the graphs", found.wrong_edges, help=_DISTANCE)
    if first.loops or second.loops:  # the other two are defined only without loops
        return
    st.metric(
        "Distance between their classes",
        found.class_distance,
        help="The same, counting only what data without perturbations could tell apart.",
    )
    st.metric(
        "Adjustment distance",
        found.adjustment_distance,
        help="The causal effects that the first graph gets wrong, if the second is true.",
    )


def _differences(first: Graph, second: Graph) -> None:
    """No picture can hold all those of large graphs."""
    edges = [edge for edge in cached(compare_edges, first, second) if edge.verdict != "right"]
    st.metric("Distance between the graphs", f"{len(edges):,}", help=_DISTANCE)
    if edges:
        rows = [(f"{cause} → {effect}", _WHERE[verdict]) for cause, effect, verdict in edges]
        table = pd.DataFrame(rows, columns=["Edge", "Difference"])
        clickable_table(table, 5, "differences", lambda row: focusing.turn_to(edges[row].cause))


def _graphs() -> dict[str, Graph]:
    result, _ = results.latest()
    analysis = state.analysis()
    graphs = {"The best graph": result.ranking.best.graph} if result else {}
    graphs |= {name: known.dags[0] for name, known in known_graphs(analysis).items()}
    if draft := editor.draft():
        graphs["The editor's graph"] = draft.dag
    return graphs | {name: dag for dag, name in analysis.graphs.items()}
