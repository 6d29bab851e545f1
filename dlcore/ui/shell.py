"""What surrounds every page: navigation, the sidebar, running work and the address bar."""

import time
from dataclasses import replace
from threading import Event

import streamlit as st

from dlcore import figures, search
from dlcore.base.errors import InputError
from dlcore.base.paths import APP_ROOT
from dlcore.fitting import is_compiled
from dlcore.fitting.stored import store_fits, stored_fits
from dlcore.ui import link, results, searching, sidebar, state, tasks
from dlcore.ui.data import uploads
from dlcore.ui.examples import example
from dlcore.ui.navigation import PAGES, Entry, page
from dlcore.ui.network import asset
from dlcore.ui.widgets import literal
from dlcore.workspace import Analysis, SachsSource, jobs
from dlcore.workspace.cache import cached

TITLE = "DirectLikelihood Explorer"
_PREPARED = Event()
_OPENING_SECONDS = 3
"""How long the cores are left to the browser that opens the app."""


def show() -> None:
    with jobs.right_of_way():
        _show()


def _show() -> None:
    st.set_page_config(TITLE, asset("logo.svg"), layout="wide", initial_sidebar_state=260)
    # Streamlit serves the home page at / alone, so /explore is a second door to it.
    door = st.Page(APP_ROOT / "pages" / "explore.py", title="Explore", visibility="hidden")
    opened = st.navigation([*(page(entry.name) for entry in PAGES), door], position="top")
    entry = next(entry for entry in PAGES if entry.name == opened.title.lower())
    if "session" not in st.session_state and entry.analysis:
        _follow_link()
    if opened is door:
        st.switch_page(page("explore"))
    st.logo(asset("logo.svg"))
    st.html(f"<style>{asset('page.css')}</style>")
    with st.container(key="status"):
        _status(entry)
    with st.container(key="unseen"):
        _write_link(entry)
    if entry.analysis:
        sidebar.show()
    opened.run()


def prepare() -> None:
    """Compute and draw the opening result, so that it is there before a browser asks."""
    analysis = example(SachsSource())
    stored = {
        fit.dag: fit
        for fit in stored_fits(analysis.study, list(analysis.graphs), analysis.settings)
    }
    results.remember(analysis.study, analysis.settings, stored)
    if result := tasks.precompute(results.call(analysis)):
        if not stored:
            store_fits(result.ranking.fits)
        analysis = replace(analysis, positions=results.first_layout(result))
        cached(figures.network_json, cached(Analysis.drawing, analysis, result.ranking))
    search.warm_up()
    _PREPARED.set()
    time.sleep(_OPENING_SECONDS)
    from dlcore.ui.paper import sachs  # not needed for the opening result

    sachs.prepare()


def _status(entry: Entry) -> None:
    if _is_compiling():
        _compiling()
    if entry.analysis:
        uploads.advance()
        searching.advance(show_best=entry is PAGES[0])
    session = state.session()
    if session.notice:
        st.warning(literal(session.notice), icon=":material/warning:")
        session.notice = ""


def _is_compiling() -> bool:
    # With nowhere to write, the kernels never appear on disk.
    return not (_PREPARED.is_set() or is_compiled())


@st.fragment(run_every=1)
def _compiling() -> None:
    if not _is_compiling():
        st.rerun()
    st.info(
        "First start: the solver is being compiled for this computer. This takes about 20 "
        "seconds, and happens only once.",
        icon=":material/hourglass_top:",
    )


def _follow_link() -> None:
    if not (query := {k: v for k, v in st.query_params.items() if k in link.NAMES}):
        return
    try:
        analysis = link.analysis_of(query)
    except InputError as error:
        state.session().notice = f"The link could not be opened. {error} The Sachs data are shown."
        return
    state.load(analysis, keep_old=False)
    if state.session().request and any(name in query for name in link.DIALS):
        state.search(settings=analysis.settings)


def _write_link(entry: Entry) -> None:
    query = cached(link.query_of, state.analysis())[0] if entry.analysis else {}
    data = {"page": entry.name, "names": link.NAMES if entry.analysis else (), "query": query}
    st.components.v2.component("dlcore_link", js=asset("link.js"))(key="link", data=data)
