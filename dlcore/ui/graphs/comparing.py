"""Any two graphs on one layout, with the distances between them."""

import streamlit as st

from dlcore import figures
from dlcore.graph import Dag
from dlcore.graph.metrics import compare_graphs
from dlcore.ui import network, results, state
from dlcore.ui.graphs import editor
from dlcore.workspace.cache import cached
from dlcore.workspace.examples import known_graphs


def show() -> None:
    graphs = _graphs()
    if len(graphs) < 2:
        st.info("Comparing takes two graphs. Search for one, import one, or draw one.")
        return
    left, right = st.columns([3, 2], gap="medium")
    with right:
        first = st.selectbox("Graph", graphs, key="compared", persist_state="session")
        second = st.selectbox("Against", graphs, 1, key="compared with", persist_state="session")
        found = cached(compare_graphs, graphs[first], graphs[second])
        st.metric(
            "Distance between the graphs",
            found.wrong_edges,
            help="The pairs of variables joined differently (the structural Hamming distance).",
        )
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
        st.caption(
            "These take each graph as drawn. Compare with, on Explore, also shows which "
            "directions the data leave open."
        )
    with left:
        pair = graphs[first], graphs[second]
        picture = cached(figures.draw_comparison, *pair, state.positions(), name=second)
        network.graph(picture, "comparison", 500, on_move=state.move)


def _graphs() -> dict[str, Dag]:
    result, _ = results.latest()
    analysis = state.analysis()
    graphs = {"The best graph": result.ranking.best.graph} if result else {}
    graphs |= {name: known.dags[0] for name, known in known_graphs(analysis).items()}
    if draft := editor.draft():
        graphs["The editor's graph"] = draft.dag
    return graphs | {name: dag for dag, name in analysis.graphs.items()}
