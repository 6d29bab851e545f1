"""Which graphs are in the running?"""

import streamlit as st

from dlcore.ui import navigation
from dlcore.ui.graphs import candidates, comparing, editor, importing, priors
from dlcore.ui.widgets import heading, open_tab

TOOLS = {
    "Candidates": candidates.show,
    "Editor": editor.show,
    "Import": importing.show,
    "Prior knowledge": priors.show,
    "Compare": comparing.show,
}

with heading("Which graphs are in the running?"):
    st.page_link(
        navigation.page("explore"), label="See the winner", icon=":material/arrow_forward:"
    )

label, tab = open_tab(TOOLS, editor.TABS)
with tab:
    TOOLS[label]()
