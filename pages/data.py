"""Were my data read correctly?"""

import streamlit as st

from dlcore.ui import navigation, state
from dlcore.ui.data import gallery, previews, recent, sources
from dlcore.ui.widgets import heading, open_tab

SOURCES = {
    "Upload": sources.upload,
    "Examples": gallery.show,
    "Simulate": sources.simulator,
    "Recent": recent.show,
}
VIEWS = {
    "Current data": previews.overview,
    "Targets": previews.knockdowns,
    "Distributions": previews.distributions,
    "Scatter": previews.scatter,
    "Rows": previews.rows,
}

with heading("Were my data read correctly?"):
    st.page_link(navigation.page("explore"), label="See the graph", icon=":material/arrow_forward:")

left, right = st.columns([9, 10], gap="medium")
with left:
    label, tab = open_tab(SOURCES, "source")
    with tab:
        SOURCES[label]()
with right:
    label, tab = open_tab(VIEWS, "preview")
    with tab:
        VIEWS[label](state.analysis())
