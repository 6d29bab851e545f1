"""What causes what?"""

import streamlit as st

from dlcore.ui import results
from dlcore.ui.explore import exporting, panels, viewing
from dlcore.ui.widgets import dimmed, heading, open_tab

if results.awaited():
    st.stop()  # the search's progress and its best graph so far fill the page

actions = heading("What causes what?")
result, stale = results.current(early=True)
with actions:
    panels.way_to_data()
    panels.search_again()
    exporting.menu(result)

with dimmed(stale):
    panels.verdict(result)
    viewing.tools(result)
    if (view := viewing.current(result)).totals:
        viewing.totals(result, view)
    elif view.wide:
        viewing.graph(result, view)
        panels.display_controls(view)
    else:
        left, right = st.columns([10, 9], gap="medium")
        with left:
            viewing.graph(result, view)
            panels.display_controls(view)
        with right:
            details = panels.details(result)
            label, tab = open_tab(details, "details")
            with tab:
                panels.detail(details[label], result)
    panels.notes(result)
