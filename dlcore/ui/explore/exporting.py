"""The menu that takes a result away."""

from collections.abc import Callable

import streamlit as st

from dlcore import figures, report
from dlcore.ui import link, results, sidebar, state
from dlcore.ui.results import Result
from dlcore.ui.widgets import download
from dlcore.workspace.cache import cached


def menu(result: Result) -> None:
    popover = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
    if not popover.open:
        return
    analysis, ranks = results.on_screen(result), result.ranking
    picture = results.drawing(result)
    groups: dict[str, list[tuple[str, str, Callable[[], bytes | str]]]] = {
        "To read": [("Report (HTML)", "report.html", lambda: report.html_report(analysis, ranks))],
        "The graph": [
            ("SVG", "graph.svg", lambda: figures.graph_svg(picture)),
            ("PNG", "graph.png", lambda: figures.graph_png(picture)),
        ],
        "Tables": [
            ("Edges (CSV)", "edges.csv", lambda: report.edges_csv(analysis, ranks)),
            ("Loadings (CSV)", "loadings.csv", lambda: report.loadings_csv(analysis, ranks)),
            ("All (xlsx)", "results.xlsx", lambda: report.results_xlsx(analysis, ranks)),
        ],
    }
    with popover, st.container(width=480):
        for title, files in groups.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(title, width=70)
                for file in files:
                    download(*file, icon=None)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("To go on", width=70)
            sidebar.save_button("Save the analysis")
        if cached(link.query_of, state.analysis())[1]:
            st.caption("The link in the address bar reproduces this analysis too.")
        code = st.expander("Copy as Python", key="python", on_change="rerun")
        if code.open:
            code.code(cached(report.python_script, analysis, ranks), height=170)
