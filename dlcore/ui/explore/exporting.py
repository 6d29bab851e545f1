"""The menu that takes a result away."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dlcore import report
from dlcore.base.phrases import counted
from dlcore.ui import link, pictures, results, sidebar, state
from dlcore.ui.explore import viewing
from dlcore.ui.results import Result
from dlcore.ui.widgets import download
from dlcore.workspace.cache import cached


def menu(result: Result) -> None:
    popover = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
    if not popover.open:
        return
    if result.provisional:
        popover.caption(results.NOT_YET)
        return
    analysis, ranks = results.on_screen(result), result.ranking
    with popover, st.container(width=570):
        with _row("To read"):
            build = partial(report.html_report, analysis, ranks)
            download("Report (HTML)", "report.html", build, icon=None)
        with _row("The graph"):
            view = viewing.current(result)
            pictures.downloads(viewing.picture(result, view), "graph")
            if view.part:
                st.caption("The part on show.", width="content")
        with _row("Tables"):
            for label, name, table in (
                ("Edges (CSV)", "edges.csv", report.edges_csv),
                ("Targets (CSV)", "targets.csv", report.targets_csv),
                ("Loadings (CSV)", "loadings.csv", report.loadings_csv),
                ("All (xlsx)", "results.xlsx", report.results_xlsx),
            ):
                download(label, name, partial(table, analysis, ranks), icon=None)
        if hidden := int((result.edges.standardized.abs() < analysis.threshold).sum()):
            st.caption(
                f"The threshold leaves {counted(hidden, 'edge')} out of the pictures and the CSV. "
                "The workbook has all."
            )
        with _row("To go on"):
            sidebar.save_button("Save the analysis")
        if cached(link.query_of, state.analysis())[1]:
            st.caption("The link in the address bar reproduces this analysis too.")
        code = st.expander("Copy as Python", key="python", on_change="rerun")
        if code.open:
            code.code(cached(report.python_script, analysis, ranks), height=170)


def _row(title: str) -> DeltaGenerator:
    row = st.container(horizontal=True, vertical_alignment="center")
    row.caption(title, width=70)
    return row
