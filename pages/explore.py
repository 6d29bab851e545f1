"""What causes what?"""

import streamlit as st

from dlcore.ui import network, results, state
from dlcore.ui.explore import conditions, evidence, exporting, panels
from dlcore.ui.widgets import dimmed, heading, open_tab

DETAILS = {
    "Edges": panels.edges,
    "Evidence": evidence.panel,
    "Perturbations": conditions.panel,
    "Hidden causes": panels.hidden_causes,
    "Ranking": panels.ranking,
}

if results.awaited():
    st.stop()  # the search's progress and its best graph so far fill the page

actions = heading("What causes what?")
result, stale = results.current()
with actions:
    panels.search_again()
    exporting.menu(result)

with dimmed(stale):
    panels.verdict(result)
    left, right = st.columns([10, 9], gap="medium")
    with left:
        network.graph(
            results.drawing(result),
            "graph",
            450,
            on_move=state.move,
            on_edge=evidence.open_for,
            on_condition=conditions.open_for,
        )
        panels.display_controls()
    with right:
        label, tab = open_tab(DETAILS, "details")
        with tab:
            DETAILS[label](result)
    panels.notes(result)
