"""A rival method on the user's own data, beside DirectLikelihood's graph."""

from collections import Counter
from functools import partial
from typing import TypeAlias

import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.base.errors import InputError
from dlcore.base.phrases import counted
from dlcore.base.progress import Progress
from dlcore.baselines import RIVALS, DirectCauses, WeightedGraph, run_rival
from dlcore.baselines.rivals import FOR_ONE_VARIABLE
from dlcore.data.study import Study
from dlcore.figures.focus import Focus
from dlcore.files.writing import table_csv
from dlcore.graph import Graph, MixedGraph
from dlcore.graph.metrics import compare_edges, wrong_edges
from dlcore.model import Settings
from dlcore.ui import exploring, network, results, searching, sidebar, state, tasks
from dlcore.ui.widgets import dimmed, download, kept, literal
from dlcore.workspace import SimulatedSource
from dlcore.workspace.cache import cached
from dlcore.workspace.examples import known_graphs

_Question: TypeAlias = tuple[str, tuple[str, ...] | None]
"""The variable to explain, and its possible causes unless those are all others."""

_HEIGHT = 370
# A spreadsheet would take a leading minus for a formula.
_KIND_WORDS = {"->": "directed", "--": "undirected", "<->": "bidirected"}
_WAYS = {
    "right": "in the same direction",
    "reversed": "reversed",
    "undirected": "with no direction",
}


def on_current_data() -> None:
    with st.container():
        searching.advance(show_best=False)
    result, stale = results.latest()
    if result is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        name = kept(
            st.pills,
            "Rival",
            "Inversion" if result.fit.scorer.pooled else "GES",
            "rival",
            options=list(RIVALS),
            required=True,
            label_visibility="collapsed",
        )
        marked = kept(st.toggle, "Mark differences", False, "rival differences")
    study, ours = result.ranking.study, result.ranking.best.graph
    with st.container(horizontal=True, vertical_alignment="center"):
        question = _question(ours) if name in FOR_ONE_VARIABLE else None
        verdict = st.container(key="verdict")
    if question:
        ours = Graph(ours.variables, [edge for edge in ours.edges if edge[1] == question[0]])
    call = partial(_answer, name, study, result.ranking.settings.unscored(), question)
    outcome = tasks.background("Running the rival", call)
    answer = outcome.value if outcome.fresh else None
    left, right = st.columns(2, gap="medium")
    with left, dimmed(stale):
        drawing = results.drawing(result, Focus(), selected=None)
        move = None if drawing.note else state.move
        st.markdown(f"**DirectLikelihood** · {literal(sidebar.data_name(state.analysis()))}")
        network.graph(drawing, "ours", _HEIGHT, on_move=move)
        both = " Drag a variable, and it moves in both pictures." * bool(move)
        st.caption(f"Explore's best graph.{both}")
    with right:
        st.markdown(f"**{name}**")
        if isinstance(answer, str):
            st.warning(f"{name} refused these data. {literal(answer)}", icon=":material/block:")
        elif answer is not None:
            verdict.markdown(literal(_in_words(name, answer, ours)))
            places = drawing.positions if move else {}
            picture = cached(_drawing, answer, ours if marked else None, places)
            network.graph(picture, "theirs", _HEIGHT, on_move=move)
        st.caption(RIVALS[name])
        if isinstance(answer, MixedGraph):
            with st.container(horizontal=True):
                is_clicked = st.button("Open in Explore", icon=":material/hub:")
                download("Its edges (CSV)", "rival-edges.csv", lambda: table_csv(_links(answer)))
            if is_clicked:
                exploring.beside_the_candidates(name, answer)


def _question(ours: Graph) -> _Question:
    """It opens on the variable with the most causes."""
    explained = st.selectbox(
        "The variable to explain",
        ours.variables,
        int(ours.adjacency.sum(axis=0).argmax()),
        format_func="Causes of {}".format,
        label_visibility="collapsed",
        key="rival outcome",
        width=180,
    )
    candidates = st.multiselect(
        "Its possible causes",
        [name for name in ours.variables if name != explained],
        placeholder="All as candidates",
        label_visibility="collapsed",
        key="rival candidates",
        width=200,
    )
    return explained, tuple(candidates) or None


def _answer(
    name: str, study: Study, settings: Settings, question: _Question | None, progress: Progress
) -> MixedGraph | str:
    """The rival's graph, or why it refuses the data."""
    try:
        if question:
            return FOR_ONE_VARIABLE[name](study, *question, progress=progress)
        return run_rival(name, study, settings, progress=progress)
    except InputError as refusal:
        return str(refusal)


def _strengths(graph: MixedGraph) -> dict[tuple[str, str], float]:
    return dict(graph.strengths) if isinstance(graph, WeightedGraph) else {}


def _drawing(
    graph: MixedGraph, ours: Graph | None, places: "figures.Positions"
) -> "figures.Drawing":
    if ours is not None:
        return figures.draw_comparison(graph, ours, places, name="DirectLikelihood", focus=Focus())
    return figures.draw_graph(graph, places, strengths=_strengths(graph), focus=Focus())


def _links(graph: MixedGraph) -> pd.DataFrame:
    strengths = _strengths(graph)
    rows = [
        (a, _KIND_WORDS.get(kind, kind), b, strengths.get((a, b))) for a, b, kind in graph.links
    ]
    return pd.DataFrame(rows, columns=["from", "link", "to", "standardized"])


def _in_words(name: str, graph: MixedGraph, ours: Graph) -> str:
    if isinstance(graph, DirectCauses):
        return graph.reason
    counts: Counter[str] = Counter(edge.verdict for edge in compare_edges(graph, ours))
    ways = [f"{n} {words}" for kind, words in _WAYS.items() if (n := counts[kind])]
    shared = len(ours.edges) - counts["missed"]
    text = f"{name} finds {shared} of DirectLikelihood's {counted(len(ours.edges), 'link')}"
    text += f" ({', '.join(ways)})" * bool(ways) + f", and adds {counts['extra'] or 'none'}."
    if isinstance(state.analysis().source, SimulatedSource):
        for truth in known_graphs(state.analysis()).values():
            theirs, own = (wrong_edges(found, truth.dags[0]) for found in (graph, ours))
            text += f" Wrong edges: {theirs} for {name}, {own} for DirectLikelihood."
    return text
