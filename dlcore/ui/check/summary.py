"""The top of Check: its three findings, and the reason for each edge's status."""

from functools import partial

import pandas as pd
import streamlit as st

from dlcore import inference
from dlcore.ui.results import Result
from dlcore.ui.tasks import background
from dlcore.ui.widgets import dimmed, literal, table
from dlcore.wording import edge_in_words, status_in_words

ICONS = {
    "good": ":green[:material/check_circle:]",
    "caution": ":orange[:material/warning:]",
    "bad": ":red[:material/error:]",
}
_MOST_WRAPPED = 50
"""A table that sorts and scrolls cuts long reasons off, so few edges get a plain one."""


def verdict(result: Result) -> None:
    """Does the model fit, can these data answer, and how many edges are supported?"""
    outcome = background(
        "Checking", partial(inference.check, result.ranking, result.fit), long=False
    )
    with dimmed(outcome.stale, "verdict"), st.container(border=True, gap="xsmall"):
        if result.position:
            st.caption(
                f"This is about the graph on show, ranked {result.position + 1:,}. Stability, "
                "Negative control, Dials and Next experiment are about the best one."
            )
        for topic, level, text in outcome.value.findings if outcome.value else ():
            with st.container(horizontal=True, wrap=False):
                st.markdown(f"{ICONS[level]} **{topic}**", width=125)
                st.markdown(literal(text), width="stretch")


def edges(result: Result) -> None:
    rows = list(result.edges.itertuples())
    if not rows:
        st.caption("The graph has no edge.")
        return
    shown = {
        "Edge": [edge_in_words(e.cause, e.effect, e.status, e.imposed) for e in rows],
        "Weight": result.edges.weight,
        "95% interval": [f"{e.low:.3g} to {e.high:.3g}" for e in rows],
        "Status": [status_in_words(e.status, e.imposed) for e in rows],
        "Why": result.edges.reason,
    }
    if len(rows) > _MOST_WRAPPED:
        weight = st.column_config.NumberColumn(format="%.3g")
        table(pd.DataFrame(shown), 20, column_config={"Weight": weight})
    else:
        texts = pd.DataFrame(shown | {"Weight": result.edges.weight.map("{:.3g}".format)})
        st.container(key="reasons").table(texts.map(literal), border="horizontal", hide_index=True)
    st.caption(
        "An edge is supported when a condition shows it, and nothing else explains that as well. "
        "Intervals take the graph as given, and widen where the model fits badly."
    )
