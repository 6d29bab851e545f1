"""What surrounds every page: navigation, the sidebar, running work and the address bar."""

import time
from dataclasses import replace
from threading import Event

import streamlit as st

from dlcore import figures, search
from dlcore.base.errors import InputError
from dlcore.fitting import is_compiled
from dlcore.fitting.stored import store_fits, stored_fits
from dlcore.ui import keeping, link, navigation, results, searching, sidebar, state, tasks
from dlcore.ui.data import uploads
from dlcore.ui.navigation import PAGES, Entry, page
from dlcore.ui.network import asset
from dlcore.ui.widgets import literal, show_error
from dlcore.workspace import Analysis, SachsSource, refits, traffic
from dlcore.workspace.cache import cached
from dlcore.workspace.examples import example

TITLE = "DirectLikelihood Explorer"
_PREPARED, _ALL_WARM = Event(), Event()
_OPENING_SECONDS = 3
"""How long the cores are left to the browser that opens the app."""


def show() -> None:
    with traffic.right_of_way():
        _show()


def _show() -> None:
    st.set_page_config(TITLE, asset("logo.svg"), layout="wide", initial_sidebar_state=260)
    door = navigation.door()
    opened = st.navigation([*(page(entry.name) for entry in PAGES), door], position="top")
    entry = next(entry for entry in PAGES if entry.name == opened.title.lower())
    if "session" not in st.session_state and entry.analysis:
        _follow_address()
    state.refresh()
    if opened is door:
        st.switch_page(page("explore"))
    st.logo(asset("logo.svg"))
    st.html(f"<style>{asset('page.css')}</style>")
    with st.container(key="status"):
        _status(entry)
    with st.container(key="unseen"):
        _write_address(entry)
    if entry.analysis:
        sidebar.show()
    opened.run()


def prepare() -> None:
    """Compute and draw the opening result, so that it is there before a browser asks."""
    analysis = example(SachsSource())
    stored = {
        fit.graph: fit
        for fit in stored_fits(analysis.study, list(analysis.graphs), analysis.settings)
    }
    refits.remember(analysis.study, analysis.settings, stored)
    if result := tasks.precompute(results.call(analysis)):
        if not stored:
            store_fits(result.ranking.fits)
        analysis = replace(analysis, positions=results.first_layout(result))
        cached(figures.network_json, cached(Analysis.drawing, analysis, result.ranking))
    search.warm_up(targeted=False)
    _PREPARED.set()
    time.sleep(_OPENING_SECONDS)
    from dlcore.ui.paper import sachs  # not needed for the opening result

    sachs.prepare()
    search.warm_up()
    _ALL_WARM.set()


def _status(entry: Entry) -> None:
    if _is_compiling():
        _compiling()
    elif entry.analysis and _awaits_targeted():
        st.info(
            "First start: the solver for knock-downs and drugs is being compiled for this "
            "computer. This takes about 20 seconds, and happens only once.",
            icon=":material/hourglass_top:",
        )
    if entry.analysis:
        uploads.advance()
        searching.advance(show_best=entry is PAGES[0])
    shelf, notices = keeping.shelf(), state.notices(entry.name)
    for text, notice in notices.items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if notice.warn:
                st.warning(literal(text), icon=":material/warning:")
            else:
                st.info(literal(text), icon=":material/info:")
            st.button("OK", key=f"notice {text}", on_click=state.dismiss, args=(text,))
    if shelf.trouble:
        show_error(
            f"Your latest changes could not be written to {shelf.store.folder}: {shelf.trouble}. "
            "They will be lost when the app stops. Save the analysis as a file, under Data, Recent."
        )


def _is_compiling() -> bool:
    # With nowhere to write, the kernels never appear on disk.
    return not (_PREPARED.is_set() or is_compiled())


def _awaits_targeted() -> bool:
    if _ALL_WARM.is_set() or state.analysis().settings.noise not in (None, "targeted"):
        return False
    return not is_compiled(targeted=True)


@st.fragment(run_every=1)
def _compiling() -> None:
    if not _is_compiling():
        st.rerun()
    st.info(
        "First start: the solver is being compiled for this computer. This takes about 20 "
        "seconds, and happens only once.",
        icon=":material/hourglass_top:",
    )


def _follow_address() -> None:
    """Open the browser's own analysis that the address names, or else what its query describes."""
    query = {name: value for name, value in st.query_params.items() if name in link.NAMES}
    mark = st.query_params.get(link.MARK, "")
    try:
        if record := keeping.shelf().records.get(link.marked_id(query, mark) or ""):
            state.show(record)
        elif query:
            state.load(link.analysis_of(query))
        elif mark:
            state.tell(
                "The analysis in this address is not here. It belongs to another browser, was "
                "deleted, or was held by a server that has since let it go. To pass one on, "
                "send its saved file."
            )
    except InputError as error:
        state.tell(f"The link could not be opened. {error}")


def _write_address(entry: Entry) -> None:
    session, records = state.session(), keeping.shelf().recent()
    query: dict[str, str] = {}
    if entry.analysis and (session.record.kept or len(records) > 1):
        query, whole = cached(link.query_of, session.analysis)
        query = link.marked(query or ({"data": "sachs"} if whole else {}), session.record.id)
    data = {
        "page": entry.name,
        "names": (*link.NAMES, link.MARK) if entry.analysis else (),
        "query": query,
        "shown": session.record.id,
        "revisions": {record.id: record.revision for record in records},
    }
    mount = st.components.v2.component("dlcore_link", js=asset("link.js"))
    mount(key="link", data=data, on_changed_change=lambda: None)
