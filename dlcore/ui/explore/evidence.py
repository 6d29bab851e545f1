"""The evidence for one edge: a sentence, and the picture that bears it out."""

from collections.abc import Iterator
from itertools import chain, compress

import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.fitting import Fit
from dlcore.graph import Edge
from dlcore.inference.ranking import Ranking
from dlcore.report.words import EVIDENCE_KEY
from dlcore.ui import focusing, state
from dlcore.ui.results import Result
from dlcore.ui.widgets import bound, chart, literal
from dlcore.wording import edge_in_words, status_in_words
from dlcore.workspace.cache import cached

_COLOURS = {"supported": "green", "direction open": "blue", "imposed": "violet"}


def open_for(edge: Edge) -> None:
    """A callback, for a click on an edge."""
    state.notes()[focusing.EDGE] = list(edge)
    st.session_state["details"] = "Evidence"


def panel(result: Result) -> None:
    edges = result.edges
    if edges.empty:
        st.caption("This graph has no edge.")
        return
    parts = edges[["cause", "effect", "status", "imposed"]].itertuples(index=False)
    names = {row[:2]: edge_in_words(*row) for row in parts}
    claims: Iterator[Edge] = compress(names, edges.status == "supported")
    # A dial may have reversed the edge on show, or removed it.
    noted = tuple(state.notes().get(focusing.EDGE, ()))
    if variable := focusing.current().variable:  # its own edges come first in the list
        names = {edge: names[edge] for edge in sorted(names, key=lambda edge: variable not in edge)}
        claims = iter(names)
    edge = next(each for each in chain((noted, noted[::-1]), claims, names) if each in names)
    bound(
        st.selectbox,
        "Edge",
        edge,
        open_for,
        "evidence edge",
        options=list(names),
        format_func=names.get,
        label_visibility="collapsed",
    )
    show(result.ranking, result.fit, edges, edge)


def show(ranking: Ranking, fit: Fit, edges: pd.DataFrame, edge: Edge) -> None:
    row = edges.set_index(["cause", "effect"]).loc[edge]
    status = status_in_words(str(row.status), bool(row.imposed))
    badge = f":{_COLOURS.get(status, 'gray')}-badge[{status.capitalize()}]"
    with st.container(gap="xsmall"):
        st.markdown(f"{badge} {literal(row.reason)}")
        chart(cached(figures.evidence_chart, ranking, *edge, fit, 290), "evidence")
        st.caption(EVIDENCE_KEY)


def dialog(ranking: Ranking, edges: pd.DataFrame, edge: Edge) -> None:
    """For a page that has no room for the panel."""
    title = literal(f"The evidence for {edge[0]} → {edge[1]}")
    st.dialog(title, width="medium")(show)(ranking, ranking.best, edges, edge)
