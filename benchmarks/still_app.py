"""The baseline for the page benchmarks: Explore's elements, with nothing to compute.

It replays pictures and tables from the pickle named by STILL_VIEWS, and loads no solver.
Views that are keyed by variable stand for the parts of a large graph.
"""

import os
import pickle
from pathlib import Path

import streamlit as st

from dlcore.base.paths import APP_ROOT
from dlcore.ui import vis

ASSETS = {path.name: path.read_text() for path in (APP_ROOT / "dlcore/ui/assets").iterdir()}
VIEWS = pickle.loads(Path(os.environ["STILL_VIEWS"]).read_bytes())
TITLES = ("Explore", "Data", "Graphs", "Check", "Sachs", "Experiments", "Learn")


def explore():
    with st.sidebar:
        st.container(border=True, key="current-data").markdown(
            "**Sachs data**  \n11 variables, 8 conditions"
        )
        hidden = st.slider("Hidden causes (h̄)", 0, 10, 1, help="Help.")
        bound = st.select_slider("Bound on hidden shifts (C_ψ)", range(14), 3, help="Help.")
        st.select_slider("Price of complexity (λ)", range(14), 5, help="Help.")
        st.selectbox("What conditions do", ["shift", "equal", "free", "targeted"], help="Help.")
        st.expander("More settings")
    large = isinstance(VIEWS, dict)
    chosen = st.session_state.get("focus") if large else (hidden + bound) % len(VIEWS)
    verdict, scene, table, caveats = VIEWS[chosen]
    with st.container(horizontal=True):
        st.title("What causes what?")
        st.button("Search for a better graph", icon=":material/search:")
        st.popover("Export", icon=":material/download:")
    st.markdown(verdict)
    if large:
        with st.container(horizontal=True):
            st.selectbox("Find a variable", list(VIEWS)[1:], None, key="focus", width=190)
            st.selectbox("Paths to or from", list(VIEWS)[1:], None, width=170)
            st.segmented_control("Steps", [1, 2, 3], default=2)
            st.segmented_control("View", ["Graph", "Whole graph", "Total effects"], default="Graph")
    left, right = st.columns([10, 9], gap="medium")
    with left:
        parts = {kind: ASSETS[f"network.{kind}"] for kind in ("html", "css", "js")}
        data = {"scene": scene, "script": vis.address(), "height": 450, "handled": 0}
        st.components.v2.component("network", **parts)(key="graph", data=data, height=450)
        first, second, third = st.columns([9, 8, 7])
        first.slider("Hide edges below", 0.0, 1.0, help="Help.")
        second.selectbox("Compare with", ["Nothing", "Consensus"])
        third.toggle("Conditions")
        third.button("Tidy")
    with right.tabs(["Edges", "Evidence", "Perturbations", "Hidden causes", "Ranking"])[0]:
        if not large:
            with st.container(border=True):
                st.markdown("**Why is no edge supported?** Going together is not enough.")
                st.button("See an example", type="primary", icon=":material/arrow_forward:")
        st.dataframe(table, hide_index=True, height=337 if large else 217, row_height=30)
    st.subheader("Bear in mind")
    st.markdown("\n".join(f"- {caveat}" for caveat in caveats))


def main():
    st.set_page_config("Still", layout="wide", initial_sidebar_state=260)
    st.logo(ASSETS["logo.svg"])
    st.html(f"<style>{ASSETS['page.css']}</style>")
    pages = [st.Page(explore, title=t, url_path=t, icon=":material/hub:") for t in TITLES]
    st.navigation(pages, position="top").run()


app = st.App(main, routes=vis.ROUTES)
